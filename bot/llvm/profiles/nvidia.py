"""Each kernel's total time from nvprof, Nsight Systems (nsys) and Nsight Compute (ncu)."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from bot.llvm.profiles.csv_tables import CsvRow, csv_tables
from bot.llvm.profiles.figure import ProfileFigure, summed
from bot.llvm.profiles.numbers import NUMBER, SECONDS_IN, count, nanoseconds

_TIME = rf"{NUMBER}[mun]?s"
_ROW = re.compile(
    rf"""(?:(?P<section>[A-Za-z][A-Za-z ()]{{1,24}}):\s+)?
    {NUMBER}%\s+ (?P<total>{NUMBER})(?P<unit>[mun]?s)\s+ (?P<calls>\d{{1,12}})\s+
    (?:{_TIME}\s+){{3}} (?P<name>\S.*)""",
    re.VERBOSE,
)
_TOTAL = re.compile(r"Total Time(?: \((\w+)\))?")
_DELIMITER = re.compile(r"[,;\t|]")
_COLUMN = re.compile(r"Total Time(?: \(\w+\))?|Num Calls|[\w-]+(?: ?\([\w%]{1,8}\))?")
_METRICS = ("Duration", "gpu__time_duration.sum")
_LAUNCH = re.compile(r"(?: \(\d+, \d+, \d+\)x\(\d+, \d+, \d+\)|, \d{4}-\w{3}-\d\d [\d:]{8}), Context \d")
_DURATION = re.compile(
    rf"(?:Duration|gpu__time_duration\.sum)\s+(?P<unit>\w+)\s+(?P<value>{NUMBER}(?: {NUMBER})*)"
)


def is_nvprof_row(line: str) -> bool:
    """Also for copies and API calls, which give no figure."""
    return "%" in line and bool(_ROW.match(line.strip()))


def read_nvprof(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    in_kernels = False
    for number, line in enumerate(lines):
        if row := _ROW.match(line.strip()):
            if row["section"]:
                in_kernels = row["section"] == "GPU activities"
            if in_kernels and not row["name"].startswith("[CUDA "):
                total = nanoseconds(row["total"], row["unit"])
                yield ProfileFigure(
                    row["name"], total, "ns", "kernel", "nvprof", number, calls=count(row["calls"])
                )
        # Before CUDA 9, a heading stood above each section.
        elif "Profiling result:" in line:
            in_kernels = True
        elif "API calls:" in line or "NVTX result:" in line:
            in_kernels = False


def read_nsys(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    for line, cells in chain(chain.from_iterable(csv_tables(lines, "Total Time")), _table_rows(lines)):
        # The summaries of API calls, transfers and NVTX ranges each lack one of these columns.
        if "Instances" not in cells or "Name" not in cells:
            continue
        for column, cell in cells.items():
            if heading := _TOTAL.fullmatch(column):
                total = (count(cell) or 0) if heading[1] in (None, "ns") else nanoseconds(cell, heading[1])
                calls = count(cells["Instances"])
                yield ProfileFigure(cells["Name"], total, "ns", "kernel", "nsys", line, calls=calls)


def _table_rows(lines: Sequence[str]) -> Iterator[CsvRow]:
    header: list[str] = []
    for number, line in enumerate(lines):
        if "Total Time" in line:
            header = [] if _DELIMITER.search(line) else _COLUMN.findall(line)
        elif header and line.strip("- \t\r"):
            # Only the name, which comes last, can hold spaces.
            cells = line.strip().split(maxsplit=len(header) - 1)
            if len(cells) == len(header) and count(cells[0]) is not None:
                yield number, dict(zip(header, cells, strict=True))
            else:
                header = []


def read_ncu_csv(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    for rows in csv_tables(lines, "Metric Value"):
        yield from summed(
            _launch(row.get("Kernel Name", ""), row.get("Metric Value", ""), row.get("Metric Unit", ""), line)
            for line, row in rows
            if row.get("Metric Name") in _METRICS
        )


def read_ncu_text(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    launches: list[ProfileFigure] = []
    name = ""
    for number, line in enumerate(lines):
        # ncu lists every launch. They are summed for each run, which begins at this line or a caption.
        if "==PROF== Connected" in line or (line.rstrip(" *").endswith(":") and not line.startswith(" ")):
            yield from summed(launches)
            launches = []
        elif heading := _LAUNCH.search(line):
            name = line[: heading.start()].strip()
        elif name and (duration := _DURATION.fullmatch(line.strip())):
            launches.append(_launch(name, duration["value"], duration["unit"], number))
            name = ""
    yield from summed(launches)


def _launch(name: str, number: str, unit: str, line: int) -> ProfileFigure:
    """The user's locale groups the digits. Nanoseconds are whole, so 406.240 of them is 406,240."""
    is_whole = SECONDS_IN.get(unit.strip().lower()) == 1e-9
    duration = (count(number) or 0) if is_whole else nanoseconds("".join(number.split()), unit)
    return ProfileFigure(name, duration, "ns", "kernel", "ncu", line)
