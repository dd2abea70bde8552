"""Comparisons in a table, whose builds may be its columns or its rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from bot.extract.performance.comparison import Comparison, Finding, Reading, compare
from bot.extract.performance.grids import NUMERIC_CELL, Grid, Row
from bot.extract.performance.quantities import (
    COST,
    FIGURE,
    SCORE,
    Quantity,
    Unit,
    figure,
    find_quantities,
    unit_in,
)
from bot.extract.performance.runs import Figure
from bot.extract.performance.sides import Side, side_of
from bot.extract.performance.subject import Phase, metric_in, phase_in, scope_in

_CHANGE_HEADING = re.compile(
    r"diff|delta|Δ|change|ratio\b|speed-?\s?up|slow-?\s?down|slower|regression|relative|%", re.IGNORECASE
)
_SIDE_FIGURE = re.compile(
    r"\b(?:min(?!\))|max|std\w*|dev|err\w*|p9\d|user|sys|calls|iter\w*s|runs|threads|n|date)\b|^cpu(?: old| new)?$",
    re.IGNORECASE,
)
_BUILD_HEADING = re.compile(
    r"version|compiler|commit|revision|build|toolchain|config|flags|options|variant|release|branch|llvm|clang|rocm|cuda",
    re.IGNORECASE,
)
_PLAIN = re.compile(rf"[~≈<>*\s]{{0,4}}({FIGURE})\*{{0,2}}(?:\s*(?:±|\+/?-|\().*)?")
_CHANGE_CELL = re.compile(rf"(?P<sign>[-+−]?)(?P<size>{FIGURE}) ?(?P<kind>[%x×]?)")


def read_table(grid: Grid, decimal_comma: bool) -> tuple[Finding, list[Figure]]:
    """The table's own comparisons or, where it has none, its figures, which another table may repeat."""
    builds = _build_column(grid)
    measured = _measured_columns(grid, builds, decimal_comma)
    finding = list(_across_columns(grid, measured))
    if builds is not None and (not finding or _rows_are_ordered(grid, builds)):
        finding = list(_across_rows(grid, measured, builds)) or finding
    finding = finding or list(_stated_changes(grid))
    finding = _with_direction(finding, grid)
    if finding:
        phase = phase_in(" ".join([*grid.header.cells, grid.caption]))
        finding = [replace(entry, phase=entry.phase or phase) for entry in finding]
        return sorted(
            finding, key=lambda entry: (entry.scope == "application", entry.ratio), reverse=True
        ), []
    return [], [
        Figure(
            quantity,
            row.line,
            "" if _PLAIN.fullmatch(name) else name,
            f"{name}|{heading}",
            name or None,
            scope_in(f"{heading} {name}"),
        )
        for index, quantities in measured.items()
        for row, quantity in zip(grid.rows, quantities, strict=True)
        if quantity and _has_unit(quantity, heading := grid.header.cells[index])
        for name in [_row_name(row, measured)]
    ]


def _with_direction(finding: Finding, grid: Grid) -> Finding:
    """Figures with no unit or metric are costs, unless most of them fell: then they are scores."""
    unknown = [entry for entry in finding if entry.after and entry.after.unit is _UNKNOWN]
    builds = sum(side_of(cell).names_build for cell in grid.header.cells + grid.column(0)[:4])
    if unknown and builds < 2 and not any(map(_CHANGE_HEADING.search, grid.header.cells)):
        return [entry for entry in finding if not entry.after or entry.after.unit is not _UNKNOWN]
    if len(unknown) == len(finding) and 2 * sum(entry.ratio < 1 for entry in unknown) > len(unknown):
        return [replace(entry, ratio=1 / entry.ratio) for entry in unknown]
    return finding


_Columns = dict[int, list[Quantity | None]]


def _measured_columns(grid: Grid, builds: int | None, decimal_comma: bool) -> _Columns:
    columns: _Columns = {}
    for index, heading in enumerate(grid.header.cells):
        if index == builds or _CHANGE_HEADING.search(heading) or _SIDE_FIGURE.search(heading):
            continue
        quantities = [_quantity(grid, row, index, decimal_comma) for row in grid.rows]
        if any(quantities) and (index or metric_in(heading) in ("time", "throughput")):
            columns[index] = quantities
    return columns


def _quantity(grid: Grid, row: Row, index: int, decimal_comma: bool) -> Quantity | None:
    cell = row.cells[index]
    if not NUMERIC_CELL.match(cell):
        return None
    if (own := find_quantities(cell, decimal_comma)) and own[0].start <= 4:
        return own[0]
    plain = _PLAIN.fullmatch(cell)
    value = figure(plain[1], decimal_comma) if plain else None
    unit = _unit(grid.header.cells[index], row.cells[0] if index else "", grid.header.cells[0], grid.caption)
    return Quantity(value, unit) if value and unit else None


def _unit(heading: str, row_name: str, corner: str, caption: str) -> Unit | None:
    """From the nearest label that tells. None for a figure that is no timing, such as a size."""
    for label in (heading, row_name, corner, caption):
        if unit := unit_in(label):
            return unit
        metric = metric_in(label)
        if metric == "other" and label is not corner:
            return None
        if metric in ("time", "throughput"):
            unit = unit_in(caption)
            is_rate = metric == "throughput"
            return unit if unit and unit.higher_is_better == is_rate else SCORE if is_rate else COST
    return _UNKNOWN


_UNKNOWN = Unit(None, "unknown")


def _has_unit(quantity: Quantity, heading: str) -> bool:
    return quantity.unit is not _UNKNOWN or bool(
        re.search(r"mean|avg|average|median|result", heading, re.IGNORECASE)
    )


def _build_column(grid: Grid) -> int | None:
    for index, heading in enumerate(grid.header.cells[:3]):
        cells = grid.column(index)
        if len(set(cells)) < 2 or any(find_quantities(cell) for cell in cells[:3]):
            continue
        are_numbers = all(_PLAIN.fullmatch(cell) for cell in cells)
        if are_numbers and (index or not _BUILD_HEADING.search(heading)):
            continue
        if _BUILD_HEADING.search(heading) or 2 * sum(side_of(cell).names_build for cell in cells) >= len(
            cells
        ):
            return index
    return None


def _rows_are_ordered(grid: Grid, builds: int) -> bool:
    first, last = side_of(grid.rows[0].cells[builds]), side_of(grid.rows[-1].cells[builds])
    sides = [side_of(heading) for heading in grid.header.cells[1:6]]
    columns_are_ordered = any(old.is_before(new) for old in sides for new in sides)
    return (first.is_before(last) or last.is_before(first)) and not columns_are_ordered


def _row_name(row: Row, measured: _Columns, builds: int | None = None) -> str:
    last_label = min(measured, default=1)
    return " ".join(cell for index, cell in enumerate(row.cells[:last_label]) if index != builds)


def _across_columns(grid: Grid, measured: _Columns) -> Iterator[Comparison]:
    sides = {index: side_of(grid.header.cells[index]) for index in measured}
    named = [index for index in measured if sides[index].names_build]
    if len(named) < 2:
        # Two columns with a ratio beside them are being compared, whatever they are called.
        is_compared = named or any(map(_CHANGE_HEADING.search, grid.header.cells))
        named = list(measured) if len(measured) == 2 and is_compared else []
    subjects = _subjects({index: grid.header.cells[index] for index in named})
    phases = {index: phase_in(grid.header.cells[index]) for index in named}
    for position, row in enumerate(grid.rows):
        alike: defaultdict[tuple[str, str, Phase | None], list[Reading]] = defaultdict(list)
        for index in named:
            if quantity := measured[index][position]:
                alike[quantity.unit.dimension, subjects[index], phases[index]].append(
                    Reading(quantity, sides[index], row.line)
                )
        name = _row_name(row, measured)
        for (_, _, phase), readings in alike.items():
            scope = scope_in(f"{grid.header.cells[0]} {name}")
            yield from compare(readings, phase=phase or phase_in(name), scope=scope, name=name or None)


def _subjects(headings: dict[int, str]) -> dict[int, str]:
    """What each column measures, where builds share a table: "old init", "new init", "old solve", "new solve"."""
    subjects = {
        index: " ".join(
            word for word in re.findall(r"[a-z+]+", heading.lower()) if not side_of(word).names_build
        )
        for index, heading in headings.items()
    }
    return (
        subjects if min(Counter(subjects.values()).values(), default=0) > 1 else dict.fromkeys(headings, "")
    )


def _across_rows(grid: Grid, measured: _Columns, builds: int) -> Iterator[Comparison]:
    names = [_row_name(row, measured, builds) for row in grid.rows]
    if len(set(names)) == len(names):
        names = [""] * len(names)  # Dates or notes, which describe the build and name no benchmark.
    prefix = grid.header.cells[builds]
    sides = [_row_side(prefix, cell) for cell in grid.column(builds)]
    for index, quantities in measured.items():
        heading = grid.header.cells[index]
        by_name: defaultdict[tuple[str, str], list[Reading]] = defaultdict(list)
        for row, name, side, quantity in zip(grid.rows, names, sides, quantities, strict=True):
            if quantity and (len(measured) == 1 or _has_unit(quantity, heading)):
                by_name[name, quantity.unit.dimension].append(Reading(quantity, side, row.line))
        for (name, _), readings in by_name.items():
            scope = scope_in(f"{heading} {name}")
            yield from compare(readings, phase=phase_in(heading), scope=scope, name=name or heading)


def _row_side(heading: str, cell: str) -> Side:
    side = side_of(cell)
    return (
        side if side.version or not cell[:1].isdigit() or len(cell) > 20 else side_of(f"v{cell}").under(side)
    )


def _stated_changes(grid: Grid) -> Iterator[Comparison]:
    """A table that gives only each benchmark's change, under a heading that says which way is worse."""
    for index, heading in enumerate(grid.header.cells[1:], 1):
        is_slowdown = re.search(r"slow|regress|degrad", heading, re.IGNORECASE)
        metric = metric_in(heading) or metric_in(grid.caption)
        if metric == "other" or not (is_slowdown or (metric and _CHANGE_HEADING.search(heading))):
            continue
        for row in grid.rows:
            change = _CHANGE_CELL.fullmatch(row.cells[index].lstrip("~"))
            if not change or not (size := figure(change["size"])):
                continue
            is_percent = change["kind"] == "%" or "%" in heading
            factor = 1 + size / 100 if is_percent else size
            is_negative = change["sign"] in ("-", "−")
            if is_slowdown or (is_percent and is_negative != (metric == "time")):
                yield Comparison(factor, row.line, name=row.cells[0], scope=scope_in(row.cells[0]))
