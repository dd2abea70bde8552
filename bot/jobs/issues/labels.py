"""Which labels an issue is to get. Each one mails a team, so every doubt counts against it."""

import logging

from bot.github.client import Repository
from bot.github.issues import fetch_label_names
from bot.jobs.issues import snapshots
from bot.jobs.services import Services
from bot.model.decision import Decision
from bot.model.report import Report
from bot.outbox.labels import add_labels, still_to_add
from bot.store.events import subjects
from bot.store.state import REPOSITORY_LABELS

log = logging.getLogger(__name__)


def labels_to_add(services: Services, number: int, report: Report, decision: Decision) -> dict[str, str]:
    """Each one's evidence, by its name."""
    with services.engine.connect() as connection:
        seen = {*(report.labels or ()), *subjects(connection, number, "unlabeled")}
    is_open_to_labels = services.settings.config.labels.enabled and report.state != "closed"
    wanted = {
        label.name: "; ".join(label.evidence)
        for label in decision.labels
        if is_open_to_labels and not label.present
    }
    return {name: wanted[name] for name in still_to_add(services.outbox, number, wanted, seen)}


def apply_labels(services: Services, number: int, report: Report, decision: Decision) -> None:
    if services.repository:
        snapshots.fetch_events(services, services.repository, number)
    evidence = labels_to_add(services, number, report, decision)
    if services.repository:
        evidence = _existing(services, services.repository, evidence)
    if evidence:
        add_labels(services.outbox, number, evidence)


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
