"""Choosing and starting rechecks: one at a time, within the budget, and only while no person's run waits."""

import json
from datetime import timedelta

from bot.github.client import Json
from bot.jobs.issues.snapshots import fetch_comments
from bot.jobs.queue import handles
from bot.jobs.rechecks.ordering import is_newer
from bot.jobs.rechecks.standing import issue_if_still_approved
from bot.jobs.reruns import following
from bot.jobs.reruns.approval import Asking, RefusalError, WithdrawnError
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.plan import RecheckTerms
from bot.readers.commands.reproduce import is_command
from bot.store.inbox import Job
from bot.store.rechecks import KeptRerun, load_kept_rerun, news_of, reruns_to_recheck
from bot.store.runs import ACTIVE, NOBODY, StoredRun, count_runs, find_runs, load_run
from bot.store.workflows import is_waiting


@handles("recheck")
def choose(services: Services, _payload: Json) -> None:
    """The scheduled job. The start is left to a job of the issue's own, which races none of its events."""
    settings = services.settings.config.recheck
    with services.engine.connect() as connection:
        if any(is_waiting(connection, kind) for kind in ("start_recheck", "conclude_run", "missed_issue")):
            return
        wanted = [
            kept
            for kept in reruns_to_recheck(connection, now() - timedelta(days=settings.keep_days))
            if _is_wanted(services, kept)
        ]
    if not (wanted and _may_start(services)):
        return
    for kept in sorted(wanted, key=lambda kept: not kept.unconfirmed):
        if _is_due(services, kept):
            _submit(services, kept, None)
            return
    for kept in wanted:
        with services.engine.connect() as connection:
            news = news_of(kept.runner_labels).get(connection)
        if news is None or now() - news.at >= timedelta(hours=settings.ask_hours):
            # Only a result can tell what the runners have. This one comes at once if they have nothing new.
            _submit(services, kept, news.compiler if news else "")
            return


@handles("start_recheck")
def start_chosen(services: Services, payload: Json) -> None:
    with services.engine.connect() as connection:
        kept = load_kept_rerun(connection, payload["number"])
    is_as_chosen = kept and kept.looked_at.isoformat() == payload["looked_at"]
    if not (
        kept and is_as_chosen and services.repository and _is_wanted(services, kept) and _may_start(services)
    ):
        return
    if issue_if_still_approved(services, services.repository, kept) is None:
        services.queue.submit(Job(f"recheck:after:{kept.run_id}:ended", "recheck"))
        return
    # An id ends in the approving comment's, so that what withdraws the one stops the other.
    run = recheck_run(
        kept, f"{kept.number}-{now():%Y%m%d%H%M%S%f}-{kept.comment_id}", NOBODY, payload["unless"]
    )
    following.start(services, run)


def kept_for_a_command(services: Services, number: int, asking: Asking) -> KeptRerun:
    with services.engine.connect() as connection:
        kept = load_kept_rerun(connection, number)
    if kept and not kept.ended and (repository := services.repository):
        comments = fetch_comments(repository, number)
        if not any(
            one["id"] == asking.comment["id"] and is_command(one.get("body") or "") for one in comments
        ):
            raise WithdrawnError
        kept = kept if issue_if_still_approved(services, repository, kept) else None
    if kept is None or kept.ended:
        raise RefusalError(
            "there is no rerun to recheck; one is kept when /reproduce has reproduced the report"
        )
    return kept


def recheck_run(
    kept: KeptRerun, run_id: str, requester: str, unless_newest_is: str | None = None
) -> StoredRun:
    terms = (kept.plan.recheck or RecheckTerms()).model_copy(update={"unless_newest_is": unless_newest_is})
    return StoredRun(
        id=run_id,
        number=kept.number,
        requester=requester,
        status="dispatching",
        created_at=now(),
        runner_labels=kept.runner_labels,
        plan=kept.plan.model_copy(update={"recheck": terms}),
        recheck_of=kept.run_id,
    )


def make_way(services: Services) -> None:
    """For a person's run. Whatever its labels, a recheck may hold the same machine."""
    with services.engine.begin() as connection:
        for run in find_runs(connection, status=ACTIVE, requester=NOBODY):
            payload = json.dumps({"run": run.id})
            services.queue.add(connection, Job(f"yield:{run.id}", "yield_recheck", run.number, payload))


@handles("yield_recheck")
def yield_recheck(services: Services, payload: Json) -> None:
    with services.engine.connect() as connection:
        run = load_run(connection, payload["run"])
    if run and run.status in ACTIVE:
        following.cancel(services, run)


def _is_wanted(services: Services, kept: KeptRerun) -> bool:
    """What a person's recheck found is confirmed even while rechecks are off."""
    is_on = services.settings.config.recheck.enabled or bool(kept.unconfirmed and kept.was_asked_for)
    return is_on and not kept.ended and not (kept.rests_until and now() < kept.rests_until)


def _may_start(services: Services) -> bool:
    if not (services.live and services.runner_repository):
        return False
    with services.engine.connect() as connection:
        spent = count_runs(
            connection, now() - timedelta(weeks=1), requester=NOBODY, status=("done", "failed")
        )
        return spent < services.settings.config.recheck.runs_per_week and not find_runs(
            connection, status=ACTIVE
        )


def _is_due(services: Services, kept: KeptRerun) -> bool:
    with services.engine.connect() as connection:
        news = news_of(kept.runner_labels).get(connection)
    return bool(
        kept.unconfirmed
        or (news and news.compiler != kept.tried_on and is_newer(services, news.compiler, kept.settled_on))
    )


def _submit(services: Services, kept: KeptRerun, unless_newest_is: str | None) -> None:
    payload = {"number": kept.number, "looked_at": kept.looked_at.isoformat(), "unless": unless_newest_is}
    services.queue.submit(Job(f"start_recheck:{now()}", "start_recheck", kept.number, json.dumps(payload)))
