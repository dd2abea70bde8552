"""Making sure that what a rerun executes is what the maintainer saw."""

import hashlib
from datetime import datetime, timedelta

from bot.github.client import Json
from bot.jobs.issues import tracking
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.facts import Facts
from bot.model.plan import Plan
from bot.model.report import Report
from bot.planning.visible import as_displayed, has_direction_overrides
from bot.readers.github_json import report_from_json
from bot.store.approvals import ShownPlan, record_shown_plan, shown_plan
from bot.triage.reading import read_report

PLAN_REMEMBERED_FOR = timedelta(days=7)


class RefusalError(Exception):
    """The command is well formed, and will not be carried out."""


def as_the_maintainer_saw_it(services: Services, number: int, report: Report, payload: Json) -> Report:
    """The issue and the replies above the command, as displayed. Refuses if one was edited since."""
    seen, command = report_from_json(payload["issue"]), payload["comment"]
    if repository := services.repository:
        report, _ = tracking.fetch_current(repository, report, number)
        report = tracking.with_fetched_comments(services, repository, report)
    above = tuple(comment for comment in report.comments if comment.id < command["id"])
    commanded_at = datetime.fromisoformat(command["created_at"])
    # Times are in whole seconds, so an edit in the command's own second counts as after it.
    edited = any(
        comment.updated_at and comment.updated_at != comment.created_at and comment.updated_at >= commanded_at
        for comment in above
    )
    if edited or (report.title, report.body) != (seen.title, seen.body):
        raise RefusalError("the issue changed after the command; read it again, then repeat the command")
    return as_displayed(seen.model_copy(update={"comments": above}))


def with_provenance(plan: Plan, report: Report, facts: Facts) -> Plan:
    """Anyone can reply, so a plan says when replies are part of it. Refuses code that misleads the eye."""
    if has_direction_overrides(plan.model_dump_json(include={"files", "steps"})):
        raise RefusalError("the code holds Unicode direction overrides, so it may not be what it seems")
    if facts.reproducer == read_report(report.model_copy(update={"comments": ()})).facts.reproducer:
        return plan
    return plan.model_copy(update={"notes": (*plan.notes, "some of the code or steps come from replies")})


def differs_from_the_plan_shown(
    services: Services, number: int, facts: Facts, request_id: str, obstacle: str | None
) -> bool:
    """Whether the reproducer changed since a plan was last shown. With an obstacle, this one will be."""
    digest = hashlib.sha256(facts.reproducer.model_dump_json().encode()).hexdigest()
    with services.engine.begin() as connection:
        shown = shown_plan(connection, number)
        # A repeat of the job that found the difference must find it again.
        differs = bool(shown and not obstacle and (shown.digest != digest or shown.request_id == request_id))
        if obstacle or differs:
            record_shown_plan(connection, number, ShownPlan(digest, request_id), now() + PLAN_REMEMBERED_FOR)
    return differs
