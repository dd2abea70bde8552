"""Keeping the stored copy of an issue true. Deliveries come late, twice and out of order."""

from datetime import datetime
from typing import Literal, cast, get_args

from bot.github.client import Json, Repository
from bot.github.issues import fetch_issue
from bot.history.correctors import with_checked_role
from bot.jobs.services import Services, login_of
from bot.model.report import Comment, Report
from bot.readers.github_json import comment_from_json, report_from_json
from bot.store.actions import label_actions
from bot.store.erasure import erase_issue
from bot.store.events import EventKind, record_event, subjects
from bot.store.jobs import triage_job
from bot.store.reports import record_closing_commit, save_report
from bot.triage.reading import Reading, read_report


def newer(stored: Report | None, seen: Report, *, wins_ties: bool = True) -> Report:
    """The later of two snapshots, with the stored comments."""
    if stored is None:
        return seen
    if stored.updated_at and seen.updated_at:
        is_stale = seen.updated_at < stored.updated_at if wins_ties else seen.updated_at <= stored.updated_at
        if is_stale:
            return stored
    return seen.model_copy(update={"comments": stored.comments})


def remember(services: Services, report: Report) -> Reading:
    reading = read_report(report)
    with services.engine.begin() as connection:
        save_report(connection, report, reading.facts, reading.topic_names)
    return reading


def forget(services: Services, number: int, state: Literal["deleted", "transferred"]) -> None:
    services.analyst.history.forget(number)
    with services.engine.begin() as connection:
        for other in erase_issue(connection, number, state):
            services.queue.add(connection, triage_job(f"uncite:{number}:{other}", other))


def read_comment(services: Services, report: Report, data: Json) -> Comment | None:
    """None unless a person wrote it. The stored one, if that is as new."""
    comment = comment_from_json(data)
    if comment is None or not services.is_person(data.get("user")):
        return None
    known = next((other for other in report.comments if other.id == comment.id), None)
    if known and (known.body == comment.body or _is_later(known.updated_at, comment.updated_at)):
        return known
    return with_checked_role(services.repository, comment) if services.repository else comment


def with_fetched_comments(services: Services, repository: Repository, report: Report) -> Report:
    found = (
        read_comment(services, report, data) for data in repository.each(f"/issues/{report.number}/comments")
    )
    return report.model_copy(update={"comments": tuple(comment for comment in found if comment)})


def fetch_current(repository: Repository, report: Report, number: int) -> tuple[Report, Json]:
    """The issue as GitHub has it now, with the stored comments. Raises IssueGoneError."""
    issue = fetch_issue(repository, number)
    return report_from_json(issue).model_copy(update={"comments": report.comments}), issue


def note_event(
    services: Services, number: int, kind: str, at: datetime, event: Json, actor: Json | None
) -> None:
    """`event` is a webhook's payload or an entry of the issue's event list."""
    if kind not in get_args(EventKind):
        return
    subject = ""
    if kind.endswith("labeled"):
        subject = (event.get("label") or {}).get("name", "")
    elif kind.endswith("assigned"):
        subject = login_of(event.get("assignee"))
    with services.engine.begin() as connection:
        # With a token, our own labels come back under a person's name.
        is_ours = (
            kind == "labeled"
            and label_actions(connection, number).get(subject) in ("pending", "done")
            and subject not in subjects(connection, number, "unlabeled")
        )
        by_person = services.is_person(actor) and not is_ours
        record_event(
            connection,
            number,
            cast(EventKind, kind),
            at,
            subject=subject,
            actor=login_of(actor),
            by_person=by_person,
        )


def fetch_events(services: Services, repository: Repository, number: int) -> None:
    """Record what happened to the issue, whether or not its webhooks reached us."""
    closing_commit = None
    for event in repository.each(f"/issues/{number}/events"):
        at = datetime.fromisoformat(event["created_at"])
        note_event(services, number, event["event"], at, event, event.get("actor"))
        if event["event"] in ("closed", "reopened"):
            closing_commit = event.get("commit_id")
    if closing_commit:
        with services.engine.begin() as connection:
            record_closing_commit(connection, number, closing_commit)


def _is_later(one: datetime | None, other: datetime | None) -> bool:
    return bool(one and other and one > other)
