"""Numbers with a unit of time or of throughput."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from bot.llvm.profiles.numbers import SECONDS_IN, parse_number

FIGURE = r"(?:\d{1,15}(?:[.,]\d{1,15}|'\d{3}){0,5}|\.\d{1,9})(?:[eE][-+]?\d{1,2})?"
MOST_IN_A_SENTENCE = 12
NUMBER_WORDS = {
    word: value
    for value, word in enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 2)
} | {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "hundred": 100, "thousand": 1000}

_TIME = "|".join(sorted(SECONDS_IN, key=len, reverse=True))
_UNIT = rf"""
    (?: (?P<flops>[kmgtp]?(?:flops?(?:/s(?:ec)?)?|ops(?!\ ?/|\ per))(?<!\ ops)
               |(?-i:[GT]F)|fps|[qtr]ps|[kmg]bps|[mg]ups|mips|mlups|%\ of\ (?:the\ )?peak)
      | (?P<work>(?:(?:million|billion)\ |[kmg]\ )?[a-z]{{1,16}})
        (?:\ ?/\ ?|\ per\ )(?P<each>s|sec|second|day|cycle)
      | (?P<time>{_TIME}|(?:clock\ |cpu\ )?cycles|ticks)(?:\ ?/\ ?(?P<per>[a-z]{{1,12}}))?
    )(?![\w/]|\.\w)"""
UNIT = re.compile(rf"(?<![\w/.'%-]){_UNIT}", re.VERBOSE | re.IGNORECASE)
_QUANTITY = re.compile(
    rf"""(?<![\w.,%#$@])(?=[\d.])
    (?: (?:(?P<hours>\d{{1,3}})\ ?(?:h|hours?)[: ]?)?
        (?P<minutes>\d{{1,4}})\ ?(?:m|mins?|minutes?)(?:\ and)?[: ]?
        (?:(?P<seconds>\d{{1,2}}(?:[.,]\d{{1,9}})?)\ ?(?:s|secs?|seconds?)|(?(hours)|(?!)))\b
      | (?P<figure>{FIGURE})(?:[-–~](?P<upper>{FIGURE}))?(?P<multiple>[kmg](?=\ ))?
        (?:\ ?(?:±|\+/?-)\ ?{FIGURE})?\ {{0,2}}[(\[]?{_UNIT}
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# Some programs print the unit first: "images/sec: 97.4", "Time (ms) = 12".
_UNIT_FIRST = re.compile(
    rf"""(?:(?<=[(\[])|(?<=\ in\ )|\b(?=[a-z]{{0,16}}(?:/s|flop|cycles|seconds|fps))){_UNIT}[)\]]?
    \ {{0,30}}[:=]\ {{0,40}}(?P<figure>{FIGURE})(?![\w%]|\.\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_NO_UNIT = re.compile(
    rf"""(?:time|elapsed|duration|latency|wall\ clock
      |(?P<score>score|fom|figure\ of\ merit|throughput|bandwidth))
    (?:\ [a-z]{{2,12}}){{0,2}}(?:\ {{0,30}}[:=]\ {{0,40}}|(?:\ {{2,40}}|(?<=clock)\ )(?=\d+\.\d))
    (?P<figure>{FIGURE})(?:[\ .;]{{0,9}}$|\ {{1,9}}[(\[])""",
    re.VERBOSE | re.IGNORECASE,
)
_SCORED = re.compile(
    rf"\b(?:score[sd]?)(?: is| was| of)?(?: only| about)? (?P<figure>{FIGURE})(?![\w%]|\.\d)"
)
_DECIMAL_COMMA = re.compile(r"(?<![\w.,])(?:0,\d+|\d+,(?:\d{1,2}|\d{4,9})) ?(?:[mµun]?s|sec\w*|[MG]B/s)\b")
_HEXADECIMAL = re.compile(r"(?:0\d|\d{3,})h", re.IGNORECASE)  # as in `[rbx+100h]`
_PREFIXES = {"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15, "million": 1e6, "billion": 1e9}
_PREFIXED = re.compile(r"(million|billion|[kmg]) (.+)|([kmgtp])(i?)(b|bytes?|bits?|flop|ops?)")
_SHORT_NAMES = {1e-9: "ns", 1e-6: "us", 1e-3: "ms", 1.0: "s", 60.0: "min", 3600.0: "h"}


@dataclass(frozen=True, slots=True)
class Unit:
    name: str | None
    dimension: str  # quantities of one dimension can be compared
    scale: float = 1.0
    higher_is_better: bool = False


COST = Unit(None, "cost")
SCORE = Unit(None, "score", higher_is_better=True)
UNKNOWN = Unit(None, "unknown")  # Nothing in or above the table says what the figures are.
SECONDS = Unit("s", "time")


@dataclass(frozen=True, slots=True)
class Quantity:
    value: float  # always above 0
    unit: Unit
    start: int = 0
    end: int = 0

    @property
    def cost(self) -> float:
        amount = self.value * self.unit.scale
        return 1 / amount if self.unit.higher_is_better else amount


def uses_decimal_comma(text: str) -> bool:
    """Whether a figure such as `0,5 s` shows that the comma in `1,250 s` is a decimal one."""
    return bool(_DECIMAL_COMMA.search(text))


def figure(text: str, decimal_comma: bool = False) -> float | None:
    """A positive number that is safe to divide by, or None."""
    text = text.replace("'", "")
    value = parse_number("0" + text if text.startswith(".") else text, decimal_comma=decimal_comma)
    return value if value and 1e-15 < value < 1e18 else None


def find_quantities(text: str, decimal_comma: bool = False) -> list[Quantity]:
    found = list(islice(_figure_first(text, decimal_comma), MOST_IN_A_SENTENCE))
    found = found or [
        Quantity(value, SCORE, *match.span("figure"))
        for match in islice(_SCORED.finditer(text), MOST_IN_A_SENTENCE)
        if (value := figure(match["figure"], decimal_comma))
    ]
    if found or not (":" in text or "=" in text or "  " in text or "clock" in text):
        return found
    found = [
        Quantity(value, _unit(match), *match.span("figure"))
        for match in islice(_UNIT_FIRST.finditer(text), MOST_IN_A_SENTENCE)
        if (value := figure(match["figure"], decimal_comma))
    ]
    if not found and (match := _NO_UNIT.search(text)) and (value := figure(match["figure"], decimal_comma)):
        return [Quantity(value, SCORE if match["score"] else COST, *match.span("figure"))]
    return found


def unit_in(heading: str) -> Unit | None:
    """The unit that a heading such as `Time (ms)` names."""
    for match in UNIT.finditer(heading.replace("_", " ")):
        bracketed = heading[match.start() - 1 : match.start()] in ("(", "[")
        # As bare words these mean something else: a minimum, a height, an ordinal.
        if bracketed or match[0].lower() not in ("min", "h", "s", "second", "ops"):
            return _unit(match)
    return None


def _figure_first(text: str, decimal_comma: bool) -> Iterator[Quantity]:
    for match in _QUANTITY.finditer(text):
        if match["minutes"]:
            minutes = 60 * int(match["hours"] or 0) + int(match["minutes"])
            if seconds := 60 * minutes + float((match["seconds"] or "0").replace(",", ".")):
                yield Quantity(seconds, SECONDS, *match.span())
        elif not _HEXADECIMAL.fullmatch(match[0]) and (value := figure(match["figure"], decimal_comma)):
            middle = (value + (figure(match["upper"] or "", decimal_comma) or value)) / 2
            multiple = _PREFIXES.get((match["multiple"] or "").lower(), 1)
            yield Quantity(middle * multiple, _unit(match), *match.span())


def _unit(match: re.Match[str]) -> Unit:
    if time := match["time"]:
        per = f"/{match['per']}" if match["per"] else ""
        if scale := SECONDS_IN.get(time.lower()):
            return Unit(_SHORT_NAMES[scale] + per, "time" + per.lower(), scale)
        return Unit("cycles" + per, "cycles" + per.lower())
    each = (match["each"] or "s").lower()
    name = match["flops"] or f"{match['work']}/{'s' if each.startswith('s') else each}"
    work = name.lower().partition("/")[0].replace("flops", "flop")
    work = {"gf": "gflop", "tf": "tflop"}.get(work, work)
    scale = 1.0
    if prefixed := _PREFIXED.fullmatch(work):
        scale = _PREFIXES[prefixed[1] or prefixed[3]]
        scale = 1024 ** round(math.log(scale, 1000)) if prefixed[4] else scale
        work = prefixed[2] or prefixed[5]
    dimension = f"{re.sub('^bytes?$', 'b', work)} per {each[0]}"
    return Unit(name, dimension, scale, higher_is_better=True)
