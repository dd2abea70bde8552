"""What a run that has ended adds: a case, observations, news of a runner's toolchains, or a notice."""

import logging
import shlex
from datetime import timedelta
from typing import Literal

from bot.github.client import Json
from bot.jobs.queue import handles
from bot.jobs.rechecks.compiler_versions import fix_within, is_newer
from bot.jobs.rechecks.notices import Notice
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.result import Result, Run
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
    add_observation,
    cases_of,
    note_look,
)
from bot.store.inbox import Job
from bot.store.runs import StoredRun, drop_run, load_run
from bot.store.state import PoolNews, news_of

log = logging.getLogger(__name__)

# After a recheck that was cancelled or ended without a result.
REST = timedelta(days=1)


@handles("conclude_run")
def conclude(services: Services, payload: Json) -> None:
    """A job of its own, so that its look-ups never hold up a result. Safe to repeat."""
    with services.engine.begin() as connection:
        if (run := load_run(connection, payload["run"])) is None:
            return
        _note_the_pool(connection, run)
        known = cases_of(connection, run.number)
        is_cancelled = run.comment_id < cancelled_up_to(connection, run.number)
    rechecked = next((one for one in known if one.case.is_rechecked), None)
    if run.recheck_of is None:
        is_newest = all(one.case.comment_id < run.comment_id for one in known)
        if run.result and run.result.runs and is_newest and not (is_cancelled or run.is_on_open):
            _add_case(services, run, run.result, rechecked)
    elif rechecked and rechecked.case.id == run.recheck_of and rechecked.case.looked_at < run.created_at:
        _add_recheck(services, run, rechecked)
    with services.engine.begin() as connection:
        if _only_asked_the_pool(run):
            drop_run(connection, run.id)
        if services.settings.config.recheck.enabled or run.recheck_of:
            services.queue.add(connection, Job(f"recheck:after:{run.id}", "recheck"))


def _only_asked_the_pool(run: StoredRun) -> bool:
    is_question = run.plan.recheck and run.plan.recheck.unless_newest_is is not None
    # One that began and never answered may have held the runner up to the time limit.
    has_worked = run.result.runs if run.result else run.started_at
    return bool(is_question and not has_worked)


def _note_the_pool(connection: Connection, run: StoredRun) -> None:
    slot, offer = news_of(run.runner_labels), run.result and run.result.newest
    known, at = slot.get(connection), run.finished_at or now()
    if (offer or (run.is_automatic and run.recheck_of)) and not (known and known.at > at):
        slot.set(
            connection, PoolNews(compiler=offer.compiler if offer else known.compiler if known else "", at=at)
        )


def _add_case(services: Services, run: StoredRun, result: Result, earlier: CaseHistory | None) -> None:
    pinned, showing = pinned_plan(run.plan, result), showing_run(result)
    case = StoredCase(
        id=run.id,
        number=run.number,
        comment_id=run.comment_id,
        approved_at=run.created_at,
        is_rechecked=pinned is not None,
        looked_at=run.created_at,
        runner_labels=run.runner_labels,
        plan=pinned or run.plan,
    )
    states: dict[int, ProblemState] = {}  # by the build's place in the result
    inherited = []
    if pinned and showing:
        before = earlier.latest.state if earlier else "shows"
        is_same = earlier and before != "shows" and has_same_reproducer(earlier.case.plan, pinned)
        # What rechecks found stands, if it was found with this reproducer and a newer compiler.
        if earlier and is_same and is_newer(services, earlier.latest.compiler, showing.compiler):
            inherited = [one for one in earlier.observations if one.is_confirmed]
        else:
            inherited = [earlier.change] if earlier and before == "back" else []
            states[result.runs.index(showing)] = "back" if before == "back" else "shows"
            for build in clearing_runs(result, showing):
                if is_newer(services, build.compiler, showing.compiler):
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
            flags=shlex.join(run.plan.builds.bad_flags),
            was_asked_for=not run.is_automatic,
        )
        for build in result.builds
        if build.compiler and build.toolchain not in ran
    ]
    with services.engine.begin() as connection:
        add_case(connection, case, [*inherited, *others, *seen])


def _add_recheck(services: Services, run: StoredRun, history: CaseHistory) -> None:
    result, seen, notice, rests_until = run.result, None, None, None
    if result is None or result.newest is None:
        reason = result.reason if result else run.problem or run.status
        log.warning("a recheck gave no answer: %s", reason, extra={"number": run.number})
        rests_until = now() + REST
    elif result.runs and result.verdict in ("reproduced", "not_reproduced"):
        seen, notice = _judge(services, run, result, history)
    elif not _only_asked_the_pool(run):
        seen = StoredObservation(
            run_id=run.id, at=run.finished_at or now(), answer="unknown", **dict(result.newest)
        )
    with services.engine.begin() as connection:
        note_look(connection, history.case.id, run.created_at, rests_until)
        if seen:
            add_observation(connection, history.case.id, seen)
        if notice:
            job = Job(f"notice:{run.id}", "recheck_notice", run.number, notice.model_dump_json())
            services.queue.add(connection, job)


def _judge(
    services: Services, run: StoredRun, result: Result, history: CaseHistory
) -> tuple[StoredObservation, Notice | None]:
    """A recheck's verdict is about its last build."""
    build, before, fix = result.runs[-1], history.latest.compiler, None
    state: ProblemState | None
    if not is_newer(services, build.compiler, before):
        state = None
    elif result.verdict == "not_reproduced":
        state = "gone"
    elif history.latest.state != "shows":
        state = "back"
    elif is_newer(services, build.compiler, history.gone_with):
        state, before = "back", history.gone_with
    else:
        fix = fix_within(services, build.compiler, run.number)
        state = "back" if fix else "shows"
    first = history.unconfirmed if history.unconfirmed and history.unconfirmed.state == state else None
    as_decided = build.model_copy(update={"role": "bad"})
    seen = _observation(
        run, result, as_decided, state, is_confirmed=bool(first) or state == history.latest.state
    )
    was_said = state == "gone" and history.gone_with  # by the approved run's own comment
    if first is None or was_said:
        return seen, None
    is_error = build.outcome == "error"
    return seen, Notice(
        number=run.number, run=run.id, first=first.compiler, before=before, fix=fix, ends_in_error=is_error
    )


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
