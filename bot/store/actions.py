"""What the bot did on GitHub, is about to do, or in a dry run would have done."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.clock import now
from bot.store.base import Serial, Time, metadata

ActionKind = Literal["label", "comment", "edit", "reaction", "dispatch", "cancel", "digest"]
# "pending" is written before the request, so one whose answer was lost can be checked. "held" is the brake.
Status = Literal["pending", "done", "dry_run", "held"]

actions = sa.Table(
    "actions",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("at", Time, nullable=False, index=True),
    sa.Column("number", sa.BigInteger, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),  # the label's name, or which of our comments
    sa.Column("detail", sa.Text, nullable=False),  # the label's evidence, or the comment's text
)


def record_action(
    connection: sa.Connection,
    number: int | None,
    kind: ActionKind,
    status: Status,
    subject: str,
    detail: str = "",
    at: datetime | None = None,
) -> int:
    row = {
        "at": at or now(),
        "number": number,
        "kind": kind,
        "status": status,
        "subject": subject,
        "detail": detail,
    }
    return int(connection.execute(actions.insert().values(row).returning(actions.c.id)).scalar_one())


def set_status(connection: sa.Connection, status: Status, *conditions: sa.ColumnElement[bool]) -> None:
    connection.execute(actions.update().where(*conditions).values(status=status))


def label_actions(connection: sa.Connection, number: int) -> dict[str, Status]:
    """Each label that the bot has wanted on the issue, and how far that got."""
    query = sa.select(actions.c.subject, actions.c.status).where(
        actions.c.number == number, actions.c.kind == "label"
    )
    return {row.subject: row.status for row in connection.execute(query)}


def record_labels(
    connection: sa.Connection, number: int, status: Status, evidence: Mapping[str, str]
) -> None:
    """One row for each label of an issue, which moves on from status to status."""
    same = (actions.c.number == number, actions.c.kind == "label", actions.c.subject.in_(evidence))
    connection.execute(actions.delete().where(*same))
    for name, detail in evidence.items():
        record_action(connection, number, "label", status, name, detail)


def count_writes(connection: sa.Connection, since: datetime, *conditions: sa.ColumnElement[bool]) -> int:
    return connection.scalar(sa.select(sa.func.count()).where(*_sent_since(since), *conditions)) or 0


def count_labelled_issues(connection: sa.Connection, since: datetime, besides: int) -> int:
    labelled = (*_sent_since(since), actions.c.kind == "label", actions.c.number != besides)
    return connection.scalar(sa.select(sa.func.count(actions.c.number.distinct())).where(*labelled)) or 0


def _sent_since(since: datetime) -> tuple[sa.ColumnElement[bool], ...]:
    return actions.c.at > since, actions.c.status.in_(["pending", "done"])
