"""The jobs for webhooks about issues, comments, pull requests and labels."""

import logging
from datetime import datetime, timedelta

from bot.github.client import Json, Repository
from bot.github.errors import GitHubError
from bot.jobs.issues import snapshots
from bot.jobs.issues.deleted_issues import forget, is_readable
from bot.jobs.issues.triage import triage_issue
from bot.jobs.queue import handles
from bot.jobs.reruns import on_open
from bot.jobs.reruns.approval import CommandRequest
from bot.jobs.reruns.cancel import asks_for_a_run, is_cancel, withdraw, withdraw_all_but
from bot.jobs.reruns.command import answer_command
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.report import Comment, Report
from bot.readers.commands.reproduce import is_command
from bot.readers.commands.triage import USAGE, parse_correction
from bot.readers.github_json import comment_from_json, is_own_text, report_from_json
from bot.render.environment import render
from bot.store.events import record_event, subjects
from bot.store.replies import load_replies
from bot.store.reports import ERASED, GONE, load_report
from bot.store.state import REPOSITORY_LABELS

log = logging.getLogger(__name__)


@handles("issues")
def on_issue(services: Services, payload: Json) -> None:
    action, issue = payload["action"], payload["issue"]
    number, label = issue["number"], (payload.get("label") or {}).get("name", "")
    if action in ERASED:
        forget(services, number, action)
        return
    seen = report_from_json(issue)
    if action == "unlabeled" and seen.labels:
        seen = seen.model_copy(update={"labels": tuple(name for name in seen.labels if name != label)})
    report = _latest(services, number, seen, opened=action == "opened")
    if report is None:
        return
    snapshots.note_event(services, number, action, seen.updated_at or now(), payload, payload.get("sender"))
    with services.engine.connect() as connection:
        is_echo = action == "labeled" and snapshots.is_our_label(connection, number, label)
    if is_echo:
        snapshots.note_echo(services, number, seen)
        return
    decision = triage_issue(services, number, report, locked=bool(issue.get("locked")))
    if action == "opened" and decision and decision.topics:
        on_open.offer(services, number)
    if action in ("closed", "reopened") and decision and services.repository:
        snapshots.fetch_events(services, services.repository, number)  # for the commit that closed it


@handles("issue_comment")
def on_comment(services: Services, payload: Json) -> None:
    issue, data, action = payload["issue"], payload["comment"], payload["action"]
    number, seen = issue["number"], report_from_json(issue)
    report = _latest(services, number, seen)
    if report is None:
        return
    if not services.is_person(data.get("user")) or is_own_text(data.get("body") or ""):
        snapshots.note_echo(services, number, seen)
        return
    if action == "deleted":
        _note_deletion(services, number, data["id"])
    comment = _store_comment(services, number, data, is_late=report.updated_at != seen.updated_at)
    if not (comment and asks_for_a_run(comment.body)):
        withdraw(services, number, data["id"])
    if comment and action == "created" and is_command(comment.body):
        answer_command(services, number, _with_thread(services, number, report), CommandRequest(data, seen))
    if comment:
        _answer_correction(services, number, comment)
    triage_issue(services, number, report, locked=bool(issue.get("locked")))


@handles("pull_comment")
def on_pull_comment(services: Services, payload: Json) -> None:
    """One that holds a command, or held one. Nothing else of an open pull request is read."""
    data, seen = payload["comment"], report_from_json(payload["issue"])
    number, body = payload["issue"]["number"], data.get("body") or ""
    if payload["action"] == "deleted" or not asks_for_a_run(body):
        withdraw(services, number, data["id"])
    if payload["action"] == "created" and services.is_person(data.get("user")):
        answer_command(services, number, seen, CommandRequest(data, seen))


@handles("missed_issue")
def on_missed_issue(services: Services, payload: Json) -> None:
    """An issue that changed after `since`, maybe without a webhook. Does what the webhooks would have."""
    issue, repository = payload["issue"], services.repository
    number, seen = issue["number"], report_from_json(issue)
    is_unseen = seen.created_at and seen.created_at >= datetime.fromisoformat(payload["since"])
    report = _latest(services, number, seen)
    if report is None or repository is None:
        return
    snapshots.fetch_events(services, repository, number)
    since = datetime.fromisoformat(payload["since"])
    recent = snapshots.fetch_recent_comments(services, repository, issue)
    if recent is None or any(is_command(data.get("body") or "") for data in recent):
        _catch_up_on_thread(services, repository, issue, _with_thread(services, number, report), since)
    else:
        replies = snapshots.read_replies(services, number, recent)
        for data in recent:
            withdraw(services, number, data["id"])  # it may have been a command before an edit
        for reply in replies:
            if reply.updated_at and reply.updated_at >= since:
                _answer_correction(services, number, reply)
        snapshots.store_replies(services, number, replies, [data["id"] for data in recent])
        snapshots.store_tally(services, number, issue["comments"], recent)
    if (decision := triage_issue(services, number, report)) and decision.topics and is_unseen:
        on_open.offer(services, number)


def _catch_up_on_thread(
    services: Services, repository: Repository, issue: Json, before: Report, since: datetime
) -> None:
    number, seen = issue["number"], report_from_json(issue)
    listed = snapshots.fetch_comments(repository, number) if issue.get("comments") or before.comments else []
    report = before.model_copy(update={"comments": snapshots.read_replies(services, number, listed)})
    withdraw_all_but(services, number, listed)
    known, by_id = {comment.id for comment in before.comments}, {data["id"]: data for data in listed}
    fresh = [comment for comment in report.comments if comment.updated_at and comment.updated_at >= since]
    # Editing a comment gives no command. Cancels go first, so that what they withdraw never starts.
    for comment in sorted(fresh, key=lambda comment: not is_cancel(comment.body)):
        is_new = comment.created_at and comment.created_at >= since
        if is_new and (comment.updated_at == comment.created_at or comment.id not in known):
            answer_command(services, number, report, CommandRequest(by_id[comment.id], seen, missed=True))
        _answer_correction(services, number, comment)
    snapshots.store_replies(services, number, report.comments)
    snapshots.store_tally(services, number, len(listed), listed)


@handles("pull_request")
def on_merged_pull(services: Services, payload: Json) -> None:
    """Pull requests are remembered, and never labelled."""
    pull = payload["pull_request"]
    if services.repository and "merge_commit_sha" not in pull:  # as the listing of issues shows it
        pull = services.repository.get(f"/pulls/{pull['number']}")
    report = report_from_json({"pull_request": pull})
    if services.repository and pull.get("merge_commit_sha"):
        try:
            files = services.repository.get(f"/commits/{pull['merge_commit_sha']}").get("files", ())
            report = report.model_copy(update={"paths": tuple(file["filename"] for file in files)})
        except GitHubError as error:
            log.warning("no changed paths for pull request %s: %s", report.number, error)
    services.analyst.history.add([report])


@handles("label")
def on_label(services: Services, _payload: Json) -> None:
    with services.engine.begin() as connection:
        REPOSITORY_LABELS.clear(connection)


def _latest(services: Services, number: int, seen: Report, opened: bool = False) -> Report | None:
    """The issue's newest snapshot, without replies; None for one that is gone, or is our own digest."""
    with services.engine.connect() as connection:
        stored = load_report(connection, number, replies=False)
    known = stored.report if stored else None
    if known and known.tracker and known.title != seen.title:  # another tracker's report had this number
        snapshots.store_replies(services, number, ())
        known = None
    # The delivery may be from before it was hidden, so only GitHub can say that it is back.
    if known and known.state == "unreadable" and services.repository and is_readable(services, number):
        known = seen
    if (known and known.state in GONE) or is_own_text(seen.body):
        return None
    oldest = now() - timedelta(days=services.settings.config.jobs.catch_up_days)
    if opened or (
        seen.created_at and seen.created_at >= oldest and services.outbox.is_ours(number, seen.created_at)
    ):
        # An issue transferred here keeps its old date of creation.
        since = (seen.updated_at if opened else seen.created_at) or now()
        services.outbox.watch(number, min(since, now()))
    return snapshots.newer(known, seen, wins_ties=not opened)


def _note_deletion(services: Services, number: int, comment_id: int) -> None:
    with services.engine.begin() as connection:
        if str(comment_id) not in subjects(connection, number, "comment_deleted"):
            at = now().replace(microsecond=0)  # as exact as the dates of comments
            record_event(connection, number, "comment_deleted", at, subject=str(comment_id))


def _store_comment(services: Services, number: int, data: Json, is_late: bool) -> Comment | None:
    """Store, change or drop the one comment that a delivery is about. Return it, if it stands."""
    with services.engine.connect() as connection:
        is_gone = str(data["id"]) in subjects(connection, number, "comment_deleted")
    current = None if is_gone else data
    if current and is_late and services.repository and (delivered := comment_from_json(data)):
        # A later delivery about this comment may have been lost.
        current = snapshots.fetch_comment(services.repository, number, delivered)
    replies = snapshots.read_replies(services, number, [current] if current else [])
    snapshots.store_replies(services, number, replies, [data["id"]])
    return next(iter(replies), None)


def _with_thread(services: Services, number: int, report: Report) -> Report:
    with services.engine.connect() as connection:
        return report.model_copy(update={"comments": load_replies(connection, number)})


def _answer_correction(services: Services, number: int, comment: Comment) -> None:
    try:
        calls = comment.maintainer and parse_correction(comment.body) is not None
    except ValueError as error:
        problem = str(error).removesuffix(USAGE)  # the template has its own
        services.answer(number, f"reply:{comment.id}", render("triage-usage.md", problem=problem))
        return
    if calls:  # however old the issue
        services.outbox.watch(number, comment.updated_at or now(), afresh=True)
