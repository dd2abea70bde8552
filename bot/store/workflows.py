"""The jobs' state, read from DBOS's table of workflows, so that the web server need not import DBOS."""

from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.inbox import UNFINISHED, inbox

_SHOWN = ("id", "kind", "number", "received_at", "cause", "workflow_id")


@dataclass(frozen=True)
class JobStatus:
    id: str
    kind: str
    number: int | None
    received_at: datetime
    cause: str | None
    workflow_id: str | None
    due_at: datetime
    starts: int = 0  # of this workflow; more than one means that it was cut off
    # The workflow's attributes.
    failures: int = 0
    parked: bool = False
    deaths: int = 0  # how often its worker died while running it on its own


def _workflow_table(connection: sa.Connection) -> sa.TableClause:
    return sa.table(
        "workflow_status",
        *map(sa.column, ("workflow_uuid", "delay_until_epoch_ms", "recovery_attempts")),
        sa.column("attributes", sa.JSON),
        schema="dbos" if connection.dialect.name == "postgresql" else None,
    )


def unfinished_jobs(connection: sa.Connection, **columns: object) -> list[JobStatus]:
    """In the order of arrival."""
    shown = (inbox.c[name] for name in _SHOWN)
    query = sa.select(*shown, inbox.c.serial).where(UNFINISHED).filter_by(**columns)
    # Sorted here, because SQLite would walk the whole table for an ORDER BY.
    rows, workflows = sorted(connection.execute(query), key=lambda row: row.serial), {}
    if any(row.workflow_id for row in rows):  # DBOS has no tables until a worker has run
        table = _workflow_table(connection)
        theirs = table.c.workflow_uuid.in_(query.with_only_columns(inbox.c.workflow_id))
        workflows = {one.workflow_uuid: one for one in connection.execute(table.select().where(theirs))}
    found = []
    for row in rows:
        workflow = workflows.get(row.workflow_id)
        timer, starts, attributes = workflow[1:] if workflow else (None, 0, None)
        due_at = datetime.fromtimestamp(timer / 1000, UTC) if timer else row.received_at
        named = {name: row._mapping[name] for name in _SHOWN} | (attributes or {})
        found.append(JobStatus(due_at=due_at, starts=starts or 0, **named))
    return found


def failed_jobs(connection: sa.Connection) -> list[JobStatus]:
    """Parked jobs and those waiting for another attempt, newest first."""
    return [job for job in reversed(unfinished_jobs(connection)) if job.failures]


def delayed_jobs(connection: sa.Connection) -> list[JobStatus]:
    """Those that have not failed, and wait for a later time. The first to be due comes first."""
    delayed = (job for job in unfinished_jobs(connection) if not job.failures and job.due_at > now())
    return sorted(delayed, key=lambda job: job.due_at)


def is_waiting(connection: sa.Connection, kind: str) -> bool:
    return any(not job.parked for job in unfinished_jobs(connection, kind=kind))
