"""Who put which labels on each issue."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from bot.store.actions import actions
from bot.store.events import events
from bot.store.reports import reports, still_exists


@dataclass(frozen=True)
class LabelHistory:
    number: int
    labels: Sequence[str] | None
    added_by_bot: dict[str, datetime]
    events: Sequence[sa.Row[Any]]  # labelling, unlabelling and closing, oldest first


def label_histories(connection: sa.Connection) -> list[LabelHistory]:
    """One for each issue, by rising number."""
    added: dict[int, dict[str, datetime]] = defaultdict(dict)
    # A pending label may have reached GitHub with only the answer lost.
    ours = sa.select(actions.c.number, actions.c.subject, actions.c.at).where(
        actions.c.kind == "label", actions.c.status.in_(("done", "pending"))
    )
    for number, label, at in connection.execute(ours.order_by(actions.c.at)):
        added[number][label] = at

    happened = defaultdict(list)
    seen = events.select().where(events.c.kind.in_(("labeled", "unlabeled", "closed")))
    for event in connection.execute(seen.order_by(events.c.at, events.c.kind)):
        happened[event.number].append(event)

    issues = sa.select(reports.c.number, reports.c.labels).where(reports.c.kind == "issue", still_exists())
    return [
        LabelHistory(number, labels, added.get(number, {}), happened.get(number, ()))
        for number, labels in connection.execute(issues.order_by(reports.c.number))
    ]
