"""What the bot did on GitHub, is about to do, or in a dry run would have done."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.base import Serial, Time, matching, metadata

ActionKind = Literal["label", "comment", "edit", "reaction", "dispatch", "cancel", "digest"]
# "pending" is written before the request, so one whose answer was lost can be checked.
# The last three are the brake's: it holds a label, in a dry run it would, or the owner has given that up.
Status = Literal["pending", "done", "dry_run", "held", "would_hold", "dropped"]
HELD: tuple[Status, ...] = ("held", "would_hold")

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


def confirm_labels(connection: sa.Connection, number: int, names: list[str]) -> None:
    connection.execute(
        actions.update().where(*_with(number=number, kind="label", subject=names)).values(status="done")
    )


def forget_labels(connection: sa.Connection, number: int, names: list[str]) -> None:
    connection.execute(actions.delete().where(*_with(number=number, kind="label", subject=names)))


def held_labels(connection: sa.Connection) -> dict[int, list[str]]:
    """By issue, oldest first."""
    held: dict[int, list[str]] = {}
    query = sa.select(actions.c.number, actions.c.subject).where(*_with(kind="label", status="held"))
    for number, name in connection.execute(query.order_by(actions.c.id)):
        held.setdefault(number, []).append(name)
    return held


def drop_held_labels(connection: sa.Connection, numbers: list[int]) -> None:
    held = _with(number=numbers, kind="label", status="held")
    connection.execute(actions.update().where(*held).values(status="dropped"))


def labelled_at(connection: sa.Connection, number: int) -> datetime | None:
    """When the bot last added a label to the issue."""
    added = _with(number=number, kind="label", status="done")
    moment: datetime | None = connection.scalar(sa.select(sa.func.max(actions.c.at)).where(*added))
    return moment


def confirm_comment(connection: sa.Connection, number: int, purpose: str) -> None:
    connection.execute(actions.update().where(*_pending_comment(number, purpose)).values(status="done"))


def drop_pending_comment(connection: sa.Connection, number: int, purpose: str) -> None:
    connection.execute(actions.delete().where(*_pending_comment(number, purpose)))


def drop_digest_action(connection: sa.Connection, week: str, destination: str) -> None:
    connection.execute(actions.delete().where(*_with(kind="digest", subject=week, detail=destination)))


def has_reacted(connection: sa.Connection, number: int, comment_id: int) -> bool:
    same = _with(number=number, kind="reaction", subject=str(comment_id))
    return connection.scalar(sa.select(actions.c.id).where(*same)) is not None


def count_writes(connection: sa.Connection, since: datetime, live: bool = True, **columns: object) -> int:
    written = (*_sent_since(since, live), *_with(**columns))
    return connection.scalar(sa.select(sa.func.count()).where(*written)) or 0


def count_labelled_issues(connection: sa.Connection, since: datetime, besides: int, live: bool) -> int:
    labelled = (*_sent_since(since, live), actions.c.kind == "label", actions.c.number != besides)
    return connection.scalar(sa.select(sa.func.count(actions.c.number.distinct())).where(*labelled)) or 0


def _sent_since(since: datetime, live: bool) -> tuple[sa.ColumnElement[bool], ...]:
    return actions.c.at > since, actions.c.status.in_(["pending", "done"] if live else ["dry_run"])


def _pending_comment(number: int, purpose: str) -> list[sa.ColumnElement[bool]]:
    return _with(number=number, kind=("comment", "edit"), subject=purpose, status="pending")


def _with(**columns: object) -> list[sa.ColumnElement[bool]]:
    return matching(actions, columns)
