"""The details page of Nsight Compute, as CSV or text. It lists every launch, and these are summed."""

import re
from collections.abc import Iterator, Sequence

from bot.llvm.profiles.csv_tables import csv_tables
from bot.llvm.profiles.figure import ProfileFigure, summed
from bot.llvm.profiles.numbers import NUMBER, SECONDS_IN, count, nanoseconds

_METRICS = ("Duration", "gpu__time_duration.sum")
_LAUNCH = re.compile(r"(?: \(\d+, \d+, \d+\)x\(\d+, \d+, \d+\)|, \d{4}-\w{3}-\d\d [\d:]{8}), Context \d")
_DURATION = re.compile(
    rf"(?:Duration|gpu__time_duration\.sum)\s+(?P<unit>\w+)\s+(?P<value>{NUMBER}(?: {NUMBER})*)"
)


def read_ncu_csv(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    for rows in csv_tables(lines, "Metric Value"):
        yield from summed(
            _launch(
                row.cells.get("Kernel Name", ""),
                _duration(row.cells.get("Metric Value", ""), row.cells.get("Metric Unit", "")),
                row.line,
            )
            for row in rows
            if row.cells.get("Metric Name") in _METRICS
        )


def read_ncu_text(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    launches: list[ProfileFigure] = []
    name = ""
    for number, line in enumerate(lines):
        # A run begins with ncu's greeting or, where that was left out, under the reporter's caption.
        if "==PROF== Connected" in line or (line.rstrip(" *").endswith(":") and not line.startswith(" ")):
            yield from summed(launches)
            launches = []
        elif heading := _LAUNCH.search(line):
            name = line[: heading.start()].strip()
        elif name and (duration := _DURATION.fullmatch(line.strip())):
            launches.append(_launch(name, _duration(duration["value"], duration["unit"]), number))
            name = ""
    yield from summed(launches)


def _duration(number: str, unit: str) -> float:
    """The user's locale groups the digits. Nanoseconds are whole, so 406.240 of them is 406,240."""
    if SECONDS_IN.get(unit.strip().lower()) == 1e-9:
        return count(number) or 0
    return nanoseconds("".join(number.split()), unit)


def _launch(name: str, duration: float, line: int) -> ProfileFigure:
    return ProfileFigure(name, duration, "ns", "kernel", "ncu", line)
