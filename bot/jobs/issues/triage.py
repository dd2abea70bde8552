"""The main job: decide on an issue, then bring its labels and our comment in line."""

from dataclasses import replace
from datetime import datetime, timedelta

from bot.github.client import Json
from bot.github.issues import IssueGoneError, fetch_issue
from bot.jobs.issues import snapshots
from bot.jobs.issues.deleted_issues import forget, is_readable
from bot.jobs.issues.labels import apply_labels, labels_to_add
from bot.jobs.queue import handles
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.decision import Decision
from bot.model.report import Report
from bot.outbox.comments import OwnComment, publish
from bot.outbox.labels import is_released
from bot.readers.github_json import report_from_json
from bot.render.environment import render
from bot.store.decisions import save_decision
from bot.store.inbox import triage_job
from bot.store.replies import load_excerpt
from bot.store.reports import GONE, load_report, save_without_replies
from bot.store.watches import watched_among
from bot.store.writes import TRIAGE


@handles("triage")
def triage_stored(services: Services, payload: Json) -> None:
    with services.engine.connect() as connection:
        stored = load_report(connection, payload["number"], replies=False)
    if stored and stored.report.state not in GONE:
        triage_issue(services, payload["number"], stored.report)


def triage_issue(services: Services, number: int, report: Report, *, locked: bool = False) -> Decision | None:
    """Decide on `report` with its stored replies, and write what is still undone. Safe to repeat.

    Return None when the issue turns out to be gone.
    """
    since = services.outbox.watched_since(number)
    decision = _decide(services, number, report, watched=since is not None)
    if since is None or not _has_work(services, number, report, decision, since):
        return decision
    has_company = True
    if repository := services.repository:
        # The delivery may be old, and others may have been lost.
        try:
            issue = fetch_issue(repository, number)
        except IssueGoneError as gone:
            forget(services, number, gone.state)
            return None
        if snapshots.catch_up_with(services, repository, issue, report, decision.facts):
            report = report_from_json(issue)
            decision = _decide(services, number, report, watched=True)
        locked, has_company = bool(issue.get("locked")), issue.get("comments") != 0
    if not locked and _labels_are_due(services, number, report, decision, since):
        apply_labels(services, number, report, decision)
    if not _may_quote(services, decision):
        decision = _decide(services, number, report, watched=True)
    may_create = not locked and _deserves_a_comment(services, report, decision, since)
    if comment := _comment_to_write(services, number, decision, may_create):
        publish(services.outbox, replace(comment, has_company=has_company))
    return decision


def _decide(services: Services, number: int, report: Report, watched: bool) -> Decision:
    with services.engine.connect() as connection:
        report = report.model_copy(update={"comments": load_excerpt(connection, number)})
    understood = services.analyst.understand(report, look_up=watched)
    decision = services.analyst.decide(report, understood)
    with services.engine.begin() as connection:
        save_without_replies(connection, report, decision.facts, decision.topics, understood.topics)
        save_decision(connection, decision if watched else decision.model_copy(update={"comment": None}))
    services.analyst.history.index(report, understood)
    return decision


def _may_quote(services: Services, decision: Decision) -> bool:
    """Check that the recent issues that it quotes are still public. The sweep would take days."""
    linked = [match.number for match in decision.similar if match.linked and decision.comment]
    with services.engine.connect() as connection:
        recent = watched_among(connection, linked)
    return not [number for number in recent if not is_readable(services, number)]


def _has_work(services: Services, number: int, report: Report, decision: Decision, since: datetime) -> bool:
    return _labels_are_due(services, number, report, decision, since) or bool(
        _comment_to_write(services, number, decision, _deserves_a_comment(services, report, decision, since))
    )


def _labels_are_due(
    services: Services, number: int, report: Report, decision: Decision, since: datetime
) -> bool:
    return (
        bool(labels_to_add(services, number, report, decision))
        and (_may_send_mail(services, decision, since) or is_released(services.outbox, number))
        and _labeler_has_had_its_turn(services, number, report, since)
    )


def _may_send_mail(services: Services, decision: Decision, since: datetime) -> bool:
    """A label or a new comment sends mail, so an older issue gets one only if a maintainer asks."""
    is_recent = now() - since < timedelta(days=services.settings.config.act_for_days)
    return is_recent or bool(decision.facts.corrected or (decision.rerun and not decision.rerun.is_automatic))


def _labeler_has_had_its_turn(services: Services, number: int, report: Report, since: datetime) -> bool:
    """LLVM's own labeler skips an issue that has a label. If it is too early, this arranges to come back."""
    wait = since + timedelta(seconds=services.settings.config.labels.grace_seconds) - now()
    if report.labels or wait <= timedelta(0):
        return True
    again = triage_job(f"grace:{number}:{since}", number)
    services.queue.submit(again, wait.total_seconds() + 1, "LLVM's own labeler goes first")
    return False


def _deserves_a_comment(services: Services, report: Report, decision: Decision, since: datetime) -> bool:
    return bool(decision.comment) and report.state != "closed" and _may_send_mail(services, decision, since)


def _comment_to_write(
    services: Services, number: int, decision: Decision, may_create: bool
) -> OwnComment | None:
    body = decision.comment or render("triage-withdrawn.md")
    comment = OwnComment(services.repository, number, TRIAGE, body, may_create)
    return comment if services.settings.config.comments.enabled and services.outbox.is_due(comment) else None
