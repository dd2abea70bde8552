"""One attempt at a job, and what follows from it: done, again later, or parked."""

import json
import logging
import time
from collections.abc import Callable
from datetime import timedelta

from bot.github.client import Json
from bot.github.errors import REDIRECTED, GitHubError, RateLimitError
from bot.jobs import upkeep
from bot.jobs.branches import follow_branches
from bot.jobs.catching_up import catch_up
from bot.jobs.issues import events
from bot.jobs.issues.triaging import triage_stored
from bot.jobs.issues.vanishing import check_issue
from bot.jobs.rechecks import concluding, starting, telling
from bot.jobs.reruns import following
from bot.jobs.reruns.stopping import stop_run
from bot.jobs.reruns.withdrawing import check_commands
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.settings.secrets import redact
from bot.store.jobs import Job, drop_superseded, finish_job, issue_job, load_job, park_job, postpone_job

log = logging.getLogger(__name__)

# The keys are stored with queued jobs, which must survive an upgrade: never rename one.
HANDLERS: dict[str, Callable[[Services, Json], object]] = {
    "issues": events.on_issue,
    "issue_comment": events.on_comment,
    "pull_request": events.on_merged_pull,
    "label": events.on_label,
    "workflow_run": following.on_workflow_run,
    "missed_issue": events.on_missed_issue,
    "triage": triage_stored,
    "follow_run": following.follow_run,
    "check_run": following.check_run,
    "catch_up": catch_up,
    "follow_branches": follow_branches,
    "check_issue": check_issue,
    "check_commands": check_commands,
    "conclude_run": concluding.conclude,
    "recheck": starting.choose,
    "start_recheck": starting.start_chosen,
    "yield_recheck": starting.yield_recheck,
    "recheck_notice": telling.tell,
    "stop_run": stop_run,
    "list_labels": upkeep.list_labels,
    "tidy": upkeep.tidy,
    "embed_missing": upkeep.embed_missing,
    "reread": upkeep.reread,
    "review": upkeep.review,
    "digest": upkeep.send_digests,
    "retrain": upkeep.retrain,
}
_LONGEST_WAIT_SECONDS = 3600


def attempt(services: Services, job_id: str) -> None:
    with services.engine.connect() as connection:
        job = load_job(connection, job_id)
    if job is None:
        return
    started = time.monotonic()
    try:
        HANDLERS[job.kind](services, json.loads(job.payload))
    except NotYetError as wait:
        _again(services, job, 0 if wait.went_well else job.failures, str(wait), wait.seconds)
    except RateLimitError as wait:
        _again(services, job, job.failures, str(wait), wait.seconds)
    except Exception as error:
        log.warning("job failed: %s", error, exc_info=not isinstance(error, GitHubError), extra=_about(job))
        fail(services, job, f"{type(error).__name__}: {error}")
        if isinstance(error, GitHubError) and error.status in (404, 410, REDIRECTED) and job.number:
            _ask_whether_it_is_gone(services, job, job.number)
    else:
        with services.engine.begin() as connection:
            drop_superseded(connection, job)
            finish_job(connection, job.id)
        log.info("job done", extra=_about(job) | {"seconds": round(time.monotonic() - started, 3)})


def fail(services: Services, job: Job, cause: str) -> None:
    settings, failures = services.settings.config.jobs, job.failures + 1
    cause = redact(cause, services.settings.env)[:500]
    if failures < settings.attempts:
        _again(
            services,
            job,
            failures,
            cause,
            min(settings.retry_seconds * 2**job.failures, _LONGEST_WAIT_SECONDS),
        )
        return
    log.error("job parked: %s", cause, extra=_about(job))
    with services.engine.begin() as connection:
        drop_superseded(connection, job)
        park_job(connection, job.id, failures, cause)


def _again(services: Services, job: Job, failures: int, cause: str, seconds: float) -> None:
    """A delayed job holds no place in the queue, so it blocks no other."""
    with services.engine.begin() as connection:
        postpone_job(connection, job.id, failures, cause, now() + timedelta(seconds=seconds))
        services.queue.enqueue(connection, job, job.serial, seconds)


def _ask_whether_it_is_gone(services: Services, job: Job, number: int) -> None:
    if job.kind != "check_issue":
        services.queue.submit(issue_job(f"check_issue:{job.id}", "check_issue", number))


def _about(job: Job) -> dict[str, object]:
    return {"job": job.id, "kind": job.kind, "number": job.number}
