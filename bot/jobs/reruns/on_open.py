"""Rerunning a new issue without a command. The result writes nothing but news, in the triage comment."""

import json
from datetime import timedelta

from bot.extract.displayed import as_displayed
from bot.github.client import Json
from bot.github.issues import IssueGoneError, fetch_issue, has_role
from bot.jobs.queue import handles
from bot.jobs.reruns import workflow_runs
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.model.formats import fits
from bot.model.plan import Plan
from bot.model.report import Report
from bot.planning.automatic import automatic_plan, only_compiles
from bot.planning.runner_pools import runner_labels
from bot.readers.github_json import report_from_json
from bot.store.approvals import cancelled_up_to
from bot.store.base import Connection
from bot.store.inbox import Job
from bot.store.reports import load_report
from bot.store.runs import ACTIVE, NO_COMMAND, NOBODY, StoredRun, count_runs, find_runs

# After this, people have read the issue, and can give the command.
_WORTH_WAITING = timedelta(days=1)


def offer(services: Services, number: int, turn: str = "opened") -> None:
    """For an issue with a topic. A job of its own decides, so that its wait holds up no label."""
    if services.settings.config.reproduce.automatic != "nobody" and services.outbox.runner_repository:
        payload = json.dumps({"number": number})
        services.queue.submit(Job(f"on_open:{number}:{turn}", "rerun_on_open", number, payload))


@handles("rerun_on_open")
def rerun_on_open(services: Services, payload: Json) -> None:
    number, repository, settings = payload["number"], services.repository, services.settings.config.reproduce
    since = services.outbox.watched_since(number)
    if not (repository and since and now() - since < _WORTH_WAITING and settings.automatic != "nobody"):
        return
    with services.engine.connect() as connection:
        stored, earlier = load_report(connection, number, replies=False), find_runs(connection, number=number)
        if not stored or not _is_wanted(connection, number, earlier, settings.automatic_runs_per_week):
            return
        is_busy = bool(find_runs(connection, status=ACTIVE))
    # Most issues have nothing to run, which takes no request to see.
    if _plan(services, stored.report) is None:
        return
    if is_busy:
        raise NotYetError("other runs go first", settings.poll_seconds, went_well=True)
    try:
        issue = fetch_issue(repository, number)
    except IssueGoneError:
        return
    report = report_from_json(issue)
    plan = _plan(services, report) if services.is_person(issue.get("user")) else None
    if plan is None or report.state != "open" or issue.get("locked"):
        return
    is_anyones = settings.automatic == "everyone" and only_compiles(plan)
    if not (is_anyones or has_role(repository, report.author, settings.least_role)):
        return
    run = StoredRun(
        id=f"{number}-{len(earlier)}-{NO_COMMAND}",
        number=number,
        requester=NOBODY,
        runner_labels=runner_labels(plan, settings.runners),
        plan=plan,
    )
    workflow_runs.start(services, run)


def _is_wanted(connection: Connection, number: int, earlier: list[StoredRun], budget: int) -> bool:
    """Only a run that gave way to a command is repeated."""
    if cancelled_up_to(connection, number) or any(
        not run.is_on_open or run.status != "cancelled" for run in earlier
    ):
        return False
    week_ago = now() - timedelta(weeks=1)
    return count_runs(connection, week_ago, requester=NOBODY, kind="rerun") < budget


def _plan(services: Services, report: Report) -> Plan | None:
    """From the reporter's own text, as GitHub displays it. Anyone can reply."""
    own = as_displayed(report.model_copy(update={"comments": ()}))
    plan = automatic_plan(own, services.analyst.facts_to_rerun(own), is_trusted=True)
    return plan if plan and fits(plan) else None
