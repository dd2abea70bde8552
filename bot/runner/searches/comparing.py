"""One comparison of two sides, by the method that the report and the hardware allow."""

import re
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from bot.llvm.kernel_names import is_reported
from bot.model.plan import Plan, Step
from bot.model.result import FigureChange, Measurement, Run
from bot.runner.build import Build, Workbench
from bot.runner.checks.codegen import compare_kernels, judge_codegen
from bot.runner.checks.failure import judge_failure
from bot.runner.checks.finding import Finding
from bot.runner.checks.observation import Observation
from bot.runner.checks.observing import NEVER_RAN, combine, observe, read_step
from bot.runner.checks.slowdown import judge_slowdown, summarize, threshold
from bot.runner.checks.timing import sample
from bot.runner.checks.wrong_result import without_noise
from bot.runner.device.building import DeviceCode, build_device_code
from bot.runner.locks import locked

_NO_USABLE_SDK = re.compile(
    r"""cannot\ find\ (?:ROCm|HIP|CUDA|libdevice) | no\ library\ 'libomptarget-
      | '(?:hip/\w+|cuda\w*|omp)\.h'\ file\ not\ found
      | __clang_(?:cuda|hip)_\w+\.h:\d+:\d+:\ (?:fatal\ )?error
      | is\ supported\ by\ CUDA\ versions | ptxas\ fatal.*gpu-name
      | cannot\ determine\ \w+\ architecture""",
    re.VERBOSE,
)
# A crash that depends on where memory happens to lie strikes only now and then.
_CRASH_TRIES, _CRASH_SECONDS = 12, 3


@dataclass
class Comparison:
    finding: Finding
    runs: list[Run]
    disclosures: list[str] = field(default_factory=list)
    measurements: Sequence[Measurement] = ()  # the one that decided comes first
    pairs: int = 0
    identical_code: bool | None = None
    changes: Sequence[FigureChange] = ()
    persists: bool | None = None


def needs_two_sides(plan: Plan, bench: Workbench) -> bool:
    """Whether one toolchain alone can show nothing."""
    return plan.kind in ("slowdown", "codegen") or (plan.needs_gpu and not bench.gpu)


def compare(plan: Plan, good: Build | None, bad: Build) -> Comparison:
    if needs_two_sides(plan, bad.bench):
        assert good
        can_time = any(step.measured for step in plan.steps)
        if plan.kind == "slowdown" and (bad.bench.gpu or not plan.needs_gpu) and can_time:
            return _compare_times(plan, good, bad)
        return _compare_device_code(plan, good, bad)
    return _compare_failures(plan, [good, bad] if good else [bad])


def _turn(bench: Workbench) -> AbstractContextManager[None]:
    return locked(bench.settings.timing.lock_file, bench.seconds_left())


def _compare_failures(plan: Plan, sides: list[Build]) -> Comparison:
    bench, disclosures = sides[0].bench, list[str]()
    with _turn(bench) if bench.gpu else nullcontext():
        seen = [_observe_steadily(plan, side, disclosures) for side in sides]
    lacks_sdk = any(one.outcome == "error" and _NO_USABLE_SDK.search(one.log) for one in seen)
    if plan.vendor and lacks_sdk and not plan.needs_gpu:
        disclosures.append("With no usable SDK, only the device code was compiled.")
        seen = [code.observation for code in build_device_code(plan, sides, disclosures)]
    finding = judge_failure(plan, seen[0] if len(seen) > 1 else None, seen[-1])
    return Comparison(finding, _runs(sides, seen), disclosures)


def _observe_steadily(plan: Plan, side: Build, disclosures: list[str]) -> Observation:
    deadline = time.monotonic() + _CRASH_SECONDS
    seen = observe(side, plan, plan.steps)
    if seen.obstacle:
        return seen
    if plan.runs_program and plan.kind != "hang" and seen.built and seen.behaviours:
        side.reset()
        steady = without_noise(seen, observe(side, plan, plan.steps))
        # An erratic program is evidence against the bad side, but makes the good one useless.
        return seen if steady.obstacle and side.role in ("bad", "newest") else steady
    if plan.kind == "crash" and seen.outcome != "crash":
        for tries in range(2, _CRASH_TRIES + 1):
            if time.monotonic() > deadline:
                break
            side.reset()
            if (again := observe(side, plan, plan.steps)).outcome == "crash":
                disclosures.append(f"The crash on {side.label} comes and goes: it took {tries} tries.")
                return again
    return seen


def _compare_times(plan: Plan, good: Build, bad: Build) -> Comparison:
    sides, bench = (good, bad), bad.bench
    timed = Step(command="\n".join(step.command for step in plan.steps if step.measured), measured=True)
    seen = [observe(side, plan, [step for step in plan.steps if not step.measured]) for side in sides]
    if failure := _failure(plan, seen):
        return Comparison(failure, _runs(sides, seen))
    needed = threshold(plan.reported_ratio, bench.settings.timing.least_ratio)
    with _turn(bench):
        warm_ups = [side.run_step(timed.command, repeatable=True, trace=True) for side in sides]
        seen = [
            combine(side, [built, read_step(side, timed, finished, side.calls())])
            for side, built, finished in zip(sides, seen, warm_ups, strict=True)
        ]
        if failure := _failure(plan, seen):
            return Comparison(failure, _runs(sides, seen))
        if not bad.calls():
            return Comparison(Finding("cannot_run", "slowdown", NEVER_RAN), _runs(sides, seen))
        all_series = sample(plan, timed.command, sides, warm_ups, needed)
    measurements = summarize(all_series)
    finding, deciding = judge_slowdown(measurements, needed)
    measurements.sort(key=lambda measurement: measurement is not deciding)
    return Comparison(finding, _runs(sides, seen), [], measurements, len(all_series[0].pairs))


def _compare_device_code(plan: Plan, good: Build, bad: Build) -> Comparison:
    disclosures: list[str] = []
    before, after = codes = build_device_code(plan, (good, bad), disclosures)
    runs = [_with_kernels(plan, side, code) for side, code in zip((good, bad), codes, strict=True)]
    if plan.kind != "slowdown" and after.observation.outcome == "crash":
        return Comparison(judge_failure(plan, before.observation, after.observation), runs, disclosures)
    if failure := _failure(plan, [before.observation, after.observation]):
        return Comparison(failure, runs, disclosures)
    if not after.kernels:
        return Comparison(
            Finding("cannot_run", plan.kind, "the device code holds no kernel"), runs, disclosures
        )
    changes = compare_kernels(before.kernels, after.kernels)
    changes.sort(key=lambda change: not is_reported(change.kernel, plan.kernels))
    identical = before.essence == after.essence and not changes
    finding = judge_codegen(plan, after.kernels, changes, identical=identical)
    return Comparison(finding, runs, disclosures, identical_code=identical, changes=changes)


def _with_kernels(plan: Plan, side: Build, code: DeviceCode) -> Run:
    kernels = sorted(code.kernels, key=lambda kernel: not is_reported(kernel.name, plan.kernels))
    return Run.model_validate(dict(side.describe(code.observation)) | {"kernels": kernels})


def _failure(plan: Plan, seen: Sequence[Observation]) -> Finding | None:
    """What it means when a side that should be measured does not even work."""
    failed = [one for one in seen if one.outcome != "ok" or one.obstacle]
    if not failed:
        return None
    if blocked := next((one for one in failed if one.obstacle), None):
        return Finding("cannot_run", plan.kind, f"on {blocked.label}, {blocked.obstacle}")
    cause = failed[-1].signature or failed[-1].outcome
    if len(failed) == len(seen):
        return Finding("cannot_run", plan.kind, f"the steps fail on both sides: {cause}")
    return Finding(
        "inconclusive", plan.kind, f"nothing was compared, as the steps fail on {failed[0].label}: {cause}"
    )


def _runs(sides: Sequence[Build], seen: Sequence[Observation]) -> list[Run]:
    return [side.describe(observation) for side, observation in zip(sides, seen, strict=True)]
