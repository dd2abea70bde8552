"""The statistics CSV of rocprof and rocprofv3."""

import re
from collections.abc import Iterator, Sequence

from bot.llvm.profiles.csv_tables import csv_tables
from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.profiles.numbers import count

_NOT_A_KERNEL = re.compile(
    r"""_*(?:hip|cuda|nccl|roctx)[A-Z]\w* | hsa_\w+                # API calls
      | MEMORY_(?:COPY|ALLOCATION)\w* | Copy(?:Host|Device)To\w+   # transfers
      | [A-Z]+_API\w* | KERNEL_DISPATCH                            # totals by domain""",
    re.VERBOSE,
)
_BARE_ROW = re.compile(r'"(?P<name>[^"]+)",(?P<calls>\d{1,12}),(?P<total>\d{1,20}),(?P<mean>\d{1,20})[.,]\d')


def read_rocprof(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    for rows in csv_tables(lines, "TotalDurationNs"):
        table = [
            ProfileFigure(cells.get("Name", ""), total, "ns", "kernel", "rocprof", line, calls=calls)
            for line, cells in rows
            if (total := count(cells.get("TotalDurationNs", ""))) and (calls := count(cells.get("Calls", "")))
        ]
        # Tables of API calls have the same columns, so only their names tell them apart.
        if 2 * sum(bool(_NOT_A_KERNEL.fullmatch(entry.name)) for entry in table) <= len(table):
            yield from table


def read_rocprof_rows(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    """Rows without their header, as from `grep`. They are recognised by mean = total / calls."""
    for number, line in enumerate(lines):
        if "TotalDurationNs" in line:
            return
        row = _BARE_ROW.match(line.strip())
        if not row or _NOT_A_KERNEL.fullmatch(row["name"]):
            continue
        calls, total = int(row["calls"]), int(row["total"])
        if calls and total // calls == int(row["mean"]):
            yield ProfileFigure(row["name"], total, "ns", "kernel", "rocprof", number, calls=calls)
