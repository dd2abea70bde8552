"""What a run that has ended adds: a case with its observations, and news of a runner's toolchains."""

import shlex
from typing import Literal

from bot.github.client import Json
from bot.jobs.comparisons.compiler_versions import is_newer
from bot.jobs.comparisons.observations import take_in
from bot.jobs.queue import handles
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.plan import Plan
from bot.model.result import Offer, Result, Run
from bot.model.suite import SuitePlan
from bot.planning.recheck_plan import clearing_runs, has_same_reproducer, pinned_plan, showing_run
from bot.store.approvals import cancelled_up_to
from bot.store.base import Connection
from bot.store.cases import (
    CaseHistory,
    ProblemState,
    StoredCase,
    StoredFigures,
    StoredObservation,
    add_case,
    cases_of,
)
from bot.store.inbox import Job
from bot.store.runs import StoredRun, drop_run, load_run
from bot.store.state import PoolNews, news_of


@handles("conclude_run")
def conclude(services: Services, payload: Json) -> None:
    """A job of its own, so that its look-ups never hold up a result. Safe to repeat."""
    with services.engine.begin() as connection:
        if (run := load_run(connection, payload["run"])) is None:
            return
        _note_the_pool(connection, run)
        known = cases_of(connection, run.number)
        is_cancelled = run.comment_id < cancelled_up_to(connection, run.number)
    plan, result = run.plan, run.result
    is_newest = all(one.case.comment_id < run.comment_id for one in known)
    if isinstance(plan, SuitePlan):
        if not plan.pull:
            take_in(services, run, plan)
    elif (
        run.kind == "rerun" and result and result.runs and is_newest and not (is_cancelled or run.is_on_open)
    ):
        _add_case(services, run, plan, result, next((one for one in known if one.case.is_rechecked), None))
    with services.engine.begin() as connection:
        # One that began and never answered may have held the runner up to the time limit, and so counts.
        has_answered = run.comparison or run.result or not run.started_at
        if isinstance(plan, SuitePlan) and run.kind == "nightly" and not plan.cases and has_answered:
            drop_run(connection, run.id)
        if services.settings.config.recheck.enabled:
            services.queue.add(connection, Job(f"recheck:after:{run.id}", "recheck"))


def _note_the_pool(connection: Connection, run: StoredRun) -> None:
    slot, at = news_of(run.runner_labels), run.finished_at or now()
    known, offer = slot.get(connection), run.result.newest if run.result else None
    if run.comparison and run.kind != "pull":
        offer = run.comparison.builds[1]
    if (offer or run.kind == "nightly") and not (known and known.at > at):
        offer = offer or (known.offer if known else Offer(toolchain="", compiler=""))
        slot.set(connection, PoolNews(**dict(offer), at=at))


def _add_case(
    services: Services, run: StoredRun, plan: Plan, result: Result, earlier: CaseHistory | None
) -> None:
    pinned, showing = pinned_plan(plan, result), showing_run(result)
    case = StoredCase(
        id=run.id,
        number=run.number,
        comment_id=run.comment_id,
        approved_at=run.created_at,
        is_rechecked=pinned is not None,
        looked_at=run.created_at,
        runner_labels=run.runner_labels,
        plan=pinned or plan,
    )
    states: dict[int, ProblemState] = {}  # by the build's place in the result
    inherited = []
    if pinned and showing:
        before = earlier.latest.state if earlier else "shows"
        is_same = earlier and before != "shows" and has_same_reproducer(earlier.case.plan, pinned)
        # What rechecks found stands, if it was found with this reproducer and a newer compiler.
        if earlier and is_same and is_newer(services, earlier.latest.build, showing):
            inherited = [one for one in earlier.observations if one.is_confirmed]
        else:
            inherited = [earlier.change] if earlier and before == "back" else []
            states[result.runs.index(showing)] = "back" if before == "back" else "shows"
            for build in clearing_runs(result, showing):
                if is_newer(services, build, showing):
                    states[result.runs.index(build)] = "gone"
    seen = [
        _observation(run, result, build, states.get(place), is_confirmed=place in states and build == showing)
        for place, build in enumerate(result.runs)
        if build.role != "reference"
    ]
    ran = {build.toolchain for build in result.runs}
    others = [
        StoredObservation(
            **build.model_dump(include={"toolchain", "compiler", "answer"}),
            run_id=run.id,
            at=run.finished_at or now(),
            flags=shlex.join(plan.builds.bad_flags),
            was_asked_for=not run.is_automatic,
        )
        for build in result.builds
        if build.compiler and build.toolchain not in ran
    ]
    with services.engine.begin() as connection:
        add_case(connection, case, [*inherited, *others, *seen])


def _observation(
    run: StoredRun, result: Result, build: Run, state: ProblemState | None, is_confirmed: bool
) -> StoredObservation:
    return StoredObservation(
        run_id=run.id,
        at=run.finished_at or now(),
        toolchain=build.toolchain,
        compiler=build.compiler,
        flags=build.flags,
        answer=_answer(result, build),
        figures=StoredFigures(kernels=build.kernels, ratio=result.ratio if build.role == "bad" else None),
        state=state,
        is_confirmed=is_confirmed,
        was_asked_for=not run.is_automatic,
    )


def _answer(result: Result, build: Run) -> Literal["shows", "absent", "unknown"]:
    if result.verdict == "not_reproduced" and build.role == "bad":
        return "absent"
    if result.verdict != "reproduced":
        return "unknown"
    if build.role == "bad" or (build.role == "newest" and result.persists):
        return "shows"
    is_clear = build.outcome == "ok" and (build.role == "good" or result.persists is False)
    return "absent" if is_clear else "unknown"
