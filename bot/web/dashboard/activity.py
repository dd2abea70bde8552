"""What the bot did or would have done, and the jobs that failed or wait."""

import shlex

from pydantic import Field

from bot.digest.channels import topic_sent_to
from bot.model.topic import TopicName
from bot.store.actions import ActionKind, Status
from bot.store.base import Connection
from bot.store.dashboard import ActionFilter, count_actions, find_actions, headings
from bot.store.digest_queries import titles_about
from bot.store.health import queue_state
from bot.store.workflows import JobStatus, delayed_jobs, failed_jobs
from bot.web.dashboard.pages import PageRequest, Paging, Query, View, Words

PAGE_SIZE = 50
_MOST_JOBS = 20


class ActivityQuery(Query):
    kind: ActionKind | None = None
    status: Status | None = None
    number: int | None = Field(None, ge=1, lt=2**63)
    topic: TopicName | None = None
    week: Words | None = None
    removed: bool = False


def activity_page(request: PageRequest) -> View:
    connection, query = request.connection, request.query(ActivityQuery)
    paging = Paging(query, PAGE_SIZE)
    week = request.week(query.week) if query.week else None
    during = (week.start, week.end) if week else None
    wanted = ActionFilter(query.kind, query.status, query.number, query.topic, during, query.removed)
    actions = find_actions(connection, wanted, paging.offset, paging.size)
    failures, delayed = (_among(connection, find(connection), wanted) for find in (failed_jobs, delayed_jobs))
    numbers = [row["number"] for row in actions]
    numbers += [job.number for job in failures[:_MOST_JOBS] + delayed[:_MOST_JOBS]]
    return View(
        "activity.html",
        {
            "query": query,
            "paging": paging,
            "total": count_actions(connection, wanted),
            "actions": actions,
            "failures": failures,
            "delayed": delayed,
            "most_jobs": _MOST_JOBS,
            "reports": headings(connection, {*filter(None, numbers)}),
            "queue": queue_state(connection, request.settings.config.jobs.worker_timeout_seconds),
            "week": week,
            "topic_sent_to": topic_sent_to,
            "shell_quote": shlex.quote,
        },
    )


def _among(connection: Connection, jobs: list[JobStatus], wanted: ActionFilter) -> list[JobStatus]:
    """A job is no action yet, so it matches no kind or status of one."""
    if wanted.kind or wanted.status or wanted.removed:
        return []
    if wanted.topic:
        of_topic = titles_about(connection, {job.number for job in jobs if job.number}, wanted.topic)
        jobs = [job for job in jobs if job.number in of_topic]
    if wanted.during:
        jobs = [job for job in jobs if wanted.during[0] <= job.received_at < wanted.during[1]]
    return [job for job in jobs if wanted.number in (None, job.number)]
