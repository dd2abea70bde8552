"""What a run that has ended means: a rerun to keep, news of a runner's toolchains, or a changed problem."""

import json
from datetime import timedelta

from bot.jobs.rechecks.ordering import fix_within, is_newer
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.result import Result, Run
from bot.planning.pinning import pinned_plan, showing_run
from bot.store.approvals import cancelled_up_to
from bot.store.base import Connection
from bot.store.jobs import Job
from bot.store.rechecks import (
    KeptRerun,
    PoolNews,
    ProblemState,
    Sighting,
    load_kept_rerun,
    news_of,
    save_kept_rerun,
)
from bot.store.reports import load_report
from bot.store.runs import StoredRun, drop_run

# After a recheck that was cancelled or ended without a result.
REST = timedelta(days=1)


def conclude(services: Services, run: StoredRun) -> None:
    """Safe to repeat."""
    with services.engine.begin() as connection:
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
    return bool(is_question and not (run.result and run.result.runs))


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
    kept = KeptRerun(
        run_id=run.id,
        comment_id=run.comment_id,
        approved_at=run.created_at,
        runner_labels=run.runner_labels,
        plan=plan,
        sighting=_sighting(run, "shows", showing),
        settled_on=showing.compiler,
        known_gone=any(
            is_newer(services, one.compiler, showing.compiler)
            for one in result.runs
            if one.role == "good" or (one.role == "newest" and result.persists is False)
        ),
        looked_at=run.created_at,
    )
    # What was found and said stands, unless this run shows the problem where it was thought gone.
    if earlier and (
        earlier.sighting.state == "back"
        or (earlier.sighting.state == "gone" and is_newer(services, earlier.settled_on, showing.compiler))
    ):
        kept = kept.model_copy(update={"sighting": earlier.sighting, "settled_on": earlier.settled_on})
    with services.engine.begin() as connection:
        save_kept_rerun(connection, kept)


def _take_in(services: Services, run: StoredRun, before: KeptRerun) -> None:
    result, notice = run.result, None
    changes: dict[str, object] = {"looked_at": run.created_at, "rests_until": None}
    if result is None or result.newest is None:
        changes["rests_until"] = now() + REST
    elif not _only_asked_the_pool(run):
        changes |= {"tried_on": result.newest.compiler, "unconfirmed": None}
        build = result.runs[-1] if result.runs else None
        if (
            build
            and result.verdict in ("reproduced", "not_reproduced")
            and is_newer(services, build.compiler, before.settled_on)
        ):
            state, fix = _state(services, before, build, shows=result.verdict == "reproduced")
            if state == before.sighting.state:
                changes["settled_on"] = build.compiler
            elif state != before.unconfirmed:
                changes |= {"unconfirmed": state, "was_asked_for": not run.is_automatic}
            else:
                sighting = _sighting(run, state, build)
                changes |= {"sighting": sighting, "settled_on": build.compiler, "known_gone": False}
                if not (state == "gone" and before.known_gone):
                    notice = {"number": run.number, "run": run.id, "before": before.settled_on, "fix": fix}
    with services.engine.begin() as connection:
        save_kept_rerun(connection, before.model_copy(update=changes))
        if notice:
            services.queue.add(
                connection, Job(f"notice:{run.id}", "recheck_notice", run.number, json.dumps(notice))
            )


def _state(
    services: Services, kept: KeptRerun, build: Run, *, shows: bool
) -> tuple[ProblemState, str | None]:
    """And the fix in spite of which the problem shows, where it was never seen to go."""
    if not shows:
        return "gone", None
    if kept.sighting.state != "shows":
        return "back", None
    with services.engine.connect() as connection:
        stored = load_report(connection, kept.number)
    # On a closed issue, a toolchain from before the fix shows the problem too.
    if (
        stored
        and stored.report.state == "closed"
        and (fix := fix_within(services, build.compiler, kept.number, stored))
    ):
        return "back", fix
    return "shows", None


def _sighting(run: StoredRun, state: ProblemState, build: Run) -> Sighting:
    return Sighting(
        number=run.number,
        state=state,
        toolchain=build.toolchain,
        compiler=build.compiler,
        at=run.finished_at or now(),
        run_id=run.id,
    )
