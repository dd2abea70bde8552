"""The issues that the bot looks after. It leaves every other one alone, whatever happens to it."""

from datetime import datetime

import sqlalchemy as sa

from bot.store.base import Time, insert_new, metadata, upsert

watches = sa.Table(
    "watches",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True),
    # What was watched in a dry run is not acted on after it.
    sa.Column("live", sa.Boolean, primary_key=True),
    sa.Column("since", Time, nullable=False),
)


def watch(connection: sa.Connection, number: int, live: bool, since: datetime) -> None:
    insert_new(connection, watches, number=number, live=live, since=since)


def watched_since(connection: sa.Connection, number: int, live: bool) -> datetime | None:
    query = sa.select(watches.c.since).where(watches.c.number == number, watches.c.live == live)
    since: datetime | None = connection.scalar(query)
    return since


def watched_among(connection: sa.Connection, numbers: list[int]) -> set[int]:
    """Live or in a dry run."""
    return set(connection.scalars(sa.select(watches.c.number).where(watches.c.number.in_(numbers))))


def call_in(connection: sa.Connection, number: int, live: bool, at: datetime) -> None:
    """From then on the issue counts as new again."""
    since = max(at, watched_since(connection, number, live) or at)
    upsert(connection, watches, {"number": number, "live": live, "since": since})
