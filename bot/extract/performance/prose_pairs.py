"""Two figures in one sentence: "went from 12 s to 3 min", "CUDA: 53 GB/s vs. SYCL: 22 GB/s"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from bot.extract.lines import Line
from bot.extract.performance.build_labels import LABEL_WIDTH, REMEDY, build_label_of
from bot.extract.performance.candidates import CandidateGroup, Datum, between, compare
from bot.extract.performance.metrics import Phase, phase_in, scope_in
from bot.extract.performance.prose_figures import (
    ARROW,
    ROUGHLY,
    unitless_pairs,
    with_bare_partners,
)
from bot.llvm.profiles.quantities import Quantity, Unit
from bot.model.facts import Scope

_LEADS_TO = re.compile(rf"(?:{ARROW}|(?<!compared )(?<!opposed )(?<!used )\bto\b)\s?{ROUGHLY}{{0,2}}$")
_FROM = re.compile(r"from\b|:|\(|went|goes|creas|dropp|regress|slow", re.IGNORECASE)
_CAME_FROM = re.compile(rf"(?:\bfrom|\(was) {ROUGHLY}?$")
_STATISTIC = re.compile(r"\b(?:average|total|minimum|maximum|median|worst|best|cold|warm)\b")
_OF_A_THING = re.compile(r" (?:for|in|on|per) ")
_RANGE = re.compile(r"\b(?:var(?:y|ies|ying|ied)|rang(?:e[sd]?|ing)|anywhere|fluctuat\w+)\b", re.IGNORECASE)
_A_SETTING = re.compile(r"\b(?:I|[Ww]e) (?:changed|set|raised|increased|bumped) +(?:\S+ +){1,3}from $")
_BOUND = re.compile(r"(?:[<>]=?|\b(?:over|under|than|at least|at most)) ?$")
_CONTRAST = "vs|versus|compared|against|instead|than|whereas|while"
_AGAINST = re.compile(rf"\b(?:{_CONTRAST}|as opposed to|from|was)\b", re.IGNORECASE)
_OPPOSES = re.compile(
    rf"{ARROW}|\b(?:{_CONTRAST}|but|to|from|when|where|it took|if|once|after|using|under)\b"
)
_BOUNDARY = re.compile(rf"[;,](?=\s)|{ARROW}|\s(?=(?:{_CONTRAST}|but|and|to|up from|down from)\b)")


def read_pairs(sentence: Line, levels: list[Quantity], decimal_comma: bool) -> Iterator[CandidateGroup]:
    dimensions: defaultdict[str, list[Quantity]] = defaultdict(list)
    for level in levels:
        dimensions[level.unit.dimension].append(level)
    for quantities in dimensions.values():
        yield from _compare_all(sentence, with_bare_partners(sentence.text, quantities, decimal_comma))


def read_unitless_pairs(
    sentence: Line, profiled: Mapping[float, tuple[Unit, str]]
) -> Iterator[CandidateGroup]:
    """A figure that is also in a quoted profile takes its unit and kernel from there."""
    for first, second in unitless_pairs(sentence.text):
        unit, kernel = profiled.get(first.value) or profiled.get(second.value) or (first.unit, "")
        for finding in _compare_all(sentence, [replace(first, unit=unit), replace(second, unit=unit)]):
            yield [replace(entry, scope="kernel", name=kernel) for entry in finding] if kernel else finding


def _compare_all(sentence: Line, quantities: list[Quantity]) -> Iterator[CandidateGroup]:
    """Pairs figures that a word such as "to" links, then compares the rest if they name builds."""
    text, labels = sentence.text, _labels(sentence.text, quantities)
    readings = [
        Datum(quantity, build_label_of(label), sentence.part(quantity.start, quantity.end))
        for quantity, label in zip(quantities, labels, strict=True)
    ]
    first, *others = ({*_STATISTIC.findall(label)} for label in labels)
    if len(others) == 1 and first and others[0] and first.isdisjoint(others[0]):
        yield []  # "0.1 s on average vs 6 s in total" is no pair, and its figures belong to no other.
        return
    is_list = len(readings) == 3 and all(reading.side.names_build for reading in readings)
    unpaired: list[Datum] = []
    for reading in readings:
        if unpaired and not is_list and (finding := _linked(text, unpaired[-1], reading)):
            unpaired.pop()
            is_rough = any(_BOUND.search(text[: one.start][-14:]) for one in quantities)
            yield [replace(entry, at_least=is_rough) for entry in finding]
        else:
            unpaired.append(reading)
    unnamed = sum(not reading.side.names_build for reading in unpaired)
    if len(unpaired) == 2 and not text[unpaired[0].quantity.end : unpaired[1].quantity.start].strip():
        yield []  # a table's row that has lost its heading
        return
    if len(unpaired) < 2 or unnamed > 1:
        return
    around = text[max(0, unpaired[0].quantity.start - LABEL_WIDTH) : unpaired[-1].quantity.end + 40]
    gap = text[unpaired[0].quantity.end : unpaired[-1].quantity.start]
    if _RANGE.search(around) or (unnamed and not _BOUNDARY.search(gap)):
        return
    if not (unpaired[-1].side.names_build or _OPPOSES.search(gap + labels[-1])):
        # "With clang, init takes 2 s and solve 5 s" is of one build. Only output has a twin to pair with.
        if sentence.block.kind != "code":
            yield []
    elif finding := compare(unpaired, phase=phase_in(around), scope=scope_in(around)):
        yield finding


def _linked(text: str, first: Datum, second: Datum) -> CandidateGroup | None:
    if second.quantity.start - first.quantity.end > LABEL_WIDTH:
        return None
    gap = text[first.quantity.end : second.quantity.start]
    lead = text[max(0, first.quantity.start - LABEL_WIDTH) : first.quantity.start]
    around = lead + text[first.quantity.start : second.quantity.end + 40]
    phase, scope = phase_in(around), scope_in(lead) or scope_in(around)
    if _LEADS_TO.search(" ".join(gap.split()) + " "):
        is_a_range = _RANGE.search(lead[-60:]) or (gap.strip() == "to" and not _FROM.search(lead[-60:]))
        if is_a_range or _A_SETTING.search(lead):
            return None  # "takes 3 to 9 s", "we raised the limit from 3 to 9 s"
        return _change(first, second, around, phase, scope)
    if _CAME_FROM.search(gap) and not first.side.is_ordered_with(second.side):
        return _change(second, first, around, phase, scope)
    if _AGAINST.search(gap) or first.side.is_ordered_with(second.side):
        is_unnamed = not (first.side.names_build or second.side.names_build) and bool(
            _OF_A_THING.match(text, second.quantity.end)
        )
        return [
            replace(one, names_no_build=is_unnamed)
            for one in compare([first, second], phase=phase, scope=scope)
        ]
    return None


def _change(old: Datum, new: Datum, around: str, phase: Phase | None, scope: Scope | None) -> CandidateGroup:
    """What a workaround gains is the size of the regression."""
    if new.quantity.cost < old.quantity.cost and (REMEDY.search(around) or new.side.is_before(old.side)):
        return [replace(between(new, old, phase, scope), explicit=False, assumed=1)]
    return [between(old, new, phase, scope)]


def _labels(text: str, quantities: list[Quantity]) -> list[str]:
    """Each figure's own words: the text between two figures is cut at its first conjunction."""
    reach = LABEL_WIDTH // 2
    labels = [text[max(0, quantities[0].start - reach) : quantities[0].start]]
    for left, right in pairwise(quantities):
        gap = text[max(left.end, right.start - LABEL_WIDTH) : right.start]
        cut = boundary.start() if (boundary := _BOUNDARY.search(gap)) else 0
        labels[-1] += " | " + gap[:cut]
        labels.append(gap[cut:])
    tail = text[quantities[-1].end : quantities[-1].end + reach]
    labels[-1] += " | " + _BOUNDARY.split(tail, maxsplit=1)[0]
    return labels
