"""Small named values: cursors, deadlines and cached look-ups."""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from bot.clock import now
from bot.store.base import Time, insert, metadata, upsert

state = sa.Table(
    "state",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.JSON, nullable=False),
    sa.Column("expires_at", Time, index=True),
)


def get_value(connection: sa.Connection, key: str) -> Any:
    """None when it was never set, or has expired."""
    fresh = sa.or_(state.c.expires_at.is_(None), state.c.expires_at > now())
    return connection.scalar(sa.select(state.c.value).where(state.c.key == key, fresh))


def set_value(connection: sa.Connection, key: str, value: object, lifetime: timedelta | None = None) -> None:
    upsert(connection, state, {"key": key, "value": value, "expires_at": lifetime and now() + lifetime})


def set_once(connection: sa.Connection, key: str, value: object) -> None:
    connection.execute(insert(connection, state).values(key=key, value=value).on_conflict_do_nothing())


def clear_value(connection: sa.Connection, key: str) -> None:
    connection.execute(state.delete().where(state.c.key == key))


def prune_values(connection: sa.Connection) -> None:
    connection.execute(state.delete().where(state.c.expires_at < now()))
