"""Every accident at once: is anything lost or doubled?

Deliveries are repeated and shuffled, GitHub fails, processes are killed, the disk fills, the repository is
renamed, and an hour's worth of events is missed.

python -m benchmarks.chaos sqlite|postgresql [--issues 300] [--kills 10] [--seed 1] [--no-model]
"""

import argparse
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
import sqlalchemy as sa

from bot.model.facts import Facts
from bot.store.base import Engine
from bot.store.database import make_engine
from bot.store.events import subjects
from bot.store.inbox import inbox
from bot.store.reports import fixed_by, load_reports
from bot.store.workflows import unfinished_jobs
from tests.support.embedding import NO_MODEL_TOML
from tests.support.fake_github import FakeGitHub
from tests.support.fake_github.world import Delivery
from tests.support.harness import LABELS, MEASURED, STEPS, TITLE
from tests.support.postgres import Postgres
from tests.support.service import Deployment, Process, eventually, refusing_writes

FULL_DISK_SECONDS = 10
FAULT_SHARE = 0.2
FAULTS = ["502", "lost", "403", "429", "timeout", "slow"]
MOST_SECONDS = 1500
EDITED = MEASURED.replace("3.11 s", "4.14 s") + STEPS
# Waits are short and budgets out of the way, so that the trial ends; the number of attempts is the default.
SETTINGS = """
[github]
seconds_between_writes = 0
writes_per_minute = 100000
writes_per_hour = 100000
timeout_seconds = 1
[jobs]
retry_seconds = 0.25
catch_up_minutes = 1
[labels]
issues_per_hour = 100000
"""


def make_deliveries(github: FakeGitHub, issues: int, chance: random.Random) -> list[Delivery]:
    """Each issue is opened, edited and answered; a tenth of all deliveries are repeats."""
    for count in range(issues):
        number = github.open_issue(f"{TITLE} ({count})", MEASURED + STEPS)
        github.edit_issue(number, body=EDITED)
        github.comment(number, "I see it too.", by="another-reporter")
    deliveries = github.take_deliveries()
    deliveries += chance.sample(deliveries, len(deliveries) // 9)
    chance.shuffle(deliveries)
    return deliveries


class Trial:
    def __init__(self, github: FakeGitHub, deployment: Deployment, roles: list[list[str]]) -> None:
        self.github, self.deployment, self.roles = github, deployment, roles
        self.processes = [self.start(role) for role in roles]
        self.acknowledged: set[str] = set()
        self.unanswered = 0

    def start(self, role: list[str]) -> Process:
        process = self.deployment.start(*role)
        process.wait_for("listening" if "--no-worker" in role else "worker started", MOST_SECONDS)
        return process

    def send(self, delivery: Delivery) -> None:
        """Once, as GitHub does."""
        with suppress(requests.RequestException):
            if self.processes[0].deliver(delivery) == [202]:
                self.acknowledged.add(delivery.guid)
                return
        self.unanswered += 1

    def is_at_rest(self) -> bool:
        time.sleep(0.25)
        health = self.processes[0].get("/healthz").json()
        return bool(health.get("due") == health.get("retrying") == 0)

    def send_and_kill(self, batch: list[Delivery], victim: int) -> None:
        """The kill comes while jobs are writing and the batch's last deliveries are in flight."""
        enough = len(self.github.writes) + len(batch) // 2
        with ThreadPoolExecutor(8) as senders:
            list(senders.map(self.send, batch[:-8]))
            eventually(lambda: self.is_at_rest() or len(self.github.writes) >= enough, MOST_SECONDS)
            next(senders.map(self.send, batch[-8:]))
            self.processes[victim].kill()
        self.processes[victim] = self.start(self.roles[victim])

    def send_and_fill_the_disk(self, batch: list[Delivery], postgres: Postgres | None) -> None:
        """No process of the bot is restarted. PostgreSQL gives up on a full disk, so that is."""
        half = len(batch) // 2
        with ThreadPoolExecutor(8) as senders:
            list(senders.map(self.send, batch[:half]))
            asked = len(self.github.requests)
            eventually(lambda: len(self.github.requests) > asked or self.is_at_rest(), MOST_SECONDS)
            writers = postgres.process_ids() if postgres else [self.processes[0].popen.pid]
            with refusing_writes(writers, postgres and postgres.user):
                list(senders.map(self.send, batch[half:]))
                time.sleep(FULL_DISK_SECONDS)
                print(f"/healthz on the full disk: {self.processes[0].get('/healthz').json()['status']}")
        if postgres:
            postgres.restart()

    def miss_an_hour(self, chance: random.Random) -> dict[str, list[int]]:
        """With every process stopped, each kind of thing happens to a tenth of the issues."""
        github = self.github
        for process in self.processes:
            process.stop()
        github.take_deliveries()
        numbers = chance.sample(list(github.issues), len(github.issues) // 10 * 4)
        missed = {
            kind: numbers[place::4]
            for place, kind in enumerate(["reopened", "unlabelled", "deleted", "asked"])
        }
        for reopened, unlabelled, deleted, asked in zip(*missed.values(), strict=True):
            github.close_issue(reopened, commit="1" * 40)
            github.reopen_issue(reopened)
            github.remove_label(unlabelled, "performance")
            github.remove_issue(deleted)
            github.comment(asked, "/reproduce plan", by="maintainer")
            github.open_issue(f"{TITLE} (new beside {asked})", EDITED)
        print(f"events missed: {len(github.take_deliveries())}")
        self.processes = [self.start(role) for role in self.roles]
        return missed


def outcomes(github: FakeGitHub, engine: Engine, missed: dict[str, list[int]]) -> dict[str, list[bool]]:
    there = [number for number in github.issues if number not in github.gone]
    ours = {number: github.own_comments(number) for number in there}
    triage = {number: [body for body in ours[number] if "Automatic triage" in body] for number in there}

    def labelled(number: int) -> list[str]:
        return sorted(
            event["label"]["name"] for event in github.events[number] if event["event"] == "labeled"
        )

    with engine.connect() as connection:
        stored = load_reports(connection, list(github.issues))
        return {
            "labelled once": [labelled(number) == sorted(LABELS) for number in there],
            "commented once": [len(triage[number]) == 1 for number in there],
            "comment shows the edit": ["2.00×" in "".join(triage[number]) for number in there],
            "text kept": [number in stored and stored[number].report.body == EDITED for number in there],
            "reopening recorded": [
                bool(subjects(connection, number, "reopened")) and not fixed_by(connection, number, Facts())
                for number in missed.get("reopened", ())
            ],
            "removed label recorded": [
                subjects(connection, number, "unlabeled") == {"performance"}
                for number in missed.get("unlabelled", ())
            ],
            "deleted issue erased": [not stored[number].report.title for number in missed.get("deleted", ())],
            "command answered once": [len(ours[number]) == 2 for number in missed.get("asked", ())],
        }


def settle(trial: Trial, engine: Engine, missed: dict[str, list[int]]) -> None:
    """Being at rest is not enough, because what a kill cut off comes with the next catch-up."""

    def is_done() -> bool:
        return trial.is_at_rest() and all(map(all, outcomes(trial.github, engine, missed).values()))

    with suppress(AssertionError):
        eventually(is_done, MOST_SECONDS)


def judge(trial: Trial, engine: Engine, missed: dict[str, list[int]]) -> bool:
    github, found = trial.github, outcomes(trial.github, engine, missed)
    with engine.connect() as connection:
        stored, left = set(connection.scalars(sa.select(inbox.c.id))), unfinished_jobs(connection)
    forgotten = len(trial.acknowledged - stored)
    failed = sum(one.status >= 400 for one in github.requests)
    print(f"{len(github.requests):,} requests to GitHub, {failed:,} failed")
    print(f"deliveries: {trial.unanswered} refused or cut off, {forgotten} acknowledged and not stored")
    print(f"jobs: {len(stored):,}; parked: {dict(Counter(job.cause for job in left if job.parked))}")
    for name, held in found.items():
        print(f"{name}: {sum(held)} of {len(held)}")
    return not forgotten and all(map(all, found.values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--issues", type=int, default=300)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-model", action="store_true", help="spares each restart the model's loading")
    arguments = parser.parse_args()
    chance, started = random.Random(arguments.seed), time.monotonic()
    with ExitStack() as stack:
        folder, github = Path(stack.enter_context(TemporaryDirectory())), stack.enter_context(FakeGitHub())
        url, roles, postgres = f"sqlite:///{folder}/triage.sqlite", [["serve"]], None
        if arguments.database == "postgresql":
            postgres = stack.enter_context(Postgres(durable=True))
            url, roles = postgres.new_database(), [["serve", "--no-worker"], ["worker"], ["worker"]]
        settings = SETTINGS + NO_MODEL_TOML * arguments.no_model
        deployment = stack.enter_context(Deployment(folder, github.app_env | {"DATABASE_URL": url}, settings))
        trial, engine = Trial(github, deployment, roles), make_engine(url)
        deliveries = make_deliveries(github, arguments.issues, chance)
        *batches, last = (deliveries[place :: arguments.kills + 1] for place in range(arguments.kills + 1))
        github.stall_seconds = 1.1
        github.random_fault = lambda: chance.choice(FAULTS) if chance.random() < FAULT_SHARE else None
        for kill, batch in enumerate(batches):
            if kill == arguments.kills // 2:
                github.rename("llvm/renamed")
            trial.send_and_kill(batch, victim=kill % len(roles))
        trial.send_and_fill_the_disk(last, postgres)
        settle(trial, engine, {})
        missed = trial.miss_an_hour(chance)
        settle(trial, engine, missed)
        print(f"{arguments.database}: {len(deliveries):,} deliveries in {time.monotonic() - started:.0f} s")
        return 0 if judge(trial, engine, missed) else 1


if __name__ == "__main__":
    sys.exit(main())
