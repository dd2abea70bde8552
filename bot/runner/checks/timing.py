"""Timing two built sides in randomly ordered pairs, until the interval decides or the budget ends."""

import random
import time
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from bot.llvm.kernel_names import is_reported, readable_name
from bot.llvm.profiles import read_profile
from bot.llvm.profiles.figure import ProfileFigure
from bot.model.plan import Plan
from bot.runner.build import Build
from bot.runner.checks.slowdown import LEAST_PAIRS, PairedSamples, is_decided, summarize
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.process import Finished

_WALL_TIME = "wall time"
_FIRST_LOOK, _LOOK_EVERY = 10, 5
_MAX_SERIES = 10
# A profiled kernel with less than this share of the time cannot be what slowed the application.
_LEAST_SHARE = 0.05

Figures = dict[str, ProfileFigure]


def sample(
    plan: Plan, script: str, sides: tuple[Build, Build], warm_ups: list[Finished], needed: float
) -> list[PairedSamples]:
    settings = sides[0].bench.settings.timing
    all_series = list(_choose(plan, *map(_figures, warm_ups)))
    deadline = time.monotonic() + settings.budget_seconds
    for pairs in range(1, settings.max_pairs + 1):
        figures = {side: _figures(_run(side, script)) for side in random.sample(sides, 2)}
        good, bad = (figures[side] for side in sides)
        all_series = [series for series in all_series if series.name in good and series.name in bad]
        if not all_series:
            raise CannotRunError("the program does not print the same figures on every run")
        for series in all_series:
            series.pairs.append((good[series.name].value, bad[series.name].value))
        if pairs >= LEAST_PAIRS and time.monotonic() > deadline:
            break
        if (
            pairs >= _FIRST_LOOK
            and pairs % _LOOK_EVERY == 0
            and is_decided(summarize(all_series), pairs, needed)
        ):
            break
    return all_series


def _run(side: Build, script: str) -> Finished:
    finished = side.run_step(script, repeatable=True)
    if not finished.ok:
        raise CannotRunError(f"on {side.label}, a timed run failed: {finished.trouble}")
    return finished


def _figures(finished: Finished) -> Figures:
    printed: dict[str, list[ProfileFigure]] = {}
    for measurement in read_profile(finished.output):
        # The shell's `time` says what our own clock does, in steps too coarse for a short program.
        if measurement.tool != "time":
            printed.setdefault(_steady_name(measurement.name), []).append(measurement)
    figures = {
        name: replace(repeats[0], value=median(one.value for one in repeats))
        for name, repeats in printed.items()
    }
    return figures | {
        _WALL_TIME: ProfileFigure(_WALL_TIME, finished.seconds, "s", "application", "runner", 0)
    }


def _choose(plan: Plan, good: Figures, bad: Figures) -> Iterator[PairedSamples]:
    """The reported kernels; else all that matter; else what the program says of itself; else wall time."""
    common = {name: one for name, one in bad.items() if name in good and name != _WALL_TIME}
    kernels = {name: one for name, one in common.items() if one.scope == "kernel"}
    total = sum(one.cost for one in kernels.values())
    names = (
        [name for name in common if is_reported(readable_name(name), plan.kernels)]
        or [name for name, one in kernels.items() if not one.calls or one.cost >= _LEAST_SHARE * total]
        or list(common)
        or [_WALL_TIME]
    )
    for name in sorted(names, key=lambda name: good[name].cost / bad[name].cost)[:_MAX_SERIES]:
        yield PairedSamples(name, bad[name].unit, bad[name].higher_is_better)


def _steady_name(name: str) -> str:
    """An OpenMP kernel's symbol holds its file's inode, which differs between the sides."""
    return readable_name(name) if name.startswith("_") else name
