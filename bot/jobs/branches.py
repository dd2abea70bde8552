"""The scheduled job that follows the branches, and with them each culprit."""

import logging

from bot.github.client import Json
from bot.github.errors import GitHubError, RateLimitError
from bot.history.branches.backports import Backports
from bot.history.branches.culprits import Tracer
from bot.history.branches.recorder import AllowanceSpentError, Recorder
from bot.jobs.queue import handles
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.culprit_history import CulpritHistory
from bot.store.culprit_histories import (
    blaming_issues,
    histories_of_issues,
    keep_only_histories_of,
    save_histories,
)
from bot.store.inbox import triage_job
from bot.store.reports import GONE, load_report
from bot.store.writes import TRIAGE, comment_key, load_write

log = logging.getLogger(__name__)


@handles("follow_branches")
def follow_branches(services: Services, _payload: Json) -> None:
    repository, settings = services.repository, services.settings.config.branches
    if repository is None:
        return
    with services.engine.connect() as connection:
        issues = blaming_issues(connection) if settings.enabled else []
    with services.engine.begin() as connection:
        keep_only_histories_of(connection, {issue.number for issue in issues})
    recorder = Recorder(repository, services.engine, settings)
    try:
        if not (settings.enabled and recorder.update()):
            return
    except AllowanceSpentError:
        log.info("the branches are not read to their ends yet; the next round goes on")
        return
    tracer = Tracer(repository, services.engine, settings.main, recorder.allowance)
    backports = Backports(repository, services.engine, recorder.allowance)
    for issue in issues:
        try:
            found = tracer.histories(issue)
            if any(branch.lacks for history in found for branch in history.branches):
                with services.engine.connect() as connection:
                    stored = load_report(connection, issue.number)
                found = [backports.noted_in(history, stored.report) for history in found if stored]
            _save(services, issue.number, found)
        except (AllowanceSpentError, RateLimitError):
            continue  # the others may need no request
        except GitHubError as error:
            log.warning("no look-up for the history: %s", error, extra={"number": issue.number})


def _save(services: Services, number: int, found: list[CulpritHistory]) -> None:
    found.sort(key=lambda history: history.culprit.sha if history.culprit else "")
    with services.engine.begin() as connection:
        before = histories_of_issues(connection, [number]).get(number, [])
        if found == before:
            return
        stored = load_report(connection, number)
        if stored is None or stored.report.state in GONE:  # it was erased during this round
            return
        save_histories(connection, number, found)
        # Our comment names the revert. An edit sends no mail.
        if _reverts(found) != _reverts(before) and load_write(connection, comment_key(number, TRIAGE)):
            services.queue.add(connection, triage_job(f"reverted:{number}:{now()}", number))


def _reverts(histories: list[CulpritHistory]) -> list[object]:
    return [(history.reverted_by, history.relanded_by) for history in histories if history.reverted_by]
