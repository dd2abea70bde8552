"""Two figures in one sentence: "went from 12 s to 3 min", "CUDA: 53 GB/s vs. SYCL: 22 GB/s"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from bot.extract.lines import Line
from bot.extract.performance.build_labels import LABEL_WIDTH, REMEDY, build_label_of
from bot.extract.performance.candidates import CandidateGroup, Datum, between, compare
from bot.extract.performance.metrics import phase_in, scope_in
from bot.extract.performance.prose_figures import (
    ARROW,
    ROUGHLY,
    bare_levels,
    unitless_pairs,
    with_bare_partners,
)
from bot.llvm.profiles.quantities import Quantity, Unit

_LEADS_TO = re.compile(rf"(?:{ARROW}|(?<!compared )(?<!opposed )(?<!used )\bto\b)\s?{ROUGHLY}{{0,2}}$")
_FROM = re.compile(r"from\b|:|\(|went|goes|creas|dropp|regress|slow", re.IGNORECASE)
_RANGE = re.compile(r"\b(?:var(?:y|ies|ying|ied)|rang(?:e[sd]?|ing)|anywhere|fluctuat\w+)\b", re.IGNORECASE)
_A_SETTING = re.compile(r"\b(?:I|[Ww]e) (?:changed|set|raised|increased|bumped) +(?:\S+ +){1,3}from $")
_BOUND = re.compile(r"(?:[<>]=?|\b(?:over|under|than|at least|at most)) ?$")
_CONTRAST = "vs|versus|compared|against|instead|than|whereas|while"
_AGAINST = re.compile(rf"\b(?:{_CONTRAST}|as opposed to|from|was)\b", re.IGNORECASE)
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
    linked = list(unitless_pairs(sentence.text))
    if not linked and (levels := bare_levels(sentence.text)):
        first_side, second_side = map(build_label_of, _labels(sentence.text, levels))
        if first_side.is_ordered_with(second_side):
            for finding in _compare_all(sentence, levels):
                yield [replace(entry, is_guess=True) for entry in finding]
    for first, second in linked:
        unit, kernel = profiled.get(first.value) or profiled.get(second.value) or (first.unit, "")
        for finding in _compare_all(sentence, [replace(first, unit=unit), replace(second, unit=unit)]):
            yield [replace(entry, scope="kernel", name=kernel) for entry in finding] if kernel else finding


def _compare_all(sentence: Line, quantities: list[Quantity]) -> Iterator[CandidateGroup]:
    """Pairs figures that a word such as "to" links, then compares the rest if they name builds."""
    text = sentence.text
    readings = [
        Datum(quantity, build_label_of(label), sentence.part(quantity.start, quantity.end))
        for quantity, label in zip(quantities, _labels(text, quantities), strict=True)
    ]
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
    if len(unpaired) < 2 or unnamed > 1:
        return
    around = text[max(0, unpaired[0].quantity.start - LABEL_WIDTH) : unpaired[-1].quantity.end + 40]
    gap = text[unpaired[0].quantity.end : unpaired[-1].quantity.start]
    if _RANGE.search(around) or (unnamed and not _BOUNDARY.search(gap)):
        return
    if finding := compare(unpaired, phase=phase_in(around), scope=scope_in(around)):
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
        improved = second.quantity.cost < first.quantity.cost
        if improved and (REMEDY.search(around) or second.side.is_before(first.side)):
            return [replace(between(second, first, phase, scope), explicit=False)]
        return [between(first, second, phase, scope)]
    if _AGAINST.search(gap) or first.side.is_ordered_with(second.side):
        return compare([first, second], phase=phase, scope=scope)
    return None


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
