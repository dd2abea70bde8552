"""The kernel summary of Nsight Systems, as CSV or as a table."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from bot.llvm.profiles.csv_tables import CsvRow, csv_tables
from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.profiles.numbers import count, nanoseconds

_TOTAL = re.compile(r"Total Time(?: \((\w+)\))?")
_DELIMITER = re.compile(r"[,;\t|]")
_COLUMN = re.compile(r"Total Time(?: \(\w+\))?|Num Calls|[\w-]+(?: ?\([\w%]{1,8}\))?")


def read_nsys(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    for row in chain(chain.from_iterable(csv_tables(lines, "Total Time")), _table_rows(lines)):
        # The summaries of API calls, transfers and NVTX ranges each lack one of these columns.
        if "Instances" not in row.cells or "Name" not in row.cells:
            continue
        for column, cell in row.cells.items():
            if heading := _TOTAL.fullmatch(column):
                total = (count(cell) or 0) if heading[1] in (None, "ns") else nanoseconds(cell, heading[1])
                calls = count(row.cells["Instances"])
                yield ProfileFigure(row.cells["Name"], total, "ns", "kernel", "nsys", row.line, calls=calls)


def _table_rows(lines: Sequence[str]) -> Iterator[CsvRow]:
    header: list[str] = []
    for number, line in enumerate(lines):
        if "Total Time" in line:
            header = [] if _DELIMITER.search(line) else _COLUMN.findall(line)
        elif header and line.strip("- \t\r"):
            # Only the name, which comes last, can hold spaces.
            cells = line.strip().split(maxsplit=len(header) - 1)
            if len(cells) == len(header) and count(cells[0]) is not None:
                yield CsvRow(number, dict(zip(header, cells, strict=True)))
            else:
                header = []
