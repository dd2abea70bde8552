"""Running the cases on every core, and what changed in each."""

import hashlib
import logging
import math
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from bot.model.expectation import as_figure
from bot.model.notes import note, verbatim
from bot.model.plan import Builds
from bot.model.suite import CaseChange, KeptCase, SuiteResult, change_of_figures
from bot.runner.checks.answer import Answer
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.check import check
from bot.runner.obstacle import CannotRunError
from bot.runner.preparation import prepare
from bot.runner.sandbox.bubblewrap import require_sandbox
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.searches.attempts import try_attempts
from bot.runner.searches.build_answers import doubted
from bot.runner.searches.build_choice import ChosenBuilds
from bot.runner.suite.observations import Observations, Observed, fingerprint
from bot.runner.toolchains.catalog import Toolchains
from bot.runner.workbench import Supplies
from bot.settings.runner import RunnerSettings

log = logging.getLogger(__name__)

_MAKESHIFTS = ("shim", "not_linked", "target_unknown", "ptxas_other_target")


@dataclass(frozen=True)
class _Side:
    name: str
    folder: Path
    fingerprint: str


@dataclass(frozen=True)
class _Suite:
    settings: RunnerSettings
    toolchains: Toolchains
    observations: Observations
    good: _Side
    bad: _Side
    deadline: float
    confirms: bool
    supplies: Supplies
    has_ended: threading.Event = field(default_factory=threading.Event)


def compare_builds(
    cases: Sequence[KeptCase],
    good: str,
    bad: str,
    settings: RunnerSettings,
    observations: Observations,
    deadline: float = math.inf,
    *,
    confirms: bool = False,
    advance: Callable[[], object] = lambda: None,
) -> SuiteResult:
    """Raises CannotRunError only for what stops every case. Those that the deadline cuts off are left out.

    What broke or was fixed is always run a second time, and with `confirms` so is any other change.
    """
    require_sandbox(settings)
    toolchains = Toolchains(settings)
    with ExitStack() as stack:
        sides = []
        for name in map(toolchains.kept_name, (good, bad)):
            folder = stack.enter_context(toolchains.open(name, settings.toolchain_seconds)).folder
            parts = (folder / part for part in ("bin", "lib", "include"))
            sides.append(_Side(name, folder, fingerprint(parts)))
        supplies = Supplies(settings, stack.enter_context(scratch_folder()))
        compilers = [supplies.compiler(side.folder).banner for side in sides]
        suite = _Suite(settings, toolchains, observations, sides[0], sides[1], deadline, confirms, supplies)
        stack.callback(suite.has_ended.set)
        changes: list[CaseChange] = []
        # Threads will do, since the work is the compilers'.
        with ThreadPool(len(os.sched_getaffinity(0))) as pool:
            for change in pool.imap_unordered(partial(_change_of, suite), cases):
                changes += [change] if change else []
                advance()
    changes.sort(key=lambda change: change.number)
    return SuiteResult(
        good=sides[0].name, bad=sides[1].name, compilers=(compilers[0], compilers[1]), cases=tuple(changes)
    )


def _change_of(suite: _Suite, kept: KeptCase) -> CaseChange | None:
    if time.monotonic() >= suite.deadline:
        return None
    change = _tried(suite, kept)
    # It is not unknown but untried, and a server sends it again.
    return None if change.change == "unknown" and time.monotonic() >= suite.deadline else change


def _tried(suite: _Suite, kept: KeptCase) -> CaseChange:
    try:
        with ExitStack() as stack:
            change = (run := _CaseRun(suite, kept, stack)).change()
            if suite.confirms and change.is_news and change.change not in ("broke", "fixed"):
                run.afresh = True
                if (again := run.change()).change != change.change or not again.is_news:
                    raise CannotRunError("second_run_differs")
        limits = [one for one in kept.plan.departures if one.code.startswith("frozen")]
        return change.model_copy(update={"limits": tuple(limits)})
    except CannotRunError as obstacle:
        why = obstacle.note
    except Exception as error:  # one bad case must not stop the rest
        log.exception("case %d failed", kept.number)
        why = verbatim(f"{type(error).__name__}: {error}")
    return CaseChange(number=kept.number, change="unknown", why=why)


@dataclass
class _CaseRun:
    suite: _Suite
    kept: KeptCase
    stack: ExitStack
    afresh: bool = False

    def change(self) -> CaseChange:
        plan, good, bad = self.kept.plan, self.suite.good, self.suite.bad
        if plan.expect.type == "slowdown" and not plan.hardware.vendor:
            return CaseChange(number=self.kept.number, change="unknown", why=note("not_timed_in_a_suite"))
        # A report that names no figure, and shows the code instead, is judged by that code.
        is_about_lines = plan.attempts[-1].origin == "listing" and not as_figure(plan.expect).complaints
        is_figure = plan.expect.type in ("slowdown", "kernel_figure") and not is_about_lines
        observe = self._figures if is_figure else self._alone
        before, after = (self._observed(observe, side) for side in (good, bad))
        if is_figure and before.outcome == after.outcome == "ok":
            if before.is_makeshift or after.is_makeshift or not self._share_an_sdk():
                before = after = self._observed(self._figures, good, bad)
            if after.outcome == "ok":
                return change_of_figures(self.kept.number, before.kernels[0], after.kernels[-1])
        told = partial(CaseChange, number=self.kept.number, answers=(before.answer, after.answer))
        if not is_figure and (before.answer == "shows") != (after.answer == "shows"):
            has_broken = after.answer == "shows"
            again = self._observed(self._against, *((good, bad) if has_broken else (bad, good)))
            if again.answer != "shows":
                return CaseChange(number=self.kept.number, change="unknown", why=again.why)
            answers = ("absent", "shows") if has_broken else ("shows", "absent")
            return told(change="broke" if has_broken else "fixed", why=again.why, answers=answers)
        if not is_figure and before.answer == after.answer != "unknown":
            return told(change="same", why=after.why)
        stops_working = before.outcome == "ok" and after.outcome not in ("ok", None)
        is_afters = stops_working or (after.answer == "unknown" and before.outcome == "ok")
        return told(change="unknown", why=(after if is_afters else before).why, stops_working=stops_working)

    def _observed(self, observe: Callable[..., Observed], *sides: _Side) -> Observed:
        key = (self._digest, observe.__name__, [(side.name, side.fingerprint) for side in sides])
        specs = (BuildSpec(side.name, self.kept.plan.builds.bad_flags, is_exact=True) for side in sides)

        def run() -> Observed:
            observed = observe(*specs)
            if self.suite.has_ended.is_set():  # by an interrupt, which took the case's files from under it
                raise CannotRunError("cancelled")
            return observed

        return self.suite.observations.get(key, run, afresh=self.afresh)

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.kept.plan.model_dump_json().encode()).hexdigest()

    @cached_property
    def _case(self) -> Case:
        """Made only when an observation is missing."""
        suite, plan = self.suite, self.kept.plan
        plan = plan.model_copy(
            update={"builds": Builds(bad_flags=plan.builds.bad_flags, good_is_unproven=True)}
        )
        case, _ = prepare(
            plan,
            suite.settings,
            self.stack.enter_context(scratch_folder(suite.supplies.folder)),
            suite.toolchains,
            [],
        )
        deadline = min(case.bench.deadline, suite.deadline)
        return replace(case, bench=replace(case.bench, supplies=suite.supplies, deadline=deadline))

    def _share_an_sdk(self) -> bool:
        compiles = [
            one for one in self.kept.plan.main_attempt.commands if re.search(r"clang|flang|hipcc|make", one)
        ]
        if all("-nogpulib" in one and not re.search(r"\.(?:cu|hip)\b", one) for one in compiles):
            return True  # it uses none
        gpu, folders = self.kept.plan.hardware, [self.suite.good.folder, self.suite.bad.folder]
        choose = partial(self.suite.supplies.sdks_for, vendor=gpu.vendor, target=gpu.target, on_gpu=False)
        return choose(folders[:1]) == choose(folders[1:])

    def _figures(self, *specs: BuildSpec) -> Observed:
        case = self._case
        case = replace(case, attempt=case.plan.main_attempt, baseline=specs[0] if specs[1:] else None)
        answer = check(case.expecting(as_figure(case.expect)), specs[-1])
        return _observed(answer).model_copy(
            update={
                "answer": "unknown",
                "kernels": tuple(run.kernels for run in answer.runs),
                "is_makeshift": any(one.code in _MAKESHIFTS for one in answer.disclosures),
            }
        )

    def _alone(self, spec: BuildSpec) -> Observed:
        """One try is enough to find the few cases that differ."""
        case = replace(self._case, tries_once=True, known={})
        found = try_attempts(case, ChosenBuilds(None, spec, spec), [])
        is_blind = found.reason.code == "both_may_be_wrong"  # the output only agrees with that of -O0
        return _observed(doubted(found.deciding, found.reason) if is_blind else found.deciding)

    def _against(self, without: BuildSpec, having: BuildSpec) -> Observed:
        """A second run of both, with all the tries that an erratic crash needs."""
        good = replace(without, role="good")
        found = try_attempts(replace(self._case, known={}), ChosenBuilds(good, having, having), [])
        is_confirmed = found.verdict == "reproduced" and all(one.state != "unknown" for one in found.answers)
        return _observed(
            replace(found.deciding, state="shows" if is_confirmed else "unknown", reason=found.reason)
        )


def _observed(answer: Answer) -> Observed:
    failed = next((one for one in answer.seen if one.outcome != "ok"), None)
    is_blocked = not answer.seen or any(one.obstacle for one in answer.seen)
    outcome = None if is_blocked else failed.outcome if failed else "ok"
    return Observed(answer=answer.state, why=answer.reason, outcome=outcome)
