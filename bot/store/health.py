"""The state of the queue and the workers, as any process can see it."""

from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.actions import actions
from bot.store.base import DatabaseError
from bot.store.inbox import last_finished
from bot.store.reports import count_to_reread
from bot.store.state import LAST_HEALTH_CHECK
from bot.store.workers import count_workers
from bot.store.workflows import JobStatus, unfinished_jobs

_SAMPLE = 1000
# Scheduled jobs wait for each other, and retraining or embedding a history takes minutes.
UPKEEP_PATIENCE = timedelta(minutes=30)


@dataclass(frozen=True)
class QueueState:
    workers: int
    due: int
    delayed: int
    oldest_due_seconds: float
    stuck: int
    retrying: int
    parked: int
    held_labels: int
    reports_to_reread: int


def queue_state(connection: sa.Connection, worker_timeout_seconds: float) -> QueueState:
    moment, jobs = now(), unfinished_jobs(connection)
    queued = [job for job in jobs if not job.parked]
    due = [job.due_at for job in queued if job.due_at <= moment]
    return QueueState(
        workers=count_workers(connection, moment - timedelta(seconds=worker_timeout_seconds)),
        due=len(due),
        delayed=len(queued) - len(due),
        oldest_due_seconds=round((moment - min(due, default=moment)).total_seconds(), 1),
        stuck=len(stuck_among(connection, jobs, worker_timeout_seconds)),
        retrying=sum(job.failures > 0 for job in queued),
        parked=len(jobs) - len(queued),
        held_labels=connection.scalar(sa.select(sa.func.count()).where(actions.c.status == "held")) or 0,
        reports_to_reread=count_to_reread(connection),
    )


def takes_writes(engine: sa.Engine) -> bool:
    """A full disk still answers reads."""
    try:
        with engine.begin() as connection:
            LAST_HEALTH_CHECK.set(connection, now())
    except DatabaseError:
        return False
    return True


def stuck_among(connection: sa.Connection, jobs: list[JobStatus], patience_seconds: float) -> list[JobStatus]:
    """Overdue, and not for a backlog of issues: nothing moves, or later jobs have passed it."""
    patience, moment = timedelta(seconds=patience_seconds), now()
    overdue = [job for job in jobs if job.due_at < moment - (patience if job.number else UPKEEP_PATIENCE)]
    finished = last_finished(connection, _SAMPLE) if overdue else []
    reached = max((start for _, start, end in finished if end > moment - patience), default=moment)
    return [job for job in overdue if not job.number or job.due_at < reached - patience]


def recent_latencies(connection: sa.Connection) -> list[float]:
    """Seconds from storing to finishing, for the latest deliveries about issues."""
    finished = last_finished(connection, _SAMPLE)
    return [
        (end - start).total_seconds() for kind, start, end in finished if kind in ("issues", "issue_comment")
    ]
