"""What a run that has ended means: a rerun to keep, news of a runner's toolchains, or a changed problem."""

import logging
from datetime import timedelta

from bot.github.client import Json
from bot.jobs.queue import handles
from bot.jobs.rechecks.ordering import fix_within, is_newer
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.result import Result, Run
from bot.planning.recheck_plan import clearing_runs, has_same_reproducer, pinned_plan, showing_run
from bot.store.approvals import cancelled_up_to
from bot.store.base import Connection
from bot.store.inbox import Job
from bot.store.rechecks import (
    KeptRerun,
    Notice,
    PoolNews,
    ProblemState,
    Sighting,
    load_kept_rerun,
    news_of,
    save_kept_rerun,
)
from bot.store.runs import StoredRun, drop_run, load_run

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
        kept = load_kept_rerun(connection, run.number)
        is_cancelled = run.comment_id < cancelled_up_to(connection, run.number)
    if run.recheck_of is None:
        if run.result and not is_cancelled and (kept is None or kept.comment_id < run.comment_id):
            _keep(services, run, run.result, kept)
    elif kept and kept.run_id == run.recheck_of and not kept.ended and kept.looked_at < run.created_at:
        _take_in(services, run, kept)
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
    if (offer or run.is_automatic) and not (known and known.at > at):
        slot.set(
            connection, PoolNews(compiler=offer.compiler if offer else known.compiler if known else "", at=at)
        )


def _keep(services: Services, run: StoredRun, result: Result, earlier: KeptRerun | None) -> None:
    plan, showing = pinned_plan(run.plan, result), showing_run(result)
    if not (plan and showing):
        return
    cleared = (one.compiler for one in clearing_runs(result, showing))
    kept = KeptRerun(
        run_id=run.id,
        comment_id=run.comment_id,
        approved_at=run.created_at,
        runner_labels=run.runner_labels,
        plan=plan,
        sighting=_sighting(run, "shows", showing),
        settled_on=showing.compiler,
        gone_with=next((one for one in cleared if is_newer(services, one, showing.compiler)), ""),
        looked_at=run.created_at,
    )
    if earlier and earlier.sighting.state != "shows":
        # What rechecks found stands, if it was found with this reproducer and a newer compiler.
        if has_same_reproducer(earlier.plan, plan) and is_newer(
            services, earlier.settled_on, showing.compiler
        ):
            kept = kept.model_copy(
                update={"sighting": earlier.sighting, "settled_on": earlier.settled_on, "gone_with": ""}
            )
        elif earlier.sighting.state == "back":
            kept = kept.model_copy(update={"sighting": earlier.sighting})
    with services.engine.begin() as connection:
        save_kept_rerun(connection, kept)


def _take_in(services: Services, run: StoredRun, before: KeptRerun) -> None:
    kept = before.model_copy(update={"looked_at": run.created_at, "rests_until": None})
    result, notice = run.result, None
    if result is None or result.newest is None:
        reason = result.reason if result else run.problem or run.status
        log.warning("a recheck gave no answer: %s", reason, extra={"number": run.number})
        kept = kept.model_copy(update={"rests_until": now() + REST})
    elif not _only_asked_the_pool(run):
        kept = kept.model_copy(update={"tried_on": result.newest.compiler, "unconfirmed": None})
        is_known = result.runs and result.verdict in ("reproduced", "not_reproduced")
        if is_known and is_newer(services, result.runs[-1].compiler, before.settled_on):
            changes, notice = _finding(services, run, before, result)
            kept = kept.model_copy(update=changes)
    with services.engine.begin() as connection:
        save_kept_rerun(connection, kept)
        if notice:
            job = Job(f"notice:{run.id}", "recheck_notice", run.number, notice.model_dump_json())
            services.queue.add(connection, job)


def _finding(
    services: Services, run: StoredRun, kept: KeptRerun, result: Result
) -> tuple[dict[str, object], Notice | None]:
    """The changes to the kept rerun, and what is to be said."""
    build, before, fix = result.runs[-1], kept.settled_on, None
    state: ProblemState
    if result.verdict == "not_reproduced":
        state = "gone"
    elif kept.sighting.state != "shows":
        state = "back"
    elif is_newer(services, build.compiler, kept.gone_with):
        state, before = "back", kept.gone_with
    else:
        fix = fix_within(services, build.compiler, kept.number)
        state = "back" if fix else "shows"
    if state == kept.sighting.state:
        return {"settled_on": build.compiler}, None
    if state != kept.unconfirmed:
        asked = not run.is_automatic
        return {"unconfirmed": state, "unconfirmed_on": build.compiler, "was_asked_for": asked}, None
    notice = Notice(
        number=run.number,
        run=run.id,
        first=kept.unconfirmed_on,
        before=before,
        fix=fix,
        ends_in_error=build.outcome == "error",
    )
    was_said = state == "gone" and kept.gone_with  # by the approved run's own comment
    changes = {"sighting": _sighting(run, state, build), "settled_on": build.compiler, "gone_with": ""}
    return changes, None if was_said else notice


def _sighting(run: StoredRun, state: ProblemState, build: Run) -> Sighting:
    return Sighting(
        number=run.number,
        state=state,
        toolchain=build.toolchain,
        compiler=build.compiler,
        at=run.finished_at or now(),
        run_id=run.id,
    )
