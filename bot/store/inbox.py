"""Each job's input. DBOS is given only the job's id, because a deleted issue's text must be erasable."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.base import INSERTS, Serial, Time, metadata

inbox = sa.Table(
    "inbox",
    metadata,
    sa.Column("serial", Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),  # for a webhook, GitHub's delivery id
    sa.Column("kind", sa.Text, nullable=False),  # for a webhook, its event
    sa.Column("number", sa.BigInteger, index=True),
    sa.Column("received_at", Time, nullable=False),
    # When the payload was dropped. The row stays, to turn a repeat away.
    sa.Column("finished_at", Time, index=True),
    # Of the latest attempt; any other does nothing. NULL until a worker enqueues it, so webhooks stay cheap.
    sa.Column("workflow_id", sa.Text, index=True),
    sa.Column("cause", sa.Text),  # why the last attempt failed or waited, which may quote the payload
    sa.Column("payload", sa.Text, nullable=False),  # JSON
)
UNFINISHED = inbox.c.finished_at.is_(None)


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    number: int | None = None
    payload: str = "{}"


def issue_job(job_id: str, kind: str, number: int) -> Job:
    return Job(job_id, kind, number, json.dumps({"number": number}))


def triage_job(job_id: str, number: int) -> Job:
    """Decides on a stored issue again."""
    return issue_job(job_id, "triage", number)


def add_job(connection: sa.Connection, job: Job) -> bool:
    """Whether it will run: it is new, or its last attempt did not succeed."""
    row = vars(job) | {"received_at": now()}
    is_new = connection.scalar(_insert_new(connection.dialect.name), row) is not None
    return is_new or bool(retry_jobs(connection, [job.id]))


@cache
def _insert_new(dialect: str) -> sa.Executable:
    """Built once: building it takes longer than running it, and a webhook waits for both."""
    return INSERTS[dialect](inbox).on_conflict_do_nothing().returning(inbox.c.serial)


def retry_jobs(connection: sa.Connection, job_ids: Collection[str]) -> int:
    failed = inbox.update().where(inbox.c.id.in_(job_ids), inbox.c.cause.is_not(None))
    afresh = failed.values(workflow_id=None, cause=None, received_at=now())
    return len(connection.scalars(afresh.returning(inbox.c.id)).all())


def without_workflow(connection: sa.Connection, most: int) -> list[Job]:
    """Oldest first, and without their payloads."""
    query = sa.select(inbox.c.id, inbox.c.kind, inbox.c.number).where(UNFINISHED)
    query = query.where(inbox.c.workflow_id.is_(None))
    return [Job(*row) for row in connection.execute(query.order_by(inbox.c.serial).limit(most))]


def replace_workflow(
    connection: sa.Connection, job_id: str, old: str | None, new: str, cause: str | None
) -> int | None:
    """The job's place in the order of arrival, or None if it is finished or another process was quicker."""
    same = inbox.update().where(inbox.c.id == job_id, inbox.c.workflow_id == old, UNFINISHED)
    serial: int | None = connection.scalar(
        same.values(workflow_id=new, cause=cause).returning(inbox.c.serial)
    )
    return serial


def load_job(connection: sa.Connection, workflow_id: str) -> Job | None:
    query = sa.select(inbox.c.id, inbox.c.kind, inbox.c.number, inbox.c.payload)
    row = connection.execute(query.where(inbox.c.workflow_id == workflow_id, UNFINISHED)).first()
    return Job(*row) if row else None


def finish_jobs(connection: sa.Connection, **columns: object) -> None:
    emptied = {"payload": "{}", "cause": None, "finished_at": now()}
    connection.execute(inbox.update().where(UNFINISHED).filter_by(**columns).values(emptied))


def last_finished(connection: sa.Connection, most: int) -> list[tuple[str, datetime, datetime]]:
    """The kind of each job about an issue, and when it was received and finished. Latest first."""
    query = sa.select(inbox.c.kind, inbox.c.received_at, inbox.c.finished_at).where(~UNFINISHED)
    query = query.where(inbox.c.number.is_not(None)).order_by(inbox.c.finished_at.desc())
    return list(connection.execute(query.limit(most)))


def drop_jobs(connection: sa.Connection, job_ids: Collection[str]) -> None:
    connection.execute(inbox.delete().where(inbox.c.id.in_(job_ids)))
