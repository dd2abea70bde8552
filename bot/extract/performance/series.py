"""One figure for each commit, and the commit at which it changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import median

from bot.extract.lines import Line
from bot.extract.performance.candidates import TimingCandidate
from bot.extract.performance.metrics import Concern, metric_in, phase_in, scope_in
from bot.llvm.profiles.quantities import COST, SCORE, Quantity, Unit, figure, find_quantities, unit_in
from bot.model.facts import Point, Series

_HASH = re.compile(r"(?<![\w.#-])(?:[0-9a-f]{7,12}|[0-9a-f]{40})(?![\w.-])", re.IGNORECASE)
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?")
_VALUE = re.compile(r"(?<![\w.#-])\d{1,12}(?:\.\d{1,12})?(?:[eE][-+]?\d{1,2})?(?![\w.%:-])")
_NEWEST_FIRST = re.compile(r"git log(?!.*--reverse)|(?:newest|latest|recent)\b.{0,16}(?:first|top)", re.I)
_FEWEST_POINTS = 4
_WIDEST_LINE = 200
_SMALLEST_STEP = 0.02
_PLAIN_STEP = 0.25
_STANDARD_DEVIATIONS = 4


@dataclass(frozen=True, slots=True)
class _Sample:
    sha: str
    quantity: Quantity
    date: str
    line: Line


@dataclass(frozen=True)
class FoundSeries:
    series: Series
    lines: list[Line]
    step: TimingCandidate | None


def find_series(lines: Sequence[Line], decimal_comma: bool, concern: Concern) -> FoundSeries | None:
    """The longest series in the report."""
    samples = max(_stretches(lines, decimal_comma), key=len, default=[])
    if not samples or concern == "failure":
        return None
    first = samples[0].line.number
    heading = " ".join(line.text[-_WIDEST_LINE:] for line in lines[max(0, first - 3) : first])
    unit = samples[0].quantity.unit
    if unit is COST:
        if metric_in(heading) == "other":
            return None
        unit = unit_in(heading) or (SCORE if metric_in(heading) == "throughput" else COST)
    listed = [sample.line for sample in samples]
    is_dated = samples[0].date != samples[-1].date and all(sample.date for sample in samples)
    if not (concern == "slowdown" or (is_dated and (unit.name or metric_in(heading)))):
        return None  # Nothing says in which order the commits are, or what the figures are.
    if samples[0].date > samples[-1].date if is_dated else _NEWEST_FIRST.search(heading):
        samples.reverse()
    values = [_value_in(sample.quantity, unit) for sample in samples]
    step = change_point(values)
    points = tuple(Point(sha=sample.sha, value=value) for sample, value in zip(samples, values, strict=True))
    series = Series(points=points, unit=unit.name, step=step)
    if step is None:
        return FoundSeries(series, listed, None)
    before, after = Quantity(median(values[:step]), unit), Quantity(median(values[step:]), unit)
    if not is_dated and after.cost < before.cost:
        return FoundSeries(series.model_copy(update={"step": None}), listed, None)  # a gain, or newest first
    comparison = TimingCandidate(
        after.cost / before.cost, samples[step].line, before, after, phase_in(heading), scope_in(heading)
    )
    return FoundSeries(series, listed, comparison)


def change_point(values: Sequence[float]) -> int | None:
    """The cut that leaves the least variance on both sides, if the step there stands clear of the noise."""
    count = len(values)
    sums = [0.0, *accumulate(values)]

    def means(cut: int) -> tuple[float, float]:
        return sums[cut] / cut, (sums[-1] - sums[cut]) / (count - cut)

    cut = max(range(1, count), key=lambda cut: cut * (count - cut) * (means(cut)[0] - means(cut)[1]) ** 2)
    before, after = means(cut)
    squares = sum((value - (before if index < cut else after)) ** 2 for index, value in enumerate(values))
    noise = (squares / (count - 2)) ** 0.5
    step, least = abs(after - before), min(before, after)
    # Noise is poorly estimated from few points, so a small step then needs more deviations.
    deviations = (
        _STANDARD_DEVIATIONS if step > _PLAIN_STEP * least else _STANDARD_DEVIATIONS + 60 / (count - 2) ** 2
    )
    return cut if step > max(deviations * noise, _SMALLEST_STEP * before) else None


def _value_in(quantity: Quantity, unit: Unit) -> float:
    return quantity.value if quantity.unit is COST else quantity.value * quantity.unit.scale / unit.scale


def _stretches(lines: Sequence[Line], decimal_comma: bool) -> Iterator[list[_Sample]]:
    stretch: list[_Sample] = []
    for line in lines:
        sample = _sample(line, decimal_comma)
        if stretch and not (sample and sample.quantity.unit.dimension == stretch[0].quantity.unit.dimension):
            if _is_series(stretch):
                yield stretch
            stretch = []
        if sample:
            stretch.append(sample)
    if _is_series(stretch):
        yield stretch


def _is_series(stretch: list[_Sample]) -> bool:
    """Rules out columns of addresses, of counters and of one commit's repeated runs."""
    shas = [sample.sha for sample in stretch]
    return (
        len(shas) >= _FEWEST_POINTS
        and len(set(shas)) == len(shas)
        and 2 * sum(sha.isdigit() for sha in shas) < len(shas)
        and len({sha[:3] for sha in shas}) > len(shas) / 2 - len(shas) ** 2 / 4096
    )


def _sample(line: Line, decimal_comma: bool) -> _Sample | None:
    if len(line.text) > _WIDEST_LINE or not (sha := _HASH.search(line.text)):
        return None
    date = _DATE.search(line.text)
    rest = _DATE.sub(" ", line.text[sha.end() :])
    quantities = find_quantities(rest, decimal_comma)
    if not quantities:
        # Without a unit, the figure must be a column of its own, not a number in a commit's subject.
        cells = (cell.strip() for cell in re.split(r"[,|;:\t]|\s{2,}|\s(?=\S+$)", rest))
        values = [value for cell in cells if _VALUE.fullmatch(cell) and (value := figure(cell))]
        quantities = [Quantity(value, COST) for value in values]
    return _Sample(sha[0].lower(), quantities[0], date[0] if date else "", line) if quantities else None
