"""Compares figures on separate lines: output under "Before:" and "After:", or a line per compiler."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from bot.extract.lines import Line, read_sentences
from bot.extract.performance.build_labels import LABEL_WIDTH, BuildLabel, build_label_of, names_setting
from bot.extract.performance.candidates import CandidateGroup, Datum, TimingCandidate, compare
from bot.extract.performance.metrics import Phase, phase_in, scope_in
from bot.llvm.profiles.quantities import Quantity
from bot.model.facts import Scope

_HEADING = re.compile(r"\s*(?:#{1,6} |[$>%] |\*\*|\S{1,60}[$#%] |\w{1,12}> )|.*:\W*$")
_VARYING = re.compile(r"\d+(?:[-:.,]\d+)+|\b[0-9a-f]{5,}\b")
_NOT_WALL_TIME = re.compile(r"\W*(?:sys|system|min|max|std\w*|range|eta)\b", re.IGNORECASE)
_CAPTION_REACH = 60  # lines
_LIST_REACH = 6
_NAME_WIDTH = 60


@dataclass(frozen=True, slots=True)
class LoneFigure:
    """A figure that has no partner in its own sentence or table."""

    quantity: Quantity
    where: Line
    label: str  # the words around it
    key: str  # equal for the same output line in two runs
    name: str | None = None
    scope: Scope | None = None
    is_whole_run: bool = False  # printed once by each run, as `time` does
    is_row: bool = False  # of a profile or a table, whose other rows are of the same build


@dataclass(frozen=True, slots=True)
class CaptionedOutput:
    """The lines under one caption."""

    number: int
    side: BuildLabel
    phase: Phase | None


def figure_in(sentence: Line, quantity: Quantity) -> LoneFigure | None:
    before = sentence.text[max(0, quantity.start - LABEL_WIDTH) : quantity.start]
    after = sentence.text[quantity.end : quantity.end + LABEL_WIDTH // 3]
    if _NOT_WALL_TIME.match(before):
        return None
    key = " ".join(_VARYING.sub("", before).split()).lstrip("-+<> ")
    before = {"+": "new ", "<": "old "}.get(before[:1], "") + before  # a diff of two outputs
    name = key.strip(" :=-*>#%([")
    where = sentence.part(quantity.start, quantity.end)
    short_name = name if 0 < len(name) <= _NAME_WIDTH else None
    return LoneFigure(quantity, where, f"{before} | {after}", key, short_name, scope_in(before))


def split_outputs(lines: Sequence[Line], measured: set[int]) -> dict[int, CaptionedOutput]:
    """The run of each measured line. Output repeats, so only a line that occurs once can be a caption."""
    occurrences = Counter(line.text.strip() for line in lines)
    runs: dict[int, CaptionedOutput] = {}
    run, previous = CaptionedOutput(0, BuildLabel(), None), -1
    for number in sorted(measured):
        side, phase, is_new = BuildLabel(), None, previous < 0
        for line in lines[max(previous + 1, number - _CAPTION_REACH) : number]:
            text = line.text.strip()
            phase = phase_in(text[-LABEL_WIDTH:]) or phase
            if line.source != lines[number].source or occurrences[text] > 1:
                continue
            caption = build_label_of([line, *read_sentences([line])][-1].text)
            side = caption.under(side) if len(text) < LABEL_WIDTH // 2 else caption
            is_new = is_new or caption.names_build or bool(_HEADING.match(line.raw[:LABEL_WIDTH]))
        fenced_anew = any(line.opens_fence for line in lines[previous + 1 : number + 1])
        if is_new or fenced_anew or lines[previous].source != lines[number].source:
            run = CaptionedOutput(number, side, phase or run.phase)
        runs[number], previous = run, number
    return runs


def compare_outputs(
    figures: Sequence[LoneFigure], runs: dict[int, CaptionedOutput]
) -> Iterator[CandidateGroup]:
    same_line: defaultdict[tuple[str, str, bool], list[LoneFigure]] = defaultdict(list)
    for figure in figures:
        is_compiling = figure.is_whole_run and runs[figure.where.number].phase == "compile"
        same_line[figure.key, figure.quantity.unit.dimension, is_compiling].append(figure)
    repeated: defaultdict[int, CandidateGroup] = defaultdict(list)
    alone: list[LoneFigure] = []
    for group in same_line.values():
        if comparisons := _across_runs(group, runs):
            repeated[runs[group[0].where.number].number] += comparisons
        elif not _is_unchanged(group):
            alone += group
    for finding in repeated.values():
        yield sorted(finding, key=_weight, reverse=True)
    alone.sort(key=lambda figure: (figure.where.number, figure.where.start))
    yield from filter(None, _lists(alone, runs))


def _is_one_build(figures: list[LoneFigure]) -> bool:
    """Whether all labels name the same compiler, as in a list of slow tests."""
    labels = {figure.label for figure in figures}
    sides = set(map(build_label_of, labels))
    return len(sides) == 1 and bool(sides.pop().vendor) and not any(map(names_setting, labels))


def _is_unchanged(group: list[LoneFigure]) -> bool:
    return len(group) > 1 and len({figure.quantity.cost for figure in group}) == 1


def _across_runs(group: list[LoneFigure], runs: dict[int, CaptionedOutput]) -> CandidateGroup:
    by_run: defaultdict[tuple[int, str], list[LoneFigure]] = defaultdict(list)
    for figure in group:
        # Two commands timed one after the other are two runs, and so are "3 s (old)" and "4 s (new)".
        is_own = figure.is_whole_run or (build_label_of(figure.label).names_build and not figure.is_row)
        by_run[runs[figure.where.number].number, figure.label if is_own else ""].append(figure)
    own_side, captions = build_label_of(group[0].key), [runs[number].side for number, _ in by_run]
    # Above "clang-19: 3 s", a caption names a machine or a test, unless two of them say before and after.
    ages = {side.age for side in captions}
    is_ordered = {-1, 1} <= ages if own_side.version else any(side.is_dated for side in captions)
    if (own_side.is_dated and not is_ordered) or (
        own_side.names_build and not any(side.names_build for side in captions)
    ):
        return []  # "old: 2 s" under each benchmark's name belongs with the "new: 3 s" beside it.
    readings = []
    has_own_labels = len({label for _, label in by_run}) > 1
    for repeats in by_run.values():
        median = sorted(repeats, key=lambda figure: figure.quantity.cost)[len(repeats) // 2]
        own_side = build_label_of(median.label) if has_own_labels else BuildLabel()
        readings.append(Datum(median.quantity, own_side.under(runs[median.where.number].side), median.where))
    first = group[0]
    if len({number for number, _ in by_run}) == 1 and not first.is_whole_run and _is_one_build(group):
        return []
    phase = phase_in(first.label) or runs[first.where.number].phase
    return compare(readings, phase=phase, scope=first.scope, name=first.name)


def _weight(comparison: TimingCandidate) -> tuple[bool, bool, float]:
    """Sorts the whole run first, then by time lost, so that a tiny kernel that doubled ranks low."""
    before, after = comparison.before, comparison.after
    is_time = bool(after and not after.unit.higher_is_better)
    lost = after.cost - before.cost if before and after and is_time else comparison.ratio
    return comparison.ratio > 1.02 and comparison.scope == "application", is_time and lost > 0, lost


def _lists(figures: list[LoneFigure], runs: dict[int, CaptionedOutput]) -> Iterator[CandidateGroup]:
    """Compares neighbours whose labels name builds, as "init: 1 s" and "solve: 5 s" do not."""
    groups: list[list[tuple[LoneFigure, BuildLabel]]] = []
    latest: dict[str, list[tuple[LoneFigure, BuildLabel]]] = {}
    for figure in figures:
        side = build_label_of(figure.label)
        run = runs[figure.where.number]
        if not side.names_build and run.number == figure.where.number:
            side = run.side
        group = latest.get(figure.quantity.unit.dimension)
        if not group or not _belongs(group, figure, side):
            group = latest[figure.quantity.unit.dimension] = []
            groups.append(group)
        group.append((figure, side))
    for group in groups:
        named = [(figure, side) for figure, side in group if side.names_build]
        if len(named) < 2 and len(group) == 2 and any(side.age for _, side in group):
            named = group
        named = _without_stray_rows(named)
        is_one_build = len({side for _, side in named}) == 1 and _is_one_build([f for f, _ in named])
        if len({figure.label for figure, _ in named}) > 1 and not is_one_build:
            labels = " ".join(figure.label for figure, _ in named[:2])
            readings = [Datum(figure.quantity, side, figure.where) for figure, side in named]
            yield compare(readings, phase=phase_in(labels), scope=scope_in(labels))


def _without_stray_rows(named: list[tuple[LoneFigure, BuildLabel]]) -> list[tuple[LoneFigure, BuildLabel]]:
    """Drops table rows, unless the figures are rows or prose and name an earlier and a later build."""
    is_opposed = any(one.is_before(other) for (_, one), (_, other) in permutations(named[:12], 2))
    is_alike = all(figure.is_row or figure.where.block.kind == "prose" for figure, _ in named)
    return named if is_opposed and is_alike else [pair for pair in named if not pair[0].is_row]


def _belongs(group: list[tuple[LoneFigure, BuildLabel]], figure: LoneFigure, side: BuildLabel) -> bool:
    last, last_side = group[-1]
    is_same_line = figure.where.number == last.where.number and figure.where.block.kind == "code"
    if is_same_line and side.names_build and side == last_side:
        return False  # Two columns of one build's output.
    if side.names_build and figure.key and len(group) > 1 and figure.key == group[0][0].key:
        return False  # The list starts again, for the next benchmark.
    if {phase_in(last.label), phase_in(figure.label)} == {"run", "compile"}:
        return False
    is_opposed = len(group) == 1 and side.is_ordered_with(last_side)
    return figure.where.number - last.where.number <= (_CAPTION_REACH if is_opposed else _LIST_REACH)
