"""Running a plan's steps on one side, and telling a crash from an error and from a limit of ours."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.llvm.crashes import read_crash
from bot.llvm.diagnostics import read_errors
from bot.model.plan import Plan, Step
from bot.model.result import Outcome
from bot.runner.build import Build, Call
from bot.runner.checks.observation import Behaviour, Observation
from bot.runner.sandbox.process import Finished

NEVER_RAN = "the steps never ran the toolchain under test"
_CRASH_BANNER = re.compile(
    r"^(?:PLEASE submit a bug report|Stack dump:|\S+: error: .{0,40}command failed due to signal)",
    re.MULTILINE,
)
# Clang out of memory or space prints the same stack dump as a crash.
_EXHAUSTED = re.compile(
    r"""^LLVM\ ERROR:\ out\ of\ memory | unable\ to\ execute\ command:\ Killed | No\ space\ left\ on\ device
      | File\ size\ limit\ exceeded | fork:\ (?:retry:\ )?Resource\ temporarily\ unavailable""",
    re.MULTILINE | re.VERBOSE,
)
_ABSENT_TOOL = re.compile(
    r"""([\w+.-]+):\ (?:command\ )?not\ found$
      | make(?:\[\d+\])?:\ ([\w+.-]+):\ No\ such\ file
      | Executable\ "([\w+.-]+)"\ doesn't\ exist
      | (?:cannot\ find|unable\ to\ find\ library)\ -l(omp\w*|cudart\w*|amdhip64)
      | '(omp\.h)'\ file\ not\ found""",
    re.MULTILINE | re.VERBOSE,
)
# Illegal instruction, trap, abort, bus error, arithmetic and segmentation fault; then the driver's two.
_CRASH_STATUSES = {*(str(128 + signal) for signal in (4, 5, 6, 7, 8, 11)), "70", "254"}
_KILLED = "137"
_LOG_CHARACTERS = 3900


def observe(side: Build, plan: Plan, steps: Sequence[Step]) -> Observation:
    """Reports often list independent commands, so only a build for timing stops at a failure."""
    limits = side.bench.settings.limits
    seen: list[Observation] = []
    known_calls = 0
    for step in steps:
        may_hang = plan.kind == "hang" and (step.measured or not plan.repository)
        seconds = limits.hang_seconds if may_hang else limits.step_seconds
        finished = side.run_step(step.command, seconds, trace=step.measured)
        calls = side.calls(known_calls)
        known_calls += len(calls)
        last = read_step(side, step, finished, calls, may_hang=may_hang)
        seen.append(last)
        if finished.timed_out or finished.breach or (plan.kind == "slowdown" and not finished.ok):
            break
    observation = combine(side, seen)
    # A timed step may be the compilation itself, and is still to come.
    if not known_calls and not observation.obstacle and plan.kind != "slowdown":
        cause = f"; a step failed: {observation.signature}" if observation.signature else ""
        return replace(observation, obstacle=NEVER_RAN + cause)
    return observation


def read_step(
    side: Build, step: Step, finished: Finished, calls: Sequence[Call], *, may_hang: bool = False
) -> Observation:
    output = finished.output
    # lli's exit status is its program's.
    failed = [call for call in calls if call.status != "0" and call.tool != "lli"]
    crashed = bool(failed) and (
        any(call.status in _CRASH_STATUSES for call in failed) or bool(_CRASH_BANNER.search(output))
    )
    obstacle = _obstacle(finished, calls, may_hang=may_hang)
    outcome: Outcome = "ok" if finished.ok else "error"
    if finished.timed_out:
        outcome = "timeout"
    elif crashed and not obstacle:
        outcome = "crash"
    if step.measured and (foreign := side.foreign_runtime()):
        obstacle = obstacle or f"the program loaded another toolchain's runtime, {foreign}"
    return Observation(
        label=side.label,
        outcome=outcome,
        obstacle=obstacle,
        built=step.measured or outcome == "ok",
        crash=read_crash(output[-200_000:])
        if outcome == "crash" or (step.measured and not finished.ok)
        else None,
        errors=() if finished.ok else read_errors(output[:200_000]) or (finished.trouble,),
        behaviours=(Behaviour(finished.status, tuple(finished.stdout.splitlines())),)
        if step.measured
        else (),
        slowest_seconds=finished.seconds,
        log=f"$ {step.command[:400]}\n{_shortened(output, 3000)}".rstrip(),
    )


def _obstacle(finished: Finished, calls: Sequence[Call], *, may_hang: bool) -> str | None:
    if finished.breach or (finished.timed_out and not may_hang):
        return finished.trouble
    if absent := next((call.tool for call in calls if call.status == "missing"), None):
        return f"the toolchain has no {absent}"
    if finished.ok and all(call.status == "0" for call in calls):
        return None
    if _EXHAUSTED.search(finished.stderr) or any(call.status == _KILLED for call in calls):
        return "it ran out of memory, disk or processes"
    if found := _ABSENT_TOOL.search(finished.output):
        return f"{next(filter(None, found.groups()))} is not installed"
    return None


def combine(side: Build, seen: Sequence[Observation]) -> Observation:
    """The steps as one. A crash or a hang speaks for all; otherwise the first failure does."""
    failures = [one for one in seen if one.outcome != "ok" or one.obstacle]
    telling = min(failures, key=lambda one: one.outcome not in ("crash", "timeout"), default=None)
    whole = telling or Observation(side.label, "ok", log="\n".join(one.log for one in seen))
    obstacles = (one.obstacle for one in failures if one.obstacle and whole.outcome != "crash")
    return replace(
        whole,
        obstacle=next(obstacles, None),
        assertions=side.assertions,
        built=all(one.built for one in seen),
        behaviours=tuple(behaviour for one in seen for behaviour in one.behaviours),
        slowest_seconds=max((one.slowest_seconds for one in seen), default=0),
        log=_shortened(whole.log, _LOG_CHARACTERS),
    )


def _shortened(text: str, limit: int) -> str:
    """A dump begins with its cause, and a build ends with it."""
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]}\n[…]\n{text[-(limit // 3 - 5) :]}"
