"""The worker: DBOS runs the queue and the schedules; threads take in deliveries and look after the dead."""

import logging
import os
import threading
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from dbos import DBOS, DBOSPortableJSONSerializer, ScheduleInput

from bot.jobs.attempts import attempt, declare_jobs
from bot.jobs.queue import APPLICATION, APPLICATION_VERSION, QUEUE
from bot.jobs.recovery import Recovery, machine_name
from bot.jobs.services import Services
from bot.model.clock import now
from bot.store.base import OUTAGE_ERRORS
from bot.store.inbox import Job
from bot.store.workers import beat, name_connections
from bot.store.workflows import is_waiting

log = logging.getLogger(__name__)

JOBS_AT_ONCE = 4
TAKE_IN_SECONDS = 0.2
# Heroku kills a process 30 s after asking it to stop. An unfinished job runs again elsewhere.
FINISH_SECONDS = 10
UPKEEP = [
    "list_labels",
    "catch_up",
    "follow_branches",
    "recheck",
    "digest",
    "reread",
    "tidy",
]


class Worker:
    """One to a process, because DBOS is."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._id = uuid.uuid4().hex
        name_connections(services.engine, self._id)
        self._recovery = Recovery(services, self._id)
        self._stopping = threading.Event()
        self._heart = threading.Thread(target=self._keep_watch, name="heartbeat", daemon=True)
        self._intake = threading.Thread(target=self._take_in, name="take-in", daemon=True)
        self._is_going_live = services.outbox.go_live()

    def start(self, is_called_off: Callable[[], bool]) -> bool:
        """Loads the model and starts the queue. It waits out a lost database.

        False if it was called off while it waited. The process must then exit, without `stop`.
        """
        schedules = self._register()
        for step in (self._services.analyst.warm_up, self._launch, partial(self._schedule, schedules)):
            if not _despite_outages(step, is_called_off):
                return False
        self._heart.start()
        self._intake.start()
        log.info("worker started", extra={"worker": self._id})
        return True

    def stop(self) -> None:
        """The process must exit next: jobs still running are offered to other workers."""
        self._stopping.set()
        DBOS.destroy(workflow_completion_timeout_sec=FINISH_SECONDS)
        with self._services.engine.begin() as connection:
            beat(connection, self._id, machine_name(), os.getpid(), at=datetime.fromtimestamp(0, UTC))

    def _launch(self) -> None:
        engine = self._services.engine
        with engine.begin() as connection:
            beat(connection, self._id, machine_name(), os.getpid())
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": APPLICATION_VERSION,
                "executor_id": self._id,
                "system_database_url": engine.url.render_as_string(hide_password=False),
                "system_database_engine": engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "log_level": "WARNING",
            }
        )
        try:
            DBOS.launch()
        except OUTAGE_ERRORS:
            DBOS.destroy()  # or it would count as launched
            raise

    def _schedule(self, schedules: list[ScheduleInput]) -> None:
        DBOS.register_queue(
            QUEUE, worker_concurrency=JOBS_AT_ONCE, partition_concurrency=1, polling_interval_sec=0.25
        )
        DBOS.apply_schedules(schedules)
        # A stored schedule lasts until it is deleted, even when the settings have turned it off.
        for stored in DBOS.list_schedules():
            if all(stored["schedule_name"] != wanted["schedule_name"] for wanted in schedules):
                DBOS.delete_schedule(stored["schedule_name"])
        self._submit([kind for kind in UPKEEP if not (self._is_going_live and kind == "catch_up")], now())

    def _register(self) -> list[ScheduleInput]:
        for kind in declare_jobs():

            @DBOS.workflow(name=kind)
            def run(_job_id: str) -> None:
                with self._recovery.running():
                    DBOS.run_step({"name": "attempt"}, attempt, self._services, str(DBOS.workflow_id))
                # Its slot is free only once this returns.
                threading.Timer(0.01, self._wake).start()

        @DBOS.workflow(name="submit_scheduled")
        def submit_scheduled(due: datetime, kinds: list[str]) -> None:
            with self._recovery.running():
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
                    self._recovery.look(timeout)
            except Exception as error:
                log.warning("heartbeat failed: %s", error, exc_info=not isinstance(error, OUTAGE_ERRORS))
                steady_since = time.monotonic() + timeout / 2
            self._stopping.wait(min(timeout / 6, 2))


def _despite_outages(step: Callable[[], None], is_called_off: Callable[[], bool]) -> bool:
    while True:
        try:
            step()
        except OUTAGE_ERRORS as error:
            if is_called_off():
                return False
            log.warning("the worker waits for the database: %s", error)
            time.sleep(2)
        else:
            return True
