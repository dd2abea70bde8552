"""DBOS keeps the jobs' state, and the inbox only their input."""

import json
import uuid

import sqlalchemy as sa
from alembic import op

from bot.model.clock import now
from bot.store.base import Serial, Time

revision = "0005"
down_revision = "0004"

_PARKED_SECONDS = 100 * 365 * 86400


def upgrade() -> None:
    inbox = op.create_table(
        "inbox",
        sa.Column("serial", Serial, primary_key=True),
        sa.Column("id", sa.Text(), nullable=False, unique=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), index=True),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), index=True),
        sa.Column("workflow_id", sa.Text(), index=True),
        sa.Column("cause", sa.Text()),
        sa.Column("payload", sa.Text(), nullable=False),
    )
    op.execute(
        "INSERT INTO inbox (id, kind, number, received_at, finished_at, workflow_id, payload)"
        " SELECT id, kind, number, created_at, finished_at, '', payload FROM jobs"
        " WHERE status = 'done' ORDER BY serial"
    )
    op.execute("UPDATE jobs SET kind = 'reread' WHERE kind IN ('embed_missing', 'review')")
    connection = op.get_bind()
    unfinished = sa.text("SELECT * FROM jobs WHERE status != 'done' ORDER BY serial")
    for job in connection.execute(unfinished.columns(created_at=sa.DateTime, due_at=Time)).all():
        payload = json.loads(job.payload)
        if job.kind == "missed_issue":  # version 1 answered no missed commands
            payload.setdefault("since", now().isoformat())
        if job.kind == "stop_run":
            payload["erased_at"] = now().isoformat()
        row = {"id": job.id, "kind": job.kind, "number": job.number, "received_at": job.created_at}
        row |= {"workflow_id": uuid.uuid4().hex, "cause": job.error, "payload": json.dumps(payload)}
        serial = connection.execute(inbox.insert().values(row).returning(inbox.c.serial)).scalar_one()
        _enqueue(connection, job, row["workflow_id"], serial)
    schema = "dbos" if connection.dialect.name == "postgresql" else None
    if sa.inspect(connection).has_table("workflow_status", schema):
        workflows = sa.table("workflow_status", sa.column("name"), schema=schema)
        connection.execute(workflows.delete().where(workflows.c.name == "run_job"))
    op.drop_table("jobs")


def _enqueue(
    connection: sa.Connection, job: sa.Row[tuple[object, ...]], workflow_id: str, serial: int
) -> None:
    from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

    is_parked = job.status == "parked"
    options: EnqueueOptions = {
        "workflow_id": workflow_id,
        "workflow_name": job.kind,
        "queue_name": "jobs",
        "app_version": "1",
        "queue_partition_key": job.kind if job.number is None else str(job.number),
        "priority": serial % (2**31 - 1) + 1,
        "attributes": {"failures": job.failures, "parked": is_parked},
        "delay_seconds": _PARKED_SECONDS if is_parked else max(0, (job.due_at - now()).total_seconds()),
    }
    client = DBOSClient(
        system_database_engine=connection.engine,
        application_name="llvm-triage",
        serializer=DBOSPortableJSONSerializer(),
        lazy=True,
    )
    client.enqueue_in_transaction(connection, options, job.id)
