"""A whole rerun: from a plan to a result, whatever happens."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bot.model.notes import Note, note, verbatim
from bot.model.plan import NEWEST, Plan, Step
from bot.model.result import Result
from bot.runner.build import Workbench
from bot.runner.checks.case import Case
from bot.runner.fetch.sources import fetch
from bot.runner.gpus import choose_gpu, describe_hardware
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import require_sandbox
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.searches.choosing import Builds, choose_builds
from bot.runner.searches.comparing import Comparison, compare, persistence
from bot.runner.searches.following_up import follow_up
from bot.runner.searches.rechecking import digest_downloads, newest_offer, recheck
from bot.runner.toolchains.catalog import Toolchains
from bot.settings.runner import RunnerSettings

# Is given the verdict as soon as there is one, and the result again after each further search.
Keeper = Callable[[Result], object]


def rerun_for_a_server(plan: Plan, settings: RunnerSettings, keep: Keeper = lambda _: None) -> Result:
    """Its result also names the newest toolchain."""
    newest = newest_offer(settings)
    if plan.recheck and newest and plan.recheck.unless_newest_is == newest.compiler:
        why = note("nothing_newer")
        return Result(verdict="cannot_run", kind=plan.kind, reason=str(why), why=why, newest=newest)

    def with_newest(result: Result) -> Result:
        return result.model_copy(update={"newest": newest})

    return with_newest(rerun(plan, settings, lambda result: keep(with_newest(result))))


def rerun(plan: Plan, settings: RunnerSettings, keep: Keeper = lambda _: None) -> Result:
    try:
        if plan.missing:
            raise CannotRunError("report_lacks", missing="; ".join(plan.missing))
        with scratch_folder() as folder:
            return _run(plan, settings, folder, keep)
    except (CannotRunError, OSError) as obstacle:
        why = obstacle.note if isinstance(obstacle, CannotRunError) else verbatim(str(obstacle))
        return Result(
            verdict="cannot_run", kind=plan.kind, reason=str(why), why=why, reported_ratio=plan.reported_ratio
        )


def _run(plan: Plan, settings: RunnerSettings, folder: Path, keep: Keeper) -> Result:
    started = time.monotonic()
    bench = Workbench(settings, folder / "sources", started + settings.limits.job_seconds)
    toolchains = Toolchains(settings)
    builds = choose_builds(plan, toolchains, newest_is_named=NEWEST in settings.toolchains)
    disclosures = [*map(_as_note, plan.notes), *filter(None, [builds.disclosure])]
    require_sandbox(settings)
    plan, commit = fetch(plan, bench.sources, settings, disclosures)
    digest = digest_downloads(plan, bench.sources)
    case = _on_this_gpu(Case(plan, bench, toolchains), disclosures)
    if plan.recheck:
        found = recheck(case, builds, lambda one, its: _qualified(_investigate(one, its, disclosures), its))
        return _result(found, disclosures, commit)
    found = _qualified(_investigate(case, builds, disclosures), builds)
    verdict = result = _result(found, disclosures, commit).model_copy(update={"downloads_digest": digest})
    for result in follow_up(verdict, found, builds, time.monotonic() - started):
        keep(result)
    return result


def _as_note(text: str) -> Note:
    """A plan's notes are text, which a reply quotes unless it is our own."""
    return ours if text == str(ours := note("latest_commit")) else verbatim(text)


def _on_this_gpu(case: Case, disclosures: list[Note]) -> Case:
    plan = case.plan
    gpu = choose_gpu(plan, case.bench.settings) if plan.needs_gpu else None
    target = gpu.target if gpu else plan.target
    case = replace(case, bench=replace(case.bench, gpu=gpu, vendor=plan.vendor, target=target))
    if not (gpu and plan.target and gpu.target != plan.target):
        return case
    disclosures.append(note("other_gpu", reported=plan.target, used=gpu.target))
    return case.with_steps(
        [
            Step(command=one.command.replace(plan.target, gpu.target), measured=one.measured)
            for one in plan.steps
        ]
    )


def _investigate(case: Case, builds: Builds, disclosures: list[Note]) -> Comparison:
    """The report's own steps, and where they settle nothing, the plan's other way to see the problem."""

    def attempt(case: Case) -> Comparison:
        if builds.good:
            return compare(case, builds.good, builds.bad)
        return persistence(case, builds.bad, builds.newest)

    first, plan = attempt(case), case.plan
    if first.deciding.state == "shows" and (first.verdict == "reproduced" or not plan.plain_steps):
        return first
    if plan.plain_steps:
        second = attempt(case.with_steps(plan.plain_steps))
        # A report with both IR and its source has two reproducers, and a toolchain may lack opt.
        has_ir = any(file.name.endswith(".ll") for file in plan.files)
        if second.verdict != "reproduced":
            if not (has_ir and first.verdict == "cannot_run" != second.verdict):
                return first
            second = replace(second.qualified("inconclusive", "only_the_source"), persists=None)
        disclosures.append(note("plainer_command", command=plan.plain_steps[0].command, reason=first.reason))
        return second
    if plan.listings and (first.verdict != "not_reproduced" or not plan.kind_is_known):
        second = attempt(case.with_steps(plan.emitting_steps))
        if (
            second.deciding.state != "unknown"
            or first.deciding.doubt in ("blocked", "untested")
            or not plan.kind_is_known
        ):
            disclosures.append(note("lines_were_compared", command=plan.emitting_steps[-1].command))
            return second
    return first


def _qualified(found: Comparison, builds: Builds) -> Comparison:
    """A pass says little about a toolchain or a GPU other than the one that was reported."""
    plan, gpu = found.case.plan, found.case.bench.gpu
    if builds.are_around_culprit and builds.good and found.verdict != "cannot_run":
        verdict = "inconclusive" if found.verdict == "not_reproduced" else found.verdict
        return found.qualified(
            verdict, "weaker_evidence", good=builds.good.toolchain, bad=builds.bad.toolchain
        )
    if (
        found.verdict in ("not_reproduced", "inconclusive")
        and plan.bad != NEWEST
        and builds.bad.toolchain not in (plan.bad, *plan.stand_ins[:-1])
    ):
        return found.qualified("cannot_run", "reported_toolchain_lacking", name=plan.bad)
    if found.verdict != "not_reproduced":
        return found
    if plan.other_tool:
        return found.qualified("inconclusive", "other_tool", tool=plan.other_tool)
    if not plan.kind_is_known and found.case.method != "lines":
        return found.qualified("inconclusive", "nothing_to_look_for")
    if gpu and plan.target not in (None, gpu.target):
        return found.qualified("inconclusive", "not_on_that_gpu", target=plan.target)
    return found


def _result(found: Comparison, disclosures: list[Note], commit: str | None) -> Result:
    plan, answer = found.case.plan, found.deciding
    told = [*disclosures, *(one for answer in found.answers for one in answer.disclosures)]
    notes = {str(one): one if isinstance(one, Note) else verbatim(one) for one in told}
    measured = next(iter(answer.measurements), None)
    return Result(
        verdict=found.verdict,
        kind=answer.kind or plan.kind,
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
        repository_commit=commit,
        disclosures=tuple(notes),
        notes=tuple(notes.values()),
    )
