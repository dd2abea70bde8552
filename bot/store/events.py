"""What happened to each issue and when, so that its state in a past week can be told."""

from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.store.base import Time, insert_new, metadata

EventKind = Literal[
    "closed",
    "reopened",
    "labeled",
    "unlabeled",
    "assigned",
    "unassigned",
    "comment_deleted",
    "command_answered",
    "plan_changed",
]

events = sa.Table(
    "events",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("at", Time, primary_key=True, index=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, primary_key=True),  # the label, the assignee or the comment's id
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("by_person", sa.Boolean, nullable=False),
)


def record_event(
    connection: sa.Connection,
    number: int,
    kind: EventKind,
    at: datetime,
    *,
    subject: str = "",
    actor: str = "",
    by_person: bool = True,
) -> None:
    insert_new(
        connection, events, number=number, at=at, kind=kind, subject=subject, actor=actor, by_person=by_person
    )


def subjects(
    connection: sa.Connection, number: int, kind: EventKind, after: datetime | None = None
) -> set[str]:
    """For "unlabeled", every label that was ever taken off the issue; and so on."""
    query = sa.select(events.c.subject).where(events.c.number == number, events.c.kind == kind)
    return set(connection.scalars(query.where(events.c.at > after) if after else query))
