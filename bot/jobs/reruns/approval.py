"""Making sure that what a rerun executes is what the maintainer saw."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic_core import to_json

from bot.extract.displayed import as_displayed, has_direction_overrides
from bot.github.client import Json, Repository
from bot.github.errors import GitHubError
from bot.github.issues import fetch_issue, was_edited_since
from bot.jobs.issues import snapshots
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.facts import Facts, Reproducer
from bot.model.plan import Plan
from bot.model.report import Comment, Report
from bot.model.rerun_options import Options
from bot.planning.planner import make_plan
from bot.readers.commands.reproduce import is_command
from bot.readers.github_json import comment_from_json, report_from_json
from bot.store.approvals import ShownPlan, record_shown_plan, shown_plan
from bot.store.events import record_event, subjects
from bot.store.reports import load_report
from bot.triage.understand import understand

PLAN_REMEMBERED_FOR = timedelta(days=7)


class RefusalError(Exception):
    """The command is well formed, and will not be carried out."""


class WithdrawnError(Exception):
    """The comment was deleted, or holds no command any more."""


@dataclass(frozen=True)
class CommandRequest:
    """A comment with a command, and the issue as it came with it."""

    comment: Json
    issue: Report
    # Found by catching up, so both are as they read now, and maybe not as they did then.
    missed: bool = False

    @property
    def written_at(self) -> datetime:
        created_at = self.comment.get("created_at")
        return datetime.fromisoformat(created_at) if created_at else now()


def as_the_maintainer_saw_it(
    services: Services, number: int, report: Report, request: CommandRequest
) -> Report:
    """The issue and the replies above the command, as displayed. Refuses if one was edited since."""
    seen, command_id = request.issue, request.comment["id"]
    listed = None
    if repository := services.repository:
        report = report_from_json(fetch_issue(repository, number))
        listed = snapshots.fetch_comments(repository, number)
        report = report.model_copy(update={"comments": snapshots.read_replies(services, number, listed)})
    _check_command(report, request)
    above = tuple(comment for comment in report.comments if comment.id < command_id)
    # Times are in whole seconds, so an edit in the command's own second counts as after it.
    edited = any(_was_edited(comment, request.written_at) for comment in above)
    if (
        edited
        or (report.title, report.body) != (seen.title, seen.body)
        or _lost_a_reply(services, number, listed, request)
        or (
            request.missed and repository and _may_have_changed(services, repository, number, report, request)
        )
    ):
        raise RefusalError("the issue changed after the command; read it again, then repeat the command")
    return as_displayed(seen.model_copy(update={"comments": above}))


def check_command_stands(repository: Repository, number: int, request: CommandRequest) -> None:
    """For a command that approves none of the thread's text."""
    own = [one for one in snapshots.fetch_comments(repository, number) if one["id"] == request.comment["id"]]
    comments = tuple(filter(None, map(comment_from_json, own)))
    _check_command(request.issue.model_copy(update={"comments": comments}), request)


def _check_command(report: Report, request: CommandRequest) -> None:
    current = next((comment for comment in report.comments if comment.id == request.comment["id"]), None)
    if current is None or not is_command(current.body):
        raise WithdrawnError
    as_written = comment_from_json(request.comment) or current
    if current.body != as_written.body or (request.missed and _was_edited(current, request.written_at)):
        raise RefusalError("the command was edited before its run could start; repeat it in a new comment")


def _was_edited(comment: Comment, since: datetime) -> bool:
    return bool(
        comment.updated_at and comment.updated_at != comment.created_at and comment.updated_at >= since
    )


def _lost_a_reply(
    services: Services, number: int, listed: list[Json] | None, request: CommandRequest
) -> bool:
    """Whether a reply above the command may have been deleted after it, which can uncover other code."""
    command_id = request.comment["id"]
    with services.engine.connect() as connection:
        deleted = subjects(connection, number, "comment_deleted", after=request.written_at)
        stored = load_report(connection, number)
    if any(int(comment_id) < command_id for comment_id in deleted):
        return True
    if stored is None or listed is None:
        return False
    # GitHub keeps no date for a deletion whose delivery we missed.
    there = {data["id"] for data in listed}
    known = tuple(comment for comment in stored.report.comments if comment.id < command_id)
    left = tuple(comment for comment in known if comment.id in there)
    return known != left and _reproducer(stored.report, known) != _reproducer(stored.report, left)


def _reproducer(report: Report, comments: tuple[Comment, ...]) -> Reproducer:
    return understand(report.model_copy(update={"comments": comments})).facts.reproducer


def _may_have_changed(
    services: Services, repository: Repository, number: int, current: Report, request: CommandRequest
) -> bool:
    try:
        return was_edited_since(repository, number, request.written_at)
    except GitHubError as error:
        if error.status not in (400, 403, 404):
            raise
    # Where GraphQL is closed to us, only an issue on which nothing at all has happened since is safe.
    with services.engine.connect() as connection:
        stored = load_report(connection, number)
    before = stored.report if stored else current
    is_quiet = current.updated_at is not None and current.updated_at <= request.written_at
    return not is_quiet or (before.title, before.body) != (current.title, current.body)


def with_provenance(plan: Plan, report: Report, facts: Facts) -> Plan:
    """Anyone can reply, so a plan says when replies are part of it. Refuses code that misleads the eye."""
    commands = (command for attempt in plan.attempts for command in attempt.commands)
    if any(map(has_direction_overrides, [plan.sources.model_dump_json(), *commands])):
        raise RefusalError("the code holds Unicode direction overrides, so it may not be what it seems")
    if facts.reproducer == _reproducer(report, ()):
        return plan
    return plan.model_copy(update={"notes": (*plan.notes, "some of the code or steps come from replies")})


def digest_of(report: Report, facts: Facts) -> str:
    """Of the reproducer, and of all that the text makes a runner execute. Options are the maintainer's."""
    plan = make_plan(report, facts, Options())
    executed = (
        plan.sources,
        [one.steps for one in plan.attempts],
        plan.builds.good_flags,
        plan.builds.bad_flags,
    )
    return "".join(hashlib.sha256(to_json(part)).hexdigest() for part in (facts.reproducer, executed))


def differs_from_the_plan_shown(
    services: Services,
    number: int,
    digest: str,
    request_id: str,
    request: CommandRequest,
    obstacle: str | None,
) -> bool:
    """Whether the plan is not the one shown before the command. With an obstacle, it will be shown."""
    with services.engine.begin() as connection:
        shown = shown_plan(connection, number)
        # A database of version 2 holds only the first half.
        has_changed = shown is not None and not digest.startswith(shown.digest)
        if has_changed:
            record_event(connection, number, "plan_changed", now().replace(microsecond=0), subject=request_id)
        differs = not obstacle and bool(
            has_changed
            # A repeat of the job that found the difference must find it again.
            or (shown and shown.request_id == request_id)
            # After a delay, the new plan may have been shown only since this command was written.
            or subjects(connection, number, "plan_changed", after=request.written_at)
        )
        if obstacle or differs:
            record_shown_plan(connection, number, ShownPlan(digest, request_id), now() + PLAN_REMEMBERED_FOR)
    return differs
