"""One attempt at a job, and what follows from it: done, again later, or parked."""

import importlib
import json
import logging
import pkgutil
import threading
import time
from contextlib import nullcontext

import bot.jobs
from bot.github.errors import REDIRECTED, GitHubError, RateLimitError
from bot.jobs.queue import KINDS
from bot.jobs.services import Services
from bot.model.errors import NotYetError
from bot.settings.server import redact
from bot.store.inbox import drop_jobs, finish_jobs, issue_job, load_job
from bot.store.workflows import JobStatus, unfinished_jobs

log = logging.getLogger(__name__)

_LONGEST_WAIT_SECONDS = 3600
MOST_DEATHS = 2
_ALONE = threading.Lock()


def declare_jobs() -> list[str]:
    """Imports every module that may declare one, and returns their kinds."""
    for module in pkgutil.walk_packages(bot.jobs.__path__, "bot.jobs."):
        importlib.import_module(module.name)
    return list(KINDS)


def attempt(services: Services, workflow_id: str) -> None:
    with services.engine.connect() as connection:
        found = unfinished_jobs(connection, workflow_id=workflow_id)
    for job in found:
        if job.starts <= 1:
            _run(services, job, workflow_id)
        elif job.deaths >= MOST_DEATHS:
            _park(services, job, "its worker died each time that it ran")
        else:
            # Jobs that were cut off together run one by one, so only the one that kills workers is blamed.
            with _ALONE if job.number else nullcontext():
                marked = {"deaths": job.deaths + 1}
                services.queue.client.update_workflow_attributes(workflow_id, marked, merge=True)
                _run(services, job, workflow_id)


def fail(services: Services, job: JobStatus, cause: str) -> None:
    settings, cause = services.settings.config.jobs, redact(cause, services.settings.env)[:500]
    if job.failures + 1 < settings.attempts:
        wait = min(settings.retry_seconds * 2**job.failures, _LONGEST_WAIT_SECONDS)
        services.queue.postpone(job, cause, job.failures + 1, wait)
    else:
        _park(services, job, cause)


def _run(services: Services, job: JobStatus, workflow_id: str) -> None:
    with services.engine.connect() as connection:
        if (stored := load_job(connection, workflow_id)) is None:
            return
    started = time.monotonic()
    try:
        KINDS[job.kind](services, json.loads(stored.payload))
    except NotYetError as wait:
        services.queue.postpone(job, str(wait), 0 if wait.went_well else job.failures, wait.seconds)
    except RateLimitError as wait:
        services.queue.postpone(job, str(wait), job.failures, wait.seconds)
    except Exception as error:
        log.warning("job failed: %s", error, exc_info=not isinstance(error, GitHubError), extra=_about(job))
        fail(services, job, f"{type(error).__name__}: {error}")
        may_be_gone = isinstance(error, GitHubError) and error.status in (404, 410, REDIRECTED)
        if may_be_gone and job.number and job.kind != "check_issue":
            services.queue.submit(issue_job(f"check_issue:{job.id}", "check_issue", job.number))
    else:
        _drop_superseded(services, job)
        with services.engine.begin() as connection:
            finish_jobs(connection, workflow_id=workflow_id)
        log.info("job done", extra=_about(job) | {"seconds": round(time.monotonic() - started, 3)})


def _park(services: Services, job: JobStatus, cause: str) -> None:
    log.error("job parked: %s", cause, extra=_about(job))
    _drop_superseded(services, job)
    services.queue.postpone(job, cause, job.failures + 1, None)


def _drop_superseded(services: Services, job: JobStatus) -> None:
    """A scheduled job, which has no payload, stands for those of its kind that were parked before it."""
    if job.number is None:
        with services.engine.begin() as connection:
            earlier = unfinished_jobs(connection, kind=job.kind, payload="{}")
            drop_jobs(connection, [one.id for one in earlier if one.parked])


def _about(job: JobStatus) -> dict[str, object]:
    return {"job": job.id, "kind": job.kind, "number": job.number}
