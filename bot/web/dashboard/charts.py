"""Where a chart's marks go, in percent of its width and height. The templates draw them as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import isclose
from statistics import median
from typing import Literal

from bot.model.facts import Facts, Point, Series, Timing
from bot.model.headline import is_about_compile_time
from bot.model.kernel_changes import is_worse

_MOST_PAIRS = 6
# Ratios within this share are the same: people call 2.2 "twice".
_ROUNDING = 0.1
# Room for the labels above and below a series, and for its first and last dot.
_TOP, _BOTTOM, _SIDE = 16, 88, 3


@dataclass(frozen=True)
class Bars:
    """The lengths of two bars that start at zero."""

    timing: Timing
    caption: str
    before: float
    after: float


@dataclass(frozen=True)
class Dot:
    point: Point
    x: float
    y: float


@dataclass(frozen=True)
class Level:
    """The median on one side of the change point."""

    value: float
    left: float
    right: float
    y: float


@dataclass(frozen=True)
class SeriesChart:
    series: Series
    dots: Sequence[Dot]
    levels: Sequence[Level]
    zero: float = _BOTTOM


def bars_of(facts: Facts) -> list[Bars]:
    """A stated ratio has no values, and is drawn against 1."""
    charts = []
    for timing in _worth_drawing(facts)[:_MOST_PAIRS]:
        before, after = (timing.before, timing.after) if timing.before and timing.after else (1, timing.ratio)
        longest = max(before, after)
        lengths = (round(100 * value / longest, 2) for value in (before, after))
        charts.append(Bars(timing, _caption(timing, facts), *lengths))
    return charts


def _worth_drawing(facts: Facts) -> list[Timing]:
    """A maintainer's figure, or else the report's, without stated ratios that repeat a measurement."""
    if "slowdown" in facts.corrected:
        phase: Literal["run", "compile"] = "compile" if is_about_compile_time(facts) else "run"
        return [Timing(ratio=facts.slowdown, phase=phase)] if facts.slowdown else []
    kept = [timing for timing in dict.fromkeys(facts.timings) if timing.before and timing.after]
    for stated in facts.timings:
        if not ((stated.before and stated.after) or any(_says_the_same(stated, other) for other in kept)):
            kept.append(stated)
    return sorted(kept, key=facts.timings.index)


def _says_the_same(stated: Timing, other: Timing) -> bool:
    return stated.phase == other.phase and isclose(stated.ratio, other.ratio, rel_tol=_ROUNDING)


def _caption(timing: Timing, facts: Facts) -> str:
    if name := timing.name:  # a profiler's row is named by the kernel's symbol, which may have been cut short
        return next((kernel.name for kernel in facts.kernels if name[:80] == kernel.symbol[:80]), name)
    if timing.phase == "compile":
        return "Compile time"
    return "One kernel" if timing.scope == "kernel" else "Run"


def series_chart(series: Series) -> SeriesChart:
    values = [point.value for point in series.points]
    highest, gaps = max(values) or 1, max(1, len(values) - 1)

    x, y = partial(_x, gaps=gaps), partial(_y, highest=highest)

    def level(part: Sequence[float], left: float, right: float) -> Level:
        return Level(median(part), left, right, y(median(part)))

    dots = [Dot(point, x(index), y(point.value)) for index, point in enumerate(series.points)]
    if not (step := series.step):
        return SeriesChart(series, dots, [level(values, 0, 100)])
    cut = x(step - 0.5)
    return SeriesChart(series, dots, [level(values[:step], 0, cut), level(values[step:], cut, 100)])


@dataclass(frozen=True)
class BuildDot:
    build: str
    value: int
    x: float
    y: float
    turn: Literal["first", "same", "worse", "better"]  # against the build before


@dataclass(frozen=True)
class FigureChart:
    heading: str
    dots: Sequence[BuildDot]
    zero: float = _BOTTOM


def figure_chart(figure: str, heading: str, values: Mapping[str, int]) -> FigureChart:
    """`values` are by build, oldest first."""
    highest, gaps, dots = max(values.values()) or 1, max(1, len(values) - 1), list[BuildDot]()
    for index, (build, value) in enumerate(values.items()):
        place = _x(index, gaps), _y(value, highest)
        if not dots or dots[-1].value == value:
            dots.append(BuildDot(build, value, *place, "same" if dots else "first"))
        else:
            turn: Literal["worse", "better"] = (
                "worse" if is_worse(figure, dots[-1].value, value) else "better"
            )
            dots.append(BuildDot(build, value, *place, turn))
    return FigureChart(heading, dots)


def _x(index: float, gaps: int) -> float:
    return round(_SIDE + (100 - 2 * _SIDE) * index / gaps, 2)


def _y(value: float, highest: float) -> float:
    return round(_BOTTOM - (_BOTTOM - _TOP) * value / highest, 2)
