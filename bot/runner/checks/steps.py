"""Running a case's steps on one side, and telling a crash from an error and from a limit of ours."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial

from bot.llvm.crash_match import is_out_of_memory
from bot.llvm.crashes import read_crash
from bot.llvm.diagnostics import read_errors, same_error
from bot.llvm.logs import CRASH_BANNER, from_the_error
from bot.model.notes import Note, note, verbatim
from bot.model.plan import Step
from bot.model.result import Outcome
from bot.runner.build import Build, Call
from bot.runner.checks.answer import Answer, obstructed, unknown
from bot.runner.checks.case import Case
from bot.runner.checks.observation import Behaviour, Observation
from bot.runner.first_error import first_error
from bot.runner.locks import locked
from bot.runner.missing_library import missing_library
from bot.runner.sandbox.process import Finished
from bot.runner.workbench import Workbench

_UNKNOWN_PROCESSOR = re.compile(r"is not a recognized processor")
# Clang out of space prints the same stack dump as a crash.
_EXHAUSTED = re.compile(
    r"""unable\ to\ execute\ command:\ Killed | No\ space\ left\ on\ device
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
# CMake also says "not found" of what a project can do without.
_CMAKE_STATUS = re.compile(r"^-- .*", re.MULTILINE)
# Debian's and Ubuntu's packages for the programs that builds most often need.
_PACKAGES = {
    **{name: name for name in ("make", "cmake", "meson", "autoconf", "automake", "pkg-config", "git")},
    **{name: name for name in ("gcc", "g++", "gfortran", "python3", "perl", "bc", "hyperfine", "numactl")},
    **dict.fromkeys(("mpicc", "mpicxx", "mpif90", "mpirun", "mpiexec"), "libopenmpi-dev"),
    **dict.fromkeys(("ld", "as", "ar", "objdump"), "binutils"),
    "ninja": "ninja-build",
    "ctest": "cmake",
    "python": "python-is-python3",
}
# Illegal instruction, trap, abort, bus error, arithmetic and segmentation fault; then the driver's two.
_CRASH_STATUSES = {*(str(128 + signal) for signal in (4, 5, 6, 7, 8, 11)), "70", "254"}
_KILLED = "137"
_STEP_LOG_CHARACTERS, _LOG_CHARACTERS = 3400, 3900


def observe(side: Build, case: Case, *, keep_going: bool = False) -> Observation:
    """Reports often list independent commands, so only an application's build stops at a failure."""
    expect, repository = case.expect, case.plan.sources.repository
    seen: list[Observation] = []
    known_calls = len(side.calls())
    is_one_build = not keep_going and (expect.type == "slowdown" or repository)
    # Past an assertion that is compiled out, a size can be any number.
    may_lack_memory = is_out_of_memory(expect.crash) or expect.needs_assertions
    for step in case.steps:
        may_hang = expect.type == "hang" and (step.measured or not repository)
        execute = partial(side.run_step, step.command, trace=step.measured)
        # Work that is sized for a GPU may take the host plugin hours.
        is_capped = may_hang or (step.measured and case.on_host)
        finished, overrun = within_limit(case, side, step.command, execute, may_hang=is_capped)
        calls = side.calls(known_calls)
        known_calls += len(calls)
        last = read_step(
            side, step, finished, calls, overrun=overrun, may_hang=may_hang, may_lack_memory=may_lack_memory
        )
        is_quoted = any(same_error(error, last.signature) for error in expect.errors)
        if repository and last.outcome == "error" and not (last.obstacle or is_quoted):
            last = replace(last, obstacle=missing_library(finished.output))
        seen.append(last)
        if finished.timed_out or finished.breach or (is_one_build and not last.built):
            break
    observation = combine(side, seen)
    # A timed step may be the compilation itself, and is still to come.
    if not known_calls and not observation.obstacle and expect.type != "slowdown":
        error = observation.signature
        why = note("never_ran_after_failure", error=error) if error else note("never_ran")
        return replace(observation, obstacle=why)
    return observation


def within_limit(
    case: Case, side: Build, name: str, execute: Callable[[float], Finished], *, may_hang: bool
) -> tuple[Finished, Note | None]:
    """A reported hang has a fixed limit, since reaching it is the problem."""
    if may_hang:
        return execute(side.bench.settings.limits.hang_seconds), None
    return case.pace.run(side, name, execute)


def turn(bench: Workbench) -> AbstractContextManager[None]:
    """One job at a time runs a timed program, or uses a GPU."""
    return locked(bench.settings.timing.lock_file, bench.seconds_left())


def gpu_turn(bench: Workbench) -> AbstractContextManager[None]:
    return turn(bench) if bench.gpu else nullcontext()


def why_not_comparable(seen: Sequence[Observation]) -> Answer | None:
    """The answer when a side fails before it can be measured, or None if all work."""
    failed = [one for one in seen if one.outcome != "ok" or one.obstacle]
    if not failed:
        return None
    if blocked := next((one for one in failed if one.obstacle), None):
        return obstructed(blocked)
    error = failed[-1].signature or failed[-1].outcome
    has_crashed = all(one.outcome == "crash" for one in failed)
    if len(failed) > 1:
        return unknown(note("both_sides_crash" if has_crashed else "both_sides_fail", error=error), "blocked")
    if len(seen) == 1:
        return unknown(note("nothing_to_measure", why=failed[0].summary), "blocked")
    code = "one_side_crashes" if has_crashed else "one_side_fails"
    return unknown(note(code, side=failed[0].label, error=error), "untested")


def read_step(
    side: Build,
    step: Step,
    finished: Finished,
    calls: Sequence[Call],
    *,
    overrun: Note | None = None,
    may_hang: bool = False,
    may_lack_memory: bool = False,
) -> Observation:
    output = finished.output
    # lli's exit status is its program's.
    failed = [call for call in calls if call.status != "0" and call.tool != "lli"]
    crashed = bool(failed) and (
        any(call.status in _CRASH_STATUSES for call in failed) or bool(CRASH_BANNER.search(output))
    )
    obstacle = overrun or _obstacle(side, finished, calls, may_hang=may_hang)
    if not may_lack_memory and "LLVM ERROR: out of memory" in finished.stderr:
        obstacle = obstacle or note("exhausted")
    outcome: Outcome = "ok" if finished.ok else "error"
    if finished.timed_out:
        outcome = "timeout"
    elif crashed and not obstacle:
        outcome = "crash"
    if step.measured and (foreign := side.foreign_runtime()):
        obstacle = obstacle or note("foreign_runtime", path=foreign)
    log = f"$ {' '.join(step.command[:400].splitlines())}\n{output}".rstrip()
    if len(log) > _STEP_LOG_CHARACTERS and outcome != "ok":
        log = from_the_error(log, crashed=outcome == "crash")
    return Observation(
        label=side.label,
        outcome=outcome,
        obstacle=obstacle,
        built=step.measured or outcome == "ok",
        crash=read_crash(output[-200_000:])
        if outcome == "crash" or (step.measured and not finished.ok)
        else None,
        errors=() if finished.ok else read_errors(output[:200_000]) or (first_error(finished),),
        behaviours=(Behaviour(finished.status, tuple(finished.stdout.splitlines())),)
        if step.measured
        else (),
        slowest_seconds=finished.seconds,
        unknown_processor=bool(_UNKNOWN_PROCESSOR.search(finished.stderr)),
        log=_shortened(log, _STEP_LOG_CHARACTERS),
    )


def _obstacle(side: Build, finished: Finished, calls: Sequence[Call], *, may_hang: bool) -> Note | None:
    if finished.breach or (finished.timed_out and not may_hang):
        return verbatim(finished.trouble)
    if absent := next((call.tool for call in calls if call.status == "missing"), None):
        return side.lacks(absent)
    if finished.ok and all(call.status == "0" for call in calls):
        return None
    if _EXHAUSTED.search(finished.stderr) or any(call.status == _KILLED for call in calls):
        return note("exhausted")
    if found := _ABSENT_TOOL.search(_CMAKE_STATUS.sub("", finished.output)):
        return _absence(side, next(filter(None, found.groups())))
    return None


def _absence(side: Build, name: str) -> Note:
    if name.startswith(("omp", "clang-", "cudart", "amdhip")):
        return side.lacks(name)
    if package := _PACKAGES.get(name):
        return note("package_not_installed", name=name, command=f"apt-get install {package}")
    return note("not_installed", name=name)


def combine(side: Build, seen: Sequence[Observation]) -> Observation:
    """One observation for all steps: that of a crash or a hang, or else of the first failure."""
    failures = [one for one in seen if one.outcome != "ok" or one.obstacle]
    telling = min(failures, key=lambda one: one.outcome not in ("crash", "timeout"), default=None)
    whole = telling or Observation(side.label, "ok", log="\n".join(one.log for one in seen))
    obstacles = (one.obstacle for one in failures if one.obstacle and whole.outcome != "crash")
    return replace(
        whole,
        obstacle=next(obstacles, None),
        compiler=side.describe(whole).compiler,
        assertions=side.assertions,
        unknown_processor=any(one.unknown_processor for one in seen),
        built=all(one.built for one in seen),
        behaviours=tuple(behaviour for one in seen for behaviour in one.behaviours),
        slowest_seconds=max((one.slowest_seconds for one in seen), default=0),
        log=_shortened(whole.log, _LOG_CHARACTERS),
    )


def _shortened(text: str, limit: int) -> str:
    """Keep both ends, since a stack dump begins with its cause and a build log ends with it."""
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]}\n[…]\n{text[-(limit // 3 - 5) :]}"
