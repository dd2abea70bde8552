"""Starting and cancelling runs of the rerun workflow."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from bot.github.errors import GitHubError
from bot.github.workflows import AGAIN, list_runs
from bot.model.formats import encode_plan
from bot.outbox.outbox import Outbox
from bot.outbox.write import EarlierWrite, GitHubWrite, Send
from bot.settings.config import Config
from bot.store.actions import Action
from bot.store.runs import StoredRun
from bot.store.writes import StoredWrite


@dataclass
class Dispatch(GitHubWrite):
    config: Config
    run: StoredRun

    def __post_init__(self) -> None:
        # A second dispatch has a name of its own, so that it is not taken for the first.
        self.request_id = self.run.id + (AGAIN if self.run.problem else "")
        self.key, self.number = f"dispatch:{self.request_id}", self.run.number or None

    def actions(self, is_edit: bool) -> list[Action]:
        return [Action("dispatch", self.run.id, ", ".join(self.run.runner_labels))]

    def find(self, stored: StoredWrite) -> EarlierWrite | Literal["unknown"]:
        """The listing lags, so a run that is not in it may exist."""
        # After a backup was restored, catching up finds a command whose run is days old.
        since = self.run.created_at - timedelta(days=self.config.jobs.catch_up_days)
        runs = list_runs(self.github, self.config.reproduce, self.request_id, since)
        return EarlierWrite(max(run["id"] for run in runs)) if runs else "unknown"

    def send(self, stored: StoredWrite) -> int | None:
        settings, labels = self.config.reproduce, json.dumps(self.run.runner_labels)
        inputs = {"request_id": self.request_id, "plan": encode_plan(self.run.plan), "runner_labels": labels}
        body = {"ref": settings.ref, "inputs": inputs, "return_run_details": True}
        answer = self.github.write("POST", f"/actions/workflows/{settings.workflow}/dispatches", body)
        return int(answer["workflow_run_id"]) if answer else None


@dataclass
class Cancellation(GitHubWrite):
    issue: int | None
    run_id: str
    workflow_run_id: int | None  # None in a dry run

    def __post_init__(self) -> None:
        self.key, self.number = f"cancel:{self.run_id}:{self.workflow_run_id}", self.issue or None

    def actions(self, is_edit: bool) -> list[Action]:
        return [Action("cancel", self.run_id)]

    @contextmanager
    def open(self) -> Iterator[Send]:
        yield self.send  # outside the budget for writes, so that a withdrawn run stops at once

    def send(self, stored: StoredWrite) -> None:
        self.github.write("POST", f"/actions/runs/{self.workflow_run_id}/cancel")


def cancel_run(
    outbox: Outbox, issue: int | None, run_id: str, workflow_run_id: int | None
) -> datetime | None:
    """When it was cancelled. None if GitHub declines, as it does for a run that has ended."""
    try:
        return outbox.send(Cancellation(outbox.runner_repository, issue, run_id, workflow_run_id)).at
    except GitHubError as error:
        if error.status != 409 and not error.is_absent:
            raise
        return None
