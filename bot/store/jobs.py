"""Each job's input and fate. DBOS queues only its id, so a payload can be dropped and a failure shown."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.base import INSERTS, Serial, Time, metadata

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("serial", Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),  # for a webhook, GitHub's delivery id
    sa.Column("kind", sa.Text, nullable=False),  # for a webhook, its event
    sa.Column("number", sa.BigInteger, index=True),
    sa.Column("status", sa.Text, nullable=False),  # "queued", "done" or "parked"
    # False until DBOS has it. A webhook leaves that to a worker, because it costs thrice this row.
    sa.Column("enqueued", sa.Boolean, nullable=False, index=True),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("created_at", Time, nullable=False),
    sa.Column("due_at", Time, nullable=False),
    sa.Column("finished_at", Time),
    sa.Column("payload", sa.Text, nullable=False),  # JSON; emptied once the job is done
    sa.Index(None, "status", "due_at"),
)


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    number: int | None = None
    payload: str = "{}"
    failures: int = 0
    serial: int = 0


def issue_job(job_id: str, kind: str, number: int) -> Job:
    return Job(job_id, kind, number, json.dumps({"number": number}))


def triage_job(job_id: str, number: int) -> Job:
    """Decides on a stored issue again."""
    return issue_job(job_id, "triage", number)


def add_job(connection: sa.Connection, job: Job, due_at: datetime, *, enqueued: bool = True) -> int | None:
    """Its place in the order of arrival if it has to run: it is new, or it is one that failed."""
    untried = {"status": "queued", "failures": 0, "error": None, "finished_at": None}
    fresh = untried | {"due_at": due_at, "enqueued": enqueued}
    row = {"id": job.id, "kind": job.kind, "number": job.number, "payload": job.payload, "created_at": now()}
    serial: int | None = connection.scalar(_insert_new(connection.dialect.name), row | fresh)
    if serial is None:
        failed = jobs.update().where(jobs.c.id == job.id, jobs.c.status != "done", jobs.c.failures > 0)
        serial = connection.scalar(failed.values(fresh).returning(jobs.c.serial))
    return serial


@cache
def _insert_new(dialect: str) -> sa.Executable:
    """Built once: building it takes longer than running it, and a webhook waits for both."""
    return INSERTS[dialect](jobs).on_conflict_do_nothing().returning(jobs.c.serial)


def take_unenqueued(connection: sa.Connection, most: int) -> list[Job]:
    """Oldest first and without payloads. They are marked as enqueued, so enqueue them before committing."""
    query = sa.select(jobs.c.id, jobs.c.kind, jobs.c.number, jobs.c.serial).where(
        jobs.c.enqueued == sa.false()
    )
    found = [
        Job(**row)
        for row in connection.execute(query.order_by(jobs.c.serial).limit(most).with_for_update()).mappings()
    ]
    if not found:
        return []
    # SQLite has no row locks, so another worker may have been quicker.
    taking = jobs.update().where(
        jobs.c.serial.in_(job.serial for job in found), jobs.c.enqueued == sa.false()
    )
    taken = set(connection.scalars(taking.values(enqueued=True).returning(jobs.c.serial)))
    return [job for job in found if job.serial in taken]


def load_job(connection: sa.Connection, job_id: str) -> Job | None:
    """None unless it is waiting to run."""
    row = connection.execute(jobs.select().where(jobs.c.id == job_id, jobs.c.status == "queued")).first()
    return Job(row.id, row.kind, row.number, row.payload, row.failures, row.serial) if row else None


def is_waiting(connection: sa.Connection, kind: str) -> bool:
    query = sa.select(jobs.c.id).where(jobs.c.status == "queued", jobs.c.kind == kind).limit(1)
    return connection.scalar(query) is not None


def finish_job(connection: sa.Connection, job_id: str) -> None:
    _update(connection, job_id, status="done", finished_at=now(), payload="{}", error=None)


def drop_superseded(connection: sa.Connection, job: Job) -> None:
    """A scheduled job, which has no payload, stands for those of its kind that were parked before it."""
    if job.payload == "{}":
        same = (jobs.c.status == "parked", jobs.c.kind == job.kind, jobs.c.payload == "{}")
        connection.execute(jobs.delete().where(*same))


def drop_jobs(connection: sa.Connection, job_ids: Collection[str]) -> None:
    connection.execute(jobs.delete().where(jobs.c.id.in_(job_ids)))


def park_job(connection: sa.Connection, job_id: str, failures: int, error: str) -> None:
    _update(connection, job_id, status="parked", finished_at=now(), failures=failures, error=error)


def postpone_job(connection: sa.Connection, job_id: str, failures: int, error: str, due_at: datetime) -> None:
    _update(connection, job_id, failures=failures, error=error, due_at=due_at)


def failed_jobs(connection: sa.Connection, limit: int | None = None) -> list[sa.RowMapping]:
    """Parked jobs and those waiting for another attempt, newest first."""
    shown = [column for column in jobs.c if column.name != "payload"]
    query = sa.select(*shown).where(jobs.c.status.in_(["queued", "parked"]), jobs.c.failures > 0)
    return list(connection.execute(query.order_by(jobs.c.created_at.desc()).limit(limit)).mappings())


def _update(connection: sa.Connection, job_id: str, **values: object) -> None:
    connection.execute(jobs.update().where(jobs.c.id == job_id, jobs.c.status == "queued").values(values))
