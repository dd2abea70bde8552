"""A rerun on GitHub Actions, from its dispatch to its result, and the comment that shows it."""

from datetime import datetime, timedelta

from bot.github import workflows
from bot.github.client import Json
from bot.github.errors import GitHubError, RateLimitError
from bot.jobs.issues.triage import triage_stored
from bot.jobs.queue import handles
from bot.jobs.reruns.orphaned_runs import POLLS_FOR_A_LOST_DISPATCH
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.model.suite import SuitePlan, SuiteResult
from bot.outbox.workflow_runs import Dispatch, cancel_run
from bot.outbox.write import EarlierWrite
from bot.planning.runner_pools import labels_of_any_runner
from bot.render.environment import render
from bot.store.kept_cases import titles_of_cases
from bot.store.runs import ACTIVE, StoredRun, find_runs, load_run, run_job, save_run

_ENDINGS = {
    # GitHub does not tell these two apart.
    "cancelled": "the run passed the workflow's time limit, or was cancelled on GitHub",
    "timed_out": "the run passed the workflow's time limit",
    "startup_failure": "GitHub could not start the workflow",
}


def purpose(request_id: str) -> str:
    return f"reproduce:{request_id}"


def start(services: Services, run: StoredRun) -> None:
    with services.engine.begin() as connection:
        save_run(connection, run)
        services.queue.add(
            connection, run_job(f"follow:{run.id}:{run.created_at.timestamp()}", "follow_run", run)
        )


def unended_runs(services: Services, number: int) -> list[StoredRun]:
    """A rehearsed run lasts as long as a real one would wait for a runner, or until the bot goes live."""
    with services.engine.connect() as connection:
        found = find_runs(connection, number=number, status=(*ACTIVE, "rehearsed"))
    since = now() - timedelta(minutes=services.settings.config.reproduce.queue_minutes)
    return [
        run
        for run in found
        if run.status in ACTIVE
        or (run.created_at > since and not services.outbox.is_due(dispatch_of(services, run)))
    ]


def cancel(services: Services, run: StoredRun) -> None:
    sent = services.outbox.record_of(dispatch_of(services, run).key)
    if run.status == "dispatching" and sent and sent.status != "refused":
        run = _save(services, _dispatched(services, run))
        if run.status == "dispatching":
            raise NotYetError(
                "the run to cancel is not listed yet", services.settings.config.reproduce.poll_seconds
            )
    if run.status == "dispatching" or (run.status in (*ACTIVE, "rehearsed") and _stop(services, run)):
        _save(services, run.model_copy(update={"status": "cancelled", "finished_at": now()}))
    services.queue.submit(run_job(f"cancelled:{run.id}", "check_run", run))


@handles("workflow_run")
def on_workflow_run(services: Services, payload: Json) -> None:
    """The event is only a hint to look now; it counts for runs that we started."""
    with services.engine.connect() as connection:
        ours = find_runs(connection, workflow_run_id=payload["workflow_run"]["id"])
    for run in ours:
        services.queue.submit(run_job(f"check:{run.id}:{payload['action']}", "check_run", run))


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
    if run.status == "dispatching":
        run = _save(services, _dispatched(services, run))
    if run.status in ("queued", "running"):
        run = _save(services, _advanced(services, run))
    if run.status not in ACTIVE:
        services.queue.submit(run_job(f"conclude:{run.id}", "conclude_run", run))
    if run.is_automatic:  # it has no comment of its own
        if run.result and run.is_on_open:
            triage_stored(services, {"number": run.number})
        return run.status in ACTIVE
    web_url, name = services.settings.config.github.web_url, services.settings.env.runner_repository
    run_url = run.workflow_run_id and f"{web_url}/{name}/actions/runs/{run.workflow_run_id}"
    issue = {"number": run.number, "repository": services.settings.env.repository}
    with services.engine.connect() as connection:
        titles = titles_of_cases(connection, run.plan.numbers) if isinstance(run.plan, SuitePlan) else {}
    status = render(
        "reproduce/status.md",
        issue=issue,
        run=run,
        plan=run.plan,
        result=run.result,
        run_url=run_url,
        titles=titles,
        repository_url=services.settings.repository_url,
    )
    services.publish(run.number, purpose(run.id), status)
    if run.result and run.kind == "rerun":
        triage_stored(services, {"number": run.number})
    return run.status in ACTIVE


def dispatch_of(services: Services, run: StoredRun) -> Dispatch:
    return Dispatch(services.outbox.runner_repository, services.settings.config, run)


def _dispatched(services: Services, run: StoredRun) -> StoredRun:
    """It stays "dispatching" until GitHub has named the workflow's run."""
    write = dispatch_of(services, run)
    try:
        sent = services.outbox.send(write)
        if sent.status == "dry_run":
            return run.model_copy(update={"status": "rehearsed"})
        services.outbox.runners()  # a run that was really sent waits out a dry run
        # GitHub may accept a dispatch without naming its run.
        found = write.find(sent) if sent.status == "sent" and sent.receipt is None else None
    except RateLimitError:
        raise
    except GitHubError as error:
        if not error.may_have_arrived:
            return _ended(run, f"GitHub refused to start the workflow, with status {error.status}")
        return (
            _ended(run, "GitHub did not answer; repeat the command")
            if _out_of_patience(services, run)
            else run
        )
    run_id = found.id if isinstance(found, EarlierWrite) else sent.receipt
    if run_id:
        return run.model_copy(update={"status": "queued", "workflow_run_id": run_id})
    if now() > sent.at + _listing_lag(services):
        return _ended(run, "GitHub did not confirm the start and lists no such run; repeat the command")
    return run


def _advanced(services: Services, run: StoredRun) -> StoredRun:
    assert run.workflow_run_id
    try:
        found = workflows.fetch_run(services.outbox.runners(), run.workflow_run_id)
    except GitHubError as error:
        if not error.is_absent:
            raise
        is_overdue = now() > _sent_at(services, run) + _listing_lag(services)
        return _ended(run, "the run was deleted") if is_overdue else run
    if labels := _other_runners(services, run, found):
        problem = f"no runner with the labels {', '.join(run.runner_labels)} took it"
        changes = {
            "status": "dispatching",
            "workflow_run_id": None,
            "runner_labels": labels,
            "problem": problem,
        }
        return _dispatched(services, _save(services, run.model_copy(update=changes)))
    if found["status"] == "completed":
        return _collected(services, run, found)
    if found["status"] == "in_progress" and run.started_at is None:
        run = run.model_copy(update={"status": "running", "started_at": now()})
    if overrun := _out_of_patience(services, run):
        stopped_at = _stop(services, run)
        # One that was running gets a moment to hand back what it has found.
        if not (run.started_at and stopped_at) or now() > stopped_at + _listing_lag(services):
            return _ended(run, overrun)
    return run


def _other_runners(services: Services, run: StoredRun, found: Json) -> tuple[str, ...] | None:
    """Cancels a run that has waited long enough for its GPU: any runner can compare the device code."""
    if isinstance(run.plan, SuitePlan):
        return None
    settings = services.settings.config.reproduce
    labels = labels_of_any_runner(settings.runners)
    is_bound = run.plan.pool or run.started_at or run.problem or labels == run.runner_labels
    has_waited = now() > _sent_at(services, run) + timedelta(minutes=settings.gpu_wait_minutes)
    # After a backup was restored, the run that we found may be the second one already.
    is_first = not found["display_title"].endswith(workflows.AGAIN)
    is_waiting = is_first and found["status"] not in ("in_progress", "completed")
    may_move = run.plan.hardware.needs_gpu and has_waited and is_waiting and not is_bound
    return labels if may_move and _stop(services, run) else None


def _stop(services: Services, run: StoredRun) -> datetime | None:
    if run.workflow_run_id:
        services.outbox.runners()  # a real run cannot be cancelled in a dry run
    return cancel_run(services.outbox, run.number, run.id, run.workflow_run_id)


def _sent_at(services: Services, run: StoredRun) -> datetime:
    sent = services.outbox.record_of(dispatch_of(services, run).key)
    return sent.at if sent else run.created_at


def _listing_lag(services: Services) -> timedelta:
    return timedelta(seconds=POLLS_FOR_A_LOST_DISPATCH * services.settings.config.reproduce.poll_seconds)


def _out_of_patience(services: Services, run: StoredRun) -> str | None:
    settings = services.settings.config.reproduce
    if run.started_at is None and now() > run.created_at + timedelta(minutes=settings.queue_minutes):
        labels = ", ".join(run.runner_labels)
        return f"no runner with the labels {labels} took it in {settings.queue_minutes:g} minutes"
    if run.started_at and now() > run.started_at + timedelta(minutes=settings.run_minutes):
        return f"it passed the time limit of {settings.run_minutes:g} minutes"
    return None


def _collected(services: Services, run: StoredRun, found: Json) -> StoredRun:
    """A run that was stopped in a later search has left its verdict."""
    ending = (
        _out_of_patience(services, run) if run.started_at and found["conclusion"] == "cancelled" else None
    )
    ending = ending or _ENDINGS.get(found["conclusion"])
    try:
        result = workflows.fetch_result(services.outbox.runners(), found["id"])
    except workflows.NoResultError as error:
        if found["conclusion"] == "cancelled" and not run.started_at:
            return run.model_copy(update={"status": "cancelled", "finished_at": now()})
        return _ended(run, ending or str(error))
    done = run.model_copy(update={"status": "done", "finished_at": now(), "problem": None})
    if isinstance(result, SuiteResult) and isinstance(run.plan, SuitePlan):
        return done.model_copy(update={"comparison": result.among(run.plan.numbers)})
    if isinstance(result, SuiteResult) or (
        isinstance(run.plan, SuitePlan) and result.verdict != "cannot_run"
    ):
        return _ended(run, "the run's result is not of its plan's kind")
    if ending and result.verdict == "cannot_run":
        return _ended(run, ending)
    return done.model_copy(update={"result": result})


def _ended(run: StoredRun, problem: str) -> StoredRun:
    return run.model_copy(update={"status": "failed", "finished_at": now(), "problem": problem})


def _save(services: Services, run: StoredRun) -> StoredRun:
    with services.engine.begin() as connection:
        save_run(connection, run)
    return run
