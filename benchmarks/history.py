"""What the history costs: import and triage against a bare `encode`, and a worker's memory.

Usage: python benchmarks/history.py REPORTS.jsonl [--cpu] [--stored N]

The imported and the triaged reports are real ones from the file. The large history is generated from the
imported ones, with random vectors. Loading the model is left out of both sides of each ratio.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa

from bot.analyst.analyst import Analyst
from bot.history.learning.train import train
from bot.history.similar.embedding import load_model, pack_vector, shared_embedder, unpack_vectors
from bot.history.similar.terms import HASH_BITS, TERM
from bot.jobs.queue import JobQueue
from bot.model.report import Report
from bot.readers.files import read_files
from bot.settings.server import Environment, Settings
from bot.store.database import open_database
from bot.store.inbox import UNFINISHED, Job, inbox
from bot.store.index_entries import IndexEntry, index_entries, load_entries, next_revision
from bot.store.reports import reports
from bot.store.schema import migrate_queue

IMPORTED, IMPORT_ROUNDS, TRIAGED, WARM_UP, DELIVERED = 1024, 4, 100, 3, 40
# Above every stored number, so that the whole history is searched.
NEW_NUMBERS = 10_000_000
WORKER_SECONDS = 600

Row = dict[str, Any]
Clock = Callable[[], float]


def spread(rows: Sequence[Row], count: int) -> list[Row]:
    return [rows[place] for place in np.unique(np.linspace(0, len(rows) - 1, count).astype(int))]


def text_of(row: Row) -> str:
    return f"{row['title']}\n{row['body']}"


def in_turn(clock: Clock, pairs: Sequence[tuple[Callable[[], object], Callable[[], object]]]) -> list[float]:
    """Each side's total seconds. They take turns at going first, so that drift falls on both."""
    totals = [0.0, 0.0]
    for place, pair in enumerate(pairs):
        for side in (place % 2, 1 - place % 2):
            start = clock()
            pair[side]()
            totals[side] += clock() - start
    return totals


def time_import(clock: Clock, analyst: Analyst, bare: Any, rows: Sequence[Row], folder: Path) -> list[float]:
    def import_file(path: Path) -> None:
        analyst.history.add(found for found in read_files([str(path)]) if isinstance(found, Report))

    pairs = []
    for turn in range(IMPORT_ROUNDS):
        part, path = rows[turn::IMPORT_ROUNDS], folder / f"{turn}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in part))
        pairs.append((partial(import_file, path), partial(bare.encode, [text_of(row) for row in part])))
    return [1000 * seconds / len(rows) for seconds in in_turn(clock, pairs)]


def time_triage(clock: Clock, analyst: Analyst, bare: Any, rows: Sequence[Row]) -> list[float]:
    """The embedder remembers recent texts, so `rows` must be new to it."""
    pairs = [
        (
            partial(analyst.analyze, Report(number=NEW_NUMBERS, title=row["title"], body=row["body"])),
            partial(bare.encode, text_of(row)),
        )
        for row in rows
    ]
    in_turn(clock, pairs[:WARM_UP])
    return [1000 * seconds / len(pairs[WARM_UP:]) for seconds in in_turn(clock, pairs[WARM_UP:])]


def fill(engine: sa.Engine, size: int) -> None:
    """With copies of the stored reports. Terms that only one has are drawn anew, so the vocabulary grows."""
    chance = np.random.default_rng(0)
    with engine.connect() as connection:
        rows = [dict(row) for row in connection.execute(reports.select()).mappings()]
        entries = load_entries(connection, [row["number"] for row in rows])
    every_id = np.concatenate([np.frombuffer(entry.terms, TERM)["id"] for entry in entries.values()])
    ids, counts = np.unique(every_id, return_counts=True)
    is_rare = {
        n: np.isin(np.frombuffer(entry.terms, TERM)["id"], ids[counts == 1]) for n, entry in entries.items()
    }

    def copy(entry: IndexEntry, number: int) -> IndexEntry:
        terms, rare = np.frombuffer(entry.terms, TERM).copy(), is_rare[entry.number]
        terms["id"][rare] ^= chance.integers(1 << HASH_BITS, size=rare.sum(), dtype=np.uint32)
        terms = terms[np.unique(terms["id"], return_index=True)[1]]
        vector = chance.standard_normal(unpack_vectors([entry.vector or b""]).size, np.float32)
        packed = pack_vector(vector / np.linalg.norm(vector))
        return replace(entry, number=number, terms=terms.tobytes(), vector=packed)

    first = max(entries) + 1
    for start in range(0, size - len(rows), len(rows)):
        numbered = list(enumerate(rows[: size - len(rows) - start], first + start))
        with engine.begin() as connection:
            revision = {"revision": next_revision(connection)}
            connection.execute(reports.insert(), [row | {"number": number} for number, row in numbered])
            copies = [asdict(copy(entries[row["number"]], number)) | revision for number, row in numbered]
            connection.execute(index_entries.insert(), copies)


def worker_peak(engine: sa.Engine, rows: Sequence[Row]) -> float:
    """In GB: the peak resident size of a real worker, once it has triaged `rows` as new issues."""
    migrate_queue(engine)
    queue = JobQueue(engine)
    for number, row in enumerate(rows, NEW_NUMBERS):
        issue = {"number": number, "title": row["title"], "body": row["body"], "labels": ["new issue"]}
        queue.submit(Job(f"new:{number}", "issues", number, json.dumps({"action": "opened", "issue": issue})))
    done = sa.select(sa.func.count()).where(inbox.c.kind == "issues", ~UNFINISHED)
    # Without credentials, so that it contacts nothing.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TRIAGE_")}
    environment["DATABASE_URL"] = str(engine.url)
    with tempfile.TemporaryFile("w+") as log:
        worker = subprocess.Popen([sys.executable, "-m", "bot", "worker"], env=environment, stderr=log)
        try:
            for _ in range(WORKER_SECONDS):
                time.sleep(1)
                with engine.connect() as connection:
                    if connection.scalar(done) == len(rows):
                        status = Path(f"/proc/{worker.pid}/status").read_text()
                        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
                if worker.poll() is not None:
                    break
        finally:
            worker.terminate()
            worker.wait()
        log.seek(0)
        sys.exit(f"The worker did not finish its jobs:\n{log.read()[-2000:]}")


def show(measure: str, value: float, limit: str, is_met: bool, detail: str) -> bool:
    print(f"{measure:<48}{value:5.2f}  {limit:<13}{'ok    ' if is_met else 'MISSED'}  {detail}", flush=True)
    return is_met


def run(rows: Sequence[Row], clock: Clock, stored: int, folder: Path) -> bool:
    settings = Settings(env=Environment())
    engine, name = open_database(f"sqlite:///{folder}/triage.sqlite"), settings.config.similar.model
    asked = spread(rows, 2 * (TRIAGED + WARM_UP))
    kept_out = {row["number"] for row in asked}
    imported = spread([row for row in rows if row["number"] not in kept_out], IMPORTED)
    embedder = shared_embedder(name)
    analyst, bare = Analyst(settings, engine), load_model(name)
    bare.encode("warm-up")
    embedder.embed("warm-up")

    ours, theirs = time_import(clock, analyst, bare, imported, folder)
    detail = f"{ours:.1f} ms a report against {theirs:.1f}"
    met = [
        show("Import rate over batched encode", theirs / ours, "at least 1.2", theirs / ours >= 1.2, detail)
    ]
    train(engine, settings.config)  # so that triage suggests labels too
    for size, limit, part in ((len(imported), 1.5, asked[::2]), (stored, 2, asked[1::2])):
        fill(engine, size)
        ours, theirs = time_triage(clock, analyst, bare, part)
        measure, detail = f"Triage over encode, {size:,} stored", f"{ours:.1f} ms against {theirs:.1f}"
        met.append(show(measure, ours / theirs, f"at most {limit}", ours / theirs <= limit, detail))
    peak = worker_peak(engine, spread(asked, DELIVERED))
    met.append(show(f"Worker's peak memory in GB, {stored:,} stored", peak, "at most 1.5", peak <= 1.5, ""))
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="JSON Lines of issues with number, title, body and labels")
    parser.add_argument(
        "--cpu", action="store_true", help="on a busy machine, with OMP_NUM_THREADS=1: CPU time"
    )
    parser.add_argument("--stored", type=int, default=100_000, help="the size of the large history")
    arguments = parser.parse_args()
    with arguments.file.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    if len(rows) < 4 * TRIAGED:
        parser.error(f"{arguments.file} has fewer than {4 * TRIAGED} reports")
    with tempfile.TemporaryDirectory() as folder:
        clock = time.process_time if arguments.cpu else time.perf_counter
        return int(not run(rows, clock, arguments.stored, Path(folder)))


if __name__ == "__main__":
    sys.exit(main())
