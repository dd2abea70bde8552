"""Timing two built sides in randomly ordered pairs, until the interval decides or the budget ends."""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from bot.llvm.profiles import read_profile
from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.symbols import is_reported, readable_name
from bot.model.expectation import ExpectedSlowdown
from bot.model.notes import note
from bot.model.plan import Step
from bot.runner.build import STATE, Build, share_sdk
from bot.runner.checks.answer import Answer, unknown
from bot.runner.checks.case import Case
from bot.runner.checks.slowdown import (
    LEAST_PAIRS,
    PairedSamples,
    describe,
    is_decided,
    judge_slowdown,
    summarize,
    threshold,
)
from bot.runner.checks.steps import combine, observe, read_step, turn, why_not_comparable
from bot.runner.first_error import first_error
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.process import Finished

_WALL_TIME = "wall time"
_FIRST_LOOK, _LOOK_EVERY = 10, 5
_MAX_SERIES = 10
# A profiled kernel with less than this share of the time cannot be what slowed the application.
_LEAST_SHARE = 0.05
# Each run starts with the files that the build left. Otherwise nsys and ncu keep the first run's report,
# and make has nothing to do. The drivers' caches, which are hidden in the home folder, stay warm.
_FILES = "find /job/work /job/tmp -path '/job/tmp/.*' -prune -o -print0 | sort -z"
_NOTE_FILES = f"{_FILES} >{STATE}/built"
_REMOVE_NEW_FILES = f"{_FILES} | comm -z -23 - {STATE}/built | xargs -0 rm -rf"

Figures = dict[str, ProfileFigure]


def check_time(case: Case, expect: ExpectedSlowdown, sides: Sequence[Build]) -> Answer:
    if len(sides) == 1:
        return unknown(note("no_baseline"), "untested")
    share_sdk(sides, case.bench.vendor, case.bench.target)
    timed = Step(command="\n".join(step.command for step in case.steps if step.measured), measured=True)
    untimed = case.with_steps([step for step in case.steps if not step.measured])
    seen = [observe(side, untimed) for side in sides]
    if not (answer := why_not_comparable(seen)):
        for side in sides:
            side.execute(["/bin/sh", "-c", _NOTE_FILES])
        with turn(case.bench):
            warm_ups = [side.run_step(timed.command, repeatable=True, trace=True) for side in sides]
            seen = [
                combine(side, [built, read_step(side, timed, finished, side.calls())])
                for side, built, finished in zip(sides, seen, warm_ups, strict=True)
            ]
            answer = why_not_comparable(seen) or _measure(case, expect, timed.command, sides, warm_ups)
    return replace(
        answer, runs=[side.describe(one) for side, one in zip(sides, seen, strict=True)], seen=seen
    )


def _measure(
    case: Case, expect: ExpectedSlowdown, script: str, sides: Sequence[Build], warm_ups: Sequence[Finished]
) -> Answer:
    if not sides[-1].calls():
        return unknown(note("never_ran"), "blocked")
    all_series = list(_choose(expect, *map(_figures, warm_ups)))
    # A kernel that is twice as slow may cost its application a few percent, or nothing that shows.
    of_kernels = all(series.of_a_kernel for series in all_series)
    kernel_is_hidden = expect.ratio_is_a_kernels and not of_kernels
    reported = None if kernel_is_hidden else (of_kernels and expect.kernel_ratio) or expect.ratio
    needed = threshold(reported, case.bench.settings.timing.least_ratio)
    all_series = _sample(all_series, script, sides, needed)
    measurements = summarize(all_series)
    answer, deciding = judge_slowdown(measurements, needed)
    if kernel_is_hidden and answer.state == "absent" and not case.shown:
        answer = unknown(note("kernel_not_timed", measured=describe(deciding)))
    measurements.sort(key=lambda measurement: measurement is not deciding)
    return replace(answer, measurements=measurements, pairs=len(all_series[0].pairs), reported_ratio=reported)


def _sample(
    all_series: list[PairedSamples], script: str, sides: Sequence[Build], needed: float
) -> list[PairedSamples]:
    settings = sides[0].bench.settings.timing
    deadline = time.monotonic() + settings.budget_seconds
    for pairs in range(1, settings.max_pairs + 1):
        figures = {side: _figures(_run(side, script)) for side in random.sample(sides, 2)}
        good, bad = (figures[side] for side in sides)
        all_series = [series for series in all_series if series.name in good and series.name in bad]
        if not all_series:
            raise CannotRunError("figures_vary")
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
    side.execute(["/bin/sh", "-c", _REMOVE_NEW_FILES])
    finished = side.run_step(script, repeatable=True)
    if not finished.ok:
        raise CannotRunError(
            "on_side", side=side.label, what=note("timed_run_failed", error=first_error(finished))
        )
    return finished


def _figures(finished: Finished) -> Figures:
    printed: dict[str, list[ProfileFigure]] = {}
    for measurement in read_profile(finished.output):
        # The shell's `time` says what our own clock does, in steps too coarse for a short program.
        if measurement.tool != "time":
            printed.setdefault(_steady_name(measurement.name), []).append(measurement)
    # Two profilers time one kernel in different ways and units, so the first one's figure counts.
    figures = {
        name: replace(repeats[0], value=median(one.value for one in repeats if one.tool == repeats[0].tool))
        for name, repeats in printed.items()
    }
    return figures | {
        _WALL_TIME: ProfileFigure(_WALL_TIME, finished.seconds, "s", "application", "runner", 0)
    }


def _choose(expect: ExpectedSlowdown, good: Figures, bad: Figures) -> Iterator[PairedSamples]:
    """The reported kernels; else all that matter; else what the program says of itself; else wall time."""
    common = {name: one for name, one in bad.items() if name in good and name != _WALL_TIME}
    kernels = {name: one for name, one in common.items() if one.scope == "kernel"}
    total = sum(one.cost for one in kernels.values())
    names = (
        [name for name in common if is_reported(readable_name(name), expect.kernels)]
        or [name for name, one in kernels.items() if not one.calls or one.cost >= _LEAST_SHARE * total]
        or list(common)
        or [_WALL_TIME]
    )
    for name in sorted(names, key=lambda name: good[name].cost / bad[name].cost)[:_MAX_SERIES]:
        yield PairedSamples(
            name,
            bad[name].unit,
            bad[name].higher_is_better,
            of_a_kernel=name in kernels or is_reported(readable_name(name), expect.kernels),
        )


def _steady_name(name: str) -> str:
    """An OpenMP kernel's symbol holds its file's inode, which differs between the sides."""
    return readable_name(name) if name.startswith("_") else name
