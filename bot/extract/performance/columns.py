"""What a table's columns hold: measurements, the names of builds, or something else."""

import re
from collections.abc import Sequence

from bot.extract.performance.build_labels import build_label_of
from bot.extract.performance.grids import NUMERIC_CELL, Grid
from bot.extract.performance.metrics import metric_in
from bot.llvm.profiles.quantities import (
    COST,
    FIGURE,
    SCORE,
    UNKNOWN,
    Quantity,
    Unit,
    figure,
    find_quantities,
    unit_in,
)

CHANGE_HEADING = re.compile(
    r"diff|delta|Δ|change|ratio\b|speed-?\s?up|slow-?\s?down|slower|regression|relative|%(?!\w)",
    re.IGNORECASE,
)
PLAIN_NUMBER = re.compile(rf"[~≈<>*\s]{{0,4}}({FIGURE})\*{{0,2}}(?: ?(?:±|\+/?-|\().*)?")
_SIDE_FIGURE = re.compile(
    r"""\b(?:min(?!\))|max|std\w*|dev|err\w*|p9\d|user|sys|calls|iter\w*s|runs|threads|date)\b
      | ^[mnk]$ | ^cpu(?:\ old|\ new)?$""",
    re.VERBOSE | re.IGNORECASE,
)
_BUILD_HEADING = re.compile(
    r"""version|compiler|commit|revision|build|toolchain|config|flags|options|variant|release|branch
      | llvm|clang|rocm|cuda""",
    re.VERBOSE | re.IGNORECASE,
)
_BENCHMARKS = re.compile(r"bench|\bperf|speed|slow", re.IGNORECASE)
_RELEASE = re.compile(r"v?\d{1,2}\.\d{1,2}\.\d")

# The figures of each measured column, by its index. None stands for an empty or unreadable cell.
Columns = dict[int, list[Quantity | None]]


def build_column(grid: Grid) -> int | None:
    """The column that says which build each row was measured on."""
    for index, heading in enumerate(grid.header.cells[:3]):
        cells = grid.column(index)
        if len(set(cells)) < 2 or any(find_quantities(cell) for cell in cells[:12]):
            continue
        if all(PLAIN_NUMBER.fullmatch(cell) and not _RELEASE.match(cell) for cell in cells):
            if index == 0 and _BUILD_HEADING.search(heading):
                return index
        elif _BUILD_HEADING.search(heading) or 2 * count_builds(cells) >= len(cells):
            return index
    return None


def count_builds(labels: Sequence[str]) -> int:
    return sum(build_label_of(label).names_build for label in labels)


def measured_columns(grid: Grid, builds: int | None, decimal_comma: bool) -> Columns:
    columns: Columns = {}
    headings = grid.header.cells
    # The unit comes from the first label that has one: column, row, corner cell, then caption.
    # A corner such as "Size" names the rows, so it rules nothing out.
    caption_unit = _unit(grid.caption, UNKNOWN, grid)
    table_unit = _unit(headings[0], caption_unit, grid) or caption_unit
    if table_unit is UNKNOWN and not _BENCHMARKS.search(" ".join([grid.caption, *headings])):
        table_unit = None
    row_units = [_unit(row.cells[0], table_unit, grid) for row in grid.rows]
    for index, heading in enumerate(headings):
        if index == builds or CHANGE_HEADING.search(heading) or _SIDE_FIGURE.search(heading):
            continue
        own_unit = _unit(heading, UNKNOWN, grid)
        if index == 0 and own_unit is UNKNOWN:
            continue
        quantities = [
            _quantity(row.cells[index], row_unit if own_unit is UNKNOWN else own_unit, decimal_comma)
            for row, row_unit in zip(grid.rows, row_units, strict=True)
        ]
        if any(quantities):
            columns[index] = quantities
    return columns


def _unit(label: str, otherwise: Unit | None, grid: Grid) -> Unit | None:
    """The unit that a label gives its figures. None where they are no timings, but sizes or counts."""
    if unit := unit_in(label):
        return unit
    metric = metric_in(label)
    if metric not in ("time", "throughput"):
        return None if metric == "other" else otherwise
    unitless = SCORE if metric == "throughput" else COST
    unit = unit_in(grid.caption)
    return unit if unit and unit.higher_is_better == unitless.higher_is_better else unitless


def _quantity(cell: str, unit: Unit | None, decimal_comma: bool) -> Quantity | None:
    if not NUMERIC_CELL.match(cell):
        return None
    if (own := find_quantities(cell, decimal_comma)) and own[0].start <= 4:
        return own[0]
    plain = PLAIN_NUMBER.fullmatch(cell)
    value = figure(plain[1], decimal_comma) if plain else None
    return Quantity(value, unit) if value and unit else None
