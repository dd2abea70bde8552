"""Adding labels. Each one mails a team, so every doubt counts against it."""

import logging
from datetime import timedelta

from bot.github.client import Repository
from bot.github.errors import GitHubError
from bot.github.issues import fetch_label_names
from bot.jobs.issues import snapshots
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.decision import Decision, Label
from bot.model.report import Report
from bot.store.actions import (
    HELD,
    Status,
    confirm_labels,
    count_labelled_issues,
    forget_labels,
    label_actions,
    record_labels,
)
from bot.store.events import subjects
from bot.store.state import RELEASED_LABELS, REPOSITORY_LABELS

log = logging.getLogger(__name__)


def labels_to_add(services: Services, number: int, report: Report, decision: Decision) -> list[Label]:
    """Those not there, never removed, never dropped by the owner, and never added by us before."""
    with services.engine.begin() as connection:
        tried = label_actions(connection, number)
        removed = subjects(connection, number, "unlabeled")
        # A request whose answer was lost did arrive if its label is there, or has been taken off since.
        if arrived := [name for name in (*(report.labels or ()), *removed) if tried.get(name) == "pending"]:
            confirm_labels(connection, number, arrived)
        finished = ("done", "dropped") if services.live else ("done", "dropped", "dry_run")
        settled = {
            name.casefold() for name in (*removed, *(name for name in tried if tried[name] in finished))
        }
        is_open_to_labels = services.settings.config.labels.enabled and report.state != "closed"
        wanted = {
            label.name.casefold(): label
            for label in (decision.labels if is_open_to_labels else ())
            if not label.present and label.name.casefold() not in settled
        }
        if needless := [name for name in tried if tried[name] in HELD and name.casefold() not in wanted]:
            forget_labels(connection, number, needless)
    return list(wanted.values())


def is_released(services: Services, number: int) -> bool:
    """Whether the owner has let this issue's labels past the brake."""
    with services.engine.connect() as connection:
        return bool(RELEASED_LABELS.of(str(number)).get(connection))


def apply_labels(services: Services, number: int, report: Report, decision: Decision) -> None:
    """A dry run takes every step but the last, so that it shows what going live would write."""
    if services.repository:
        snapshots.fetch_events(services, services.repository, number)
    evidence = {
        label.name: "; ".join(label.evidence) for label in labels_to_add(services, number, report, decision)
    }
    if services.repository:
        evidence = _existing(services, services.repository, evidence)
    if not evidence:
        return
    if services.repository and _brake_is_on(services, number) and not is_released(services, number):
        log.error(
            "the brake is on: far more issues than usual were labelled this hour", extra={"number": number}
        )
        _record(services, number, "held" if services.live else "would_hold", evidence)
    elif services.writable:
        _write(services, services.writable, number, evidence)
    else:
        _record(services, number, "dry_run", evidence)


def _write(services: Services, repository: Repository, number: int, evidence: dict[str, str]) -> None:
    repository.limits.check(writing=True)
    _record(services, number, "pending", evidence)
    try:
        repository.write("POST", f"/issues/{number}/labels", {"labels": list(evidence)})
    except GitHubError as error:
        if not error.may_have_arrived:
            with services.engine.begin() as connection:
                forget_labels(connection, number, list(evidence))
        raise
    _record(services, number, "done", evidence)


def refresh_label_names(services: Services, repository: Repository) -> list[str]:
    names = fetch_label_names(repository)
    with services.engine.begin() as connection:
        REPOSITORY_LABELS.set(connection, names)
    return names


def _existing(services: Services, repository: Repository, evidence: dict[str, str]) -> dict[str, str]:
    """Under the repository's own spelling. GitHub would create a label that it does not know."""
    if not evidence:
        return {}
    with services.engine.connect() as connection:
        names = REPOSITORY_LABELS.get(connection)
    spelling = {name.casefold(): name for name in names or refresh_label_names(services, repository)}
    if unknown := [name for name in evidence if name.casefold() not in spelling]:
        log.warning("the repository has no label %s; see `llvm-triage doctor`", ", ".join(unknown))
    return {spelling[name.casefold()]: why for name, why in evidence.items() if name not in unknown}


def _brake_is_on(services: Services, number: int) -> bool:
    with services.engine.connect() as connection:
        labelled = count_labelled_issues(connection, now() - timedelta(hours=1), number, services.live)
    return labelled >= services.settings.config.labels.issues_per_hour


def _record(services: Services, number: int, status: Status, evidence: dict[str, str]) -> None:
    with services.engine.begin() as connection:
        record_labels(connection, number, status, evidence)
