"""Timing two built sides in randomly ordered pairs, until the interval decides or the budget ends."""

import random
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import median

from bot.llvm.kernel_names import meant_by
from bot.llvm.profiles import read_profile
from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.symbols import readable_name
from bot.model.expectation import ExpectedSlowdown
from bot.model.notes import note
from bot.model.plan import Step
from bot.runner.build import STATE, Build, share_sdk
from bot.runner.checks.answer import Answer, shows, unknown
from bot.runner.checks.case import Case
from bot.runner.checks.kernels import missing_kernel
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
_BENCHMARKS = ("google-benchmark", "babelstream")
_BENCHMARK_WORDS = re.compile(r"^bm_|/.*|_?kernel_?")
# A run that outlasts its limit may have hung, which is not the slowdown of a report that names less.
_LEAST_RATIO_TO_OUTLAST = 2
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
            warm_ups = []
            for at, side in enumerate(sides):
                run = partial(side.run_step, timed.command, repeatable=True, trace=True)
                finished, overrun = case.pace.run(side, timed.command, run)
                warm_ups.append(finished)
                warm = read_step(side, timed, finished, side.calls(), overrun=overrun)
                seen[at] = combine(side, [seen[at], warm])
            is_large = (expect.ratio or _LEAST_RATIO_TO_OUTLAST) >= _LEAST_RATIO_TO_OUTLAST
            if is_large and seen[0].outcome == "ok" and seen[-1].outlasted:
                answer = shows(seen[-1].blockage)
            else:
                answer = why_not_comparable(seen) or _measure(case, expect, timed.command, sides, warm_ups)
    return replace(
        answer, runs=[side.describe(one) for side, one in zip(sides, seen, strict=True)], seen=seen
    )


def _measure(
    case: Case, expect: ExpectedSlowdown, script: str, sides: Sequence[Build], warm_ups: Sequence[Finished]
) -> Answer:
    if not sides[-1].calls():
        return unknown(note("never_ran"), "blocked")
    good, bad = map(_figures, warm_ups)
    common = {name: one for name, one in bad.items() if name in good and name != _WALL_TIME}
    named = _reported(expect.kernels, common)
    missing = None if named else missing_kernel(expect.kernels, common)
    tools = [one.tool for one in common.values() if one.scope == "kernel"]
    # A program's only benchmark times the program, whatever it is called.
    if missing and tools not in ([], ["google-benchmark"]):
        return unknown(note("other_kernels_were_timed", missing=missing))
    names = sorted(named or _most_telling(common), key=lambda name: good[name].cost / bad[name].cost)
    all_series = [
        PairedSamples(name, bad[name].unit, bad[name].higher_is_better) for name in names[:_MAX_SERIES]
    ]
    # A kernel that is twice as slow may cost its application a few percent, or nothing that shows.
    of_kernels = bool(named) or bad[names[0]].scope == "kernel"
    kernel_is_hidden = expect.ratio_is_a_kernels and not of_kernels
    reported = None if kernel_is_hidden else (of_kernels and expect.kernel_ratio) or expect.ratio
    needed = threshold(reported, case.bench.settings.timing.least_ratio)
    all_series = _sample(all_series, script, sides, needed)
    measurements = summarize(all_series)
    answer, deciding = judge_slowdown(measurements, needed)
    if kernel_is_hidden and answer.state == "absent" and not case.shown:
        answer = unknown(note("kernel_not_timed", measured=describe(deciding)))
    if missing:
        instead = note("kernel_has_no_time", kernel=missing.values["kernel"], name=deciding.name)
        answer = replace(answer, disclosures=[instead])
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


def _reported(kernels: Sequence[str], printed: Figures) -> list[str]:
    """A benchmark's row is named after its kernel: `Triad` or `BM_triad/64` for `triad_kernel`."""
    rows = {
        name: _BENCHMARK_WORDS.sub("", name.lower()) for name in printed if printed[name].tool in _BENCHMARKS
    }
    names = []
    for kernel in kernels:
        alike = meant_by(_BENCHMARK_WORDS.sub("", readable_name(kernel).lower()), list(rows.values()))
        names += meant_by(kernel, printed) or [name for name, row in rows.items() if row in alike]
    return list(dict.fromkeys(names))


def _most_telling(printed: Figures) -> list[str]:
    """All kernels that matter; else what the program says of itself; else wall time."""
    kernels = {name: one for name, one in printed.items() if one.scope == "kernel"}
    total = sum(one.cost for one in kernels.values())
    large = [name for name, one in kernels.items() if not one.calls or one.cost >= _LEAST_SHARE * total]
    return large or list(printed) or [_WALL_TIME]


def _steady_name(name: str) -> str:
    """An OpenMP kernel's symbol holds its file's inode, which differs between the sides."""
    return readable_name(name) if name.startswith("_") else name
