"""Putting jobs on DBOS's queue. Each attempt at a job is one workflow, named for the job's kind."""

import uuid
from collections.abc import Callable
from typing import Any, TypeVar

from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from bot.store.base import Connection, Engine
from bot.store.inbox import Job, add_job, replace_workflow, without_workflow
from bot.store.workflows import JobStatus

APPLICATION = "llvm-triage"
# Never changed: a worker ignores jobs of another version, and ours must survive an upgrade.
APPLICATION_VERSION = "1"
QUEUE = "jobs"
# Few, because on SQLite webhooks wait meanwhile.
TAKEN_AT_ONCE = 20
# A parked job is one whose timer does not run out.
_PARKED_SECONDS = 100 * 365 * 86400

Handler = TypeVar("Handler", bound=Callable[..., object])
KINDS: dict[str, Callable[[Any, Any], object]] = {}


def handles(kind: str) -> Callable[[Handler], Handler]:
    """Declares a function of the services and a payload as a job. It may run twice.

    Queued jobs outlive an upgrade, so renaming a kind takes a migration.
    """

    def declare(handler: Handler) -> Handler:
        KINDS[kind] = handler
        return handler

    return declare


class JobQueue:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.client = DBOSClient(
            system_database_engine=engine,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
        )

    def submit(self, job: Job, delay_seconds: float = 0, cause: str | None = None) -> bool:
        with self._engine.begin() as connection:
            return self.add(connection, job, delay_seconds, cause)

    def add(
        self, connection: Connection, job: Job, delay_seconds: float = 0, cause: str | None = None
    ) -> bool:
        """False when a job with this id is queued or has succeeded. One that failed runs again."""
        return add_job(connection, job) and self._enqueue(connection, job, None, delay_seconds, cause)

    def take_in(self) -> int:
        """Enqueue some of the jobs that other processes have put in the inbox. Returns how many."""
        with self._engine.begin() as connection:
            return sum(
                self._enqueue(connection, job, None) for job in without_workflow(connection, TAKEN_AT_ONCE)
            )

    def postpone(self, job: JobStatus, cause: str, failures: int, seconds: float | None) -> None:
        """Without `seconds` it is parked. Unlike DBOS.sleep, a delay does not hold the issue's slot."""
        attributes = {"failures": failures, "parked": seconds is None}
        with self._engine.begin() as connection:
            delay = _PARKED_SECONDS if seconds is None else seconds
            self._enqueue(connection, job, job.workflow_id, delay, cause, attributes)

    def _enqueue(
        self,
        connection: Connection,
        job: Job | JobStatus,
        replaces: str | None,
        delay_seconds: float = 0,
        cause: str | None = None,
        attributes: dict[str, Any] | None = None,
    ) -> bool:
        workflow_id = uuid.uuid4().hex
        serial = replace_workflow(connection, job.id, replaces, workflow_id, cause)
        if serial is None:
            return False
        options: EnqueueOptions = {
            "workflow_id": workflow_id,
            "workflow_name": job.kind,
            "queue_name": QUEUE,
            "app_version": APPLICATION_VERSION,
            # One job at a time in each partition, so an issue's events never race.
            "queue_partition_key": job.kind if job.number is None else str(job.number),
            # Without it, SQLite before 3.42 loses the order within a second.
            "priority": serial % (2**31 - 1) + 1,
            "attributes": attributes or {},
        }
        if delay_seconds > 0 or replaces:
            options["delay_seconds"] = delay_seconds
        self.client.enqueue_in_transaction(connection, options, job.id)
        return True
