"""Issues that were deleted, transferred or made private. A sweep finds those that sent no webhook."""

import json
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from bot.github.client import Json, Repository
from bot.github.commits import timestamp
from bot.github.errors import GitHubError
from bot.github.issues import IssueGoneError, fetch_issue
from bot.jobs.queue import handles
from bot.jobs.reruns.orphaned_runs import revisit_comparisons, stop_job
from bot.jobs.services import Services
from bot.model.clock import now
from bot.store.erasure import (
    erase_issue,
    issues_created_between,
    quoted_issues,
    unmark_unreadable,
    unreadable_among,
    watched_with_a_topic,
    withhold_issue,
)
from bot.store.inbox import Job, issue_job, triage_job
from bot.store.runs import ACTIVE, NO_ISSUE, find_runs
from bot.store.state import SWEEP, Sweep

# For each catch-up. At the default interval, a round through 200,000 items takes two days.
PAGES_AT_ONCE = 10
CHECKS_AT_ONCE = 25


def forget(services: Services, number: int, state: Literal["deleted", "transferred"]) -> None:
    services.analyst.history.forget(number)
    with services.engine.begin() as connection:
        revisit_comparisons(services, connection, number)
        for run in find_runs(connection, number=number, status=ACTIVE):
            services.queue.add(connection, stop_job(run))
        for other in erase_issue(connection, number, state):
            services.queue.add(connection, triage_job(f"uncite:{number}:{other}", other))


@handles("check_issue")
def check_issue(services: Services, payload: Json) -> None:
    is_readable(services, payload["number"])


def check_recent_issues(services: Services) -> None:
    """Before a digest quotes them. It is new issues that get moved out of sight, and the sweep takes days."""
    with services.engine.connect() as connection:
        recent = watched_with_a_topic(connection, now() - timedelta(weeks=2))
    for number in recent:
        is_readable(services, number)


def is_readable(services: Services, number: int) -> bool:
    """Asks GitHub, and then erases, withholds or restores the stored issue."""
    if services.repository is None:
        return True
    try:
        issue = fetch_issue(services.repository, number)
    except IssueGoneError as gone:
        forget(services, number, gone.state)
        return False
    except GitHubError as error:
        if error.status != 404 or not error.is_absent:
            raise
        with services.engine.begin() as connection:
            revisit_comparisons(services, connection, number)
            for other in withhold_issue(connection, number):
                services.queue.add(connection, triage_job(f"uncite:{number}:{other}:{now()}", other))
        return False
    with services.engine.begin() as connection:
        if unreadable_among(connection, [number]):
            unmark_unreadable(connection, [number])
            payload = json.dumps({"issue": issue, "since": timestamp(now())})
            services.queue.add(connection, Job(f"restore:{number}:{now()}", "missed_issue", number, payload))
    return True


def sweep(services: Services, repository: Repository) -> None:
    """Checks the stored issues that a stretch of the listing lacks, and some that our comments quote."""
    with services.engine.connect() as connection:
        before = SWEEP.get(connection) or Sweep()
    try:
        listed, next_page = _list_some(repository, before.next_page)
    except GitHubError as error:
        if error.status not in (400, 404, 422):
            raise
        before = Sweep()  # the stored address has gone stale, so the round starts over
        listed, next_page = _list_some(repository, None)
    reached = min(listed.values()) if listed and next_page else None
    with services.engine.begin() as connection:
        quoted = quoted_issues(connection, before.quoted_below, CHECKS_AT_ONCE)
        missed = {*quoted, *(run.number for run in find_runs(connection, status=ACTIVE))} - {
            *listed,
            NO_ISSUE,
        }
        for number in (*missed, *unreadable_among(connection, listed)):
            services.queue.add(connection, issue_job(f"check:{number}:{now()}", "check_issue", number))
        # A job's id is taken only once, so an issue that the listing overlooks is checked once a week.
        unlisted = (
            issue_job(f"unlisted:{number}:{now():%G-%V}", "check_issue", number)
            for number in issues_created_between(connection, reached, before.created_before)
            if number not in listed
        )
        queued = islice((job for job in unlisted if services.queue.add(connection, job)), CHECKS_AT_ONCE)
        # The same stretch again, for the rest. Not the last one, which is endless if a listing ends early.
        if len(list(queued)) == CHECKS_AT_ONCE and next_page:
            next_page, reached = before.next_page, before.created_before
        quoted_below = quoted[-1] if len(quoted) == CHECKS_AT_ONCE else None
        SWEEP.set(connection, Sweep(next_page=next_page, created_before=reached, quoted_below=quoted_below))


def _list_some(repository: Repository, resume_at: str | None) -> tuple[dict[int, datetime], str | None]:
    """When each listed issue was created, and where the listing goes on."""
    listed: dict[int, datetime] = {}
    following: str | None = resume_at or "/issues"
    for _ in range(PAGES_AT_ONCE):
        if following is None:
            break
        page, following = repository.page(following, state="all", sort="created", direction="desc")
        listed |= {item["number"]: datetime.fromisoformat(item["created_at"]) for item in page}
    return listed, following
