"""The stored reports: adds and refreshes them, and finds those like a new one."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from bot.history.similar.embedding import shared_embedder
from bot.history.similar.entries import CHANGES, ISSUES, make_entries
from bot.history.similar.search import Search
from bot.history.similar.terms import TERMS_VERSION
from bot.model.change import Changes
from bot.model.decision import Match
from bot.model.report import Report
from bot.readers.github_json import is_own_text
from bot.settings.config import Config
from bot.store.backlog import add_chores
from bot.store.base import Connection, Engine
from bot.store.decisions import decisions_citing, load_decisions
from bot.store.index_entries import IndexEntry, load_entries, next_revision, save_entry, stale_numbers
from bot.store.reports import (
    GONE,
    StoredReport,
    confirm_facts,
    drop_fixes,
    load_report,
    load_reports,
    lock_reports,
    save_report,
)
from bot.store.runs import latest_reruns
from bot.triage.understand import Known, Understanding, understand

log = logging.getLogger(__name__)

BATCH = 256


@dataclass
class Counts:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0  # deleted, transferred, older than what is stored, or the bot's own digest
    embedded: int = 0
    clashing: list[Report] = field(default_factory=list)  # another report has their number


class History:
    """Thread-safe, and safe beside other processes on the same database."""

    def __init__(self, engine: Engine, config: Config) -> None:
        self._engine = engine
        self._config = config
        self.embedder = shared_embedder(config.similar.model)
        self._search = Search(engine, config.similar, self.embedder)

    def similar(self, report: Report, understood: Understanding, top: int = 3) -> list[Match]:
        """The issues with lower numbers that are most like it, best first."""
        return self._search.find(report, understood, ISSUES, top)

    def related_changes(self, report: Report, understood: Understanding, top: int = 2) -> list[Match]:
        """Merged pull requests about performance that share a kernel or uncommon names with such a report."""
        if "performance" not in understood.topic_names:
            return []
        return [match for match in self._search.find(report, understood, CHANGES, top) if match.reasons]

    def add(self, reports: Iterable[Report]) -> Counts:
        """Read, store and index numbered reports. Each batch is committed on its own."""
        counts, remaining = Counts(), iter(reports)
        while batch := list(islice(remaining, BATCH)):
            while batch:
                batch = self._add_batch(batch, counts)
        return counts

    def index(self, report: Report, understood: Understanding) -> None:
        """Make a report findable that is already stored. Call it outside any transaction."""
        number = _number_of(report)
        with self._engine.connect() as connection:
            old = load_entries(connection, [number])
        entries, _ = make_entries({number: (report, understood)}, old, self.embedder)
        if entries != old:
            with self._engine.begin() as connection:
                revision = next_revision(connection)
                stored = load_report(connection, number, replies=False)
                if stored and stored.report.state not in GONE:
                    save_entry(connection, entries[number], revision)

    def forget(self, number: int) -> None:
        """Drop what was derived from a report's text. Call it outside any transaction."""
        with self._engine.begin() as connection:
            save_entry(connection, IndexEntry(number), next_revision(connection))

    def missing(self) -> list[int]:
        """The reports that were stored without the present model, or indexed by an earlier release."""
        with self._engine.connect() as connection:
            return stale_numbers(connection, self.embedder.name, TERMS_VERSION)

    def embeddable(self) -> list[int]:
        """Those that are `missing`, if the model loads now."""
        numbers = self.missing()
        return numbers if numbers and self.embedder.is_available() else []

    def refresh(self, numbers: Sequence[int]) -> Counts:
        """Read, store and index a batch of stored reports again. GitHub is not asked."""
        with self._engine.connect() as connection:
            stored, known = load_reports(connection, numbers), load_known(connection, numbers)
        read, counts = {}, Counts()
        for number, old in stored.items():
            try:
                if old.report.state not in GONE:
                    read[number] = (old.report, understand(old.report, known[number]))
            except Exception:  # it must not hold up the others
                log.exception("report %d keeps its old facts", number, extra={"number": number})
        # One that changes meanwhile is stored by whoever changed it.
        self._store(read, stored, counts, rewrite=True)
        with self._engine.begin() as connection:
            confirm_facts(connection, unread := list(stored.keys() - read.keys()))
            lock_reports(connection, unread)
            for old in load_reports(connection, unread).values():
                if old.report.state not in GONE:
                    save_report(connection, old.report, old.facts, old.topics)  # for the search
        return counts

    def _add_batch(self, batch: Sequence[Report], counts: Counts) -> list[Report]:
        """Return those to try again: second mentions of a number, and those that changed meanwhile."""
        first: dict[int, Report] = {}
        again = [report for report in batch if first.setdefault(_number_of(report), report) is not report]
        with self._engine.connect() as connection:
            stored, known = load_reports(connection, list(first)), load_known(connection, list(first))
        merged = {}
        for number, report in first.items():
            old = stored.get(number)
            if old and _is_of_another_tracker(report, old.report):
                if report.tracker:
                    counts.clashing.append(report)
                    continue
                old = None  # Our own tracker's report takes the number, and inherits nothing.
            if not (_is_outdated(report, old) or is_own_text(report.body)):
                merged[number] = _merge(report.without_comments_by(self._config.ignored_logins), old)
        counts.skipped += len(first) - len(merged)
        read = {number: (report, understand(report, known[number])) for number, report in merged.items()}
        return [first[number] for number in self._store(read, stored, counts)] + again

    def _store(
        self,
        read: Mapping[int, tuple[Report, Understanding]],
        seen: Mapping[int, StoredReport],
        counts: Counts,
        rewrite: bool = False,
    ) -> list[int]:
        """Embed without a lock, then write. Return the reports left unwritten because they changed meanwhile.

        With `rewrite`, unchanged reports are written too, for what an earlier release did not store.
        """
        with self._engine.connect() as connection:
            old_entries = load_entries(connection, list(read))
        entries, embedded = make_entries(read, old_entries, self.embedder)
        counts.embedded += embedded
        overtaken, added, changed = [], set(), set()
        with self._engine.begin() as connection:
            revision = next_revision(connection)
            lock_reports(connection, list(read))
            current = load_reports(connection, list(read))
            for number, (report, found) in read.items():
                old, new = current.get(number), StoredReport(report, found.facts, found.topic_names)
                if old != seen.get(number):
                    overtaken.append(number)
                    continue
                if new != old or rewrite:
                    save_report(connection, report, new.facts, new.topics, found.topics)
                if entries[number] != old_entries.get(number):
                    save_entry(connection, entries[number], revision)
                if old is None:
                    counts.added += 1
                    added |= {number} if report.kind == "issue" else set()
                elif new == old:
                    counts.unchanged += 1
                else:
                    counts.updated += 1
                    drop_fixes(connection, {*old.facts.closes} - {*new.facts.closes}, number)
                    changed |= _to_decide_again(connection, old, new)
            add_chores(connection, "added", added)
            add_chores(connection, "decide", changed)
        return overtaken


def load_known(connection: Connection, numbers: Sequence[int]) -> dict[int, Known]:
    """For each report, the look-ups that its last decision holds, and its latest rerun."""
    decided, reruns = load_decisions(connection, list(numbers)), latest_reruns(connection, list(numbers))
    return {
        number: Known(decided[number].changes if number in decided else Changes(), reruns.get(number))
        for number in numbers
    }


def _to_decide_again(connection: Connection, old: StoredReport, new: StoredReport) -> set[int]:
    """The issue itself and, if its culprit changed, the issues that may link to it for that culprit."""
    number = _number_of(new.report)
    citing = decisions_citing(connection, number) if old.facts.culprits != new.facts.culprits else []
    return {number, *citing} if new.report.kind == "issue" else set()


def _number_of(report: Report) -> int:
    if report.number is None:
        raise ValueError("a report needs a number to be stored")
    return report.number


def _is_of_another_tracker(report: Report, stored: Report) -> bool:
    """With the same title it is the same report, from a file that names no tracker or an old name."""
    return str(report.tracker).casefold() != str(stored.tracker).casefold() and report.title != stored.title


def _is_outdated(report: Report, stored: StoredReport | None) -> bool:
    if stored is None:
        return False
    ours, theirs = stored.report.updated_at, report.updated_at
    return stored.report.state in GONE or bool(ours and theirs and theirs < ours)


def _merge(report: Report, stored: StoredReport | None) -> Report:
    """Fill missing fields from the stored report."""
    if stored is None:
        return report
    unknown = ["labels", "created_at", "updated_at", "merged_at"]
    kept = [name for name in unknown if getattr(report, name) is None]
    kept += [name for name in ("comments", "paths", "author") if not getattr(report, name)]
    if report.state is None:
        kept += ["state", "state_reason", "closed_at", "assignees"]
    return report.model_copy(update={name: getattr(stored.report, name) for name in kept})
