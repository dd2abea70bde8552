"""Finds CSV tables among other output."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]


def csv_tables(lines: Sequence[str], column: str) -> Iterator[list[Row]]:
    """The rows under each header that holds `column`, up to the next header.

    Lines of another width are passed over, because programs print between a profiler's rows.
    """
    header: list[str] = []
    rows: list[Row] = []
    delimiter = ","
    for number, line in enumerate(lines):
        if column in line:
            yield rows
            delimiter = max(",;\t", key=line.count)
            header, rows = _split(line, delimiter), []
        elif len(header) > 2 and delimiter in line:
            cells = _split(line, delimiter)
            if len(cells) >= min(len(header), _SHORTEST_RAGGED_ROW):
                rows.append(Row(number, dict(zip(header, cells, strict=False))))
    yield rows


# Nsight Compute leaves off a row's empty cells at the end.
_SHORTEST_RAGGED_ROW = 4


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip()], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]
