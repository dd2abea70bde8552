"""Answering `/reproduce`: who may, what would run, and whether it is safe to start."""

import logging
from contextlib import nullcontext, suppress
from datetime import timedelta

from bot.analyst.resolver import Resolver
from bot.github.client import Json
from bot.github.errors import GitHubError
from bot.github.issues import IssueGoneError, has_role
from bot.jobs.comparisons import nightly
from bot.jobs.comparisons.approval import issue_if_still_approved
from bot.jobs.comparisons.pull_requests import plan_for_a_pull_request
from bot.jobs.reruns import approval, cancel, workflow_runs
from bot.jobs.reruns.approval import CommandRequest, RefusalError, WithdrawnError
from bot.jobs.services import Services, login_of
from bot.model.clock import now
from bot.model.errors import InputError
from bot.model.facts import Facts
from bot.model.formats import encode_plan
from bot.model.plan import NEWEST, Plan, is_commit
from bot.model.references import Reference
from bot.model.report import Report
from bot.outbox.comments import OwnComment, Reaction
from bot.planning.planner import make_plan
from bot.planning.runner_pools import labels_of_any_runner, runner_labels
from bot.readers.commands.reproduce import Command, is_command, parse_command
from bot.readers.github_json import MAINTAINER_ASSOCIATIONS
from bot.render.environment import render
from bot.store.approvals import record_denial, was_denied
from bot.store.cases import rechecked_case
from bot.store.events import record_event, subjects
from bot.store.runs import NOBODY, StoredRun, count_runs, load_run
from bot.store.writes import comment_key, load_write

log = logging.getLogger(__name__)


def answer_command(services: Services, number: int, report: Report, request: CommandRequest) -> None:
    """For a new comment by a person. Safe to repeat, and it answers once."""
    comment = request.comment
    if not is_command(comment.get("body") or "") or _is_answered(services, number, comment["id"]):
        return
    if _may_command(services, comment):
        _react(services, number, comment["id"])
        if reply := _reply(services, number, report, request):
            services.answer(number, workflow_runs.purpose(_request_id(number, comment["id"])), reply)
    else:
        _deny(services, number, login_of(comment["user"]))
    with services.engine.begin() as connection:
        record_event(connection, number, "command_answered", request.written_at, subject=str(comment["id"]))


def _request_id(number: int, comment_id: int) -> str:
    return f"{number}-{comment_id}"


def _is_answered(services: Services, number: int, comment_id: int) -> bool:
    request_id = _request_id(number, comment_id)
    with services.engine.connect() as connection:
        answer = load_write(connection, comment_key(number, workflow_runs.purpose(request_id)))
        return bool(
            str(comment_id) in subjects(connection, number, "command_answered")
            or load_run(connection, request_id)
            or (answer and answer.status in ("sent", "deleted"))
        )


def _reply(services: Services, number: int, report: Report, request: CommandRequest) -> str | None:
    try:
        return _carry_out(services, number, report, request)
    except InputError as error:
        return render("reproduce/usage.md", problem=str(error))
    except RefusalError as error:
        return render("reproduce/refused.md", reason=str(error))
    except (IssueGoneError, WithdrawnError):
        return None


def _may_command(services: Services, comment: Json) -> bool:
    if services.repository is None:  # nothing can be started, so a guess does no harm
        return comment.get("author_association") in MAINTAINER_ASSOCIATIONS
    return has_role(
        services.repository, login_of(comment["user"]), services.settings.config.reproduce.least_role
    )


def _deny(services: Services, number: int, login: str) -> None:
    """Once on an issue and once a day for each person, so that nobody can make the bot send mail at will."""
    with services.engine.connect() as connection:
        if was_denied(connection, login):
            return
    role = services.settings.config.reproduce.least_role
    services.answer(number, f"denied:{login}", render("reproduce/denied.md", role=role))
    with services.engine.begin() as connection:
        record_denial(connection, login, now() + timedelta(days=1))


def _react(services: Services, number: int, comment_id: int) -> None:
    try:
        services.outbox.send(Reaction(services.repository, number, comment_id))
    except GitHubError as error:
        log.warning("no reaction: %s", error)


def _carry_out(services: Services, number: int, report: Report, request: CommandRequest) -> str | None:
    """The reply, unless a run's status comment serves as one."""
    command, comment_id = parse_command(request.comment["body"]), request.comment["id"]
    request_id = _request_id(number, comment_id)
    if command.verb == "help":
        return render("reproduce/usage.md", problem=None)
    if command.verb == "cancel":
        above = (one for one in report.comments if one.id < comment_id and is_command(one.body))
        waiting = any(not _is_answered(services, number, one.id) for one in above)
        cancel.cancel(services, number, comment_id, request.written_at, waiting)
        return None
    cancel.check_not_cancelled(services, number, comment_id)
    if report.kind == "pull" or command.verb == "recheck":
        return _compare(services, number, report, command, request)
    report = approval.as_the_maintainer_saw_it(services, number, report, request)
    facts = services.analyst.facts_to_rerun(report, insist=True)
    plan = approval.with_provenance(make_plan(report, facts, command.options), report, facts)
    obstacle = _obstacle(services, command)
    digest = approval.digest_of(report, facts)
    if not plan.missing and approval.differs_from_the_plan_shown(
        services, number, digest, request_id, request, obstacle
    ):
        obstacle = "changed"
    if plan.missing or obstacle:
        return render("reproduce/planned.md", plan=plan, obstacle=obstacle)
    login = login_of(request.comment["user"])
    _check_limits(services, number, login)
    if resolver := services.analyst.resolver:
        # With only the ready builds, a commit that is not upstream is merely one that the runner lacks.
        with suppress(RefusalError) if plan.builds.only_ready else nullcontext():
            plan = _with_upstream_commits(resolver, plan, facts)
    labels = runner_labels(plan, services.settings.config.reproduce.runners, command.runner)
    services.outbox.watch(number, now())
    run = StoredRun(
        id=request_id,
        number=number,
        requester=login,
        runner_labels=labels,
        plan=plan.changed("searches", explain_if_quick=True).model_copy(update={"pool": command.runner}),
    )
    _start(services, run)
    return None


def _compare(
    services: Services, number: int, report: Report, command: Command, request: CommandRequest
) -> str | None:
    """Every kept case on a pull request, or an issue's own on the newest build."""
    repository, pools = services.repository, services.settings.config.reproduce.runners
    if not (repository and services.outbox.runner_repository):
        raise RefusalError("this bot has no runners")
    approval.check_command_stands(repository, number, request)
    if report.kind == "pull":
        plan = plan_for_a_pull_request(services, repository, number, command, request)
        labels = (
            runner_labels(Plan(), pools, command.runner) if command.runner else labels_of_any_runner(pools)
        )
    else:
        with services.engine.connect() as connection:
            history = rechecked_case(connection, number)
        if not (history and issue_if_still_approved(services, repository, history.case)):
            raise RefusalError(
                "there is no rerun to recheck; one is kept when /reproduce has reproduced the report"
            )
        plan, labels = nightly.plan_for([history]), history.case.runner_labels
    if command.verb == "plan":
        return render("reproduce/pull_plan.md", plan=plan, repository_url=services.settings.repository_url)
    _check_limits(services, number, login := login_of(request.comment["user"]))
    run = StoredRun(
        id=_request_id(number, request.comment["id"]),
        kind="pull" if plan.pull else "recheck",
        number=number,
        requester=login,
        runner_labels=labels,
        plan=plan,
        recheck_of=None if plan.pull else plan.cases[0].id,
    )
    _start(services, run)
    return None


def _start(services: Services, run: StoredRun) -> None:
    try:
        encode_plan(run.plan)
    except InputError as error:
        raise RefusalError(str(error)) from None
    # After a backup was restored, a command that was refused in its day must not run now.
    answer = OwnComment(services.repository, run.number, workflow_runs.purpose(run.id), "")
    if services.outbox.exists(answer) and not services.outbox.exists(
        workflow_runs.dispatch_of(services, run)
    ):
        return
    nightly.make_way(services)
    workflow_runs.start(services, run)


def _obstacle(services: Services, command: Command) -> str | None:
    if command.verb == "plan":
        return "asked"
    return None if services.outbox.runner_repository else "no_runners"


def _check_limits(services: Services, number: int, login: str) -> None:
    settings = services.settings.config.reproduce
    day_ago = now() - timedelta(days=1)
    with services.engine.connect() as connection:
        if any(not run.is_automatic for run in workflow_runs.unended_runs(services, number)):
            raise RefusalError("a run on this issue has not ended; wait for it, or cancel it")
        automatic = count_runs(connection, day_ago, number=number, requester=NOBODY)
        if count_runs(connection, day_ago, number=number) - automatic >= settings.runs_per_issue_per_day:
            raise RefusalError(
                f"this issue has had its limit of {settings.runs_per_issue_per_day} runs in 24 hours"
            )
        if count_runs(connection, day_ago, requester=login) >= settings.runs_per_person_per_day:
            raise RefusalError(
                f"you have had your limit of {settings.runs_per_person_per_day} runs in 24 hours"
            )


def _with_upstream_commits(resolver: Resolver, plan: Plan, facts: Facts) -> Plan:
    """A runner builds a commit outside the sandbox, so it gets only full hashes that are upstream."""
    stand_ins = tuple(name for name in plan.builds.stand_ins if not _names_a_change(name))
    notes = plan.notes
    try:
        bad = _upstream(resolver, plan.builds.bad, facts)
    except RefusalError:
        if not plan.builds.stand_ins:
            raise
        bad, stand_ins = (*stand_ins, NEWEST)[0], stand_ins[1:]
        notes += (f"the reporter's compiler is not an upstream commit, so {bad} stands in",)
    good = plan.builds.good and _upstream(resolver, plan.builds.good, facts)
    plan = plan.changed("builds", good=good, bad=bad, stand_ins=stand_ins)
    return plan.model_copy(update={"notes": notes})


def _names_a_change(toolchain: str) -> bool:
    return is_commit(toolchain) or toolchain.startswith("#")


def _upstream(resolver: Resolver, toolchain: str, facts: Facts) -> str:
    if not _names_a_change(toolchain):
        return toolchain
    change = resolver.change(Reference(toolchain.removesuffix("^")), facts)
    sha = change.parent if toolchain.endswith("^") else change.sha
    if not (change.upstream and sha):
        raise RefusalError(f"{change.reference} is not on an upstream branch, so it will not be built")
    return sha
