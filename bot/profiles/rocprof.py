"""The statistics CSV of rocprof and rocprofv3."""

import re
from collections.abc import Iterator, Sequence

from bot.profiles.csv_tables import csv_tables
from bot.profiles.measurement import Measurement
from bot.profiles.numbers import count, nanoseconds

_NOT_A_KERNEL = re.compile(
    r"""_*(?:hip|cuda|nccl|roctx)[A-Z]\w* | hsa_\w+                # API calls
      | MEMORY_(?:COPY|ALLOCATION)\w* | Copy(?:Host|Device)To\w+   # transfers
      | [A-Z]+_API\w* | KERNEL_DISPATCH                            # totals by domain""",
    re.VERBOSE,
)


def read_rocprof(lines: Sequence[str]) -> Iterator[Measurement]:
    for rows in csv_tables(lines, "TotalDurationNs"):
        table = [
            Measurement(row.cells.get("Name", ""), total, "ns", "kernel", "rocprof", row.line, calls=calls)
            for row in rows
            if (total := nanoseconds(row.cells.get("TotalDurationNs", ""), "ns"))
            and (calls := count(row.cells.get("Calls", "")))
        ]
        # Tables of API calls have the same columns, so only their names tell them apart.
        if 2 * sum(bool(_NOT_A_KERNEL.fullmatch(entry.name)) for entry in table) <= len(table):
            yield from table
