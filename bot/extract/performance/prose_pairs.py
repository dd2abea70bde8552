"""Two figures in one sentence: "went from 12 s to 3 min", "CUDA: 53 GB/s vs. SYCL: 22 GB/s"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from bot.extract.performance.comparison import Finding, Reading, between, compare
from bot.extract.performance.lines import Line
from bot.extract.performance.quantities import (
    COST,
    FIGURE,
    FIGURE_START,
    SCORE,
    Quantity,
    Unit,
    figure,
    find_quantities,
)
from bot.extract.performance.sides import LABEL_WIDTH, side_of
from bot.extract.performance.statements import REMEDY
from bot.extract.performance.subject import METRIC, metric_of, phase_in, scope_in

_ROUGHLY = r"(?:(?:about|around|roughly|approx\w*\.?|nearly|almost|over|under|only|just|more\ than|less\ than)\ |[~≈<>]\ ?)"
_ARROW = r"(?:-{1,2}>|={1,2}>|→|⟶|➜)"
_LEADS_TO = re.compile(
    rf"(?:{_ARROW}|(?<!compared\ )(?<!opposed\ )(?<!used\ )\bto\b)\s*{_ROUGHLY}{{0,2}}$", re.VERBOSE
)
_FROM = re.compile(r"from\b|:|\(|went|goes|creas|dropp|regress|slow", re.IGNORECASE)
_RANGE = re.compile(r"\b(?:var(?:y|ies|ying|ied)|rang(?:e[sd]?|ing)|anywhere|fluctuat\w+)\b", re.IGNORECASE)
_AGAINST = re.compile(
    r"\b(?:vs|v\.s|versus|compared|against|instead of|rather than|as opposed to|than|from|was|whereas|while)\b",
    re.IGNORECASE,
)
_BOUNDARY = re.compile(
    rf"[;,](?=\s)|{_ARROW}|\s(?=(?:vs|versus|compared|against|instead|than|whereas|while|but|and|to|up from|down from)\b)"
)
_LINK = rf"\ *(?:{_ARROW}|to|vs\.?|versus)\ *{_ROUGHLY}?"
_BARE = rf"{FIGURE_START}(?P<figure>{FIGURE})(?![\w%×]|[.,]\d|\ [x%])"
_BARE_BEFORE = re.compile(rf"(?<![\w-]){_BARE}{_LINK}$", re.VERBOSE)
_BARE_AFTER = re.compile(rf"{_LINK}{_BARE}", re.VERBOSE)
_UNITLESS = re.compile(
    rf"""{_BARE}(?:(?P<change>\ *(?:{_ARROW}|to)\ *)|[^\d]{{0,30}}?\b(?:than|vs|versus|compared|instead|from)\b[^\d]{{0,30}}?)
        {_ROUGHLY}?{FIGURE_START}(?P<second>{FIGURE})(?![\w%×]|[.,]\d|\ [x%])""",
    re.VERBOSE,
)
# Between the metric and its figure stand only verbs of change: in "time regressed from 5.3 to 5.4" they are versions.
_MOVES = re.compile(
    rf"""(?:[\s:=(]|\b(?:is|was|has|of|now|from|goes|went|gone|up|down|(?:in|de)creas\w+|dropp?\w*|rose|rises|fell|falls
        |gr[eo]ws?|jump\w*|chang\w+)\b|{_ROUGHLY})*""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_A_LEVEL_BEFORE = re.compile(
    rf"(?:\b(?:by|extra|additional|every|last|time-?\ ?out|limit|sleep|gained|adds?|added|saves?|moved|wait\w*|(?<!runs\ )(?<!ran\ )(?<!compiles\ )for)(?:\ of)?\W{{0,3}}|[±+]\ ?|\+/-\ ?){_ROUGHLY}?$",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_A_LEVEL_AFTER = re.compile(r" (?:slower|faster|more|less|longer|extra|ago|old|later|time-?out|limit)\b")


def levels_in(sentence: Line, decimal_comma: bool) -> list[Quantity]:
    """The quantities that say how fast something is, not by how much it changed or how long one waited."""
    text = sentence.text
    return [
        quantity
        for quantity in find_quantities(text, decimal_comma)
        if not _NOT_A_LEVEL_BEFORE.search(text[max(0, quantity.start - 30) : quantity.start])
        and not _NOT_A_LEVEL_AFTER.match(text, quantity.end)
    ]


def read_pairs(sentence: Line, levels: list[Quantity], decimal_comma: bool) -> Iterator[Finding]:
    dimensions: defaultdict[str, list[Quantity]] = defaultdict(list)
    for level in levels:
        dimensions[level.unit.dimension].append(level)
    for quantities in dimensions.values():
        yield from _compare_all(sentence, _with_bare_partners(sentence.text, quantities, decimal_comma))


def read_unitless_pairs(sentence: Line, profiled: Mapping[float, tuple[Unit, str]]) -> Iterator[Finding]:
    """Figures after the name of a metric. One that a quoted profile also holds takes its unit and kernel."""
    text = sentence.text
    for pair in _UNITLESS.finditer(text):
        lead = text[max(0, pair.start() - 50) : pair.start()]
        words = list(METRIC.finditer(lead))
        values = figure(pair["figure"]), figure(pair["second"])
        if not words or not _MOVES.fullmatch(lead, words[-1].end()) or not values[0] or not values[1]:
            continue
        unit = {"time": COST, "throughput": SCORE}.get(metric_of(words[-1]))
        if unit is None or all(value in _RELEASE_NUMBERS for value in values):
            continue
        unit, kernel = profiled.get(values[0]) or profiled.get(values[1]) or (unit, "")
        quantities = [
            Quantity(values[0], unit, *pair.span("figure")),
            Quantity(values[1], unit, *pair.span("second")),
        ]
        for finding in _compare_all(sentence, quantities):
            yield [replace(entry, scope="kernel", name=kernel) for entry in finding] if kernel else finding


_RELEASE_NUMBERS = range(3, 40)


def _with_bare_partners(text: str, quantities: list[Quantity], decimal_comma: bool) -> list[Quantity]:
    """In "from 2.1 to 3.1 s" one unit serves both figures."""
    found: list[Quantity] = []
    for index, quantity in enumerate(quantities):
        floor = max(found[-1].end if found else 0, quantity.start - 50)
        partner = _BARE_BEFORE.search(text, floor, quantity.start)
        if partner and side_of(text[floor : partner.end("figure")]).version:
            partner = None  # "3 s with clang 15 vs 4 s"
        if not partner and len(quantities) == 1 and index == 0:
            partner = _BARE_AFTER.match(text, quantity.end)
        found.append(quantity)
        if partner and (value := figure(partner["figure"], decimal_comma)):
            found.append(Quantity(value, quantity.unit, *partner.span("figure")))
            found[-2:] = sorted(found[-2:], key=lambda entry: entry.start)
    return found


def _compare_all(sentence: Line, quantities: list[Quantity]) -> Iterator[Finding]:
    text = sentence.text
    readings = [
        Reading(quantity, side_of(label), sentence.part(quantity.start, quantity.end))
        for quantity, label in zip(quantities, _labels(text, quantities), strict=True)
    ]
    unpaired = readings[:1]
    for second in readings[1:]:
        first = unpaired[-1] if unpaired else None
        finding = _linked(text, first, second) if first and len(readings) != 3 else None
        if finding is None and first and len(readings) == 3 and not all(r.side.names_build for r in readings):
            finding = _linked(text, first, second)
        if finding:
            unpaired.pop()
            yield finding
        else:
            unpaired.append(second)
    if len(unpaired) > 1 and sum(reading.side.names_build for reading in unpaired) >= len(unpaired) - 1:
        lead = text[max(0, unpaired[0].quantity.start - LABEL_WIDTH) : unpaired[-1].quantity.end + 40]
        if not _RANGE.search(lead) and (
            _BOUNDARY.search(lead) or all(reading.side.names_build for reading in unpaired)
        ):
            yield compare(unpaired, phase=phase_in(lead), scope=scope_in(lead))


def _linked(text: str, first: Reading, second: Reading) -> Finding | None:
    gap = text[first.quantity.end : second.quantity.start]
    lead = text[max(0, first.quantity.start - LABEL_WIDTH) : first.quantity.start]
    around = lead + text[first.quantity.start : second.quantity.end + 40][: 2 * LABEL_WIDTH]
    phase, scope = phase_in(around), scope_in(lead) or scope_in(around)
    if len(gap) > LABEL_WIDTH:
        return None
    if _LEADS_TO.search(gap):
        if _RANGE.search(lead[-60:]) or (gap.strip() == "to" and not _FROM.search(lead[-60:])):
            return None
        if second.quantity.cost < first.quantity.cost and (
            REMEDY.search(around) or second.side.is_before(first.side)
        ):
            first, second = second, first
        return [between(first, second, phase=phase, scope=scope)]
    if _AGAINST.search(gap) or first.side.is_before(second.side) or second.side.is_before(first.side):
        return compare([first, second], phase=phase, scope=scope)
    return None


def _labels(text: str, quantities: list[Quantity]) -> list[str]:
    """Each figure's own words: the text between two figures is cut at its first conjunction."""
    labels = [text[max(0, quantities[0].start - LABEL_WIDTH // 2) : quantities[0].start]]
    for left, right in pairwise(quantities):
        gap = text[left.end : right.start]
        cut = boundary.start() if (boundary := _BOUNDARY.search(gap)) else 0
        labels[-1] += " | " + gap[:cut]
        labels.append(gap[cut:])
    tail = text[quantities[-1].end : quantities[-1].end + LABEL_WIDTH // 2]
    labels[-1] += " | " + _BOUNDARY.split(tail, maxsplit=1)[0]
    return labels
