"""Elapsed time from `perf stat`, `time` and hyperfine, whose figure is each command's mean."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.profiles.json_objects import number_in, objects_in, text_in
from bot.llvm.profiles.numbers import NUMBER, nanoseconds, parse_number

_PERF_COMMAND = re.compile(r"Performance counter stats for '(.*)'")
_PERF_ELAPSED = re.compile(rf"({NUMBER})(?: \+- {NUMBER})? seconds time elapsed")

_CLOCK = r"(?:(?:(?P<hours>\d{1,3}):)?(?P<minutes>\d{1,5})[:m] ?)?(?P<seconds>\d{1,6}(?:[.,]\d{1,9})?)"
_TIME_LINES = [
    re.compile(pattern)
    for pattern in (
        rf"^real:?\s+{_CLOCK}s?(?:$|\s+user)",  # bash, POSIX
        rf"system {_CLOCK}elapsed",  # GNU
        rf"^Elapsed \(wall clock\) time \(h:mm:ss or m:ss\): {_CLOCK}",  # GNU, with -v
        rf"% cpu {_CLOCK} total$",  # zsh
        rf"^{_CLOCK} real\s+[\d.]+ user",  # BSD
    )
]
_COMMAND = re.compile(r"Benchmark #?\d+(?: \(\d+ runs\))?: (.+)")
_MEAN = re.compile(rf"Time \((?:mean|abs)[^)]{{0,8}}\):\s+({NUMBER}) (\w+)")


def read_perf_stat(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    command = "command"
    for number, line in enumerate(lines):
        if heading := _PERF_COMMAND.match(line.strip()):
            command = heading[1]
        elif elapsed := _PERF_ELAPSED.match(line.strip()):
            seconds = parse_number(elapsed[1], decimal_comma=True) or 0
            yield ProfileFigure(command, seconds, "s", "application", "perf", number)


def read_time(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    for number, line in enumerate(lines):
        for pattern in _TIME_LINES:
            if clock := pattern.search(line.strip()):
                minutes = 60 * int(clock["hours"] or 0) + int(clock["minutes"] or 0)
                seconds = 60 * minutes + float(clock["seconds"].replace(",", "."))
                yield ProfileFigure("real", seconds, "s", "application", "time", number)


def read_hyperfine_console(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    command = "command"
    for number, line in enumerate(lines):
        if heading := _COMMAND.match(line.strip()):
            command = heading[1]
        elif mean := _MEAN.match(line.strip()):
            yield ProfileFigure(
                command, nanoseconds(mean[1], mean[2]) / 1e9, "s", "application", "hyperfine", number
            )


def read_hyperfine_json(document: dict[str, Any], line: int) -> Iterator[ProfileFigure]:
    for result in objects_in(document, "results"):
        command = text_in(result, "command")
        yield ProfileFigure(command, number_in(result, "mean"), "s", "application", "hyperfine", line)
