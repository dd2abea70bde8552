"""Which destination has had which week's digest. A digest's text is never stored."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.store.base import Time, insert, metadata

# "sending": a process is at it. "unconfirmed": it may or may not have arrived. "refused": it did not.
DeliveryStatus = Literal["sending", "unconfirmed", "refused", "sent", "empty", "dry_run"]

digest_destinations = sa.Table(
    "digest_destinations",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("since", Time, nullable=False),
)

digest_deliveries = sa.Table(
    "digest_deliveries",
    metadata,
    sa.Column("week", sa.Text, primary_key=True),
    sa.Column("destination", sa.Text, primary_key=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("at", Time, nullable=False),
    sa.Column("stamp", sa.Text, nullable=False),
)


@dataclass(frozen=True)
class Delivery:
    week: str
    destination: str
    status: DeliveryStatus
    at: datetime
    # Random, and hidden in the digest: it finds one whose answer was lost.
    stamp: str


def enrol(connection: sa.Connection, names: Collection[str], moment: datetime) -> dict[str, datetime]:
    """Since when each has been a destination. One that is taken out and put back starts anew."""
    connection.execute(digest_destinations.delete().where(digest_destinations.c.name.not_in(names)))
    for name in sorted(names):
        statement = insert(connection, digest_destinations).values(name=name, since=moment)
        connection.execute(statement.on_conflict_do_nothing())
    return {row.name: row.since for row in connection.execute(digest_destinations.select())}


def find_deliveries(connection: sa.Connection, **columns: str) -> list[Delivery]:
    query = digest_deliveries.select().filter_by(**columns).order_by(*digest_deliveries.primary_key)
    return [Delivery(**row) for row in connection.execute(query).mappings()]


def replace_delivery(connection: sa.Connection, old: Delivery | None, new: Delivery) -> bool:
    """False when another process has changed it since `old` was read."""
    statement = (
        digest_deliveries.update().filter_by(**asdict(old))
        if old
        else insert(connection, digest_deliveries).on_conflict_do_nothing()
    )
    return connection.scalar(statement.values(asdict(new)).returning(digest_deliveries.c.week)) is not None
