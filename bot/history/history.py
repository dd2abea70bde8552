"""The repository's history: adding reports to it, and finding those like a new one."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from bot.history.similar.embedding import Embedder
from bot.history.similar.entries import CHANGES, ISSUES, is_about_performance, make_entries
from bot.history.similar.search import Search
from bot.history.similar.terms import TERMS_VERSION
from bot.model.match import Match
from bot.model.report import Report
from bot.readers.github_json import is_own_text
from bot.settings.config import Config
from bot.store.backlog import add_chores
from bot.store.base import Engine
from bot.store.decisions import load_decisions
from bot.store.index_entries import (
    IndexEntry,
    load_entries,
    lock_reports,
    next_revision,
    save_entry,
    stale_numbers,
)
from bot.store.reports import (
    GONE,
    StoredReport,
    confirm_facts,
    count_to_reread,
    drop_fixes,
    load_report,
    load_reports,
    numbers_to_reread,
    save_report,
)
from bot.store.runs import latest_reruns
from bot.triage.reading import Reading, enriched, read_report

log = logging.getLogger(__name__)

BATCH = 256

# Told how many more reports are done.
Progress = Callable[[int], object]


@dataclass
class Counts:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0  # deleted, transferred, older than what is stored, or the bot's own digest
    embedded: int = 0


class History:
    """Thread-safe, and safe beside other processes on the same database."""

    def __init__(self, engine: Engine, config: Config, embedder: Embedder) -> None:
        self._engine = engine
        self._config = config
        self._embedder = embedder
        self._search = Search(engine, config.similar, embedder)

    def similar(self, report: Report, reading: Reading, top: int = 3) -> list[Match]:
        """The issues with lower numbers that are most like it, best first."""
        return self._search.find(report, reading, ISSUES, top)

    def related_changes(self, report: Report, reading: Reading, top: int = 2) -> list[Match]:
        """Merged pull requests about performance that are close enough to post on a report about it."""
        if not is_about_performance(reading):
            return []
        return [match for match in self._search.find(report, reading, CHANGES, top) if match.linked]

    def add(self, reports: Iterable[Report], progress: Progress | None = None) -> Counts:
        """Read, store and index numbered reports. Each batch is committed on its own."""
        counts, remaining = Counts(), iter(reports)
        while batch := list(islice(remaining, BATCH)):
            size = len(batch)
            while batch:
                batch = self._add_batch(batch, counts)
            if progress:
                progress(size)
        return counts

    def index(self, report: Report, reading: Reading) -> None:
        """Make a report findable that is already stored. Call it outside any transaction."""
        number = _number_of(report)
        with self._engine.connect() as connection:
            old = load_entries(connection, [number])
        entries, _ = make_entries({number: (report, reading)}, old, self._embedder)
        if entries != old:
            with self._engine.begin() as connection:
                revision = next_revision(connection)
                stored = load_report(connection, number)
                if stored and stored.report.state not in GONE:
                    save_entry(connection, entries[number], revision)

    def forget(self, number: int) -> None:
        """Drop what was derived from a report's text. Call it outside any transaction."""
        with self._engine.begin() as connection:
            save_entry(connection, IndexEntry(number), next_revision(connection))

    def missing(self) -> list[int]:
        """The reports that were stored without the present model, or indexed by an earlier release."""
        with self._engine.connect() as connection:
            return stale_numbers(connection, self._embedder.name, TERMS_VERSION)

    def embed_missing(self, progress: Progress | None = None) -> int:
        """Bring `missing` up to date, if the model loads. Returns how many were embedded."""
        numbers = self.missing()
        if not numbers or not self._embedder.is_available():
            return 0
        counts = Counts()
        for start in range(0, len(numbers), BATCH):
            with self._engine.connect() as connection:
                stored = load_reports(connection, numbers[start : start + BATCH])
            # One that changes meanwhile is indexed by whoever changed it.
            self._store({number: found.report for number, found in stored.items()}, stored, counts)
            if progress:
                progress(len(stored))
        return counts.embedded

    def left_to_reread(self) -> int:
        with self._engine.connect() as connection:
            return count_to_reread(connection)

    def reread_some(self) -> int:
        """Read again the newest reports that an older reader read. Returns how many; 0 when none is left."""
        with self._engine.begin() as connection:
            stored = load_reports(connection, numbers_to_reread(connection, BATCH))
            gone = [number for number, found in stored.items() if found.report.state in GONE]
            confirm_facts(connection, gone)
        existing = {number: found.report for number, found in stored.items() if number not in gone}
        self._reread(existing, stored)
        return len(stored)

    def _reread(self, reports: Mapping[int, Report], seen: Mapping[int, StoredReport]) -> None:
        """A report that the reader fails on keeps its old facts, and holds up no other."""
        read = {}
        for number, report in reports.items():
            try:
                read[number] = (report, read_report(report))
            except Exception:
                log.exception("report %d keeps its old facts", number, extra={"number": number})
                with self._engine.begin() as connection:
                    confirm_facts(connection, [number])
        if read:
            self._store_read(read, seen, Counts())

    def _add_batch(self, batch: Sequence[Report], counts: Counts) -> list[Report]:
        """Returns those to try again: second mentions of a number, and those that changed meanwhile."""
        first: dict[int, Report] = {}
        again = [report for report in batch if first.setdefault(_number_of(report), report) is not report]
        with self._engine.connect() as connection:
            stored = load_reports(connection, list(first))
        merged = {
            number: _merge(report.without_comments_by(self._config.ignored_logins), stored.get(number))
            for number, report in first.items()
            if not (_is_outdated(report, stored.get(number)) or is_own_text(report.body))
        }
        counts.skipped += len(first) - len(merged)
        return [first[number] for number in self._store(merged, stored, counts)] + again

    def _store(
        self, reports: Mapping[int, Report], seen: Mapping[int, StoredReport], counts: Counts
    ) -> list[int]:
        read = {number: (report, read_report(report)) for number, report in reports.items()}
        return self._store_read(read, seen, counts)

    def _store_read(
        self, read: Mapping[int, tuple[Report, Reading]], seen: Mapping[int, StoredReport], counts: Counts
    ) -> list[int]:
        """Embedding holds no lock. Returns the reports that are no longer as `seen`, unwritten."""
        with self._engine.connect() as connection:
            old = load_entries(connection, list(read))
            decided, reruns = load_decisions(connection, list(read)), latest_reruns(connection, list(read))
        wanted = {}
        for number, (report, reading) in read.items():
            looked_up = decided[number].changes.resolved if number in decided else ()
            whole = enriched(reading, reruns.get(number), looked_up)
            wanted[number] = StoredReport(report, whole.facts, whole.topic_names)
        entries, embedded = make_entries(read, old, self._embedder)
        counts.embedded += embedded
        overtaken, unchanged, issues = [], [], set()
        with self._engine.begin() as connection:
            revision = next_revision(connection)
            lock_reports(connection, list(read))
            current = load_reports(connection, list(read))
            for number, new in wanted.items():
                if current.get(number) != seen.get(number):
                    overtaken.append(number)
                    continue
                if new == current.get(number):
                    unchanged.append(number)
                else:
                    save_report(connection, new.report, new.facts, new.topics)
                    if number in current:
                        drop_fixes(connection, {*current[number].facts.closes} - {*new.facts.closes}, number)
                    if new.report.kind == "issue":
                        issues.add(number)
                    counts.updated += number in current
                    counts.added += number not in current
                if entries[number] != old.get(number):
                    save_entry(connection, entries[number], revision)
            confirm_facts(connection, unchanged)
            add_chores(connection, "added", issues - current.keys())
            add_chores(connection, "decide", issues & current.keys())
        counts.unchanged += len(unchanged)
        return overtaken


def _number_of(report: Report) -> int:
    if report.number is None:
        raise ValueError("a report needs a number to be stored")
    return report.number


def _is_outdated(report: Report, stored: StoredReport | None) -> bool:
    if stored is None:
        return False
    ours, theirs = stored.report.updated_at, report.updated_at
    return stored.report.state in GONE or bool(ours and theirs and theirs < ours)


def _merge(report: Report, stored: StoredReport | None) -> Report:
    """What an export does not know stays as it is stored."""
    if stored is None:
        return report
    unknown = ["labels", "created_at", "updated_at", "merged_at"]
    kept = [name for name in unknown if getattr(report, name) is None]
    kept += [name for name in ("comments", "paths", "author") if not getattr(report, name)]
    if report.state is None:
        kept += ["state", "state_reason", "closed_at", "assignees"]
    return report.model_copy(update={name: getattr(stored.report, name) for name in kept})
