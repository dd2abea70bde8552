"""The scheduled jobs: catching up on lost webhooks, pruning, the digest and retraining."""

import json
import logging
import subprocess
import sys
from datetime import datetime, timedelta

from dbos import DBOS

from bot.digest.delivery import send_due
from bot.github.client import Json
from bot.github.commits import timestamp
from bot.jobs.issues.events import is_recent_and_ours
from bot.jobs.issues.labelling import refresh_label_names
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.readers.github_json import report_from_json
from bot.store.jobs import Job
from bot.store.pruning import prune
from bot.store.reports import last_updated
from bot.store.state import CAUGHT_UP_TO, LIVE_SINCE
from bot.store.watches import watched_since

log = logging.getLogger(__name__)

# Listings lag behind writes, and our clock is not GitHub's.
_OVERLAP = timedelta(minutes=10)
_DELETED_AT_ONCE = 500


def catch_up(services: Services, _payload: Json) -> None:
    """GitHub never repeats a webhook, so list what changed and queue what we have not seen."""
    repository, started = services.writable, now()
    with services.engine.connect() as connection:
        live, cursor = LIVE_SINCE.get(connection), CAUGHT_UP_TO.get(connection)
    if repository is None or live is None:
        return
    oldest = started - timedelta(days=services.settings.config.jobs.catch_up_days)
    since = max(oldest, cursor - _OVERLAP if cursor else live)
    for page in repository.pages(
        "/issues", state="all", sort="updated", direction="asc", since=timestamp(since)
    ):
        for item in page:
            if job := _missed(services, item):
                services.queue.submit(job)
        if page:  # so that a failure on a later page does not start the listing over
            _caught_up_to(services, min(started, datetime.fromisoformat(page[-1]["updated_at"])))
    _caught_up_to(services, started)


def _caught_up_to(services: Services, moment: datetime) -> None:
    with services.engine.begin() as connection:
        CAUGHT_UP_TO.set(connection, moment)


def list_labels(services: Services, _payload: Json) -> None:
    """Keeps the list warm, so that triage need not wait for its pages."""
    if services.writable and services.settings.config.labels.enabled:
        refresh_label_names(services, services.writable)


def _missed(services: Services, item: Json) -> Job | None:
    report, number = report_from_json(item), item["number"]
    with services.engine.connect() as connection:
        known = last_updated(connection, number)
        watched = watched_since(connection, number, live=True)
    job_id = f"missed:{number}:{item['updated_at']}"
    if report.kind == "pull":
        payload = json.dumps({"pull_request": item})
        return Job(job_id, "pull_request", number, payload) if report.merged_at and not known else None
    is_behind = known is None or (report.updated_at and report.updated_at > known)
    # A watched issue is read again even if it seems current: a later delivery hides a lost reply.
    if is_behind or watched or is_recent_and_ours(services, report):
        return Job(job_id, "missed_issue", number, json.dumps({"issue": item}))
    return None


def tidy(services: Services, _payload: Json) -> None:
    before = now() - timedelta(days=services.settings.config.jobs.keep_days)
    with services.engine.begin() as connection:
        prune(connection, before)
    # Finished workflows say nothing that `jobs` does not; a day is kept for whoever debugs DBOS.
    cutoff = (now() - timedelta(days=1)).isoformat()
    while old := DBOS.list_workflows(
        status="SUCCESS", end_time=cutoff, limit=_DELETED_AT_ONCE, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([workflow.workflow_id for workflow in old])


def embed_missing(services: Services, _payload: Json) -> None:
    services.analyst.history.embed_missing()


def reread(services: Services, _payload: Json) -> None:
    """One batch for each attempt, so that other jobs get their turn and a restart loses little."""
    history = services.analyst.history
    if history.reread_some():
        left = history.left_to_reread()
        log.info("reading stored reports again: %d left", left, extra={"left": left})
        if left:
            raise NotYetError(f"{left:,} reports are still to be read again", 0, went_well=True)


def send_digests(services: Services, _payload: Json) -> None:
    send_due(services.settings, services.engine, services.repository)


def retrain(_services: Services, _payload: Json) -> None:
    """In a process of its own, which gives its memory back."""
    done = subprocess.run([sys.executable, "-m", "bot", "train"], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"train exited with {done.returncode}: {done.stderr.strip()[-300:]}")
