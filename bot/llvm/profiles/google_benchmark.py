"""Google Benchmark's console and JSON output. The figure is wall time for one iteration."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.profiles.json_objects import number_in, objects_in, text_in
from bot.llvm.profiles.numbers import NUMBER, nanoseconds

_TOOL = "google-benchmark"
_FIGURES = re.compile(rf"\s(?P<time>{NUMBER}) (?P<unit>[mun]?s)\s+{NUMBER} [mun]?s\s+\d+(?:\s|$)")
_AGGREGATE = re.compile(r"_(mean|median|stddev|cv|min|max|BigO|RMS)$")


def read_google_benchmark_console(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    """The header is not required, because people paste single rows."""
    yield from _without_aggregates(
        [
            _benchmark(line[: row.start()].strip(), nanoseconds(row["time"], row["unit"]), number)
            for number, line in enumerate(lines)
            if (row := _FIGURES.search(line))
        ]
    )


def read_google_benchmark_json(document: dict[str, Any], line: int) -> Iterator[ProfileFigure]:
    yield from _without_aggregates(
        [
            _benchmark(
                text_in(entry, "name"),
                number_in(entry, "real_time") * nanoseconds("1", text_in(entry, "time_unit") or "ns"),
                line,
            )
            for entry in objects_in(document, "benchmarks")
            if not entry.get("error_occurred")
        ]
    )


def _benchmark(name: str, time: float, line: int) -> ProfileFigure:
    return ProfileFigure(name, time, "ns", "kernel", _TOOL, line)


def _without_aggregates(rows: list[ProfileFigure]) -> Iterator[ProfileFigure]:
    """Keeps repetitions and drops their statistics. Where there are only statistics, the mean stands."""
    names = {row.name for row in rows}
    for row in rows:
        base = _AGGREGATE.sub("", row.name)
        # `BM_max` is a benchmark of its own unless a standard deviation was printed beside it.
        if base == row.name or not (f"{base}_stddev" in names or f"{base}_BigO" in names):
            yield row
        elif base not in names and row.name.endswith("_mean"):
            yield replace(row, name=base)
