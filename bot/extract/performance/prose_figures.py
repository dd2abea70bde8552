"""The figures in a sentence that say how fast something is, including those written without a unit."""

import re
from collections.abc import Iterator
from itertools import islice

from bot.extract.performance.build_labels import build_label_of
from bot.extract.performance.metrics import METRIC, metric_in
from bot.llvm.profiles.quantities import (
    COST,
    FIGURE,
    MOST_IN_A_SENTENCE,
    NUMBER_WORDS,
    SCORE,
    SECONDS,
    UNIT,
    Quantity,
    Unit,
    figure,
    find_quantities,
    unit_in,
)

ROUGHLY = (
    r"(?:(?:about|around|roughly|approx\w*\.?|nearly|almost|over|under|only|just|\w{4}\ than)\ |[~≈<>]\ ?)"
)
ARROW = r"(?:-{1,2}>|={1,2}>|→|⟶|➜)"

_DIFFERENCE_BEFORE = re.compile(
    rf"""(?: \b(?: by|extra|additional|every|last|time-?\ ?out|limit|sleep|gained|adds?|added|saves?|moved
                 | wait\w* | time[sd]?\ out\ after
                 | (?<!runs\ )(?<!ran\ )(?<!compiles\ )(?<!and\ )(?<!but\ )for )(?:\ of)?\W{{0,3}}
           | (?:±|(?<![+\w])\+|\+/-)\ ? ) {ROUGHLY}?$""",
    re.VERBOSE | re.IGNORECASE,
)
_DIFFERENCE_AFTER = re.compile(r" (?:slower|faster|more|less|longer|extra|ago|old|later|time-?out|limit)\b")

_SETTING = re.compile(
    r"\b(?:time-?\ ?outs?|limit|threshold|default)(?: \w+)? (?:from|is|was)\b", re.IGNORECASE
)

_COUNT = "|".join(["one", *NUMBER_WORDS])
_SPELLED = re.compile(
    rf"""(?<!of\ )\b(?: (?P<count>half\ an?|an?|{_COUNT})\ (?P<unit>minute|hour)s?
                     | (?P<seconds>{_COUNT}|(?:(?<=under\ )|(?<=than\ )|(?<=about\ ))a)\ seconds? )\b""",
    re.VERBOSE,
)
# Alone, these could be millions and times of day.
_SHORT_MINUTES = re.compile(r"(?<![\w.,:-])(\d{1,3}(?:\.\d)?)m\b")
_CLOCK = re.compile(r"(?<![\w.:-])(?:(\d\d?):)?(\d\d?):([0-5]\d(?:\.\d{1,3})?)(?![\w:]|\.\d)")
_TAKES = re.compile(r"\b(?:takes?|took|needs?|needed) (?:\w+ ){0,2}(?:an?|minutes|hours|seconds)\b")
_CLOCKED = re.compile(r"\b(?:time|took|takes|elapsed)\b", re.IGNORECASE)

_BARE = rf"(?<![\w.,%#$@-])({FIGURE}[kKMG]?)(?![\w%×]|[.,]\d|\ [x%])"
_LINK = rf"\ {{0,9}}(?:{ARROW}|to|vs\.?|versus)\ {{0,9}}{ROUGHLY}?"
_VERB = (
    r"\b(?:was|is|it's|were(?: at)?|took|takes|need(?:s|ed)|g[eo]ts?|gave|gives|(?:up|down) from|instead of)"
)
_ELLIPTICAL = re.compile(rf"{_VERB}\ {ROUGHLY}?{_BARE}(?=[.,;)]|\ *$|\ (?:with|before|on|in|now)\b)")
_NEXT_IN_LIST = re.compile(rf" (?:\([^()]{{1,30}}\)|before),? (?:and |vs\.? )?{_BARE} (?:\(|after|now)")
_BARE_BEFORE = re.compile(rf"{_BARE}{_LINK}$")
_BARE_AFTER = re.compile(rf"{_LINK}{_BARE}")
_PRODUCT = re.compile(r"(?:clang|llvm|gcc|rocm|cuda|version|release|commit|revision|pr) $", re.IGNORECASE)
_THAN = r"[^\d]{0,30}?\b(?:than|compared|instead|from)\b[^\d]{0,30}?"
_AGAIN = r"[^\d]{0,40}?\b(?:scores?|scored)\ "
_BARE_PAIR = re.compile(rf"{_BARE}(?:{_LINK}|{_THAN}|{_AGAIN}){_BARE}")
# Only verbs of change may follow the metric.
_MOVES = re.compile(
    rf"""(?:\ (?:of|for|in|on)(?:\ the)?\ [^\s:]{{1,30}} | [^:\d]{{0,24}}(?=:))?
        (?: [\s:=()\]] | {ROUGHLY}
           | \b(?: is|was|has|of|now|from|to|goes|went|gone|up|down|(?:in|de)creas\w+|dropp?\w*|rose|rises
                 | fell|falls|gr[eo]ws?|jump\w*|chang\w+|(?P<worsened>regress\w+|degrad\w+) )\b )*""",
    re.VERBOSE | re.IGNORECASE,
)
_RELEASE_NUMBERS = range(3, 40)
_LABELLED = re.compile(rf"(?P<label>[^:=]{{1,40}})[:=] {{0,30}}(?P<figure>{FIGURE}) ?")


def levels_in(text: str, decimal_comma: bool, caption: str = "") -> list[Quantity]:
    """The measurements in a sentence, without differences ("by 3 s"), waits and limits."""
    quantities = find_quantities(text, decimal_comma) or _bare_line(text, caption, decimal_comma)
    informal = list(islice(_informal_times(text, quantities), MOST_IN_A_SENTENCE))
    if len(quantities) + len(informal) > 1 or (informal and _TAKES.search(text)):
        quantities = sorted(quantities + informal, key=lambda quantity: quantity.start)
    if quantities and _SETTING.search(text[max(0, quantities[0].start - 40) : quantities[0].start]):
        return []
    return [
        quantity
        for quantity in quantities
        if not _DIFFERENCE_BEFORE.search(text[max(0, quantity.start - 30) : quantity.start])
        and not _DIFFERENCE_AFTER.match(text, quantity.end)
    ]


def _informal_times(text: str, formal: list[Quantity]) -> Iterator[Quantity]:
    """Spellings that count only beside another figure, or after "takes": "an hour", "2m", "01:40"."""
    if "minute" in text or "hour" in text or "second" in text:
        for words in _SPELLED.finditer(text):
            count = words["count"] or words["seconds"]
            value = 0.5 if count.startswith("half") else NUMBER_WORDS.get(count, 1)
            yield Quantity(value, unit_in(f"({words['unit'] or 's'})") or COST, *words.span())
    if any(quantity.unit.dimension == "time" for quantity in formal):
        for short in islice(_SHORT_MINUTES.finditer(text), MOST_IN_A_SENTENCE):
            if float(short[1]) and not any(other.start <= short.start() < other.end for other in formal):
                yield Quantity(60 * float(short[1]), SECONDS, *short.span())
    elif ":" in text and _CLOCKED.search(text):
        for clock in _CLOCK.finditer(text):
            if seconds := 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3]):
                yield Quantity(seconds, SECONDS, *clock.span())


def _bare_figure(text: str, decimal_comma: bool = False) -> float | None:
    value = figure(text.rstrip("kKMG"), decimal_comma)
    return value and value * {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}.get(text[-1], 1)


def in_the_unit_before(text: str, earlier: Quantity, decimal_comma: bool) -> list[Quantity]:
    """A sentence such as "Before the change we got 7020" keeps the unit of the one before it."""
    bare = _ELLIPTICAL.search(text)
    value = _bare_figure(bare[1], decimal_comma) if bare and build_label_of(text).names_build else None
    return [Quantity(value, earlier.unit, *bare.span(1))] if bare and value else []


def unit_of(label: str) -> Unit | None:
    return unit_in(label) or {"time": COST, "throughput": SCORE}.get(metric_in(label) or "")


def _bare_line(text: str, caption: str, decimal_comma: bool) -> list[Quantity]:
    """A figure after a build's name, in the unit of the caption above the list."""
    line = _LABELLED.fullmatch(text)
    if not line or metric_in(line["label"]) or not build_label_of(line["label"]).names_build:
        return []
    value, unit = figure(line["figure"], decimal_comma), unit_of(caption)
    return [Quantity(value, unit, *line.span("figure"))] if value and unit else []


def with_bare_partners(text: str, quantities: list[Quantity], decimal_comma: bool) -> list[Quantity]:
    """In "from 2.1 to 3.1 s" one unit serves both figures."""
    found: list[Quantity] = []
    for quantity in quantities:
        floor = max(found[-1].end if found else 0, quantity.start - 50)
        partner = _BARE_BEFORE.search(text, floor, quantity.start)
        if partner and _PRODUCT.search(text, floor, partner.start()):
            partner = None  # "3 s with clang 15 vs 4 s"
        if not partner and len(quantities) == 1:
            partner = _BARE_AFTER.match(text, quantity.end) or _ELLIPTICAL.search(text, quantity.end)
            partner = partner or _NEXT_IN_LIST.match(text, quantity.end)
        pair = [quantity]
        if partner and (value := _bare_figure(partner[1], decimal_comma)):
            pair.append(Quantity(value, quantity.unit, *partner.span(1)))
        found += sorted(pair, key=lambda entry: entry.start)
    return found


def unitless_pairs(text: str) -> Iterator[tuple[Quantity, Quantity]]:
    """Two bare figures that follow the name of a metric."""
    for pair in islice(_BARE_PAIR.finditer(text), MOST_IN_A_SENTENCE):
        lead = text[max(0, pair.start() - 50) : pair.start()]
        named = max([*METRIC.finditer(lead), *UNIT.finditer(lead)], key=re.Match.end, default=None)
        moves = named and _MOVES.fullmatch(lead, named.end())
        first, second = _bare_figure(pair[1]), _bare_figure(pair[2])
        if not (first and second and named and moves):
            continue
        unit = unit_of(named[0])
        may_be_releases = pair[1].isdigit() and first in _RELEASE_NUMBERS and second in _RELEASE_NUMBERS
        # "Time regressed from 5.3 to 5.4" gives versions.
        if (
            unit
            and not may_be_releases
            and not (moves["worsened"] and first < second < _RELEASE_NUMBERS.stop)
        ):
            yield Quantity(first, unit, *pair.span(1)), Quantity(second, unit, *pair.span(2))
