"""The backlog: stored reports become searchable, and imported ones get decisions. GitHub is not asked."""

import logging

from bot.analyst.analyst import Analyst
from bot.model.change import Changes
from bot.model.decision import Decision
from bot.store.backlog import add_chores, count_chores, finish_chores, next_chores, spread_additions
from bot.store.base import Connection, Engine
from bot.store.dashboard import headings
from bot.store.decisions import load_decisions, refile_decision, save_decision
from bot.store.index_entries import lock_reports
from bot.store.reports import GONE, StoredReport, count_to_reread, load_reports, refile_report
from bot.store.runs import find_runs, refile_runs
from bot.store.watches import watched_among
from bot.triage.reading import read_report

log = logging.getLogger(__name__)

FILED_AT_ONCE = 500
DECIDED_AT_ONCE = 100


class Reviewer:
    def __init__(self, engine: Engine, analyst: Analyst) -> None:
        self._engine = engine
        self._analyst = analyst

    def left(self) -> int:
        with self._engine.begin() as connection:
            spread_additions(connection)
            return count_chores(connection, "file") + count_chores(connection, "decide")

    def review_some(self) -> int:
        """The newest reports that wait. Returns how many; 0 when none can be done now."""
        return self._file_some() or self._decide_some()

    def _file_some(self) -> int:
        with self._engine.begin() as connection:
            numbers = next_chores(connection, "file", FILED_AT_ONCE)
            finish_chores(connection, "file", numbers)  # first, since SQLite locks only at a write
            lock_reports(connection, numbers)
            for stored in load_reports(connection, numbers).values():
                if stored.report.state not in GONE:
                    refile_report(connection, stored)
            for decision in load_decisions(connection, numbers).values():
                refile_decision(connection, decision)
            for number in {run.number for run in find_runs(connection, number=numbers)}:
                refile_runs(connection, number)
        return len(numbers)

    def _decide_some(self) -> int:
        with self._engine.begin() as connection:
            if count_to_reread(connection):  # until then, the older reports' facts are not today's
                return 0
            spread_additions(connection)
            numbers = next_chores(connection, "decide", DECIDED_AT_ONCE)
            seen, earlier = _unwatched(connection, numbers), load_decisions(connection, numbers)
        decided = {number: self._decide(stored, earlier.get(number)) for number, stored in seen.items()}
        with self._engine.begin() as connection:
            finish_chores(connection, "decide", numbers)
            lock_reports(connection, numbers)
            current = _unwatched(connection, numbers)
            overtaken = [number for number in current if current[number] != seen.get(number)]
            add_chores(connection, "decide", overtaken)
            for number, decision in decided.items():
                if decision and current.get(number) == seen[number]:
                    save_decision(connection, _without_the_gone(connection, decision))
        return len(numbers)

    def _decide(self, stored: StoredReport, earlier: Decision | None) -> Decision | None:
        """Without a comment, which nobody is going to post."""
        report, changes = stored.report, earlier.changes if earlier else Changes()
        try:
            decision = self._analyst.decide(report, read_report(report), look_up=False)
        except Exception:
            log.exception("report %s gets no decision", report.number, extra={"number": report.number})
            return None
        return decision.model_copy(update={"comment": None, "changes": changes})


def _unwatched(connection: Connection, numbers: list[int]) -> dict[int, StoredReport]:
    """A watched issue's decision stands behind a comment, so only its own jobs may change it."""
    watched = watched_among(connection, numbers)
    stored = load_reports(connection, [number for number in numbers if number not in watched])
    return {number: one for number, one in stored.items() if one.report.state not in GONE}


def _without_the_gone(connection: Connection, decision: Decision) -> Decision:
    """A match that was erased while we decided must not bring its title back."""
    existing = headings(connection, [match.number for match in decision.similar])
    similar = tuple(match for match in decision.similar if match.number in existing)
    return decision.model_copy(update={"similar": similar})
