"""Choosing and starting rechecks: one at a time, within the budget, and only while no person's run waits."""

import json
from datetime import datetime, timedelta
from functools import partial

from bot.github.client import Json
from bot.jobs.issues.snapshots import fetch_comments
from bot.jobs.queue import handles
from bot.jobs.rechecks.approval import issue_if_still_approved
from bot.jobs.rechecks.compiler_versions import is_newer
from bot.jobs.reruns import on_open, workflow_runs
from bot.jobs.reruns.approval import CommandRequest, RefusalError, WithdrawnError
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.plan import RecheckTerms
from bot.readers.commands.reproduce import is_command
from bot.store.cases import CaseHistory, StoredCase, cases_to_recheck, rechecked_case
from bot.store.inbox import Job
from bot.store.runs import ACTIVE, NOBODY, StoredRun, count_runs, find_runs, load_run
from bot.store.state import news_of
from bot.store.workflows import is_waiting


@handles("recheck")
def choose(services: Services, _payload: Json) -> None:
    """The scheduled job. The start is left to a job of the issue's own, which races none of its events."""
    settings = services.settings.config.recheck
    with services.engine.connect() as connection:
        if any(is_waiting(connection, kind) for kind in ("start_recheck", "conclude_run", "missed_issue")):
            return
        candidates = cases_to_recheck(connection, now() - timedelta(days=settings.keep_days))
    wanted = [history for history in candidates if _is_wanted(services, history)]
    if not (wanted and _may_start(services)):
        return
    for history in sorted(wanted, key=lambda history: not history.unconfirmed):
        if _is_due(services, history):
            _submit(services, history.case, None)
            return
    for history in wanted:
        with services.engine.connect() as connection:
            news = news_of(history.case.runner_labels).get(connection)
        if news is None or now() - news.at >= timedelta(hours=settings.ask_hours):
            # Only a result can tell what the runners have. This one comes at once if they have nothing new.
            _submit(services, history.case, news.compiler if news else "")
            return


@handles("start_recheck")
def start_chosen(services: Services, payload: Json) -> None:
    with services.engine.connect() as connection:
        history = rechecked_case(connection, payload["number"])
    if not (history and services.repository and _is_wanted(services, history) and _may_start(services)):
        return
    case = history.case
    if case.looked_at != datetime.fromisoformat(payload["looked_at"]):
        return
    if issue_if_still_approved(services, services.repository, case) is None:
        services.queue.submit(Job(f"recheck:after:{case.id}:ended", "recheck"))
        return
    # An id ends in the approving comment's, so that what withdraws the one stops the other.
    run_id = f"{case.number}-{now():%Y%m%d%H%M%S%f}-{case.comment_id}"
    workflow_runs.start(services, recheck_run(case, run_id, NOBODY, payload["unless"]))


def case_for_a_command(services: Services, number: int, request: CommandRequest) -> StoredCase:
    with services.engine.connect() as connection:
        history = rechecked_case(connection, number)
    if history and (repository := services.repository):
        comments = fetch_comments(repository, number)
        if not any(
            one["id"] == request.comment["id"] and is_command(one.get("body") or "") for one in comments
        ):
            raise WithdrawnError
        history = history if issue_if_still_approved(services, repository, history.case) else None
    if history is None:
        raise RefusalError(
            "there is no rerun to recheck; one is kept when /reproduce has reproduced the report"
        )
    return history.case


def recheck_run(
    case: StoredCase, run_id: str, requester: str, unless_newest_is: str | None = None
) -> StoredRun:
    terms = (case.plan.recheck or RecheckTerms()).model_copy(update={"unless_newest_is": unless_newest_is})
    return StoredRun(
        id=run_id,
        number=case.number,
        requester=requester,
        status="dispatching",
        created_at=now(),
        runner_labels=case.runner_labels,
        plan=case.plan.model_copy(update={"recheck": terms}),
        recheck_of=case.id,
    )


def make_way(services: Services) -> None:
    """For a person's run. Whatever its labels, an automatic one may hold the same machine."""
    with services.engine.begin() as connection:
        for run in find_runs(connection, status=ACTIVE, requester=NOBODY):
            payload = json.dumps({"run": run.id})
            services.queue.add(connection, Job(f"yield:{run.id}", "yield_recheck", run.number, payload))


@handles("yield_recheck")
def yield_recheck(services: Services, payload: Json) -> None:
    with services.engine.connect() as connection:
        run = load_run(connection, payload["run"])
    if run and run.status in ACTIVE:
        workflow_runs.cancel(services, run)
    if run and run.is_on_open:
        on_open.offer(services, run.number, turn=run.id)


def _is_wanted(services: Services, history: CaseHistory) -> bool:
    """What a person's recheck found is confirmed even while rechecks are off."""
    found, rests_until = history.unconfirmed, history.case.rests_until
    is_on = services.settings.config.recheck.enabled or bool(found and found.was_asked_for)
    return is_on and not (rests_until and now() < rests_until)


def _may_start(services: Services) -> bool:
    if services.outbox.runner_repository is None:
        return False
    with services.engine.connect() as connection:
        ended = partial(
            count_runs, connection, now() - timedelta(weeks=1), requester=NOBODY, status=("done", "failed")
        )
        spent = ended() - ended(recheck_of=None)  # new issues have a budget of their own
        return spent < services.settings.config.recheck.runs_per_week and not find_runs(
            connection, status=ACTIVE
        )


def _is_due(services: Services, history: CaseHistory) -> bool:
    with services.engine.connect() as connection:
        news = news_of(history.case.runner_labels).get(connection)
    tried = {one.compiler for one in history.rechecks[-1:]}
    return bool(
        history.unconfirmed
        or (
            news and news.compiler not in tried and is_newer(services, news.compiler, history.latest.compiler)
        )
    )


def _submit(services: Services, case: StoredCase, unless_newest_is: str | None) -> None:
    payload = {"number": case.number, "looked_at": case.looked_at.isoformat(), "unless": unless_newest_is}
    services.queue.submit(Job(f"start_recheck:{now()}", "start_recheck", case.number, json.dumps(payload)))
