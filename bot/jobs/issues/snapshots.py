"""Keeps the stored copy of an issue true, although deliveries come late, twice and out of order."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import cast, get_args

from bot.github.client import PAGE_SIZE, Json, Repository
from bot.github.commits import timestamp
from bot.github.issues import with_checked_role
from bot.jobs.services import Services, login_of
from bot.model.facts import Facts
from bot.model.report import Comment, Report
from bot.readers.github_json import comment_from_json, report_from_json
from bot.store.actions import label_actions
from bot.store.base import Connection
from bot.store.events import EventKind, record_event, subjects
from bot.store.replies import load_excerpt, load_replies, reply_ids_after, save_replies
from bot.store.reports import load_report, lock_reports, record_closing_commit, save_labels, undo_fixes
from bot.store.state import THREAD_TALLIES, ThreadTally


def newer(stored: Report | None, seen: Report, *, wins_ties: bool = True) -> Report:
    """The later of two snapshots."""
    if stored and stored.updated_at and seen.updated_at:
        is_stale = seen.updated_at < stored.updated_at if wins_ties else seen.updated_at <= stored.updated_at
        if is_stale:
            return stored
    return seen


def note_echo(services: Services, number: int, seen: Report) -> None:
    """Store the labels and the date after a bot's action. Any other difference waits for its own delivery."""
    with services.engine.begin() as connection:
        stored = load_report(connection, number, replies=False)
        if stored and newer(stored.report, seen) is seen:
            changed_labels = {*(seen.labels or ())} ^ {*(stored.report.labels or ())}
            as_before = {"labels": stored.report.labels, "updated_at": stored.report.updated_at}
            is_only_ours = changed_labels <= set(label_actions(connection, number))
            if is_only_ours and seen.model_copy(update=as_before) == stored.report:
                save_labels(connection, number, seen.labels, seen.updated_at)


def read_replies(services: Services, number: int, listed: list[Json]) -> tuple[Comment, ...]:
    """People's comments among `listed`. A stored one stands in where it is as new."""
    with services.engine.connect() as connection:
        stored = {one.id: one for one in load_replies(connection, number, [data["id"] for data in listed])}
    replies = []
    for data in listed:
        if (reply := comment_from_json(data)) and services.is_person(data.get("user")):
            known = stored.get(reply.id)
            if known and (known.body == reply.body or _is_later(known.updated_at, reply.updated_at)):
                reply = known
            elif services.repository:
                reply = with_checked_role(services.repository, reply)
            replies.append(reply)
    return tuple(replies)


def store_replies(
    services: Services, number: int, replies: Iterable[Comment], among: Collection[int] | None = None
) -> None:
    with services.engine.begin() as connection:
        lock_reports(connection, [number])  # against a sync, which saves the whole thread
        save_replies(connection, number, replies, among)


def fetch_comments(repository: Repository, number: int) -> list[Json]:
    return list(repository.each(f"/issues/{number}/comments"))


def fetch_comment(repository: Repository, number: int, comment: Comment) -> Json | None:
    """The comment as it reads now, or None if it was deleted. `since` spares the pages before it."""
    since = {"since": timestamp(comment.updated_at)} if comment.updated_at else {}
    listed = repository.each(f"/issues/{number}/comments", **since)
    found = next((data for data in listed if data["id"] >= comment.id), None)
    return found if found and found["id"] == comment.id else None


def fetch_recent_comments(services: Services, repository: Repository, issue: Json) -> list[Json] | None:
    """A long thread's new and edited comments. None when all must be listed, as after a deletion."""
    with services.engine.connect() as connection:
        tally = THREAD_TALLIES.of(str(issue["number"])).get(connection)
    if tally is None:
        return None
    listed = list(repository.each(f"/issues/{issue['number']}/comments", since=tally.updated_at))
    added = sum(data["id"] > tally.last_id for data in listed)
    # The count does not show a reply that came by webhook and has gone again.
    with services.engine.connect() as connection:
        has_lost_one = reply_ids_after(connection, issue["number"], tally.last_id) - {
            data["id"] for data in listed
        }
    return listed if tally.total + added == issue.get("comments") and not has_lost_one else None


def store_tally(services: Services, number: int, total: int, listed: list[Json]) -> None:
    """For `fetch_recent_comments`, once what was `listed` is stored."""
    if total > PAGE_SIZE and listed:
        slot = THREAD_TALLIES.of(str(number))
        with services.engine.begin() as connection:
            before = slot.get(connection)
            last_id = max(before.last_id if before else 0, *(data["id"] for data in listed))
            updated_at = max(data["updated_at"] for data in listed)
            slot.set(connection, ThreadTally(total=total, last_id=last_id, updated_at=updated_at))


def catch_up_with(
    services: Services, repository: Repository, issue: Json, report: Report, facts: Facts
) -> bool:
    """Store the replies of `issue`, which was just fetched. Return whether it differs from what was decided.

    No delivery tells that a reply was hidden. In a long thread, only those that gave a fact are checked.
    """
    number, has_changed = issue["number"], report_from_json(issue) != report
    with services.engine.connect() as connection:
        before = load_excerpt(connection, number)
    if issue.get("comments", 0) > PAGE_SIZE:
        sources = {place.source for place in facts.places}
        cited = {reply.id: reply for reply in before if f"comment:{reply.id}" in sources}
        listed = list(filter(None, (fetch_comment(repository, number, one) for one in cited.values())))
        store_replies(services, number, read_replies(services, number, listed), cited)
    elif before or (has_changed and issue.get("comments")):
        store_replies(services, number, read_replies(services, number, fetch_comments(repository, number)))
    with services.engine.connect() as connection:
        return has_changed or load_excerpt(connection, number) != before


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
