"""How long each page takes with 1,000 and with 100,000 reports, and the web process's memory.

    python -m benchmarks.dashboard [--postgresql]

The example history is stored as `make run` stores it, with 2 KB of log added to each report. Its rows are
then copied, since saving 100,000 reports one by one takes many minutes. The copies are spread over ten years,
every five share their culprits and kernels, and each has twenty words of its own.
"""

import argparse
import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import sqlalchemy as sa

from bot.store.actions import actions
from bot.store.culprit_histories import courses
from bot.store.database import open_database
from bot.store.decisions import citations, decisions
from bot.store.mentions import mentions
from bot.store.replies import comments
from bot.store.reports import fixes, load_reports, reports, save_report
from bot.store.runs import runs
from bot.store.search_texts import REPLY_IDS, Origin, search_texts
from examples.history import read_examples
from examples.load import load
from tests.support.postgres import Postgres
from tests.support.service import Deployment
from tests.web.dashboard.site import settings_for

Row = dict[str, Any]

SIZES = (1_000, 100_000)
REPEATS = 5
BRANCH_LIFE = timedelta(days=180)
COPIED = (reports, comments, decisions, citations, fixes, actions, runs, courses, mentions, search_texts)
LOG = "".join(
    f"\n #{frame} 0x{frame * 7919:012x} llvm::PassManager::run(llvm::Module&)" for frame in range(36)
)
PAGES = {
    "List": "/",
    "List, a late page": "/?page={last}",
    "Filtered, by slowdown": "/?topic=amdgpu&target=gfx90a&state=open&sort=slowdown",
    "Every report": "/?show=all",
    "Culprits": "/culprits",
    "Kernels": "/kernels",
    "A digest's open issues": "/digests/last/open?topic=amdgpu",
    "Applications": "/applications",
    "Activity": "/activity",
    "Weeks": "/digests",
    "Search, a hash": "/?q=4c7e19ab52d03f86e1b7a90c3d5f2e8841b6a0d9",
    "Search, a phrase": '/?q="register+pressure"',
    "Search, a word in every report": "/?q=llvm",
    "Search, a phrase in every report": "/?q=PassManager::run",
    "Search, no match": "/?q=nowhere",
    "A report": "/reports/900012",
    "A culprit": "/culprits/4c7e19a",
    "An application in 8% of reports": "/applications/babelstream",
    "Last week's digest": "/digests/last",
}


def copy_of(table: sa.Table, row: Row, turn: int, step: int, age: timedelta) -> Row:
    """`turn` counts back in time."""
    row, shift = dict(row), turn * step
    if table is search_texts and row["id"] < 0:  # a reply's words
        return row | {"id": row["id"] + shift * REPLY_IDS}
    if table is search_texts:
        own = hashlib.shake_128(f"{row['id']}:{turn}".encode()).digest(80).hex(" ", 4)
        is_report = row["id"] % len(Origin) == Origin.REPORT
        return {"id": row["id"] - shift * len(Origin), "words": row["words"] + f"{own} " * is_report}
    for name in row.keys() & {"number", "cited"}:
        row[name] -= shift
    for name in row.keys() & {"at", "created_at", "started_at", "finished_at", "closed_at", "merged_at"}:
        row[name] = row[name] and row[name] - age
    if table is actions:
        del row["id"]
    elif table is runs:
        row["id"] += f"-{turn}"
    elif table is mentions and row["kind"] != "application":
        row["key"], row["name"] = renamed(row["key"], turn), renamed(row["name"], turn)
    elif table is courses:
        course, sha = json.loads(row["course"]), renamed(row["sha"], turn)
        course |= {"number": row["number"], "culprit": course["culprit"] | {"sha": sha}}
        if age > BRANCH_LIFE:
            course["branches"], row["lacks_backport"] = course["branches"][:1], False
        row |= {"sha": sha, "course": json.dumps(course)}
    return row


def renamed(name: str, turn: int) -> str:
    return hashlib.sha1(f"{name[:7]}:{turn // 5}".encode()).hexdigest() if turn >= 5 else name


def copies(table: sa.Table, rows: list[Row], size: int, step: int) -> Iterator[list[Row]]:
    turns = range(1, -(-size // step))
    gap = timedelta(days=3650) / len(turns)
    for start in range(0, len(turns), 100):
        yield [
            copy_of(table, row, turn, step, turn * gap) for turn in turns[start : start + 100] for row in rows
        ]


def fill(url: str, size: int) -> None:
    engine, numbers = open_database(url), [example.number for example in read_examples()]
    load(settings_for(), engine)
    with engine.begin() as connection:
        for stored in load_reports(connection, numbers).values():
            longer = stored.report.model_copy(update={"body": stored.report.body + LOG})
            save_report(connection, longer, stored.facts, stored.topics)
        for table in COPIED:
            rows = [dict(row) for row in connection.execute(table.select()).mappings()]
            for batch in copies(table, [row for row in rows if row.get("number", 1)], size, len(numbers)):
                connection.execute(table.insert(), batch)
    if engine.dialect.name == "postgresql":  # as autovacuum soon would
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
    engine.dispose()


def cpu_seconds(process_ids: Iterable[int]) -> float:
    """With that of their ended children, such as PostgreSQL's parallel workers."""
    total = 0.0
    for process_id in process_ids:
        with suppress(psutil.NoSuchProcess):
            total += sum(psutil.Process(process_id).cpu_times()[:4])
    return total


def measure(url: str, size: int, folder: Path, postgres: Postgres | None) -> dict[str, str]:
    """Each page's best time, and its mean CPU time, which a busy machine changes far less."""
    figures = {}
    with Deployment(folder, {"DATABASE_URL": url, "TRIAGE_WEBHOOK_SECRET": ""}) as deployment:
        server = deployment.start("serve", "--no-worker")

        def spent() -> float:
            return cpu_seconds([server.popen.pid, *(postgres.process_ids() if postgres else ())])

        for name, path in PAGES.items():
            address, seconds = path.format(last=size // 70), []
            server.get(address).raise_for_status()
            before = spent()
            for _ in range(REPEATS):
                started = time.perf_counter()
                server.get(address).raise_for_status()
                seconds.append(time.perf_counter() - started)
            figures[name] = f"{1000 * min(seconds):,.0f} ({1000 * (spent() - before) / REPEATS:,.0f})"
        figures["Memory afterwards (MB)"] = f"{psutil.Process(server.popen.pid).memory_info().rss / 1e6:.0f}"
    return figures | {"Load average": f"{os.getloadavg()[0]:.1f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="on a temporary server, in place of SQLite")
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if parser.parse_args().postgresql else None
        folder, results = Path(stack.enter_context(TemporaryDirectory())), {}
        for size in SIZES:
            url = postgres.new_database() if postgres else f"sqlite:///{folder}/{size}.sqlite"
            fill(url, size)
            results[f"{size:,} reports"] = measure(url, size, folder, postgres)
    print(f"| Milliseconds (of CPU) | {' | '.join(results)} |\n|---|{'--:|' * len(results)}")
    for row in next(iter(results.values())):
        print(f"| {row} | {' | '.join(figures[row] for figures in results.values())} |")


if __name__ == "__main__":
    main()
