"""Comparisons in a table, whose builds may be its columns or its rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from bot.extract.performance.build_labels import BuildLabel, build_label_of
from bot.extract.performance.candidates import CandidateGroup, Datum, TimingCandidate, compare
from bot.extract.performance.columns import (
    CHANGE_HEADING,
    PLAIN_NUMBER,
    Columns,
    build_column,
    measured_columns,
)
from bot.extract.performance.grids import Grid, GridRow
from bot.extract.performance.metrics import Phase, metric_in, phase_in, scope_in
from bot.extract.performance.outputs import LoneFigure
from bot.llvm.profiles.quantities import FIGURE, UNKNOWN, figure

_CHANGE_CELL = re.compile(rf"~?(?P<sign>[-+−]?)(?P<size>{FIGURE}) ?(?P<kind>[%x×]?)")
_SLOWDOWN_HEADING = re.compile(r"slow|regress|degrad", re.IGNORECASE)


def read_table(grid: Grid, decimal_comma: bool) -> tuple[CandidateGroup, list[LoneFigure]]:
    """The table's own comparisons or, where it has none, its figures, which another table may repeat."""
    builds = build_column(grid)
    measured = measured_columns(grid, builds, decimal_comma)
    finding = list(_across_columns(grid, measured))
    if builds is not None and (not finding or _only_rows_are_ordered(grid, builds)):
        finding = list(_across_rows(grid, measured, builds)) or finding
    finding = [one for one in finding if one.after and one.after.unit is not UNKNOWN] or finding
    finding = finding or list(_stated_changes(grid))
    if not finding:
        return [], list(_figures(grid, measured))
    phase = phase_in(" | ".join([*grid.header.cells, grid.caption]))
    finding.sort(key=lambda entry: (entry.scope == "application", entry.ratio), reverse=True)
    return [replace(entry, phase=entry.phase or phase) for entry in finding], []


def _across_columns(grid: Grid, measured: Columns) -> Iterator[TimingCandidate]:
    headings = grid.header.cells
    sides = {index: build_label_of(headings[index]) for index in measured}
    compared = [index for index in measured if sides[index].names_build]
    if len(compared) < 2:
        # Two columns with a ratio beside them are being compared, whatever they are called.
        is_pair = len(measured) == 2 and (compared or _has_change_column(grid))
        compared = list(measured) if is_pair else []
    subjects = _subjects({index: headings[index] for index in compared})
    phases = {index: phase_in(headings[index]) for index in compared}
    for position, row in enumerate(grid.rows):
        alike: defaultdict[tuple[str, str, Phase | None], list[Datum]] = defaultdict(list)
        for index in compared:
            if quantity := measured[index][position]:
                reading = Datum(quantity, sides[index], row.line)
                alike[quantity.unit.dimension, subjects[index], phases[index]].append(reading)
        name = _row_name(row, measured)
        for (_, _, phase), readings in alike.items():
            scope = scope_in(f"{headings[0]} {name}")
            yield from compare(readings, phase=phase or phase_in(name), scope=scope, name=name or None)


def _subjects(headings: dict[int, str]) -> dict[int, str]:
    """What each column measures, in a table such as "old init", "new init", "old solve", "new solve"."""
    words = {index: re.findall(r"[a-z+]+", heading.lower()) for index, heading in headings.items()}
    subjects = {
        index: " ".join(w for w in words[index] if not build_label_of(w).names_build) for index in words
    }
    come_in_pairs = min(Counter(subjects.values()).values(), default=0) > 1
    return subjects if come_in_pairs else dict.fromkeys(headings, "")


def _across_rows(grid: Grid, measured: Columns, builds: int) -> Iterator[TimingCandidate]:
    names = [_row_name(row, measured, builds) for row in grid.rows]
    if 2 * len(set(names)) > len(names) + 1:
        names = [""] * len(names)  # Dates or notes: a benchmark's name would come once for each build.
    sides = [_row_side(cell) for cell in grid.column(builds)]
    for index, quantities in measured.items():
        heading = grid.header.cells[index]
        alike: defaultdict[tuple[str, str], list[Datum]] = defaultdict(list)
        for row, name, side, quantity in zip(grid.rows, names, sides, quantities, strict=True):
            if quantity and (len(measured) == 1 or quantity.unit is not UNKNOWN):
                alike[name, quantity.unit.dimension].append(Datum(quantity, side, row.line))
        for (name, _), readings in alike.items():
            scope = scope_in(f"{heading} {name}")
            yield from compare(readings, phase=phase_in(heading), scope=scope, name=name or heading)


def _row_side(cell: str) -> BuildLabel:
    """In the column of builds, a leading number is a version."""
    side = build_label_of(cell)
    return side if side.version or not re.match(r"\d\d?\b", cell) else build_label_of(f"v{cell}")


def _only_rows_are_ordered(grid: Grid, builds: int) -> bool:
    first, last = build_label_of(grid.rows[0].cells[builds]), build_label_of(grid.rows[-1].cells[builds])
    sides = [build_label_of(heading) for heading in grid.header.cells[1:6]]
    columns_are_ordered = any(old.is_before(new) for old in sides for new in sides)
    return first.is_ordered_with(last) and not columns_are_ordered


def _stated_changes(grid: Grid) -> Iterator[TimingCandidate]:
    """A table that gives only each benchmark's change."""
    for index, heading in enumerate(grid.header.cells[1:], 1):
        is_slowdown = _SLOWDOWN_HEADING.search(heading)
        metric = metric_in(heading) or metric_in(grid.caption)
        if metric == "other" or not (is_slowdown or (metric and CHANGE_HEADING.search(heading))):
            continue
        changes = [
            (size, change["sign"] in ("-", "−"), change, row)
            for row in grid.rows
            if metric_in(row.cells[0]) != "other"
            and (change := _CHANGE_CELL.fullmatch(row.cells[index]))
            and (size := figure(change["size"]))
        ]
        is_signed = any(change["sign"] for _, _, change, _ in changes)
        for size, is_negative, change, row in changes:
            is_percent = change["kind"] == "%" or "%" in heading
            if is_slowdown or (is_percent and is_signed and is_negative == (metric != "time")):
                ratio, name = 1 + size / 100 if is_percent else size, row.cells[0]
                yield TimingCandidate(ratio, row.line, name=name, scope=scope_in(name))


def _figures(grid: Grid, measured: Columns) -> Iterator[LoneFigure]:
    for position, row in enumerate(grid.rows):
        name = _row_name(row, measured)
        label = "" if PLAIN_NUMBER.fullmatch(name) else name  # A problem size is no version.
        for index, quantities in measured.items():
            heading, quantity = grid.header.cells[index], quantities[position]
            if quantity and quantity.unit is not UNKNOWN:
                scope, key = scope_in(f"{heading} {name}"), f"{name}|{heading}"
                yield LoneFigure(quantity, row.line, label, key, name or None, scope, is_row=True)


def _has_change_column(grid: Grid) -> bool:
    return any(map(CHANGE_HEADING.search, grid.header.cells))


def _row_name(row: GridRow, measured: Columns, builds: int | None = None) -> str:
    labels = row.cells[: min(measured, default=1)]
    return " ".join(cell for index, cell in enumerate(labels) if index != builds)
