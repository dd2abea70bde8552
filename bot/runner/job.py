"""A whole rerun: from a plan to a result, whatever happens."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from bot.model.expectation import ProblemKind
from bot.model.notes import Note, note, verbatim
from bot.model.plan import Plan
from bot.model.result import Result
from bot.model.suite import SuiteResult
from bot.runner.gpus import describe_hardware
from bot.runner.obstacle import CannotRunError
from bot.runner.preparation import prepare
from bot.runner.sandbox.bubblewrap import require_sandbox
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.searches.affected_builds import try_every_build
from bot.runner.searches.attempts import try_attempts
from bot.runner.searches.build_answers import Finding, of_the_pair
from bot.runner.searches.build_choice import choose_builds
from bot.runner.searches.comparison import Comparison
from bot.runner.searches.follow_up import follow_up
from bot.runner.searches.host_fallback import with_transfers
from bot.runner.searches.recheck import newest_offer, recheck
from bot.runner.toolchains.catalog import Toolchains
from bot.settings.runner import RunnerSettings

log = logging.getLogger(__name__)

_BEAT_SECONDS = 30

# Is given the verdict as soon as there is one, and the result again after each further search.
Keeper = Callable[[Result], object]
Found = TypeVar("Found", Result, SuiteResult)


def until_stopped(
    run: Callable[[Callable[[Found], object]], Found], kind: ProblemKind, keep: Callable[[Found], object]
) -> Found | Result:
    """For a program's main thread: logs progress, and gives the best result so far on SIGINT or SIGTERM."""
    kept: list[Found] = []
    started, ended = time.monotonic(), threading.Event()

    def remember(result: Found) -> None:
        kept.append(result)
        keep(result)
        if len(kept) == 1 and isinstance(result, Result):
            log.info("the verdict is %s", result.verdict)

    def beat() -> None:
        while not ended.wait(_BEAT_SECONDS):
            log.info("still working after %.0f s", time.monotonic() - started)

    def stop(*_: object) -> None:
        # Actions sends one signal after the other, and the second must not cut the clean-up short.
        if not ended.is_set():
            ended.set()
            raise KeyboardInterrupt

    threading.Thread(target=beat, daemon=True).start()
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        return run(remember)
    except KeyboardInterrupt:
        if not kept:
            return _cannot_run(kind, note("cancelled"))
        found = kept[-1]
        return _stopped(found) if isinstance(found, Result) else found
    finally:
        ended.set()


def _stopped(last: Result) -> Result:
    why = note("searches_were_stopped")
    return last.changed(notes=(why, *last.notes), disclosures=(str(why), *last.disclosures))


def _cannot_run(kind: ProblemKind, why: Note) -> Result:
    return Result(verdict="cannot_run", kind=kind, reason=str(why), why=why)


def rerun_for_a_server(plan: Plan, settings: RunnerSettings, keep: Keeper = lambda _: None) -> Result:
    """Its result also names the newest toolchain."""
    newest = newest_offer(settings)

    def with_newest(result: Result) -> Result:
        return result.changed(newest=newest)

    return with_newest(rerun(plan, settings, lambda result: keep(with_newest(result))))


def rerun(plan: Plan, settings: RunnerSettings, keep: Keeper = lambda _: None) -> Result:
    try:
        if plan.missing:
            raise CannotRunError("report_lacks", missing="; ".join(plan.missing))
        with scratch_folder() as folder:
            return _run(plan, settings, folder, keep)
    except (CannotRunError, OSError) as obstacle:
        why = obstacle.note if isinstance(obstacle, CannotRunError) else verbatim(str(obstacle))
        return _cannot_run(plan.expect.kind, why).changed(reported_ratio=plan.reported_ratio)


def _run(plan: Plan, settings: RunnerSettings, folder: Path, keep: Keeper) -> Result:
    started = time.monotonic()
    toolchains = Toolchains(settings)
    good, bad = plan.builds.good, plan.builds.bad
    plan = plan.changed("builds", good=good and toolchains.kept_name(good), bad=toolchains.kept_name(bad))
    unasked_seconds = settings.limits.quick_all_seconds * (plan.builds.are_the_reports and not plan.recheck)
    builds = choose_builds(plan, toolchains, tries_all=plan.searches.all_builds or unasked_seconds > 0)
    disclosures = list(map(_as_note, plan.notes))
    require_sandbox(settings)
    case, pins = prepare(plan, settings, folder, toolchains, disclosures)
    own = list(filter(None, [builds.disclosure]))

    def result_of(finding: Finding) -> Result:
        result = _result(finding.found, [*disclosures, *finding.disclosures])
        return result.changed(**pins, builds=finding.rows, is_table=finding.is_table)

    if plan.recheck:
        return _result(recheck(case, builds, plan.recheck.toolchain, own), [*disclosures, *own]).changed(
            **pins
        )
    finding = of_the_pair(try_attempts(case, builds, own), builds, own)
    seconds = time.monotonic() - started
    is_quick = seconds < unasked_seconds / 4
    if plan.searches.all_builds or is_quick:
        # Further builds can show the problem too, but take nothing away.
        if finding.found.verdict == "reproduced" and not is_quick:
            keep(result_of(finding))
        finding = try_every_build(case, finding, None if plan.searches.all_builds else unasked_seconds)
    if not finding.was_stopped:
        finding = replace(finding, found=with_transfers(finding.found, seconds))
    keep(result := result_of(finding))
    if finding.was_stopped:
        raise KeyboardInterrupt
    searches = follow_up(result, finding.found, finding.builds, seconds)
    for result in searches:
        keep(result)
    return result


def _as_note(text: str) -> Note:
    """A plan's notes are text, which a reply quotes unless it is our own."""
    return ours if text == str(ours := note("latest_commit")) else verbatim(text)


def _result(found: Comparison, disclosures: list[Note]) -> Result:
    plan, answer = found.case.plan, found.deciding
    told = [*disclosures, *(one for answer in found.answers for one in answer.disclosures)]
    notes = {str(one): one if isinstance(one, Note) else verbatim(one) for one in told}
    measured = next(iter(answer.measurements), None)
    return Result(
        verdict=found.verdict,
        kind=answer.kind or plan.expect.kind,
        reason=str(found.reason),
        why=found.reason,
        ratio=measured.ratio if measured else None,
        interval=measured.interval if measured else None,
        reported_ratio=answer.reported_ratio if measured else plan.reported_ratio,
        runs=tuple(run for one in found.answers for run in one.runs),
        persists=found.persists,
        pairs=answer.pairs,
        measurements=tuple(answer.measurements),
        identical_code=answer.identical_code,
        changes=tuple(answer.changes),
        changed_kernels=len({change.kernel for change in answer.changes}),
        unchanged_kernels=answer.unchanged_kernels,
        unpaired_kernels=answer.unpaired_kernels,
        hardware=describe_hardware(found.case.bench.gpu),
        ran_on=answer.ran_on,
        disclosures=tuple(notes),
        notes=tuple(notes.values()),
    )
