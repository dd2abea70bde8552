"""Deliveries repeated and shuffled, GitHub failing, processes killed: is anything lost or doubled?

python -m benchmarks.chaos sqlite|postgresql [--issues 300] [--seed 1]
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

from bot.store.database import make_engine
from bot.store.jobs import jobs
from tests.support.fake_github import FakeGitHub
from tests.support.fake_github.world import Delivery
from tests.support.harness import BODY, LABELS, TITLE
from tests.support.postgres import Postgres
from tests.support.service import Deployment, Process, eventually

KILLS = 10
FAULT_SHARE = 0.2
FAULTS = ["502", "lost", "403", "429", "timeout", "slow"]
MOST_SECONDS = 1500
# Waits are short and budgets out of the way, so that the trial ends; the number of attempts is the default.
SETTINGS = """
[github]
seconds_between_writes = 0
writes_per_minute = 100000
writes_per_hour = 100000
timeout_seconds = 1
[jobs]
retry_seconds = 0.25
[labels]
issues_per_hour = 100000
"""


def make_deliveries(github: FakeGitHub, issues: int, chance: random.Random) -> list[Delivery]:
    """Each issue is opened, edited and answered; a tenth of all deliveries are repeats."""
    for count in range(issues):
        number = github.open_issue(f"{TITLE} ({count})", BODY)
        github.edit_issue(number, body=BODY.replace("3.0 s", "4.0 s"))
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
        process.wait_for("listening" if role[0] == "serve" else "worker started")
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
        return bool(health.get("due") == health.get("delayed") == 0)

    def send_and_kill(self, batch: list[Delivery], victim: int) -> None:
        """The kill comes while jobs are writing and the batch's last deliveries are in flight."""
        enough = len(self.github.writes) + len(batch) // 2
        with ThreadPoolExecutor(8) as senders:
            list(senders.map(self.send, batch[:-8]))
            eventually(lambda: self.is_at_rest() or len(self.github.writes) >= enough, MOST_SECONDS)
            next(senders.map(self.send, batch[-8:]))
            self.processes[victim].kill()
        self.processes[victim] = self.start(self.roles[victim])


def judge(trial: Trial, database_url: str) -> bool:
    github = trial.github
    with make_engine(database_url).connect() as connection:
        status = dict(connection.execute(sa.select(jobs.c.id, jobs.c.status)).all())
    outcomes: Counter[str] = Counter()
    for number in github.issues:
        labelled = [event["label"]["name"] for event in github.events[number] if event["event"] == "labeled"]
        comments = github.own_comments(number)
        outcomes["labelled once"] += sorted(labelled) == sorted(LABELS)
        outcomes["commented once"] += len(comments) == 1
        outcomes["comment shows the edit"] += all("2.00×" in comment for comment in comments)
    forgotten = len(trial.acknowledged - set(status))
    failed = sum(one.status >= 400 for one in github.requests)
    print(f"{len(github.requests):,} requests to GitHub, {failed:,} failed; {KILLS} kills")
    print(f"deliveries: {trial.unanswered} cut off by a kill, {forgotten} acknowledged and not stored")
    print(f"jobs: {dict(Counter(status.values()))}")
    for name, count in outcomes.items():
        print(f"{name}: {count} of {len(github.issues)}")
    return not forgotten and set(outcomes.values()) == {len(github.issues)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--issues", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance, started = random.Random(arguments.seed), time.monotonic()
    with ExitStack() as stack:
        folder, github = Path(stack.enter_context(TemporaryDirectory())), stack.enter_context(FakeGitHub())
        url, roles = f"sqlite:///{folder}/triage.sqlite", [["serve"]]
        if arguments.database == "postgresql":
            url = stack.enter_context(Postgres(durable=True)).new_database()
            roles = [["serve", "--no-worker"], ["worker"], ["worker"]]
        deployment = stack.enter_context(Deployment(folder, github.app_env | {"DATABASE_URL": url}, SETTINGS))
        trial = Trial(github, deployment, roles)
        deliveries = make_deliveries(github, arguments.issues, chance)
        github.stall_seconds = 1.1
        github.random_fault = lambda: chance.choice(FAULTS) if chance.random() < FAULT_SHARE else None
        for kill in range(KILLS):
            trial.send_and_kill(deliveries[kill::KILLS], victim=kill % len(roles))
        eventually(trial.is_at_rest, MOST_SECONDS)
        print(f"{arguments.database}: {len(deliveries):,} deliveries in {time.monotonic() - started:.0f} s")
        return 0 if judge(trial, url) else 1


if __name__ == "__main__":
    sys.exit(main())
