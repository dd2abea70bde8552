"""What the bot did or would have done, and the jobs that failed."""

import shlex

from pydantic import Field

from bot.digest.channels import topic_sent_to
from bot.model.topic import TopicName
from bot.store.actions import ActionKind, Status
from bot.store.dashboard import ActionFilter, find_actions, headings
from bot.store.health import queue_state
from bot.store.workflows import failed_jobs
from bot.web.dashboard.pages import PageRequest, Paging, Query, View, Words

PAGE_SIZE = 50
_MOST_FAILURES = 20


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
    actions, total = find_actions(connection, wanted, paging.offset, paging.size)
    failures = failed_jobs(connection)[:_MOST_FAILURES]
    numbers = [row["number"] for row in actions] + [job.number for job in failures]
    return View(
        "activity.html",
        {
            "query": query,
            "paging": paging,
            "total": total,
            "actions": actions,
            "failures": failures,
            "reports": headings(connection, {*filter(None, numbers)}),
            "queue": queue_state(connection, request.settings.config.jobs.worker_timeout_seconds),
            "week": week,
            "topic_sent_to": topic_sent_to,
            "shell_quote": shlex.quote,
        },
    )
