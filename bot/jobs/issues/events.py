"""The jobs for webhooks about issues, comments, pull requests and labels."""

import logging
from datetime import timedelta

from bot.github.client import Json
from bot.github.errors import GitHubError
from bot.jobs.issues import tracking
from bot.jobs.issues.triaging import triage_issue
from bot.jobs.reruns.answering import answer_command
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.report import Comment, Report
from bot.readers.commands.triage import USAGE, parse_correction
from bot.readers.github_json import is_own_text, report_from_json
from bot.render.environment import render
from bot.store.events import record_event, subjects
from bot.store.reports import GONE, load_report, undo_fixes
from bot.store.state import LIVE_SINCE, REPOSITORY_LABELS
from bot.store.watches import watch, watched_since

log = logging.getLogger(__name__)


def on_issue(services: Services, payload: Json) -> None:
    action, number = payload["action"], payload["issue"]["number"]
    if action in GONE:
        tracking.forget(services, number, action)
        return
    seen = report_from_json(payload["issue"])
    if action == "unlabeled" and seen.labels:
        removed = (payload.get("label") or {}).get("name")
        seen = seen.model_copy(update={"labels": tuple(name for name in seen.labels if name != removed)})
    report = _latest(services, number, seen, opened=action == "opened")
    if report is None:
        return
    tracking.note_event(services, number, action, seen.updated_at or now(), payload, payload.get("sender"))
    if action == "reopened" and report.state == "open":
        with services.engine.begin() as connection:
            undo_fixes(connection, number, seen.updated_at or now())
    decision = triage_issue(services, number, report)
    if action == "closed" and decision and decision.topics and services.repository:
        tracking.fetch_events(services, services.repository, number)  # for the commit that closed it


def on_comment(services: Services, payload: Json) -> None:
    number, data, action = payload["issue"]["number"], payload["comment"], payload["action"]
    report = _latest(services, number, report_from_json(payload["issue"]))
    comment = report and tracking.read_comment(services, report, data)
    if not (report and comment):
        return
    with services.engine.begin() as connection:
        if action == "deleted":
            record_event(connection, number, "comment_deleted", now(), subject=str(comment.id))
        deleted = subjects(connection, number, "comment_deleted")
    comments = {other.id: other for other in (*report.comments, comment) if str(other.id) not in deleted}
    report = report.model_copy(update={"comments": tuple(comments[key] for key in sorted(comments))})
    if action == "created" and comment.id in comments:
        answer_command(services, number, report, payload)
    if comment.id in comments and comment.maintainer:
        _answer_correction(services, number, comment)
    triage_issue(services, number, report)


def on_missed_issue(services: Services, payload: Json) -> None:
    """An issue that changed without a webhook. Commands in its comments are not replayed."""
    issue = payload["issue"]
    report = _latest(services, issue["number"], report_from_json(issue))
    if report is None:
        return
    if services.repository and (issue.get("comments") or report.comments):
        report = tracking.with_fetched_comments(services, services.repository, report)
    triage_issue(services, issue["number"], report)


def on_merged_pull(services: Services, payload: Json) -> None:
    """Pull requests are remembered, never labelled or commented on."""
    pull = payload["pull_request"]
    report = report_from_json(payload)
    if services.repository and pull.get("merge_commit_sha"):
        try:
            files = services.repository.get(f"/commits/{pull['merge_commit_sha']}").get("files", ())
            report = report.model_copy(update={"paths": tuple(file["filename"] for file in files)})
        except GitHubError as error:
            log.warning("no changed paths for pull request %s: %s", report.number, error)
    services.analyst.history.add([report])


def on_label(services: Services, _payload: Json) -> None:
    with services.engine.begin() as connection:
        REPOSITORY_LABELS.clear(connection)


def is_recent_and_ours(services: Services, report: Report) -> bool:
    """Whether it was opened since the bot went live, outside any dry run, and not too long ago to act on."""
    with services.engine.connect() as connection:
        since = LIVE_SINCE.get(connection)
        if services.live and report.number and watched_since(connection, report.number, live=False):
            return False
    oldest = now() - timedelta(days=services.settings.config.jobs.catch_up_days)
    return bool(since and report.created_at and report.created_at >= max(since, oldest))


def _latest(services: Services, number: int, seen: Report, opened: bool = False) -> Report | None:
    """The newest that we know of the issue; None for one that is gone, or is our own digest."""
    with services.engine.connect() as connection:
        stored = load_report(connection, number)
    if (stored and stored.report.state in GONE) or is_own_text(seen.body):
        return None
    if opened or is_recent_and_ours(services, seen):
        # An issue transferred here keeps its old date of creation.
        since = (seen.updated_at if opened else seen.created_at) or now()
        with services.engine.begin() as connection:
            watch(connection, number, services.live, min(since, now()))
    return tracking.newer(stored.report if stored else None, seen, wins_ties=not opened)


def _answer_correction(services: Services, number: int, comment: Comment) -> None:
    try:
        corrects = parse_correction(comment.body) is not None
    except ValueError as error:
        problem = str(error).removesuffix(USAGE)  # the template has its own
        services.publish(number, f"reply:{comment.id}", render("triage-usage.md", problem=problem))
        return
    if corrects:  # a maintainer has called the bot in, however old the issue
        with services.engine.begin() as connection:
            watch(connection, number, services.live, now())
