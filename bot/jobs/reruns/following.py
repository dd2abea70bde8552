"""A rerun's life on GitHub Actions: each dispatch sent at most once, followed to its end, and reported."""

import json
from datetime import timedelta

from bot.github import workflows
from bot.github.client import Json, Repository
from bot.github.errors import GitHubError, RateLimitError
from bot.jobs.issues.triage import triage_stored
from bot.jobs.queue import handles
from bot.jobs.reruns.stopping import POLLS_FOR_A_LOST_DISPATCH
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.model.formats import encode_plan
from bot.planning.runner_pools import labels_of_any_runner
from bot.render.environment import render
from bot.store.actions import record_action
from bot.store.inbox import Job
from bot.store.runs import ACTIVE, StoredRun, drop_run, find_runs, load_run, save_run

_REFUSED = "GitHub refused to start the workflow, with status {}"
_ENDINGS = {
    "timed_out": "the run passed the workflow's time limit",
    "startup_failure": "GitHub could not start the workflow",
}


def purpose(request_id: str) -> str:
    return f"reproduce:{request_id}"


def start(services: Services, run: StoredRun) -> None:
    """The run is stored before the request, so whatever happens next, it is never sent again."""
    repository, settings = services.runners(), services.settings.config.reproduce
    repository.limits.check(writing=True)
    with services.engine.begin() as connection:
        save_run(connection, run)
        services.queue.add(
            connection, _job(f"follow:{run.id}:{run.created_at.timestamp()}", "follow_run", run)
        )
    try:
        run_id = workflows.dispatch(repository, settings, run.id, encode_plan(run.plan), run.runner_labels)
    except RateLimitError:
        # It was surely not started, so the command is taken afresh after the wait.
        with services.engine.begin() as connection:
            drop_run(connection, run.id)
        raise
    except GitHubError as error:
        if not error.may_have_arrived:
            _save(services, _ended(run, _REFUSED.format(error.status)))
    else:
        if run_id:
            _started(services, run, run_id)


def cancel(services: Services, run: StoredRun) -> None:
    repository = services.runners()
    run = _located(services, repository, run)
    if run.status == "dispatching":
        raise NotYetError(
            "the run to cancel is not listed yet", services.settings.config.reproduce.poll_seconds
        )
    if run.workflow_run_id and workflows.cancel_run(repository, run.workflow_run_id):
        with services.engine.begin() as connection:
            record_action(connection, run.number, "cancel", "done", run.id)
            save_run(connection, run.model_copy(update={"status": "cancelled", "finished_at": now()}))
    services.queue.submit(_job(f"cancelled:{run.id}", "check_run", run))


@handles("workflow_run")
def on_workflow_run(services: Services, payload: Json) -> None:
    """The event is only a hint to look now; it counts for runs that we started."""
    with services.engine.connect() as connection:
        ours = find_runs(connection, workflow_run_id=payload["workflow_run"]["id"])
    for run in ours:
        services.queue.submit(_job(f"check:{run.id}:{payload['action']}", "check_run", run))


@handles("follow_run")
def follow_run(services: Services, payload: Json) -> None:
    """Polls, because GitHub never repeats a lost event."""
    if check_run(services, payload):
        seconds = services.settings.config.reproduce.poll_seconds
        raise NotYetError("the run has not ended", seconds, went_well=True)


@handles("check_run")
def check_run(services: Services, payload: Json) -> bool:
    """Bring the run and its comment up to date. Whether it is still going."""
    with services.engine.connect() as connection:
        run = load_run(connection, payload["run"])
    if run is None:
        return False
    if run.status in ACTIVE:
        run = _save(services, _advanced(services, services.runners(), run))
    if run.status not in ACTIVE:
        services.queue.submit(_job(f"conclude:{run.id}", "conclude_run", run))
    if run.is_automatic:  # it has no comment
        return run.status in ACTIVE
    web_url, name = services.settings.config.github.web_url, services.settings.env.runner_repository
    run_url = run.workflow_run_id and f"{web_url}/{name}/actions/runs/{run.workflow_run_id}"
    issue = {"number": run.number, "repository": services.settings.env.repository}
    status = render(
        "reproduce/status.md", issue=issue, run=run, plan=run.plan, result=run.result, run_url=run_url
    )
    services.publish(run.number, purpose(run.id), status)
    if run.result:
        triage_stored(services, {"number": run.number})
    return run.status in ACTIVE


def _advanced(services: Services, repository: Repository, run: StoredRun) -> StoredRun:
    run = _located(services, repository, run)
    if run.workflow_run_id is None:
        return run
    try:
        found = workflows.fetch_run(repository, run.workflow_run_id)
    except GitHubError as error:
        if error.is_absent and _overdue(services, run):
            return _ended(run, "the run was deleted")
        if error.is_absent:
            return run
        raise
    if found["status"] == "completed":
        return _collected(repository, run, found)
    if found["status"] == "in_progress" and run.started_at is None:
        run = run.model_copy(update={"status": "running", "started_at": now()})
    if labels := _other_runners(services, run):
        return _sent_again(services, repository, run, labels)
    if problem := _out_of_patience(services, run):
        workflows.cancel_run(repository, found["id"])
        return _ended(run, problem)
    return run


def _other_runners(services: Services, run: StoredRun) -> tuple[str, ...] | None:
    """For a run that has waited long enough for its GPU: any runner can compare the device code."""
    settings = services.settings.config.reproduce
    labels = labels_of_any_runner(settings.runners)
    must_stay = run.plan.pool or run.recheck_of or run.started_at or run.problem
    may_move = run.plan.hardware.needs_gpu and not must_stay
    has_waited = now() > run.created_at + timedelta(minutes=settings.gpu_wait_minutes)
    return labels if may_move and has_waited and labels != run.runner_labels else None


def _sent_again(
    services: Services, repository: Repository, run: StoredRun, labels: tuple[str, ...]
) -> StoredRun:
    """Stored before the request, as the first one was."""
    assert run.workflow_run_id
    if not workflows.cancel_run(repository, run.workflow_run_id):
        return run
    problem = f"no runner with the labels {', '.join(run.runner_labels)} took it"
    changes = {"status": "dispatching", "workflow_run_id": None, "runner_labels": labels, "problem": problem}
    run = _save(services, run.model_copy(update=changes))
    settings = services.settings.config.reproduce
    try:
        run_id = workflows.dispatch(repository, settings, _request_id(run), encode_plan(run.plan), labels)
    except RateLimitError:
        return _ended(run, f"{problem}, and GitHub's rate limit kept it from others; repeat the command")
    except GitHubError as error:
        return run if error.may_have_arrived else _ended(run, _REFUSED.format(error.status))
    return _started(services, run, run_id) if run_id else run


def _request_id(run: StoredRun) -> str:
    """A second dispatch has a name of its own, so that it is not taken for the first."""
    return f"{run.id}-any" if run.problem else run.id


def _located(services: Services, repository: Repository, run: StoredRun) -> StoredRun:
    if run.status != "dispatching":
        return run
    if run_id := workflows.find_run(
        repository, services.settings.config.reproduce, _request_id(run), run.created_at
    ):
        return _started(services, run, run_id)
    if _overdue(services, run):
        return _save(
            services,
            _ended(run, "GitHub did not confirm the start and lists no such run; repeat the command"),
        )
    return run


def _overdue(services: Services, run: StoredRun) -> bool:
    settings = services.settings.config.reproduce
    waited = settings.gpu_wait_minutes * 60 if run.problem else 0
    seconds = waited + POLLS_FOR_A_LOST_DISPATCH * settings.poll_seconds
    return now() > run.created_at + timedelta(seconds=seconds)


def _out_of_patience(services: Services, run: StoredRun) -> str | None:
    settings = services.settings.config.reproduce
    if run.started_at is None and now() > run.created_at + timedelta(minutes=settings.queue_minutes):
        labels = ", ".join(run.runner_labels)
        return f"no runner with the labels {labels} took it in {settings.queue_minutes:g} minutes"
    if run.started_at and now() > run.started_at + timedelta(minutes=settings.run_minutes):
        return f"it passed the time limit of {settings.run_minutes:g} minutes"
    return None


def _collected(repository: Repository, run: StoredRun, found: Json) -> StoredRun:
    if found["conclusion"] == "cancelled":
        return run.model_copy(update={"status": "cancelled", "finished_at": now()})
    ending = _ENDINGS.get(found["conclusion"])
    try:
        result = workflows.fetch_result(repository, found["id"])
    except workflows.NoResultError as error:
        return _ended(run, ending or str(error))
    # A run that timed out in a later search has left its verdict.
    if ending and result.verdict == "cannot_run":
        return _ended(run, ending)
    return run.model_copy(update={"status": "done", "finished_at": now(), "result": result, "problem": None})


def _started(services: Services, run: StoredRun, run_id: int) -> StoredRun:
    run = run.model_copy(update={"status": "queued", "workflow_run_id": run_id})
    with services.engine.begin() as connection:
        save_run(connection, run)
        record_action(connection, run.number, "dispatch", "done", run.id, ", ".join(run.runner_labels))
    return run


def _ended(run: StoredRun, problem: str) -> StoredRun:
    return run.model_copy(update={"status": "failed", "finished_at": now(), "problem": problem})


def _save(services: Services, run: StoredRun) -> StoredRun:
    with services.engine.begin() as connection:
        save_run(connection, run)
    return run


def _job(job_id: str, kind: str, run: StoredRun) -> Job:
    return Job(job_id, kind, run.number, json.dumps({"run": run.id}))
