"""The outbox's record of each write, by its key."""

import hashlib
import hmac
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.store.base import Time, insert, metadata
from bot.store.state import Slot

# "sending": a process is at it. "unconfirmed": it may or may not have arrived. "refused": it did not.
# "empty": there was nothing to send. "deleted": by a person, so it stays away.
WriteStatus = Literal["sending", "unconfirmed", "refused", "sent", "empty", "dry_run", "deleted"]
IN_DOUBT = ("sending", "unconfirmed")
TRIAGE = "triage"  # the purpose of the comment on the report itself
# The start of a stamp follows from the key alone.
PUBLIC_CHARACTERS = 8
_SECRET = Slot("stamp_secret", str)  # made with the table, so every backup has it

writes = sa.Table(
    "writes",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, index=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("at", Time, nullable=False),
    sa.Column("stamp", sa.Text, nullable=False),
    sa.Column("receipt", sa.BigInteger),
    sa.Column("text", sa.Text, nullable=False),
)
IS_POSTED_COMMENT = sa.and_(writes.c.key.startswith("comment:"), writes.c.status == "sent")


@dataclass(frozen=True)
class StoredWrite:
    key: str
    number: int | None
    status: WriteStatus
    at: datetime
    stamp: str  # hidden in what is posted, to find it again
    receipt: int | None = None  # GitHub's id of the comment or run
    text: str = ""


def comment_key(number: int, purpose: str) -> str:
    return f"comment:{number}:{purpose}"


def stamp_for(connection: sa.Connection, key: str) -> str:
    """The same after a backup is restored, and yet nobody can forge it."""
    signed = hmac.new(str(_SECRET.get(connection)).encode(), key.encode(), hashlib.sha256)
    return hashlib.sha256(key.encode()).hexdigest()[:PUBLIC_CHARACTERS] + signed.hexdigest()[:16]


def load_write(connection: sa.Connection, key: str) -> StoredWrite | None:
    row = connection.execute(writes.select().where(writes.c.key == key)).first()
    return StoredWrite(*row) if row else None


def replace_write(connection: sa.Connection, old: StoredWrite | None, new: StoredWrite) -> bool:
    """False when another process has changed it since `old` was read."""
    statement = (
        writes.update().filter_by(**asdict(old))
        if old
        else insert(connection, writes).on_conflict_do_nothing()
    )
    return connection.scalar(statement.values(asdict(new)).returning(writes.c.key)) is not None


def count_posted(connection: sa.Connection, number: int) -> int:
    return (
        connection.scalar(sa.select(sa.func.count()).where(writes.c.number == number, IS_POSTED_COMMENT)) or 0
    )


def prune_writes(connection: sa.Connection, before: datetime) -> None:
    """Comments stay, since they may be edited, and digests, since a week is sent once."""
    lasts = sa.or_(writes.c.key.startswith("comment:"), writes.c.key.startswith("digest:"))
    connection.execute(writes.delete().where(writes.c.at < before, ~lasts))
