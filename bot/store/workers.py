"""The workers' heartbeats."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.base import Time, metadata, upsert

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("machine", sa.Text, nullable=False),
    sa.Column("pid", sa.Integer, nullable=False),
    sa.Column("seen_at", Time, nullable=False),
)


def beat(
    connection: sa.Connection, worker_id: str, machine: str, pid: int, at: datetime | None = None
) -> None:
    upsert(connection, workers, {"id": worker_id, "machine": machine, "pid": pid, "seen_at": at or now()})


def count_workers(connection: sa.Connection, seen_after: datetime) -> int:
    return connection.scalar(sa.select(sa.func.count()).where(workers.c.seen_at > seen_after)) or 0


def heartbeats(connection: sa.Connection) -> Sequence[sa.Row[Any]]:
    return connection.execute(workers.select()).all()


def forget_workers(connection: sa.Connection, worker_ids: list[str]) -> None:
    connection.execute(workers.delete().where(workers.c.id.in_(worker_ids)))


def name_connections(engine: sa.Engine, worker_id: str) -> None:
    """So that another worker can find them."""
    if engine.dialect.name == "postgresql":
        sa.event.listen(engine, "do_connect", lambda *call: call[-1].update(application_name=worker_id))
        engine.dispose()


def end_transactions(connection: sa.Connection, worker_ids: list[str]) -> None:
    """A worker that froze or lost its network in a transaction would keep its locks for hours."""
    if connection.dialect.name == "postgresql":
        sessions = sa.table("pg_stat_activity", *map(sa.column, ("pid", "application_name", "xact_start")))
        theirs = sessions.c.application_name.in_(worker_ids), sessions.c.xact_start.is_not(None)
        connection.execute(sa.select(sa.func.pg_terminate_backend(sessions.c.pid)).where(*theirs))
