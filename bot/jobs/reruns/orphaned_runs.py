"""Cancelling the runs that have lost their issue, a case's approval, or their turn."""

import json
from datetime import datetime, timedelta

from bot.github.client import Json
from bot.github.workflows import list_runs
from bot.jobs.queue import handles
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.outbox.workflow_runs import cancel_run
from bot.store.base import Connection
from bot.store.inbox import Job
from bot.store.runs import ACTIVE, StoredRun, comparisons_with, run_job

# How many polls a lost dispatch gets to show up among the workflow's runs.
POLLS_FOR_A_LOST_DISPATCH = 5


def yield_job(run: StoredRun) -> Job:
    """Cancels the run in turn with its other jobs."""
    return run_job(f"yield:{run.id}", "yield_recheck", run)


def revisit_comparisons(services: Services, connection: Connection, number: int) -> None:
    """For a case that may no longer be run, or quoted. A pull request's comment is written again."""
    for run in comparisons_with(connection, [number]):
        if run.status in ACTIVE:
            services.queue.add(connection, yield_job(run))
        elif run.kind == "pull":
            services.queue.add(connection, run_job(f"uncite:{run.id}:{now()}", "check_run", run))


def stop_job(run: StoredRun) -> Job:
    """It names no issue, because an erased issue's jobs are given up, and so is the run's row."""
    kept = run.model_dump(mode="json", include={"id", "created_at", "workflow_run_id"})
    return Job(f"stop:{run.id}", "stop_run", None, json.dumps(kept | {"erased_at": now().isoformat()}))


@handles("stop_run")
def stop_run(services: Services, run: Json) -> None:
    repository, settings = services.outbox.runners(), services.settings.config.reproduce
    going = [run["workflow_run_id"]]
    if not run["workflow_run_id"]:
        listed = list_runs(repository, settings, run["id"], datetime.fromisoformat(run["created_at"]))
        going = [one["id"] for one in listed if one["status"] != "completed"]
    for run_id in going:
        cancel_run(services.outbox, None, run["id"], run_id)
    lag = timedelta(seconds=POLLS_FOR_A_LOST_DISPATCH * settings.poll_seconds)
    if not going and now() < datetime.fromisoformat(run["erased_at"]) + lag:
        raise NotYetError("the run to cancel is not listed yet", settings.poll_seconds)
