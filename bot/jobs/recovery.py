"""Finding the jobs that nobody is running any more, and getting them going again."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import psutil
from dbos import DBOS

from bot.jobs.attempts import fail
from bot.jobs.services import Services
from bot.model.clock import now
from bot.store.base import Connection
from bot.store.workers import end_transactions, forget_workers, heartbeats
from bot.store.workflows import unfinished_jobs

log = logging.getLogger(__name__)


class Recovery:
    def __init__(self, services: Services, worker_id: str) -> None:
        self._services = services
        self._worker_id = worker_id
        self._running: set[str | None] = set()
        self._idle_last_time: set[str] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around the body of every workflow."""
        workflow_id = DBOS.workflow_id
        self._running.add(workflow_id)
        try:
            yield
        finally:
            self._running.discard(workflow_id)

    def look(self, worker_timeout: float) -> None:
        self._take_over_from_the_dead(worker_timeout)
        self._resume_our_abandoned()
        self._count_unrecorded_failures()

    def _take_over_from_the_dead(self, timeout: float) -> None:
        with self._services.engine.connect() as connection:
            dead = _dead_workers(connection, self._worker_id, timeout)
            if dead:
                end_transactions(connection, dead)
        if dead:
            recovered = DBOS.recover_workflows(dead)
            log.info("took over from stopped workers", extra={"workers": dead, "jobs": len(recovered)})
            with self._services.engine.begin() as connection:
                forget_workers(connection, dead)

    def _resume_our_abandoned(self) -> None:
        """When DBOS cannot write how a workflow ended, it stays pending under us and blocks its issue."""
        pending = DBOS.list_workflows(
            status="PENDING", executor_id=self._worker_id, load_input=False, load_output=False
        )
        idle = {workflow.workflow_id for workflow in pending} - self._running.copy()
        # One that is only starting or ending is not idle twice in a row.
        if abandoned := sorted(idle & self._idle_last_time):
            DBOS.resume_workflows(abandoned)
            log.warning("resumed jobs that an outage had cut off", extra={"jobs": len(abandoned)})
        self._idle_last_time = idle - set(abandoned)

    def _count_unrecorded_failures(self) -> None:
        """These could not even record their failure, because the database was down."""
        failed = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        for workflow in DBOS.list_workflows(status=failed, limit=100, load_input=False):
            with self._services.engine.connect() as connection:
                jobs = unfinished_jobs(connection, workflow_id=workflow.workflow_id)
            for job in jobs:
                fail(self._services, job, str(workflow.error or "it was cut off too often"))
            DBOS.delete_workflow(workflow.workflow_id)


def machine_name() -> str:
    """The same for two processes only if each can see the other's process id."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return socket.gethostname()


def _dead_workers(connection: Connection, own_id: str, timeout_seconds: float) -> list[str]:
    """Those silent for too long; and, at once, those of this machine whose process is gone."""
    silent_since, machine = now() - timedelta(seconds=timeout_seconds), machine_name()
    return [
        worker.id
        for worker in heartbeats(connection)
        if worker.id != own_id
        if worker.seen_at < silent_since or (worker.machine == machine and not _is_running(worker.pid))
    ]


def _is_running(pid: int) -> bool:
    try:
        return pid != os.getpid() and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
