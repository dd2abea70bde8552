"""Stopping the run of an issue that is gone. The job holds all that is left of the run."""

import json
from datetime import datetime, timedelta

from bot.github import workflows
from bot.github.client import Json
from bot.jobs.queue import handles
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.store.inbox import Job
from bot.store.runs import StoredRun

# How many polls a lost dispatch gets to show up among the workflow's runs.
POLLS_FOR_A_LOST_DISPATCH = 5


def stop_job(run: StoredRun) -> Job:
    """It names no issue, because an erased issue's jobs are given up."""
    kept = run.model_dump(mode="json", include={"id", "created_at", "workflow_run_id"})
    return Job(f"stop:{run.id}", "stop_run", None, json.dumps(kept))


@handles("stop_run")
def stop_run(services: Services, run: Json) -> None:
    repository, settings = services.runners(), services.settings.config.reproduce
    sent_at = datetime.fromisoformat(run["created_at"])
    if run_id := run["workflow_run_id"] or workflows.find_run(repository, settings, run["id"], sent_at):
        workflows.cancel_run(repository, run_id)
    elif now() < sent_at + timedelta(seconds=POLLS_FOR_A_LOST_DISPATCH * settings.poll_seconds):
        raise NotYetError("the run to cancel is not listed yet", settings.poll_seconds)
