"""Works off the backlog: stored reports are read again, indexed and decided. GitHub is not asked."""

import logging

from bot.analyst.analyst import Analyst
from bot.history.history import BATCH
from bot.model.decision import Decision
from bot.model.report import Report
from bot.store.backlog import Chore, add_chores, count_chores, finish_chores, next_chores, spread_additions
from bot.store.base import Connection, Engine
from bot.store.dashboard import headings
from bot.store.decisions import load_decisions, reindex_decision, save_decision
from bot.store.reports import GONE, StoredReport, load_reports, lock_reports, numbers_to_reread
from bot.store.runs import find_runs, reindex_runs
from bot.store.watches import watched_among

log = logging.getLogger(__name__)

DECIDED_AT_ONCE = 100


class Backlog:
    def __init__(self, engine: Engine, analyst: Analyst) -> None:
        self._engine = engine
        self._analyst = analyst

    def add_outdated(self) -> None:
        """Add the reports that an older reader read, or whose index entry is stale. This scans them all."""
        stale = self._analyst.history.embeddable()
        with self._engine.begin() as connection:
            add_chores(connection, "file", {*numbers_to_reread(connection), *stale})

    def left(self) -> int:
        with self._engine.begin() as connection:
            spread_additions(connection)
            return count_chores(connection, "file") + count_chores(connection, "decide")

    def refresh_batch(self) -> int:
        """Do the newest chores, and return how many are left. Deciding waits until all facts are current."""
        if not self._next("file", 1):
            self.add_outdated()
        if numbers := self._next("file", BATCH):
            self._file(numbers)
        if not self._next("file", 1) and (numbers := self._next("decide", DECIDED_AT_ONCE)):
            self._decide(numbers)
        return self.left()

    def _next(self, chore: Chore, most: int) -> list[int]:
        with self._engine.begin() as connection:
            spread_additions(connection)
            return next_chores(connection, chore, most)

    def _file(self, numbers: list[int]) -> None:
        self._analyst.history.refresh(numbers)
        with self._engine.begin() as connection:
            finish_chores(connection, "file", numbers)  # first, since SQLite locks only at a write
            lock_reports(connection, numbers)
            for decision in load_decisions(connection, numbers).values():
                reindex_decision(connection, decision)
            for number in {run.number for run in find_runs(connection, number=numbers)}:
                reindex_runs(connection, number)

    def _decide(self, numbers: list[int]) -> None:
        with self._engine.connect() as connection:
            seen = _unwatched(connection, numbers)
        decided = {number: self._decision(stored.report) for number, stored in seen.items()}
        with self._engine.begin() as connection:
            finish_chores(connection, "decide", numbers)
            lock_reports(connection, numbers)
            current = _unwatched(connection, numbers)
            overtaken = [number for number in current if current[number] != seen.get(number)]
            add_chores(connection, "decide", overtaken)
            for number, decision in decided.items():
                if decision and current.get(number) == seen[number]:
                    save_decision(connection, _without_deleted_matches(connection, decision))

    def _decision(self, report: Report) -> Decision | None:
        """Without a comment, which nobody is going to post."""
        try:
            decision = self._analyst.decide(report, self._analyst.understand(report, look_up=False))
        except Exception:
            log.exception("report %s gets no decision", report.number, extra={"number": report.number})
            return None
        return decision.model_copy(update={"comment": None})


def _unwatched(connection: Connection, numbers: list[int]) -> dict[int, StoredReport]:
    """A watched issue's decision is what our comment says, so only its own jobs may change it."""
    watched = watched_among(connection, numbers)
    stored = load_reports(connection, [number for number in numbers if number not in watched])
    return {number: one for number, one in stored.items() if one.report.state not in GONE}


def _without_deleted_matches(connection: Connection, decision: Decision) -> Decision:
    """A match that was erased while we decided must not bring its title back."""
    existing = headings(connection, [match.number for match in decision.similar])
    similar = tuple(match for match in decision.similar if match.number in existing)
    return decision.model_copy(update={"similar": similar})
