"""The bot in this process, against the fake GitHub, on a clock that the test moves.

Deliveries go through the real routing, storage and jobs. Only DBOS's polling is left out, which the
tests of the running service cover.
"""

import os
from datetime import timedelta

from bot.jobs.attempts import attempt, declare_jobs
from bot.jobs.queue import JobQueue
from bot.jobs.services import Services
from bot.model.clock import now
from bot.settings.config import Config
from bot.settings.server import load_settings
from bot.store.actions import actions
from bot.store.inbox import Job
from bot.store.reports import load_report
from bot.store.workflows import failed_jobs, unfinished_jobs
from bot.web.deliveries import job_for
from bot.web.origins import Origins
from tests.support.fake_github.world import RUNNERS

TITLE = "[OpenMP] Stencil kernel got slower on AMDGPU"
BODY = "The offloaded stencil regressed on gfx90a. It took 2.0 s with LLVM 18 and takes 3.0 s with LLVM 19."
# With figures that are not round, the ratio is news, so even a complete report gets a comment.
MEASURED = BODY.replace("2.0 s", "2.07 s").replace("3.0 s", "3.11 s")
STEPS = """

```c
int main(void) { return 0; }
```

```
clang -fopenmp --offload-arch=gfx90a test.c
./a.out
```
"""
LABELS = ["openmp", "backend:AMDGPU", "performance"]


def failed_job(engine, job, cause, failures, retry_in=None):
    """Parked, without `retry_in`."""
    queue = JobQueue(engine)
    queue.submit(job)
    with engine.connect() as connection:
        [status] = unfinished_jobs(connection, id=job.id)
    queue.postpone(status, cause, failures, retry_in)


class Bot:
    def __init__(self, github, engine, clock, monkeypatch):
        self.github, self.engine, self.clock, self._monkeypatch = github, engine, clock, monkeypatch
        declare_jobs()
        self.restart()

    def restart(self, env=None, **config):
        for name in [name for name in os.environ if name.startswith("TRIAGE_")]:
            self._monkeypatch.delenv(name)
        usual = self.github.app_env | {"TRIAGE_RUNNER_REPOSITORY": RUNNERS}
        for name, value in (usual if env is None else env).items():
            self._monkeypatch.setenv(name, value)
        config["github"] = {"seconds_between_writes": 0, **config.get("github", {})}
        self.settings = load_settings().model_copy(update={"config": Config.model_validate(config)})
        self.services = Services.of(self.settings, self.engine)
        self.services.outbox.go_live()

    def receive(self, *deliveries):
        for delivery in deliveries:
            is_ours = Origins(self.settings.env, self.engine).is_ours(delivery.event, delivery.payload)
            if is_ours and (job := job_for(delivery.event, delivery.guid, delivery.payload)):
                self.services.queue.submit(job)

    def settle(self, *, hears=True):
        """Deliver GitHub's webhooks, or lose them, and run jobs until nothing is due."""
        for _ in range(500):
            deliveries = self.github.take_deliveries()
            self.receive(*deliveries if hears else ())
            if not self.attempt_one():
                return
        raise AssertionError("the bot never came to rest")

    def attempt_one(self):
        while self.services.queue.take_in():
            pass
        with self.engine.connect() as connection:
            due = next((job for job in unfinished_jobs(connection) if job.due_at <= now()), None)
        if due:
            attempt(self.services, due.workflow_id)
        return due is not None

    def wait(self, *, hears=True, **duration):
        self.clock.shift(timedelta(**duration))
        self.settle(hears=hears)

    def run(self, kind):
        self.services.queue.submit(Job(f"{kind}:{now()}", kind))
        self.settle()

    def triaged(self, title=TITLE, body=BODY, **details):
        number = self.github.open_issue(title, body, **details)
        self.settle()
        return number

    def stored(self, number):
        with self.engine.connect() as connection:
            return load_report(connection, number)

    def actions(self):
        with self.engine.connect() as connection:
            rows = connection.execute(actions.select().order_by(actions.c.id))
            return [(row.kind, row.subject, row.status) for row in rows]

    def failures(self):
        with self.engine.connect() as connection:
            return failed_jobs(connection)
