"""The statistics of paired timings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from bot.model.notes import Note, note
from bot.model.result import Measurement
from bot.runner.checks.answer import Answer, absent, shows, unknown

LEAST_PAIRS = 5
# The interval is looked at again as samples arrive, so each look is stricter than the usual 5%.
_ALPHA = 0.01
# A busy machine makes single runs far too slow; this share at each end is left out of the mean.
_TRIMMED = 0.2
# With this many pairs the estimate itself may stand against the threshold, not only its interval.
_SETTLED_PAIRS = 30


@dataclass
class PairedSamples:
    """One figure, from runs of the two sides made in pairs."""

    name: str
    unit: str
    higher_is_better: bool = False
    pairs: list[tuple[float, float]] = field(default_factory=list)  # good, bad


def threshold(reported_ratio: float | None, least_ratio: float) -> float:
    """Half of the reported effect."""
    return max(least_ratio, 1 + ((reported_ratio or 1) - 1) / 2)


def summarize(all_series: Sequence[PairedSamples]) -> list[Measurement]:
    """Sorted by the interval's lower end, highest first. Intervals widen with the number of figures."""
    # SciPy takes a second to import, and most reruns time nothing.
    from scipy.stats.mstats import trimmed_mean_ci

    measurements = []
    for series in all_series:
        sign = -1 if series.higher_is_better else 1
        logs = [sign * math.log(bad / good) for good, bad in series.pairs]
        low, high = trimmed_mean_ci(logs, (_TRIMMED, _TRIMMED), alpha=_ALPHA / len(all_series))
        measurements.append(
            Measurement(
                name=series.name,
                unit=series.unit,
                good=median(good for good, _ in series.pairs),
                bad=median(bad for _, bad in series.pairs),
                ratio=_ratio((low + high) / 2),
                interval=(_ratio(low), _ratio(high)),
            )
        )
    return sorted(measurements, key=lambda measurement: -measurement.interval[0])


def _ratio(log: float) -> float:
    return float(f"{math.exp(min(max(log, -50), 50)):.5g}")


def is_decided(measurements: Sequence[Measurement], pairs: int, needed: float) -> bool:
    if measurements[0].interval[0] >= needed or all(one.interval[1] < needed for one in measurements):
        return True
    return pairs >= _SETTLED_PAIRS and _slower(measurements, needed) is not None


def _slower(measurements: Sequence[Measurement], needed: float) -> Measurement | None:
    return next((one for one in measurements if one.interval[0] > 1 and one.ratio >= needed), None)


def judge_slowdown(measurements: Sequence[Measurement], needed: float) -> tuple[Answer, Measurement]:
    """The answer, and the measurement that it rests on."""
    if slower := _slower(measurements, needed):
        return shows(describe(slower)), slower
    if undecided := next((one for one in measurements if one.interval[1] >= needed), None):
        return unknown(note("too_noisy", measured=describe(undecided), needed=needed)), undecided
    return absent(note("too_small", measured=describe(measurements[0]), needed=needed)), measurements[0]


def describe(measurement: Measurement) -> Note:
    low, high = measurement.interval
    return note("costs", name=measurement.name, ratio=measurement.ratio, low=low, high=high)
