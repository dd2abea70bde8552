"""Cancelling an erased issue's run. The payload carries the run's id, because its row is deleted."""

import json
from datetime import datetime, timedelta

from bot.github.client import Json
from bot.github.workflows import list_runs
from bot.jobs.queue import handles
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.outbox.workflow_runs import cancel_run
from bot.store.inbox import Job
from bot.store.runs import StoredRun

# How many polls a lost dispatch gets to show up among the workflow's runs.
POLLS_FOR_A_LOST_DISPATCH = 5


def stop_job(run: StoredRun) -> Job:
    """It names no issue, because an erased issue's jobs are given up."""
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
