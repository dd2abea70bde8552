"""Register, spill and occupancy figures, from compilers' remarks, assembly, tables and prose."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from bot.extract.lines import Line
from bot.extract.performance.build_labels import BuildLabel, build_label_of
from bot.extract.performance.grids import Grid
from bot.extract.performance.outputs import split_outputs
from bot.model.facts import Resource, ResourceName

_MARKS = ("gpr", "register", "spill", "occupancy", "scratch", "_segment_", "smem", "lds", "stack frame")
_GPU_MARKS = ("gpr", "ptx", "cuda", "kernel", "gpu", "occupancy")
_NAME = r"""(?:
    (?P<spills>    (?:num_?)?spilled\ ?[vs]gprs? | [vs]gprs?[_\ ]spills?(?:_count)? | (?:register\ )?spills
                 | spill\ stores )
  | (?P<vgprs>     (?:num_?|workitem_)?vgprs?(?:_count)? )
  | (?P<sgprs>     (?:total)?(?:num_?|wavefront_)?sgprs?(?:_count)? )
  | (?P<agprs>     (?:num_?)?agprs?(?:_count)? )
  | (?P<registers> registers(?:\ per\ thread)? | regs | register(?=\ (?:usage|count|use|pressure)) )
  | (?P<scratch>   scratch(?:\ ?size)? | (?:workitem_)?private_segment_(?:fixed|byte)_size | stack\ frame )
  | (?P<shared>    lds(?:\ ?(?:byte)?size)? | smem | shared\ memory
                 | (?:workgroup_)?group_segment_(?:fixed|byte)_size )
  | (?P<occupancy> occupancy ))"""
_KINDS: tuple[ResourceName, ...] = get_args(ResourceName)
_FIGURE = r"\d{1,7}(?:\.\d{1,3})?"
_UNIT = r"(?:\ ?(?:%|b\b|bytes?|waves?(?:/\w+)?))?"
_TO = r"\ ?(?:->|=>|→|\ to\ )\ ?"
_FILLER = r"""(?:\ (?: usage|use|count|pressure|size|used|per\ \w+|is|was|of|has|have|also|goes|went|go|up
    | down|from|(?:in|de)creas\w+|dropp?\w*|r[io]ses?|f[ae]lls?|gr[eo]ws?|jump\w*|chang\w+|reduc\w+ ))"""
_NAME_FIRST = re.compile(
    rf"""(?<![\w$%])(?<!\d:){_NAME}(?:\ ?[\[(][\w/\ ]{{1,16}}[\])])?
        (?: \ {{0,20}}[:=]\s{{0,30}} | {_FILLER}{{1,5}}\  | \ (?={_FIGURE}{_TO}) )
        (?P<first>{_FIGURE}){_UNIT}(?:{_TO}(?P<second>{_FIGURE}))?(?!\w|\.\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_FIGURE_FIRST = re.compile(
    rf"""(?<![\w.$%#:-])(?P<first>{_FIGURE})(?:{_TO}(?P<second>{_FIGURE}))?\ (?:bytes\ (?:of\ )?)?{_NAME}\b
        (?:\ (?:instead\ of|(?:up|down)\ from|\(was)\ (?P<earlier>{_FIGURE})|{_TO}(?P<later>{_FIGURE}))?""",
    re.VERBOSE | re.IGNORECASE,
)
_HEADING = re.compile(rf"(?<!\w){_NAME}\b", re.VERBOSE | re.IGNORECASE)
_KERNEL = re.compile(
    r"(?:Function Name: |entry function '|properties for |amdhsa_kernel |Begin function )([\w.$]{1,500})"
)
_WIDEST_LINE = 1000


@dataclass(frozen=True, slots=True)
class _Figure:
    name: ResourceName
    value: float
    where: Line
    side: BuildLabel | None = None  # None means the caption's label


def may_hold_resources(lower: str) -> bool:
    """A cheap first look. Only GPU reports count: elsewhere registers and spills are not a kernel's."""
    return any(mark in lower for mark in _GPU_MARKS) and any(mark in lower for mark in _MARKS)


def find_resources(lines: Sequence[Line], grids: Sequence[Grid]) -> list[tuple[Resource, Line]]:
    found: list[tuple[Resource, Line]] = []
    figures: defaultdict[tuple[str, str | None], list[_Figure]] = defaultdict(list)
    for grid in grids:
        for key, figure in _table_figures(grid):
            figures[key, None].append(figure)
    kernel = None
    for line in lines:
        lower = line.text.lower()
        if named := _KERNEL.search(line.text):
            kernel = named[1]
        if len(lower) > _WIDEST_LINE or not any(mark in lower for mark in _MARKS):
            continue
        for match in list(_NAME_FIRST.finditer(line.text)) or _FIGURE_FIRST.finditer(line.text):
            name, where, parts = _kind(match), line.part(*match.span()), match.groupdict()
            after = parts["second"] or parts.get("later")
            if after or parts.get("earlier"):
                before = float(parts.get("earlier") or match["first"])
                value = float(after or match["first"])
                found.append((Resource(name=name, before=before, after=value, kernel=kernel), where))
            else:
                side = build_label_of(line.text[: match.start()])
                figure = _Figure(
                    name, float(match["first"]), where, side if side.age or side.version else None
                )
                figures[match[name].lower(), kernel].append(figure)
    runs = split_outputs(lines, {figure.where.number for group in figures.values() for figure in group})
    for (_, kernel), group in figures.items():
        sides = [figure.side or runs[figure.where.number].side for figure in group]
        found += _paired(group, sides, kernel)
    return found


def _paired(
    group: list[_Figure], sides: list[BuildLabel], kernel: str | None
) -> Iterator[tuple[Resource, Line]]:
    """A figure given twice is a change if the two belong to different builds, or to one named kernel."""
    if len(group) == 2 and (kernel or (sides[0] != sides[1] or (sides[0].names_build and group[0].side))):
        before, after = group[::-1] if sides[1].is_before(sides[0]) or sides[1].age < sides[0].age else group
        yield Resource(name=after.name, before=before.value, after=after.value, kernel=kernel), after.where
    else:
        for figure in group:
            yield Resource(name=figure.name, after=figure.value, kernel=kernel), figure.where


def _table_figures(grid: Grid) -> Iterator[tuple[str, _Figure]]:
    for row in grid.rows:
        for heading, cell in zip(grid.header.cells[1:], row.cells[1:], strict=True):
            if not (number := re.match(rf"{_FIGURE}(?![\w.])", cell)):
                continue
            for label, build in ((heading, row.cells[0]), (row.cells[0], heading)):
                if name := _HEADING.search(label):
                    side = build_label_of(heading if build_label_of(heading).names_build else build)
                    benchmark = "" if build_label_of(build).names_build else build
                    key = f"{grid.header.line.number} {benchmark} {name[0].lower()}"
                    yield key, _Figure(_kind(name), float(number[0]), row.line, side)
                    break


def _kind(match: re.Match[str]) -> ResourceName:
    return next(kind for kind in _KINDS if match[kind])
