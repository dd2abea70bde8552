"""A dry run's stand-in for a rerun. It is recorded as a queued one would be, and no runner ever takes it."""

from datetime import timedelta

from bot.jobs.reruns.following import purpose
from bot.jobs.services import Services
from bot.model.clock import now
from bot.render.environment import render
from bot.store.actions import record_action
from bot.store.runs import ACTIVE, StoredRun, find_runs, save_run


def start(services: Services, run: StoredRun) -> None:
    _record(services, run.model_copy(update={"status": "rehearsed"}))


def cancel(services: Services, run: StoredRun) -> None:
    _record(services, run.model_copy(update={"status": "cancelled", "finished_at": now()}))


def unended_runs(services: Services, number: int) -> list[StoredRun]:
    """A rehearsed run lasts as long as a real one would wait for a runner."""
    with services.engine.connect() as connection:
        found = find_runs(connection, number=number, status=ACTIVE if services.live else "rehearsed")
    patience = timedelta(minutes=services.settings.config.reproduce.queue_minutes)
    return [run for run in found if services.live or now() < run.created_at + patience]


def _record(services: Services, run: StoredRun) -> None:
    with services.engine.begin() as connection:
        save_run(connection, run)
        if run.status == "cancelled":
            record_action(connection, run.number, "cancel", "dry_run", run.id)
        else:
            record_action(connection, run.number, "dispatch", "dry_run", run.id, ", ".join(run.runner_labels))
    status = render("reproduce/status.md", run=run, plan=run.plan, result=None, run_url=None)
    services.publish(run.number, purpose(run.id), status)
