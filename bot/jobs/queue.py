"""Putting jobs on DBOS's queue, in the same transaction as their rows."""

from datetime import timedelta

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from bot.model.clock import now
from bot.store.base import Connection, Engine
from bot.store.jobs import Job, add_job, take_unenqueued

APPLICATION = "llvm-triage"
# Never changed: a worker ignores jobs of another version, and ours must survive an upgrade.
APPLICATION_VERSION = "1"
QUEUE = "jobs"
WORKFLOW = "run_job"
# Few, because on SQLite webhooks wait meanwhile.
TAKEN_AT_ONCE = 20


def migrate_queue(engine: Engine) -> None:
    """Create or update DBOS's own tables, beside ours."""
    DBOS.migrate(engine.url.render_as_string(hide_password=False))


class JobQueue:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._client = DBOSClient(
            system_database_engine=engine,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
        )

    def submit(self, job: Job, delay_seconds: float = 0) -> bool:
        with self._engine.begin() as connection:
            return self.add(connection, job, delay_seconds)

    def add(self, connection: Connection, job: Job, delay_seconds: float = 0) -> bool:
        """False when a job with this id is waiting or has succeeded. One that failed runs again."""
        serial = add_job(connection, job, now() + timedelta(seconds=delay_seconds))
        if serial is not None:
            self.enqueue(connection, job, serial, delay_seconds)
        return serial is not None

    def take_in(self) -> int:
        """Enqueue some of the deliveries that the web server has stored. Returns how many."""
        with self._engine.begin() as connection:
            stored = take_unenqueued(connection, TAKEN_AT_ONCE)
            for job in stored:
                self.enqueue(connection, job, job.serial, 0)
        return len(stored)

    def enqueue(self, connection: Connection, job: Job, serial: int, delay_seconds: float) -> None:
        """One attempt at a job that is stored already."""
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": QUEUE,
            "app_version": APPLICATION_VERSION,
            # One job at a time in each partition, so an issue's events never race.
            "queue_partition_key": job.kind if job.number is None else str(job.number),
            # Without it, SQLite before 3.42 loses the order within a second.
            "priority": serial % (2**31 - 1) + 1,
        }
        if delay_seconds > 0:
            options["delay_seconds"] = delay_seconds
        self._client.enqueue_in_transaction(connection, options, job.id)
