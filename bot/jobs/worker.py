"""The worker: DBOS runs the queue and the schedules; threads take in deliveries and look after the dead."""

import logging
import os
import threading
import time
import uuid
from datetime import UTC, datetime

from dbos import DBOS, DBOSPortableJSONSerializer, ScheduleInput

from bot.jobs.attempts import attempt, fail
from bot.jobs.liveness import dead_workers, machine_name
from bot.jobs.queue import APPLICATION, APPLICATION_VERSION, QUEUE, WORKFLOW
from bot.jobs.services import Services
from bot.model.clock import now
from bot.store.base import OUTAGE_ERRORS
from bot.store.jobs import Job, is_waiting, load_job
from bot.store.state import LIVE_SINCE
from bot.store.workers import beat, forget_workers

log = logging.getLogger(__name__)

JOBS_AT_ONCE = 4
TAKE_IN_SECONDS = 0.2
# Heroku kills a process 30 s after asking it to stop. An unfinished job runs again elsewhere.
FINISH_SECONDS = 10
# A job that takes its worker down this often counts as having failed once.
MOST_RECOVERIES = 3
UPKEEP = ["list_labels", "catch_up", "digest", "reread", "embed_missing", "tidy"]


class Worker:
    """One to a process, because DBOS is."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._id = uuid.uuid4().hex
        self._stopping = threading.Event()
        self._heart = threading.Thread(target=self._keep_watch, name="heartbeat", daemon=True)
        self._intake = threading.Thread(target=self._take_in, name="take-in", daemon=True)

    def start(self) -> None:
        services = self._services
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": APPLICATION_VERSION,
                "executor_id": self._id,
                "system_database_url": services.engine.url.render_as_string(hide_password=False),
                "system_database_engine": services.engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "log_level": "WARNING",
            }
        )
        schedules = self._register()
        with services.engine.begin() as connection:
            beat(connection, self._id, machine_name(), os.getpid())
            going_live = services.live and LIVE_SINCE.get(connection) is None
            if going_live:
                LIVE_SINCE.set_once(connection, now().replace(microsecond=0))
        DBOS.launch()
        DBOS.register_queue(
            QUEUE, worker_concurrency=JOBS_AT_ONCE, partition_concurrency=1, polling_interval_sec=0.25
        )
        DBOS.apply_schedules(schedules)
        self._submit([kind for kind in UPKEEP if not (going_live and kind == "catch_up")], now())
        self._heart.start()
        self._intake.start()
        log.info("worker started", extra={"worker": self._id, "live": services.live})

    def stop(self) -> None:
        """The process must exit next: jobs still running are offered to other workers."""
        self._stopping.set()
        DBOS.destroy(workflow_completion_timeout_sec=FINISH_SECONDS)
        with self._services.engine.begin() as connection:
            beat(connection, self._id, machine_name(), os.getpid(), at=datetime.fromtimestamp(0, UTC))

    def _register(self) -> list[ScheduleInput]:
        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=MOST_RECOVERIES)
        def run_job(job_id: str) -> None:
            DBOS.run_step({"name": "attempt"}, attempt, self._services, job_id)
            # Its slot is free only once this returns.
            threading.Timer(0.01, self._wake).start()

        @DBOS.workflow(name="submit_scheduled")
        def submit_scheduled(due: datetime, kinds: list[str]) -> None:
            DBOS.run_step({"name": "submit"}, self._submit, kinds, due)

        config = self._services.settings.config
        timetable = {
            "upkeep": (f"*/{config.jobs.catch_up_minutes} * * * *", UPKEEP, "UTC"),
            "digest": (config.digest.schedule, ["digest"], config.digest.timezone),
            "retrain": (config.learning.retrain, ["retrain"], "UTC"),
        }
        return [
            {
                "schedule_name": name,
                "workflow_fn": submit_scheduled,
                "schedule": cron,
                "context": kinds,
                "cron_timezone": zone,
                "automatic_backfill": name == "retrain",  # the others also run at every start
            }
            for name, (cron, kinds, zone) in timetable.items()
            if cron
        ]

    def _wake(self) -> None:
        if not self._stopping.is_set():
            DBOS.wake_queue(QUEUE)

    def _submit(self, kinds: list[str], due: datetime) -> None:
        with self._services.engine.begin() as connection:
            for kind in kinds:
                if not is_waiting(connection, kind):
                    self._services.queue.add(connection, Job(f"{kind}:{due}", kind))

    def _take_in(self) -> None:
        while not self._stopping.wait(TAKE_IN_SECONDS):
            try:
                if self._services.queue.take_in():
                    self._wake()
            except Exception as error:
                log.warning("deliveries not taken in: %s", error)
                self._stopping.wait(2)

    def _keep_watch(self) -> None:
        timeout = self._services.settings.config.jobs.worker_timeout_seconds
        steady_since = time.monotonic()
        while not self._stopping.is_set():
            try:
                with self._services.engine.begin() as connection:
                    beat(connection, self._id, machine_name(), os.getpid())
                # After an outage of the database everyone looks silent, so give them time to speak.
                if time.monotonic() >= steady_since:
                    self._recover(timeout)
            except Exception as error:
                log.warning("heartbeat failed: %s", error, exc_info=not isinstance(error, OUTAGE_ERRORS))
                steady_since = time.monotonic() + timeout / 2
            self._stopping.wait(min(timeout / 6, 2))

    def _recover(self, timeout: float) -> None:
        services = self._services
        with services.engine.connect() as connection:
            dead = dead_workers(connection, self._id, timeout)
        if dead:
            recovered = DBOS.recover_workflows(dead)
            log.info("took over from stopped workers", extra={"workers": dead, "jobs": len(recovered)})
            with services.engine.begin() as connection:
                forget_workers(connection, dead)
        # These attempts could not even record their failure: the database was down, or they killed workers.
        for workflow in DBOS.list_workflows(
            name=WORKFLOW, status=["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"], limit=100
        ):
            with services.engine.connect() as connection:
                job = load_job(connection, workflow.input["args"][0]) if workflow.input else None
            if job:
                fail(services, job, str(workflow.error or "its worker died each time that it ran"))
            DBOS.delete_workflow(workflow.workflow_id)
