"""How long each page takes with 1,000 and with 100,000 reports, and the web process's memory.

    python -m benchmarks.dashboard [--postgresql]

The reports are the example history's, repeated, with 2 KB of log, a reply and a label added to each, and
spread over ten years.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import sqlalchemy as sa

from bot.digest.week import Week
from bot.model.clock import now
from bot.settings.config import Config
from bot.store.actions import actions
from bot.store.database import open_database
from bot.store.reports import comments, reports, save_report
from bot.triage.reading import read_report
from examples.history import MAINTAINER, Calendar, read_examples
from tests.support.postgres import Postgres
from tests.support.service import Deployment

# How many reports, and one in how many has a topic.
HISTORIES = {
    "1,000 reports": (1_000, 1),
    "100,000, a tenth with a topic": (100_000, 10),
    "100,000, all with a topic": (100_000, 1),
}
REPEATS = 5
LOG = "\n".join(
    f" #{frame} 0x{frame * 7919:012x} llvm::PassManager::run(llvm::Module&)" for frame in range(36)
)
PAGES = {
    "List": "/",
    "List, a late page": "/?page={last}",
    "Filtered, by slowdown": "/?topic=amdgpu&target=gfx90a&state=open&sort=slowdown",
    "Search, common word": "/?q=kernel",
    "Search, no match": "/?q=nowhere",
    "A report": "/reports/500",
    "Activity": "/activity",
    "Weeks": "/digests",
    "Last week's digest": "/digests/last",
}


def patterns(connection: sa.Connection) -> list[dict[str, Any]]:
    """The example issues that have a topic, as the bot stores them."""
    date = Calendar(Week.of(now(), Config().digest.zone), now())
    for example in read_examples():
        report = example.report(date).model_copy(update={"comments": ()})
        reading = read_report(report)
        if reading.topics and report.kind == "issue":
            save_report(connection, report, reading.facts, reading.topic_names)
    rows = [dict(row) for row in connection.execute(reports.select()).mappings()]
    connection.execute(reports.delete())
    return rows


def copies(rows: list[dict[str, Any]], size: int, every: int) -> Iterator[list[dict[str, Any]]]:
    gap, today = timedelta(days=3650) / size, now()
    for start in range(1, size, 1000):
        batch = []
        for number in range(start, start + 1000):
            row, opened = rows[number % len(rows)], today - (size - number) * gap
            closed = opened + timedelta(days=number % 90)
            is_closed = number % 4 > 0 and closed < today
            state = {"state": "closed" if is_closed else "open", "closed_at": closed if is_closed else None}
            topics = {"has_topic": False, "topics": ""} if number % every else {}
            batch.append(
                row | topics | state | {"number": number, "created_at": opened, "body": row["body"] + LOG}
            )
        yield batch


def fill(url: str, size: int, every: int) -> None:
    engine = open_database(url)
    label = {"kind": "label", "status": "done", "subject": "performance", "detail": "slower in the title"}
    reply = {"id": 1, "author": MAINTAINER, "maintainer": True, "body": "Thanks, I see it too."}
    with engine.begin() as connection:
        for batch in copies(patterns(connection), size, every):
            connection.execute(reports.insert(), batch)
            labels = [label | {"number": row["number"], "at": row["created_at"]} for row in batch]
            connection.execute(actions.insert(), labels)
            replies = [reply | {"number": row["number"], "created_at": row["created_at"]} for row in batch]
            connection.execute(comments.insert(), replies)
        if engine.dialect.name == "postgresql":  # as autovacuum soon would
            connection.exec_driver_sql("ANALYZE")
    engine.dispose()


def measure(url: str, listed: int, folder: Path) -> dict[str, float]:
    """Each page's best time in milliseconds, and the memory in MB."""
    figures = {}
    with Deployment(folder, {"DATABASE_URL": url, "TRIAGE_WEBHOOK_SECRET": ""}) as deployment:
        server = deployment.start("serve", "--no-worker")
        for name, path in PAGES.items():
            seconds = []
            for _ in range(REPEATS):
                started = time.perf_counter()
                server.get(path.format(last=listed // 50)).raise_for_status()
                seconds.append(time.perf_counter() - started)
            figures[f"{name} (ms)"] = 1000 * min(seconds)
        figures["Memory afterwards (MB)"] = psutil.Process(server.popen.pid).memory_info().rss / 1e6
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="on a temporary server, in place of SQLite")
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if parser.parse_args().postgresql else None
        folder, results = Path(stack.enter_context(TemporaryDirectory())), {}
        for name, (size, every) in HISTORIES.items():
            url = postgres.new_database() if postgres else f"sqlite:///{folder}/{size}-{every}.sqlite"
            fill(url, size, every)
            results[name] = measure(url, size // every, folder)
    print(f"| | {' | '.join(results)} |\n|---|{'--:|' * len(results)}")
    small, *others = results.values()
    for row, base in small.items():
        cells = (f"{figures[row]:,.0f} ({figures[row] / base:.1f}×)" for figures in others)
        print(f"| {row} | {base:.0f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
