"""The small scheduled jobs: listing labels, pruning, reading again, the digest and retraining."""

import logging
import subprocess
import sys
from datetime import timedelta
from functools import cache, partial

from dbos import DBOS

from bot.analyst.backlog import Backlog
from bot.digest.delivery import send_due
from bot.github.client import Json
from bot.jobs.issues.deleted_issues import check_recent_issues
from bot.jobs.issues.labels import refresh_label_names
from bot.jobs.queue import handles
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.store.retention import prune
from bot.store.workflows import unfinished_jobs

log = logging.getLogger(__name__)

_DELETED_AT_ONCE = 500


@handles("list_labels")
def list_labels(services: Services, _payload: Json) -> None:
    """Keeps the list warm, so that triage need not wait for its pages."""
    if services.repository and services.settings.config.labels.enabled:
        refresh_label_names(services, services.repository)


@handles("tidy")
def tidy(services: Services, _payload: Json) -> None:
    before = now() - timedelta(days=services.settings.config.jobs.keep_days)
    with services.engine.begin() as connection:
        prune(connection, before)
    # A day of finished workflows is enough for the metrics.
    cutoff = (now() - timedelta(days=1)).isoformat()
    while old := DBOS.list_workflows(
        status="SUCCESS", end_time=cutoff, limit=_DELETED_AT_ONCE, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([workflow.workflow_id for workflow in old])
    # A parked job that was retried or dropped leaves its timer behind.
    delayed = DBOS.list_workflows(status="DELAYED", end_time=cutoff, load_input=False, load_output=False)
    with services.engine.connect() as connection:
        current = {job.workflow_id for job in unfinished_jobs(connection)}
    DBOS.delete_workflows([one.workflow_id for one in delayed if one.workflow_id not in current])


@handles("reread")
def reread(services: Services, _payload: Json) -> None:
    """One batch for each attempt, so that other jobs get their turn and a restart loses little."""
    if left := Backlog(services.engine, services.analyst).refresh_batch():
        log.info("refreshing stored reports: %d left", left, extra={"left": left})
        raise NotYetError(f"{left:,} reports are still to be refreshed", 0, went_well=True)


@handles("digest")
def send_digests(services: Services, _payload: Json) -> None:
    send_due(services.outbox, cache(partial(check_recent_issues, services)))


@handles("retrain")
def retrain(_services: Services, _payload: Json) -> None:
    """In a process of its own, which gives its memory back."""
    done = subprocess.run([sys.executable, "-m", "bot", "train"], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"train exited with {done.returncode}: {done.stderr.strip()[-300:]}")
