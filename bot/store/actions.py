"""What the bot did on GitHub, is about to do, or in a dry run would have done."""

from datetime import datetime
from typing import Literal, NamedTuple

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


class Action(NamedTuple):
    kind: ActionKind
    subject: str
    detail: str = ""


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


def confirm_actions(connection: sa.Connection, number: int | None, action: Action) -> None:
    pending = actions.update().where(*_same(number, action), actions.c.status == "pending")
    connection.execute(pending.values(status="done"))


def drop_unsent_actions(
    connection: sa.Connection, number: int | None, action: Action, rehearsed_too: bool = False
) -> None:
    unsent = ("pending", *HELD, *(["dry_run"] if rehearsed_too else []))
    connection.execute(actions.delete().where(*_same(number, action), actions.c.status.in_(unsent)))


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


def count_writes(connection: sa.Connection, since: datetime, live: bool = True, **columns: object) -> int:
    written = (*_sent_since(since, live), *_with(**columns))
    return connection.scalar(sa.select(sa.func.count()).where(*written)) or 0


def count_labelled_issues(connection: sa.Connection, since: datetime, besides: int, live: bool) -> int:
    labelled = (*_sent_since(since, live), actions.c.kind == "label", actions.c.number != besides)
    return connection.scalar(sa.select(sa.func.count(actions.c.number.distinct())).where(*labelled)) or 0


def _sent_since(since: datetime, live: bool) -> tuple[sa.ColumnElement[bool], ...]:
    return actions.c.at > since, actions.c.status.in_(["pending", "done"] if live else ["dry_run"])


def _same(number: int | None, action: Action) -> list[sa.ColumnElement[bool]]:
    # A week's digests differ only in their destination.
    detail = {"detail": action.detail} if action.kind == "digest" else {}
    return _with(number=number, kind=action.kind, subject=action.subject, **detail)


def _with(**columns: object) -> list[sa.ColumnElement[bool]]:
    return matching(actions, columns)
