"""Taking a `/reproduce` back: with `/reproduce cancel`, or by deleting it or editing it away."""

from collections.abc import Callable
from datetime import datetime

from bot.github.client import Json
from bot.github.errors import GitHubError
from bot.jobs.issues.snapshots import fetch_comments
from bot.jobs.queue import handles
from bot.jobs.reruns import workflow_runs
from bot.jobs.reruns.approval import RefusalError
from bot.jobs.reruns.orphaned_runs import revisit_comparisons
from bot.jobs.services import Services
from bot.model.errors import InputError
from bot.readers.commands.reproduce import is_command, parse_command
from bot.readers.github_json import is_hidden
from bot.store.approvals import cancelled_up_to, record_cancel
from bot.store.cases import end_rechecks, rechecked_case
from bot.store.runs import find_runs


def is_cancel(body: str) -> bool:
    return _verb(body) == "cancel"


def asks_for_a_run(body: str) -> bool:
    return _verb(body) in ("run", "recheck")


def _verb(body: str) -> str | None:
    try:
        return parse_command(body).verb if is_command(body) else None
    except InputError:
        return None


def cancel(services: Services, number: int, comment_id: int, written_at: datetime, waiting: bool) -> None:
    """Jobs that are retried overtake each other, so a cancel covers exactly the commands above it.

    `waiting` says that one of those has had no answer yet.
    """
    with services.engine.begin() as connection:
        is_retry = comment_id <= cancelled_up_to(connection, number)
        record_cancel(connection, number, comment_id)
        earlier = [run for run in find_runs(connection, number=number) if run.comment_id < comment_id]
    was_rechecked = _end_rechecks(services, number, lambda approval: approval < comment_id)
    active = [run for run in workflow_runs.unended_runs(services, number) if run.comment_id < comment_id]
    has_worked = is_retry and any(run.finished_at and run.finished_at >= written_at for run in earlier)
    if not (active or waiting or has_worked or was_rechecked):
        raise RefusalError("there is no run on this issue to cancel")
    for run in active:
        workflow_runs.cancel(services, run)


def check_not_cancelled(services: Services, number: int, comment_id: int) -> None:
    with services.engine.connect() as connection:
        if comment_id < cancelled_up_to(connection, number):
            raise RefusalError("the command was cancelled before its run could start")


def withdraw(services: Services, number: int, comment_id: int) -> None:
    """The comment asks for no run now, so a run that it started is stopped, and not rechecked."""
    _end_rechecks(services, number, lambda approval: approval == comment_id)
    for run in workflow_runs.unended_runs(services, number):
        if run.comment_id == comment_id:
            workflow_runs.cancel(services, run)


def withdraw_all_but(services: Services, number: int, listed: list[Json]) -> None:
    """Withdraws every command but those that stand among the issue's comments, as `listed` now."""
    standing = {one["id"] for one in listed if asks_for_a_run(one.get("body") or "") and not is_hidden(one)}
    _end_rechecks(services, number, lambda approval: approval not in standing)
    for run in workflow_runs.unended_runs(services, number):
        if run.comment_id not in standing and not run.is_on_open:
            workflow_runs.cancel(services, run)


@handles("check_commands")
def check_commands(services: Services, payload: Json) -> None:
    """A command can be hidden or edited without a webhook, and without moving the issue's date."""
    number = payload["number"]
    if services.repository and workflow_runs.unended_runs(services, number):
        try:
            withdraw_all_but(services, number, fetch_comments(services.repository, number))
        except GitHubError as error:
            if not error.is_absent:  # the sweep sees to an issue that has gone
                raise


def _end_rechecks(services: Services, number: int, is_withdrawn: Callable[[int], bool]) -> bool:
    """Whether a case was kept until now. `is_withdrawn` is given the approving comment's id."""
    with services.engine.begin() as connection:
        history = rechecked_case(connection, number)
        if history is None or not is_withdrawn(history.case.comment_id):
            return False
        end_rechecks(connection, number)
        revisit_comparisons(services, connection, number)
    return True
