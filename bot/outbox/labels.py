"""Adding labels, and the brake that holds them back when far more issues than usual get one."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta

from bot.model.clock import now
from bot.outbox.outbox import Outbox
from bot.outbox.write import GitHubWrite
from bot.store.actions import (
    HELD,
    Action,
    Status,
    confirm_actions,
    count_labelled_issues,
    drop_unsent_actions,
    label_actions,
    record_action,
)
from bot.store.state import RELEASED_LABELS
from bot.store.writes import StoredWrite

log = logging.getLogger(__name__)


@dataclass
class NewLabels(GitHubWrite):
    """It needs no `find`: callers leave out the labels that the issue has or has had."""

    issue: int
    evidence: Mapping[str, str]  # by name

    def __post_init__(self) -> None:
        self.key, self.number = f"labels:{self.issue}:{','.join(sorted(self.evidence))}", self.issue

    def actions(self, is_edit: bool) -> list[Action]:
        return [Action("label", name, why) for name, why in self.evidence.items()]

    def send(self, stored: StoredWrite) -> None:
        self.github.write("POST", f"/issues/{self.issue}/labels", {"labels": list(self.evidence)})


def still_to_add(outbox: Outbox, number: int, wanted: Collection[str], seen: Collection[str]) -> list[str]:
    """Those of `wanted` that we never added and the owner never dropped. `seen` are or were on the issue."""
    finished = ("done", "dropped") if outbox.live else ("done", "dropped", "dry_run")
    with outbox.engine.begin() as connection:
        tried = label_actions(connection, number)
        settled = {name.casefold() for name in (*seen, *(name for name in tried if tried[name] in finished))}
        left = {name.casefold(): name for name in wanted if name.casefold() not in settled}
        for name, status in tried.items():
            if status == "pending" and name in seen:
                confirm_actions(connection, number, Action("label", name))
            elif status in HELD and name.casefold() not in left:
                drop_unsent_actions(connection, number, Action("label", name))
    return list(left.values())


def is_released(outbox: Outbox, number: int) -> bool:
    """Whether the owner has let this issue's labels past the brake."""
    with outbox.engine.connect() as connection:
        return bool(RELEASED_LABELS.of(str(number)).get(connection))


def add_labels(outbox: Outbox, number: int, evidence: Mapping[str, str]) -> None:
    write = NewLabels(outbox.repository, number, evidence)
    with outbox.engine.connect() as connection:
        labelled = count_labelled_issues(connection, now() - timedelta(hours=1), number, outbox.live)
    is_usual = labelled < outbox.settings.config.labels.issues_per_hour
    if is_usual or outbox.repository is None or is_released(outbox, number):
        outbox.send(write)
        return
    log.error("the brake is on: far more issues than usual were labelled this hour", extra={"number": number})
    with outbox.engine.begin() as connection:
        for action in write.actions(is_edit=False):
            drop_unsent_actions(connection, number, action, rehearsed_too=True)
            status: Status = "held" if outbox.live else "would_hold"
            record_action(connection, number, "label", status, action.subject, action.detail)
