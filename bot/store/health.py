"""The state of the queue and the workers, as any process can see it."""

from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.actions import actions
from bot.store.base import DatabaseError
from bot.store.jobs import jobs
from bot.store.reports import count_to_reread
from bot.store.state import LAST_HEALTH_CHECK
from bot.store.workers import count_workers

LATENCY_SAMPLE = 1000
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
    moment = now()
    queued = jobs.c.status == "queued"

    def count(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        return connection.scalar(sa.select(sa.func.count()).select_from(table).where(*conditions)) or 0

    oldest = connection.scalar(sa.select(sa.func.min(jobs.c.due_at)).where(queued))
    return QueueState(
        workers=count_workers(connection, moment - timedelta(seconds=worker_timeout_seconds)),
        due=count(jobs, queued, jobs.c.due_at <= moment),
        delayed=count(jobs, queued, jobs.c.due_at > moment),
        oldest_due_seconds=round(max(0, (moment - oldest).total_seconds()), 1) if oldest else 0,
        stuck=count(jobs, _is_stuck(connection, worker_timeout_seconds)),
        retrying=count(jobs, queued, jobs.c.failures > 0),
        parked=count(jobs, jobs.c.status == "parked"),
        held_labels=count(actions, actions.c.status == "held"),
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


def stuck_jobs(connection: sa.Connection, patience_seconds: float) -> list[sa.RowMapping]:
    query = sa.select(jobs.c.id, jobs.c.kind, jobs.c.number, jobs.c.due_at)
    stuck = query.where(_is_stuck(connection, patience_seconds)).order_by(jobs.c.due_at)
    return list(connection.execute(stuck).mappings())


def _is_stuck(connection: sa.Connection, patience_seconds: float) -> sa.ColumnElement[bool]:
    """Overdue, and not for a backlog of issues: nothing moves, or later jobs have passed it."""
    patience, moment = timedelta(seconds=patience_seconds), now()
    of_an_issue = jobs.c.number.is_not(None)
    just_done = (jobs.c.status == "done", of_an_issue, jobs.c.finished_at > moment - patience)
    oldest_due = sa.select(sa.func.min(jobs.c.due_at)).where(jobs.c.status == "queued")
    near_the_front = jobs.c.due_at > (connection.scalar(oldest_due) or moment) - timedelta(hours=1)  # indexed
    reached = connection.scalar(sa.select(sa.func.max(jobs.c.created_at)).where(*just_done, near_the_front))
    overdue = sa.or_(
        sa.and_(of_an_issue, jobs.c.due_at < (reached or moment) - patience),
        sa.and_(~of_an_issue, jobs.c.due_at < moment - UPKEEP_PATIENCE),
    )
    return sa.and_(jobs.c.status == "queued", overdue)


def recent_latencies(connection: sa.Connection) -> list[float]:
    """Seconds from storing to finishing, for the latest deliveries about issues."""
    finished = (jobs.c.status == "done", jobs.c.kind.in_(["issues", "issue_comment"]))
    query = sa.select(jobs.c.created_at, jobs.c.finished_at).where(*finished).order_by(jobs.c.due_at.desc())
    return [(end - start).total_seconds() for start, end in connection.execute(query.limit(LATENCY_SAMPLE))]
