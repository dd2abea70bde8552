"""Two figures set against each other, and the choice of which two among several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.extract.lines import Line
from bot.extract.performance.build_labels import BuildLabel
from bot.extract.performance.metrics import Phase
from bot.llvm.profiles.quantities import UNKNOWN, Quantity
from bot.model.facts import Scope

_MOST_BUILDS = 12
_SAME = 0.02  # a log ratio up to this is no change


@dataclass(frozen=True, slots=True)
class Datum:
    """One figure, and what is known of the build that gave it."""

    quantity: Quantity
    side: BuildLabel
    where: Line


@dataclass(frozen=True, slots=True)
class TimingCandidate:
    """A measured pair, or a ratio in words. `phase` and `scope` are None where the text does not say."""

    ratio: float
    where: Line
    before: Quantity | None = None
    after: Quantity | None = None
    phase: Phase | None = None
    scope: Scope | None = None
    name: str | None = None
    explicit: bool = True  # the text itself says which way things went
    is_vague: bool = False  # "a 3% regression", which does not say of what
    # Not 0 where the text does not say which figure is the bad one: 1 takes the later, and -1 the earlier.
    assumed: int = 0
    is_dated: bool = True  # its sentence sets an old build against a new one
    names_no_build: bool = False  # it compares two things, such as two launches, and neither is a build
    at_least: bool = False  # a bound: "more than 2x slower", "from under 2 s to over a minute"


# The comparisons of one sentence, table or pair of runs, the most telling first.
CandidateGroup = list[TimingCandidate]


def between(before: Datum, after: Datum, phase: Phase | None, scope: Scope | None) -> TimingCandidate:
    ratio = after.quantity.cost / before.quantity.cost
    return TimingCandidate(ratio, after.where, before.quantity, after.quantity, phase, scope)


def compare(
    readings: Sequence[Datum],
    *,
    phase: Phase | None = None,
    scope: Scope | None = None,
    name: str | None = None,
) -> CandidateGroup:
    """The comparisons among several builds' figures for one thing."""
    if len(readings) < 2:
        return []
    pairs = _by_version(readings) or _by_label(readings)
    better, worse = min(readings, key=_cost), max(readings, key=_cost)
    if not pairs and better.side.age > worse.side.age:
        return []
    finding = []
    for before, after in pairs or [(better, worse)]:
        entry = replace(between(before, after, phase, scope), name=name)
        if after.quantity.unit is UNKNOWN or not (pairs or before.side.age < after.side.age):
            is_later = (readings.index(after) > readings.index(before)) == (entry.ratio > 1)
            entry = replace(entry, ratio=max(entry.ratio, 1 / entry.ratio), assumed=1 if is_later else -1)
        if entry.ratio != 1:
            finding.append(replace(entry, explicit=before.side.age < 0 < after.side.age))
    return finding


def _by_version(readings: Sequence[Datum]) -> list[tuple[Datum, Datum]]:
    """The worst step between adjacent releases, and the change from the first release to the last."""
    versioned = [reading for reading in readings if reading.side.version and reading.side.vendor >= 0]
    releases = [reading for reading in versioned if reading.side.same_product(versioned[-1].side)]
    releases.sort(key=lambda reading: reading.side.version)
    if len({reading.side.version for reading in releases}) < len(releases):
        return []
    releases += [reading for reading in readings if reading.side.age > 0 and not reading.side.version][:1]
    if len(releases) < 2:
        return []
    step = max(pairwise(releases), key=_growth)
    whole = (releases[0], releases[-1])
    if _growth(step) <= _SAME and len(releases) < len(readings):
        return []  # The releases agree, so the complaint is about something else in the list.
    if len(releases) == 2:
        return [step]
    return [step, whole] if _growth(step) >= 0.8 * _growth(whole) else [whole, step]


def _by_label(readings: Sequence[Datum]) -> list[tuple[Datum, Datum]]:
    few = readings[:_MOST_BUILDS]
    pairs = [(old, new) for old in few for new in few if old.side.is_before(new.side)]
    # "Before" against "after" is the regression; the gap to another compiler is background.
    pairs.sort(
        key=lambda pair: (_growth(pair) > _SAME, pair[0].side.vendor >= 0, _growth(pair)), reverse=True
    )
    if pairs and _growth(pairs[0]) <= _SAME and len(readings) > 2:
        return []
    best = min(few, key=_cost)
    if pairs and best.side.names_build and best.side.age <= 0 and all(best not in pair for pair in pairs):
        pairs.insert(1, (best, pairs[0][1]))
    return pairs[:2]


def _cost(reading: Datum) -> float:
    return reading.quantity.cost


def _growth(pair: tuple[Datum, Datum]) -> float:
    return math.log(_cost(pair[1]) / _cost(pair[0]))
