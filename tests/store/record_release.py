"""Record this release's database, for every later release to open: python -m tests.store.record_release"""

import gzip
import json
import os
import sqlite3
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.history.adding import History
from bot.history.learning.training import train
from bot.jobs.queue import JobQueue, migrate_queue
from bot.settings.server import load_settings
from bot.store.database import open_database
from bot.store.jobs import Job
from examples.load import load
from tests.support.fake_github.world import World
from tests.support.harness import BODY, TITLE
from tests.support.histories import labelled

RELEASES = Path(__file__).with_name("releases")
WAITING_ISSUE = 950_000


def fill(path):
    """The example history, a trained model, and a delivery that no worker has taken yet."""
    os.environ["DATABASE_URL"] = f"sqlite:///{path}"
    settings = load_settings()
    engine = open_database(settings.env.database_url)
    migrate_queue(engine)
    load(settings, engine)
    History(engine, settings.config).add(labelled(90))
    train(engine, settings.config)
    world = World()
    world.open_issue(TITLE, BODY, number=WAITING_ISSUE)
    JobQueue(engine).submit(Job("waiting", "issues", WAITING_ISSUE, json.dumps(world.outbox[0].payload)))
    engine.dispose()


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        fill(f"{folder}/full.sqlite")
        sqlite3.connect(f"{folder}/full.sqlite").execute(f"VACUUM INTO '{folder}/compact.sqlite'")
        RELEASES.mkdir(exist_ok=True)
        with (RELEASES / f"{version('llvm-triage-bot')}.sqlite.gz").open("xb") as file:
            file.write(gzip.compress(Path(folder, "compact.sqlite").read_bytes(), mtime=0))
