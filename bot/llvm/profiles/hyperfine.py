"""hyperfine's console and JSON output. The figure is each command's mean wall time."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.profiles.json_objects import number_in, objects_in, text_in
from bot.llvm.profiles.numbers import NUMBER, nanoseconds

_COMMAND = re.compile(r"Benchmark #?\d+(?: \(\d+ runs\))?: (.+)")
_MEAN = re.compile(rf"Time \((?:mean|abs)[^)]{{0,8}}\):\s+({NUMBER}) (\w+)")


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
