"""The bot's comments on GitHub: one for each issue and purpose."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.store.base import Time, metadata, upsert

TRIAGE = "triage"  # the purpose of the comment on the report itself

own_comments = sa.Table(
    "own_comments",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("purpose", sa.Text, primary_key=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("at", Time, nullable=False),
    sa.Column("stamp", sa.Text, nullable=False),
    sa.Column("comment_id", sa.BigInteger),
    sa.Column("body", sa.Text, nullable=False),
)


@dataclass(frozen=True)
class OwnComment:
    number: int
    purpose: str
    # "sending": the request may or may not have arrived. "deleted": by a person, or its record
    # was lost, so it stays away.
    status: Literal["dry_run", "sending", "refused", "posted", "deleted"]
    at: datetime
    # Hidden in the comment, to find one whose answer was lost. Random, so that no one can forge it.
    stamp: str
    body: str
    comment_id: int | None = None


def load_own_comment(connection: sa.Connection, number: int, purpose: str) -> OwnComment | None:
    query = own_comments.select().where(own_comments.c.number == number, own_comments.c.purpose == purpose)
    row = connection.execute(query).mappings().first()
    return OwnComment(**row) if row else None


def count_posted(connection: sa.Connection, number: int) -> int:
    posted = (own_comments.c.number == number, own_comments.c.status == "posted")
    return connection.scalar(sa.select(sa.func.count()).where(*posted)) or 0


def save_own_comment(connection: sa.Connection, comment: OwnComment) -> None:
    upsert(connection, own_comments, asdict(comment))
