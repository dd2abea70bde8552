"""The figures in a sentence that say how fast something is, including those written without a unit."""

import re
from collections.abc import Iterator
from itertools import islice

from bot.extract.performance.quantities import (
    COST,
    FIGURE,
    MOST_IN_A_SENTENCE,
    SCORE,
    Quantity,
    figure,
    find_quantities,
    unit_in,
)
from bot.extract.performance.sides import side_of
from bot.extract.performance.subject import METRIC, metric_in, metric_of

ROUGHLY = (
    r"(?:(?:about|around|roughly|approx\w*\.?|nearly|almost|over|under|only|just|\w{4}\ than)\ |[~≈<>]\ ?)"
)
ARROW = r"(?:-{1,2}>|={1,2}>|→|⟶|➜)"

_DIFFERENCE_BEFORE = re.compile(
    rf"""(?: \b(?: by|extra|additional|every|last|time-?\ ?out|limit|sleep|gained|adds?|added|saves?|moved
                 | wait\w* | (?<!runs\ )(?<!ran\ )(?<!compiles\ )for )(?:\ of)?\W{{0,3}}
           | (?:[±+]|\+/-)\ ? ) {ROUGHLY}?$""",
    re.VERBOSE | re.IGNORECASE,
)
_DIFFERENCE_AFTER = re.compile(r" (?:slower|faster|more|less|longer|extra|ago|old|later|time-?out|limit)\b")

_SPELLED = re.compile(r"(?<!half )(?<!of )\b(?:an?|one) (minute|hour)\b")

_BARE = rf"(?<![\w.,%#$@-])({FIGURE})(?![\w%×]|[.,]\d|\ [x%])"
_LINK = rf"\ {{0,9}}(?:{ARROW}|to|vs\.?|versus)\ {{0,9}}{ROUGHLY}?"
_BARE_BEFORE = re.compile(rf"{_BARE}{_LINK}$")
_BARE_AFTER = re.compile(rf"{_LINK}{_BARE}")
_PRODUCT = re.compile(r"(?:clang|llvm|gcc|rocm|cuda|version) $", re.IGNORECASE)
_THAN = r"[^\d]{0,30}?\b(?:than|compared|instead|from)\b[^\d]{0,30}?"
_BARE_PAIR = re.compile(rf"{_BARE}(?:{_LINK}|{_THAN}){_BARE}")
# Only verbs of change may follow the metric: "time regressed from 5.3 to 5.4" gives versions.
_MOVES = re.compile(
    rf"""(?: [\s:=(] | {ROUGHLY}
           | \b(?: is|was|has|of|now|from|goes|went|gone|up|down|(?:in|de)creas\w+|dropp?\w*|rose|rises
                 | fell|falls|gr[eo]ws?|jump\w*|chang\w+ )\b )*""",
    re.VERBOSE | re.IGNORECASE,
)
_RELEASE_NUMBERS = range(3, 40)
# Three decimals tell a measurement from a version or a build number.
_LABELLED = re.compile(r"(?P<label>[^:=]{1,40})[:=] {1,30}(?P<figure>\d{1,9}\.\d{3,12}(?:[eE][-+]?\d\d?)?) ?")


def levels_in(text: str, decimal_comma: bool) -> list[Quantity]:
    """Leaves out by how much something changed, and how long someone waited."""
    quantities = find_quantities(text, decimal_comma) or _labelled_with_a_build(text)
    if quantities and (spelled := _SPELLED.search(text)):
        one = Quantity(1, unit_in(f"({spelled[1]})") or COST, *spelled.span())
        quantities = sorted([*quantities, one], key=lambda quantity: quantity.start)
    return [
        quantity
        for quantity in quantities
        if not _DIFFERENCE_BEFORE.search(text[max(0, quantity.start - 30) : quantity.start])
        and not _DIFFERENCE_AFTER.match(text, quantity.end)
    ]


def _labelled_with_a_build(text: str) -> list[Quantity]:
    line = _LABELLED.fullmatch(text)
    if not line or metric_in(line["label"]) or not side_of(line["label"]).names_build:
        return []
    value = figure(line["figure"])
    return [Quantity(value, COST, *line.span("figure"))] if value else []


def with_bare_partners(text: str, quantities: list[Quantity], decimal_comma: bool) -> list[Quantity]:
    """In "from 2.1 to 3.1 s" one unit serves both figures."""
    found: list[Quantity] = []
    for quantity in quantities:
        floor = max(found[-1].end if found else 0, quantity.start - 50)
        partner = _BARE_BEFORE.search(text, floor, quantity.start)
        if partner and _PRODUCT.search(text, floor, partner.start()):
            partner = None  # "3 s with clang 15 vs 4 s"
        if not partner and len(quantities) == 1:
            partner = _BARE_AFTER.match(text, quantity.end)
        pair = [quantity]
        if partner and (value := figure(partner[1], decimal_comma)):
            pair.append(Quantity(value, quantity.unit, *partner.span(1)))
        found += sorted(pair, key=lambda entry: entry.start)
    return found


def unitless_pairs(text: str) -> Iterator[tuple[Quantity, Quantity]]:
    """Two bare figures that follow the name of a metric."""
    for pair in islice(_BARE_PAIR.finditer(text), MOST_IN_A_SENTENCE):
        lead = text[max(0, pair.start() - 50) : pair.start()]
        metrics = list(METRIC.finditer(lead))
        first, second = figure(pair[1]), figure(pair[2])
        if not (first and second and metrics and _MOVES.fullmatch(lead, metrics[-1].end())):
            continue
        unit = {"time": COST, "throughput": SCORE}.get(metric_of(metrics[-1]))
        if unit and not (first in _RELEASE_NUMBERS and second in _RELEASE_NUMBERS):
            yield Quantity(first, unit, *pair.span(1)), Quantity(second, unit, *pair.span(2))
