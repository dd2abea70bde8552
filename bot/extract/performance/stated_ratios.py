"""Ratios stated in words: "30% slower", "a 2x regression", "throughput halved".

An amount takes its direction from the nearest word of change, and its metric from the nearest noun.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from bot.extract.lines import Line
from bot.extract.performance.build_labels import REMEDY, BuildLabel, build_label_of
from bot.extract.performance.candidates import CandidateGroup, TimingCandidate
from bot.extract.performance.metrics import METRIC, Metric, metric_of, phase_in, scope_in
from bot.llvm.profiles.quantities import MOST_IN_A_SENTENCE, NUMBER_WORDS, figure
from bot.llvm.tools import OTHER_COMPILERS

_FIGURE = r"\d{1,6}(?:[.,]\d{1,4})?"
_PART_WORDS = {"quarter": 25, "fourth": 25, "third": 100 / 3, "fifth": 20, "tenth": 10}
_FACTOR_WORDS = {"twice": 2, "doubl": 2, "tripl": 3, "quadr": 4, "halve": 0.5, "half": 0.5, "1/2": 0.5}
_IR_TYPE = r"(?:i\d|half|float|double|ptr)"  # as in <4 x float>
_COUNT = rf"(?:{_FIGURE}|{'|'.join(NUMBER_WORDS)})"
_AMOUNT = re.compile(
    rf"""(?<![\w.,%#$@/])(?:
      (?:(?P<lower>{_FIGURE})\ ?[%x×]?\ ?(?:-|–|~|to|and)\ ?)?
      (?: (?P<percent>{_COUNT})\ ?(?:%(?![\w.]\w)|per\ ?cent\b)
        | (?P<factor>{_COUNT})(?:\ ±\ {_FIGURE})?(?:\ ?[x×](?!\w|\ ?\d|\ {_IR_TYPE})|\ times\b(?!\ out\ of)
            |[-\ ]?fold\b) )
    | (?:factor\ (?:of\ )?(?:about\ |~)?|[x×](?=\d\b|\d\.|10\b))(?P<multiplier>{_COUNT})(?![\w]|\.\d)x?
    | (?:a|one)[-\ ](?P<part>quarter|fourth|third|fifth|tenth)\b
      (?=\ (?:of|as|slower|faster|longer|the)\b|[.,]|$)
    | (?P<numerator>[1-9]|two|three|four)(?:/(?P<denominator>[3-9]|10)|[-\ ](?P<parts>third|quarter|fifth)s)
      (?=\ (?:of|as|the)\b)
    | (?P<word>twice(?=\ (?:as|the|that|what|slower|faster|longer|more|worse))
             |doubl(?:e[sd]|ing|e(?=\ the))|tripl(?:e[sd]|ing)|quadruple[sd]|halve[sd]|half|1/2)\b
    | (?:(?P<orders>two|three|four|[1-9])\ orders|(?P<order>order))\ of\ magnitude
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_CHANGE = re.compile(
    r"""\b(?:
      (?P<slower> slower|slow-?\ ?downs?|slow(?:s|ed|ing)|as\ (?:slow|long)|longer|behind|trails?|lags?
                | pessimi[sz]\w+|(?:more|as)\ (?:expensive|costly)|less\ efficient
                | off\ (?:gcc|nvcc|the\ pace) )
    | (?P<faster> faster|quicker|speed-?\ ?ups?|speeds|sped|as\ fast|outperform\w*|ahead|beats?
                | more\ efficient )
    | (?P<worse>  regress\w*|degrad\w+|worse\w*|deteriorat\w+|overhead|penalty|hit|gap|hurts?|costs?|impact
                | differ(?:s|ence) )
    | (?P<better> improv\w+|better|boost\w*|gains?|wins?|uplift|recover\w* )
    | (?P<up>     increas\w+|more(?!\ than)|higher|greater|gr[eo]ws?|growth|ris(?:es?|en)|rose|up(?!\ to)
                | jump\w*|gained|adds?|added|extra|as\ much|takes?|took )
    | (?P<down>   drop\w*|decreas\w+|reduc\w+|lower\w{0,2}|less(?!\ than)|fell|falls?|down|los[est]\w*
                | declin\w+|cuts?|dip )
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[;|]|,\s|\s(?:but|while|whereas|which|because|so|and|we|I)\s|\s--?\s|—")
_CAUSES = re.compile(
    r"\b(?:caus\w+|lead\w*|led|result\w*|mak\w+|giv\w+|cost\w*|responsible)\b", re.IGNORECASE
)
_COUNTS_THINGS = re.compile(r"\b(?:on|in|with|using|has|have|run|ran|it)\s+$", re.IGNORECASE)
_RECURRED = re.compile(r"\b(?:regressed|degraded|dropped|slowed down) $")
_DATED = re.compile(
    r"regress|upgrad|\b(?:since|after) (?:\S+ ){0,3}\S*\d(?![\d.]*[%x])"
    r"|\b(?:it|they) (?:was|were|did|replaced)\b|\blast \w"
)
_AT_LEAST = re.compile(r"(?:more than|over|above|exceed\w*|at least|upwards of|>=?)\W{0,3}$", re.IGNORECASE)
_NOT_OBSERVED = re.compile(
    r"""(?:\b(?:no|not|never|threshold|tolerance|within|noise|variance|tolerate|accept\w*|allow\w*|budget
             |might|expect\w*\ (?:\w+\ )?to
             |goal|at\ most|(?:every|any|all|each)(?:\ \w+){1,3}(?=\ (?:>|above|over|beyond|exceed
               |\w+\ than|of))
          )\b|n't|±|\+/-)(?:\W+\w+){0,2}\W*$""",
    re.VERBOSE | re.IGNORECASE,
)
_SHARE = re.compile(
    r"\s*(?:of\b|as\ fast|(?:the|its)\ (?:speed|perf|throughput|bandwidth|time))", re.IGNORECASE
)
_REACHES = re.compile(
    r"\b(?:only|just|to|at|reach\w*|achiev\w+|gets?|deliver\w*|(?:ance|put|width|speed) is)\b[^,;]{0,16}$",
    re.IGNORECASE,
)
_OF_ANOTHER = re.compile(r" of (?:what|that|the (?:baseline|original|previous|old)|gcc|nvcc)", re.IGNORECASE)
_OF_OUR_TIME = re.compile(
    r"(?: of)? the (?:run ?)?time(?:$|\.| (?:that|of|as|taken|clang|llvm|we)\b)", re.IGNORECASE
)
_NEEDS = re.compile(r"\b(?:(?:needs?|takes?|took)|(?:finish\w*|runs?|done) in) (?:\w+ )?$")
_OWN_CHANGE = re.compile(
    r"""\b(?:th(?:is|e|ese)|my|our)\ (?:patch|pr|change|commit|fix)\w*\b
      | \b(?:now|newer|proposed|trunk\ is|clang\ is)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_BASELINE = re.compile(r"(?<!more )(?<!less )\b(?:than|outperforms?|beats?|ahead of|as fast as|compared)\b")
_NEW_SUBJECT = re.compile(r"(?:;|\b(?:but|while|whereas|because|since|so|and)) (?:the|our|their|this) ")
_IS = re.compile(r"\b(?:is|are|was|runs?|gets?|got|takes?)\b")
_RIVAL = "|".join(map(re.escape, OTHER_COMPILERS))
_RIVAL_IS = re.compile(
    rf"(?<!to )(?<!than )\b(?:{_RIVAL})(?:'s)?(?: build| binary| code)? (?:is|was|runs) (?:\w+ )?$"
)
_LASTS = re.compile(r"\b(?:tak(?:es?|ing)|took|r[au]n\w*|need\w*|last\w*|wait\w*)\b", re.IGNORECASE)
_BY = re.compile(r" by (?:\w+ |up to |more than |~)?$")
_BENCHMARK = r"(?:benchmarks?|\d{3}\.[a-z]\w+|\w+bench|coremark)\b"
# A benchmark's loss needs no metric. § stands for the amount.
_BENCHMARK_LOSES = re.compile(
    rf"""{_BENCHMARK}\ (?:is\ down|drop\w*|fell|falls|loses|lost|suffers)\ (?:by\ )?(?:\w+\ |~)?§
      | (?:§\ (?:drop|loss|hit)|(?:costs(?:\ us)?|we\ los[et])\ (?:\w+\ |~)?§)
        \ [io]n\ (?:the\ |our\ )?(?:\S+\ )?{_BENCHMARK}""",
    re.VERBOSE | re.IGNORECASE,
)
_MULTIPLE_OF = re.compile(r" (?:that|what|the|of|compared|relative|vs)\b")
_SIGN = re.compile(r"(?<!\w)[-+−]$")
_SPEED_METRICS = ("time", "throughput", "performance")
_SMALLEST_CHANGE = 0.001
_REACH_BEFORE, _REACH_AFTER = 160, 60


@dataclass(frozen=True, slots=True)
class _Surroundings:
    """The words on either side of an amount. Those after it stop at the end of its clause."""

    before: str
    after: str

    def nearest(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        """The matches with their distances, nearest first. A word counts 2, and those after rank nearer."""
        found = [(2 * len(self.after[: word.start()].split()), word) for word in pattern.finditer(self.after)]
        for word in pattern.finditer(self.before):
            gap = self.before[word.end() :]
            if word.lastgroup == "other" and _CAUSES.search(gap):
                continue  # "Extra spills cause a 5% regression" is not about the number of spills.
            if word.lastgroup in _SPEED_METRICS and _NEW_SUBJECT.search(gap):
                continue  # "Performance is poor, and the statistic is down by 30%"
            found.append((2 * len(gap.split()) + 3 + 6 * len(_CLAUSE_END.findall(gap)), word))
        return iter(sorted(found, key=lambda entry: entry[0]))


def amounts_in(text: str) -> list[re.Match[str]]:
    return list(islice(_AMOUNT.finditer(text), MOST_IN_A_SENTENCE))


def read_statements(sentence: Line, amounts: list[re.Match[str]]) -> Iterator[CandidateGroup]:
    text = sentence.text
    for amount in amounts:
        before = text[max(0, amount.start() - _REACH_BEFORE) : amount.start()]
        after = _CLAUSE_END.split(text[amount.end() : amount.end() + _REACH_AFTER], maxsplit=1)[0]
        # In "on a 3960x it is 2x slower", the word belongs to the second amount.
        is_a_name = (
            amount["factor"] and (later := _AMOUNT.search(after)) and _IS.search(after[: later.start()])
        )
        is_a_count = amount[0].endswith("times") and _RECURRED.search(before) and not _CHANGE.search(after)
        if (
            is_a_count
            or _NOT_OBSERVED.search(before[-60:])
            or (is_a_name and not _CHANGE.match(after.lstrip()))
        ):
            continue
        context = _Surroundings(before, after)
        reach = 60 if _BY.search(before) else 22
        metric = next((metric_of(word) for far, word in context.nearest(METRIC) if far <= reach), None)
        change = _change(amount, context, metric)
        ratios = [_ratio(amount, size, context, metric, change) for size in _sizes(amount)]
        is_gain = change in ("faster", "better") or (change, metric) == ("down", "time")
        names_both_sides = _BASELINE.search(before + after) or build_label_of(before).names_build
        whole = build_label_of(f"{before} {after}")
        is_dated = bool(whole.is_dated or _DATED.search(f"{before}{after}".lower()))
        if finding := [
            TimingCandidate(
                ratio,
                sentence.part(*amount.span()),
                phase=phase_in(before + amount[0] + after),
                scope=scope_in(after) or scope_in(before),
                explicit=not is_gain or ratio < 1,
                is_vague=metric is None and change not in ("slower", "faster"),
                assumed=int(is_gain and ratio > 1 and not names_both_sides),
                is_dated=is_dated,
                names_no_build=" than " in after and not (is_gain or is_dated or whole.names_build),
                at_least=bool(_AT_LEAST.search(before[-20:])),
            )
            for ratio in ratios
            if ratio and abs(ratio - 1) >= _SMALLEST_CHANGE
        ]:
            yield finding


def _sizes(amount: re.Match[str]) -> list[float]:
    """A range gives both of its ends, the upper first."""
    if orders := amount["orders"] or (amount["order"] and "1"):
        return [10 ** (NUMBER_WORDS.get(orders.lower()) or int(orders))]
    if amount["part"]:
        return [_PART_WORDS[amount["part"].lower()]]
    if numerator := amount["numerator"]:
        share = (
            1 / int(amount["denominator"])
            if amount["denominator"]
            else _PART_WORDS[amount["parts"].lower()] / 100
        )
        return [share * (NUMBER_WORDS.get(numerator.lower()) or int(numerator))]
    if amount["word"]:
        return [_FACTOR_WORDS[amount["word"].lower()[:5]]]
    spellings = (amount["percent"] or amount["factor"] or amount["multiplier"], amount["lower"] or "")
    sizes = [size for text in spellings if (size := NUMBER_WORDS.get(text.lower()) or figure(text))]
    return sizes if sizes == sorted(sizes, reverse=True) else sizes[:1]


def _ratio(
    amount: re.Match[str], size: float, context: _Surroundings, metric: Metric | None, change: str | None
) -> float | None:
    is_percent = bool(amount["percent"] or amount["part"])
    is_speed = metric in ("throughput", "performance")
    fraction = size / 100 if is_percent else size
    if _SHARE.match(context.after) and fraction > 1 and metric == "time" and is_percent:
        return fraction
    if _SHARE.match(context.after) and fraction < 1:
        if "peak" in context.after:
            return None  # No build reaches the hardware's limit.
        is_reached = not is_percent or _REACHES.search(context.before) or _OF_ANOTHER.match(context.after)
        is_of_a_rival = metric is None and amount["numerator"] and _OF_ANOTHER.match(context.after)
        if (is_speed or is_of_a_rival or "fast" in context.after) and is_reached:
            return 1 / fraction
        if _OF_OUR_TIME.match(context.after) and _NEEDS.search(context.before):
            return 1 / fraction
        if not (is_speed and change in ("worse", "down")):
            return None  # "40% of the time goes to…"
    if not is_percent and size < 1:
        return (
            1 / size if is_speed or (change in ("slower", "faster", "worse") and not amount["word"]) else None
        )
    factor = 1 + fraction if is_percent else size
    if change in ("worse", "down") and metric == "throughput" and is_percent and fraction < 1:
        return 1 / (1 - fraction)
    if (
        change in ("slower", "worse")
        or (change == "up" and metric == "time")
        or (change == "down" and is_speed)
    ):
        ours, theirs = _sides(context)
        is_a_rivals = _RIVAL_IS.search(context.before.lower())
        return 1 / factor if is_a_rivals or ours.is_before(theirs) else factor  # "GCC is 2x slower"
    if change == "down" and metric == "time" and is_percent:
        return _gain(1 / (1 - fraction), context) if fraction < 1 else None
    if (
        change in ("faster", "better")
        or (change == "up" and is_speed)
        or (change == "down" and metric == "time")
    ):
        return _gain(factor, context)
    return None


def _change(amount: re.Match[str], context: _Surroundings, metric: Metric | None) -> str | None:
    """Which way things went. Only "slower" and "faster" are about speed whatever noun stands near."""
    if amount["word"] and amount["word"].lower().startswith(("doubl", "tripl", "quadr")):
        return "up"
    # "slower on 2x Xeon" counts processors; "size grew by 3%, and time by 9%" shares one verb.
    reach_before = 0 if _COUNTS_THINGS.search(context.before) else 60 if _BY.search(context.before) else 19
    for distance, word in context.nearest(_CHANGE):
        change = word.lastgroup
        is_next_to_it = distance <= 4 or (distance <= 9 and bool(_BY.search(context.before)))
        if distance > (8 if word.string is context.after else reach_before):
            continue
        if word[0].lower() == "longer" and not (metric == "time" or _LASTS.search(context.before)):
            return None  # Code gets longer too.
        if metric == "other" and not (change in ("slower", "faster") and is_next_to_it):
            return None
        if change in ("slower", "faster") or metric:
            return change
        if word[0].lower().startswith(("regress", "degrad", "worse", "overhead", "penalty", "improv")):
            return change
    if metric == "time" and not amount["percent"] and _MULTIPLE_OF.match(context.after):
        return "up"  # "The run time is 3x that of GCC"
    if metric is None and _BENCHMARK_LOSES.search(f"{context.before}§{context.after}"):
        return "worse"
    sign = _SIGN.search(context.before[-2:]) if amount["percent"] and metric in _SPEED_METRICS else None
    return ("up" if sign[0] == "+" else "down") if sign else None


def _sides(context: _Surroundings) -> tuple[BuildLabel, BuildLabel]:
    """The builds that are named before and after a word such as "than"."""
    subject, *baseline = _BASELINE.split(f"{context.before} {context.after}", maxsplit=1)
    return build_label_of(_CLAUSE_END.split(subject)[-1]), build_label_of("".join(baseline))


def _gain(factor: float, context: _Surroundings) -> float:
    """Reads "GCC is 2x faster" as a slowdown. With no baseline or workaround, it is only a gain."""
    words, (ours, theirs) = f"{context.before} {context.after}", _sides(context)
    subject, *baseline = _BASELINE.split(words, maxsplit=1)
    if ours.is_ordered_with(theirs):
        return factor if ours.is_before(theirs) else 1 / factor
    is_rival = baseline and not ours.age and not _OWN_CHANGE.search(words)
    is_behind = is_rival or REMEDY.search(subject) or build_label_of(subject).age < 0
    return factor if is_behind else 1 / factor
