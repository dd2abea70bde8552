"""The one operation of a rerun. Everything else is a search over it."""

import logging
import time
from collections.abc import Hashable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from bot.model.expectation import (
    ExpectedCrash,
    ExpectedDiagnostic,
    ExpectedFigure,
    ExpectedHang,
    ExpectedListing,
    ExpectedOutput,
    ExpectedSlowdown,
)
from bot.model.notes import note
from bot.runner.build import Build
from bot.runner.checks.answer import Answer, unknown
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.codegen import check_figures
from bot.runner.checks.emitted import check_lines
from bot.runner.checks.failure import check_failure
from bot.runner.checks.host_plugin import with_processor
from bot.runner.checks.one_build import judge_alone
from bot.runner.checks.pace import FACTOR
from bot.runner.checks.steps import gpu_turn, observe
from bot.runner.checks.timing import check_time
from bot.runner.checks.wrong_result import check_behaviour
from bot.runner.obstacle import CannotRunError

log = logging.getLogger(__name__)


def check(case: Case, build: BuildSpec) -> Answer:
    """Whether the problem shows with this build, is absent, or is unknown. Every call starts afresh.

    An obstacle, the job's deadline included, is not raised: the answer is unknown, and `blocked`.
    """
    specs = [case.baseline, build] if case.baseline and case.needs_baseline else [build]
    log.info("running %s", " against ".join(spec.toolchain for spec in specs))
    try:
        with ExitStack() as stack:
            sides = [stack.enter_context(case.open(spec)) for spec in specs]
            answer = _unless_for_another_processor(_check(case, sides), case)
            answer = with_processor(answer, case)
            told = [one for side in sides for one in side.disclosures()]
            return replace(answer, disclosures=[*answer.disclosures, *told])
    except CannotRunError as obstacle:
        return unknown(obstacle.note, "blocked")


def recall(case: Case, build: BuildSpec) -> Answer:
    """As `check`, but the job asks nothing twice. Only a pinned case may settle what was left open."""
    baseline = case.baseline if case.needs_baseline else None
    key: tuple[Hashable, ...] = (case.attempt, case.bench.sources, baseline, build)
    answer = case.known.get(key)
    if case.shown and (answer is None or (answer.state == "unknown" and answer.doubt != "blocked")):
        key, answer = (*key, case.shown), case.known.get((*key, case.shown))
    if answer is None:
        answer = case.known[key] = check(case, build)
    return answer.in_role(build.role)


def _unless_for_another_processor(answer: Answer, case: Case) -> Answer:
    """llc only warns of a processor that it does not know, and compiles for its default one."""
    ignoring = [one for one in answer.seen if one.unknown_processor]
    is_the_input = case.shown and case.shown.unknown_processor
    is_misled = answer.state == "absent" or (answer.state == "shows" and len(ignoring) < len(answer.seen))
    if not ignoring or is_the_input or not is_misled:
        return answer
    why = note("processor_ignored", side=ignoring[0].label)
    return replace(unknown(why, "untested"), runs=answer.runs, seen=answer.seen)


def set_pace(case: Case, other: BuildSpec) -> None:
    """Runs the steps once on another build, so that the next check's time limits follow from its times.

    It stops when they would be no shorter than the usual limit. A baseline needs none of this: it runs first.
    """
    has_fixed_limit = case.expect.type == "hang" and not case.plan.sources.repository
    if case.needs_baseline or has_fixed_limit or all(map(case.pace.knows, case.attempt.commands)):
        return
    log.info("timing the steps on %s", other.toolchain)
    with suppress(CannotRunError), case.open(other) as side, gpu_turn(case.bench):
        seconds = case.bench.settings.limits.step_seconds / FACTOR
        side.bench = replace(side.bench, deadline=min(side.bench.deadline, time.monotonic() + seconds))
        observe(side, case)


def _check(case: Case, sides: Sequence[Build]) -> Answer:
    """`sides` has the baseline, if there is one, and then the build to check."""
    match case.expect:
        case ExpectedCrash() | ExpectedDiagnostic() | ExpectedHang():
            return check_failure(case, sides)
        case ExpectedOutput():
            return check_behaviour(case, sides)
        case ExpectedSlowdown() as slowdown:
            return check_time(case, slowdown, sides)
        case ExpectedFigure() as figure:
            return judge_alone(figure, check_figures(case, sides))
        case ExpectedListing() as listing:
            return check_lines(case, listing, sides)
