"""Finds CSV tables among other output."""

import csv
from collections.abc import Iterator, Sequence

CsvRow = tuple[int, dict[str, str]]  # its line, and its cells by column


def csv_tables(lines: Sequence[str], column: str) -> Iterator[list[CsvRow]]:
    """The rows under each header that holds `column`, up to the first line that is not one of them."""
    header: list[str] = []
    rows: list[CsvRow] = []
    delimiter = ","
    for number, line in enumerate(lines):
        if column in line:
            yield rows
            delimiter = max(",;\t|", key=line.count)
            header, rows = _split(line, delimiter), []
        elif len(header) > 2 and line.strip(",;| \t\r"):
            cells = _split(line, delimiter)
            # Nsight Compute leaves off a row's last few cells when they are empty.
            is_row = max(3, len(header) / 2) <= len(cells) <= len(header)
            if is_row and cells[0].lower() != "total":  # A spreadsheet's sum is no kernel.
                rows.append((number, dict(zip(header, cells, strict=False))))
            else:
                header = []
    yield rows


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip()], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]
