"""Which destination has had which week's digest. A digest's text is never stored."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from bot.store.base import Time, insert_new, metadata
from bot.store.writes import WriteStatus, writes

digest_destinations = sa.Table(
    "digest_destinations",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("since", Time, nullable=False),
)


@dataclass(frozen=True)
class Delivery:
    week: str
    destination: str
    status: WriteStatus
    at: datetime


def digest_key(week: str, destination: str) -> str:
    return f"digest:{week}:{destination}"


def enrol(connection: sa.Connection, names: Collection[str], moment: datetime) -> dict[str, datetime]:
    """Since when each has been a destination. One that is taken out and put back starts anew."""
    connection.execute(digest_destinations.delete().where(digest_destinations.c.name.not_in(names)))
    for name in sorted(names):
        insert_new(connection, digest_destinations, name=name, since=moment)
    return {row.name: row.since for row in connection.execute(digest_destinations.select())}


def find_deliveries(connection: sa.Connection, week: str | None = None) -> list[Delivery]:
    theirs = writes.c.key.startswith(digest_key(week, "") if week else "digest:")
    rows = connection.execute(writes.select().where(writes.c.number.is_(None), theirs).order_by(writes.c.key))
    named = ((row.key.split(":", 2), row) for row in rows)
    return [Delivery(week, destination, row.status, row.at) for (_, week, destination), row in named]
