"""Making good lost webhooks, which GitHub never repeats: list what changed, and read it again."""

import json
from datetime import datetime, timedelta

from bot.github.client import Json
from bot.github.commits import timestamp
from bot.jobs.issues.deleted_issues import sweep
from bot.jobs.queue import handles
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.report import Report
from bot.readers.github_json import is_own_text, report_from_json
from bot.store.actions import label_actions, labelled_at
from bot.store.base import Connection
from bot.store.inbox import Job, issue_job
from bot.store.reports import load_report
from bot.store.runs import ACTIVE, NO_ISSUE, find_runs
from bot.store.state import ALL_CAUGHT_UP_AT, CAUGHT_UP_TO
from bot.store.writes import count_posted

# Listings lag behind writes, and our clock is not GitHub's.
_OVERLAP = timedelta(minutes=10)
# Dates are in whole seconds, so a change this fresh may yet be followed by another with the same date.
_A_MOMENT = timedelta(seconds=5)


@handles("catch_up")
def catch_up(services: Services, _payload: Json) -> None:
    repository, started = services.repository, now()
    with services.engine.connect() as connection:
        live = services.outbox.live_since(connection)
    if repository is None or live is None:
        return
    repository.describe()  # so that a stranger who has taken its old name is not listed
    oldest = max(live, started - timedelta(days=services.settings.config.jobs.catch_up_days))
    with services.engine.begin() as connection:
        reached = CAUGHT_UP_TO.get(connection) or live
        ALL_CAUGHT_UP_AT.set_once(connection, reached)
        since = max(oldest, (ALL_CAUGHT_UP_AT.get(connection) or reached) - _OVERLAP)
    resume_at = timestamp(max(oldest, reached - _OVERLAP))
    for page in repository.pages("/issues", state="all", sort="updated", direction="asc", since=resume_at):
        with services.engine.begin() as connection:
            for item in sorted(page, key=lambda item: item["number"]):  # a report links only to older ones
                if job := _job_for(connection, item, since, started):
                    services.queue.add(connection, job)
            if page:  # so that a failure on a later page does not start the listing over
                CAUGHT_UP_TO.set(connection, min(started, datetime.fromisoformat(page[-1]["updated_at"])))
    with services.engine.begin() as connection:
        CAUGHT_UP_TO.set(connection, started)
        ALL_CAUGHT_UP_AT.set(connection, started)
        for number in {run.number for run in find_runs(connection, status=ACTIVE)} - {NO_ISSUE}:
            services.queue.add(
                connection, issue_job(f"commands:{number}:{started}", "check_commands", number)
            )
    sweep(services, repository)


def _job_for(connection: Connection, item: Json, since: datetime, started: datetime) -> Job | None:
    """An issue is read again even if it seems current, because a later delivery hides a lost one."""
    report, number = report_from_json(item), item["number"]
    stored = load_report(connection, number, replies=False)
    is_settled = datetime.fromisoformat(item["updated_at"]) < started - _A_MOMENT
    job_id = f"missed:{number}:{item['updated_at']}" + ("" if is_settled else f":{started}")
    if report.kind == "pull":
        is_unheard_of = report.merged_at and not (stored and stored.report.merged_at)
        return (
            Job(job_id, "pull_request", number, json.dumps({"pull_request": item})) if is_unheard_of else None
        )
    if is_own_text(report.body) or (
        stored and _shows_only_our_triage(connection, item, report, stored.report)
    ):
        return None
    return Job(job_id, "missed_issue", number, json.dumps({"issue": item, "since": timestamp(since)}))


def _shows_only_our_triage(connection: Connection, item: Json, listed: Report, stored: Report) -> bool:
    """We read its events just before we labelled it, and since then it has gained only our comment."""
    number, labelled = item["number"], labelled_at(connection, item["number"])
    return bool(
        labelled
        and listed.updated_at
        and listed.updated_at <= labelled + _A_MOMENT
        and listed == stored
        and not listed.state_reason
        and item.get("comments") == count_posted(connection, number)
        and set(label_actions(connection, number)) <= set(listed.labels or ())
    )
