"""Keeping the stored copy of an issue true. Deliveries come late, twice and out of order."""

from datetime import datetime
from typing import cast, get_args

from bot.github.client import Json, Repository
from bot.github.issues import fetch_issue
from bot.history.correctors import with_checked_role
from bot.jobs.services import Services, login_of
from bot.model.report import Comment, Report
from bot.readers.github_json import comment_from_json, is_hidden, report_from_json
from bot.store.actions import label_actions
from bot.store.base import Connection
from bot.store.events import EventKind, record_event, subjects
from bot.store.reports import load_report, record_closing_commit, save_labels, save_report, undo_fixes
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


def note_echo(services: Services, number: int, seen: Report) -> None:
    """For what a bot did: keeps the stored labels and date true, and reads nothing.

    Anything else that differs is somebody's doing, and is left to its own delivery or to catching up.
    """
    with services.engine.begin() as connection:
        stored = load_report(connection, number)
        if stored and newer(stored.report, seen) is not stored.report:
            ours = label_actions(connection, number)
            theirs = {*(seen.labels or ())} ^ {*(stored.report.labels or ())}
            unchanged = {"labels": stored.report.labels, "updated_at": stored.report.updated_at}
            if (
                theirs <= set(ours)
                and newer(stored.report, seen).model_copy(update=unchanged) == stored.report
            ):
                save_labels(connection, number, seen.labels, seen.updated_at)


def read_comment(services: Services, report: Report, data: Json) -> Comment | None:
    """None unless a person wrote it. The stored one, if that is as new."""
    comment = comment_from_json(data)
    if comment is None or not services.is_person(data.get("user")):
        return None
    known = next((other for other in report.comments if other.id == comment.id), None)
    if known and (known.body == comment.body or _is_later(known.updated_at, comment.updated_at)):
        return known
    return with_checked_role(services.repository, comment) if services.repository else comment


def fetch_comments(repository: Repository, number: int) -> list[Json]:
    return list(repository.each(f"/issues/{number}/comments"))


def with_comments(services: Services, report: Report, listed: list[Json]) -> Report:
    found = (read_comment(services, report, data) for data in listed)
    return report.model_copy(update={"comments": tuple(comment for comment in found if comment)})


def fetch_current(repository: Repository, report: Report, number: int) -> tuple[Report, Json]:
    """The issue as GitHub has it now, with the stored comments that are not hidden. Raises IssueGoneError."""
    issue = fetch_issue(repository, number)
    # No delivery tells that a comment was hidden.
    hidden = (
        {data["id"] for data in fetch_comments(repository, number) if is_hidden(data)}
        if report.comments
        else ()
    )
    shown = tuple(comment for comment in report.comments if comment.id not in hidden)
    return report_from_json(issue).model_copy(update={"comments": shown}), issue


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
        is_ours = kind == "labeled" and is_our_label(connection, number, subject)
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
        if kind == "reopened":
            undo_fixes(connection, number)


def is_our_label(connection: Connection, number: int, name: str) -> bool:
    """Judged by our own record, because with a token our labels come back under a person's name."""
    was_sent = label_actions(connection, number).get(name) in ("pending", "done")
    return was_sent and name not in subjects(connection, number, "unlabeled")


def fetch_events(services: Services, repository: Repository, number: int) -> None:
    """Record what happened to the issue, whether or not its webhooks reached us."""
    closings: dict[str, datetime | None] = {}  # each commit that closed it, and when that was undone
    for event in repository.each(f"/issues/{number}/events"):
        at = datetime.fromisoformat(event["created_at"])
        note_event(services, number, event["event"], at, event, event.get("actor"))
        if event["event"] == "closed" and event.get("commit_id"):
            closings[event["commit_id"]] = None
        elif event["event"] == "reopened":
            closings = {sha: undone_at or at for sha, undone_at in closings.items()}
    with services.engine.begin() as connection:
        for sha, undone_at in closings.items():
            record_closing_commit(connection, number, sha, undone_at)


def _is_later(one: datetime | None, other: datetime | None) -> bool:
    return bool(one and other and one > other)
