"""Finds tables, drawn with pipes, tabs, spaces or commas."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.extract.lines import Line
from bot.extract.performance.build_labels import build_label_of
from bot.llvm.profiles.quantities import FIGURE, find_quantities

_RULE = re.compile(r"[-=+|:─┼├┤━\s]*")
_SEPARATORS = {
    "\t": re.compile(r"\t+| {3,}"),
    "  ": re.compile(r" {2,}"),
    " ": re.compile(r" (?![mun]?s\b|sec|\()"),
}
_DIGIT = re.compile(r"\d")
_COMMA = re.compile(r'"?,\s?"?')
NUMERIC_CELL = re.compile(rf"[~≈<>*\s]{{0,4}}[-+−]?{FIGURE}(?![\d.]|[-:/]\d)")
_WIDEST_LINE = 400
_MOST_COLUMNS = 40


@dataclass(frozen=True, slots=True)
class GridRow:
    cells: list[str]
    line: Line


@dataclass(frozen=True, slots=True)
class Grid:
    """Every row is as wide as the header. `caption` is the text just above."""

    header: GridRow
    rows: list[GridRow]
    caption: str

    def column(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.rows]


def find_grids(lines: Sequence[Line]) -> Iterator[Grid]:
    index = 0
    while index < len(lines):
        grid = _grid_at(lines, index)
        if grid:
            yield grid
        index = grid.rows[-1].line.number + 1 if grid else index + 1


def _grid_at(lines: Sequence[Line], index: int) -> Grid | None:
    first = lines[index]
    if not any(_DIGIT.search(line.text) for line in lines[index + 1 : index + 4]):
        return None
    text = first.text.strip()
    if len(text) > _WIDEST_LINE or _RULE.fullmatch(text):
        return None
    mark = next(
        (mark for mark in ("|", "\t", "  ", ",", " ") if mark in first.raw.strip().replace("│", "|")), None
    )
    if mark is None:
        return None
    header = _cells(first, mark)
    if not _is_header(header, mark):
        return None
    rows: list[GridRow] = []
    for number in range(index + 1, len(lines)):
        line = lines[number]
        if not line.follows(lines[number - 1]) or not line.text.strip():
            break
        if _RULE.fullmatch(line.text):
            continue
        cells = _cells(line, mark)
        extra = cells[len(header) :]
        if mark in ("  ", "\t") and extra and not NUMERIC_CELL.match(extra[0]):
            cells = cells[: len(header)]  # A remark follows the row.
        elif mark != "|" and not rows and len(extra) == 1:
            header.insert(0, "")  # The corner above the row names is blank.
        if len(cells) != len(header) or (mark != "|" and not any(map(NUMERIC_CELL.match, cells[1:]))):
            break
        rows.append(GridRow(cells, line))
    # Any line of prose splits at single spaces, so there the header must name the builds.
    if (
        rows
        and mark == " "
        and (text.endswith(":") or sum(build_label_of(cell).names_build for cell in header) < 2)
    ):
        return None
    above = [line.text[-200:] for line in lines[max(0, index - 2) : index] if line.source == first.source]
    return Grid(GridRow(header, first), rows, " ".join(above)) if rows else None


def _is_header(cells: list[str], mark: str) -> bool:
    """Only between pipes can a heading be a number, such as a version."""
    if not 2 <= len(cells) <= (8 if mark == " " else _MOST_COLUMNS):
        return False
    numeric = [cell for cell in cells[1:] if NUMERIC_CELL.match(cell)]
    return not numeric or (mark == "|" and not any(map(find_quantities, numeric)))


def _cells(line: Line, mark: str) -> list[str]:
    if mark == "|":
        text = line.text.strip().replace("│", "|").removeprefix("|").removesuffix("|")
        return [" ".join(cell.split()) for cell in text.split("|")]
    separator = _SEPARATORS.get(mark, _COMMA)
    return [cell.strip(' *`"') for cell in separator.split(line.raw.strip())]
