"""Taking a `/reproduce` back: with `/reproduce cancel`, or by deleting it or editing it away."""

from collections.abc import Callable, Collection
from datetime import datetime

from bot.jobs.reruns import following, rehearsing
from bot.jobs.reruns.approval import RefusalError
from bot.jobs.services import Services
from bot.model.errors import InputError
from bot.readers.commands.reproduce import is_command, parse_command
from bot.store.approvals import cancelled_up_to, record_cancel
from bot.store.rechecks import end_rechecks, load_kept_rerun
from bot.store.runs import StoredRun, find_runs


def is_cancel(body: str) -> bool:
    try:
        return is_command(body) and parse_command(body).verb == "cancel"
    except InputError:
        return False


def cancel(services: Services, number: int, comment_id: int, written_at: datetime, waiting: bool) -> None:
    """Jobs that are retried overtake each other, so a cancel covers exactly the commands above it.

    `waiting` says that one of those has had no answer yet.
    """
    with services.engine.begin() as connection:
        is_retry = comment_id <= cancelled_up_to(connection, number)
        record_cancel(connection, number, comment_id)
        earlier = [run for run in find_runs(connection, number=number) if run.comment_id < comment_id]
    was_rechecked = _end_rechecks(services, number, lambda approval: approval < comment_id)
    active = [run for run in rehearsing.unended_runs(services, number) if run.comment_id < comment_id]
    has_worked = is_retry and any(run.finished_at and run.finished_at >= written_at for run in earlier)
    if not (active or waiting or has_worked or was_rechecked):
        raise RefusalError("there is no run on this issue to cancel")
    for run in active:
        _stop(services, run)


def check_not_cancelled(services: Services, number: int, comment_id: int) -> None:
    with services.engine.connect() as connection:
        if comment_id < cancelled_up_to(connection, number):
            raise RefusalError("the command was cancelled before its run could start")


def withdraw(services: Services, number: int, comment_id: int) -> None:
    """The comment holds no command now, so a run that it started is stopped, and not rechecked."""
    _end_rechecks(services, number, lambda approval: approval == comment_id)
    for run in rehearsing.unended_runs(services, number):
        if run.comment_id == comment_id:
            _stop(services, run)


def withdraw_all_but(services: Services, number: int, standing: Collection[int]) -> None:
    _end_rechecks(services, number, lambda approval: approval not in standing)
    for run in rehearsing.unended_runs(services, number):
        if run.comment_id not in standing:
            _stop(services, run)


def _end_rechecks(services: Services, number: int, is_withdrawn: Callable[[int], bool]) -> bool:
    """Whether that stopped any from coming. `is_withdrawn` is given the approving comment's id."""
    with services.engine.begin() as connection:
        kept = load_kept_rerun(connection, number)
        if kept is None or kept.ended or not is_withdrawn(kept.comment_id):
            return False
        end_rechecks(connection, kept)
    return services.settings.config.recheck.enabled or kept.was_asked_for


def _stop(services: Services, run: StoredRun) -> None:
    (following.cancel if services.live else rehearsing.cancel)(services, run)
