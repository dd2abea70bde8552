"""Finding a report's matches among the stored ones."""

import threading

import sqlalchemy as sa

from bot.reading import Reading
from bot.reports.report import Report
from bot.similar.embedding import embedder_for
from bot.similar.entries import embedded_text
from bot.similar.index import Index
from bot.similar.match import Match
from bot.similar.outcome import closed_before, was_fixed
from bot.similar.ranking import Ranked, rank
from bot.similar.reasons import explain
from bot.similar.settings import SimilarSettings
from bot.similar.terms import terms_of, unpack_terms
from bot.store.index_entries import load_entries
from bot.store.reports import GONE, fixed_by, load_reports

# Only the first few can be posted, however many are asked for.
MAX_LINKS = 3


class Search:
    """Thread-safe."""

    def __init__(self, engine: sa.Engine, settings: SimilarSettings) -> None:
        self._engine = engine
        self._settings = settings
        self._index = Index(settings.model)
        self._lock = threading.Lock()

    def find(self, report: Report, reading: Reading, shelf: str, top: int) -> list[Match]:
        ranking = self._rank(report, reading, shelf, top) if top > 0 else []
        numbers = [ranked.number for ranked in ranking]
        matches: list[Match] = []
        with self._engine.connect() as connection:
            stored, entries = load_reports(connection, numbers), load_entries(connection, numbers)
            for ranked in ranking:
                older = stored.get(ranked.number)
                if older is None or older.report.state in GONE:
                    continue
                terms = unpack_terms(entries[ranked.number].terms)
                reasons = explain(reading, terms, ranked, self._index.rarity)
                linked = ranked.stands_out and reasons.weighty and len(matches) < MAX_LINKS
                fix = fixed_by(connection, ranked.number, older.facts)
                fixed = older.report.kind == "issue" and was_fixed(older.report, fix)
                matches.append(
                    Match(
                        number=ranked.number,
                        score=round(ranked.score, 3),
                        linked=linked,
                        reasons=reasons.lines,
                        title=older.report.title,
                        kind=older.report.kind,
                        state=older.report.state,
                        fixed_by=fix if fixed else None,
                        recurrence=linked and fixed and closed_before(older.report, report),
                    )
                )
        return matches

    def _rank(self, report: Report, reading: Reading, shelf: str, top: int) -> list[Ranked]:
        with self._lock:
            with self._engine.connect() as connection:
                self._index.refresh(connection)
            if not self._index.has_any(shelf, report.number):
                return []
            embedder = embedder_for(self._settings.model)
            vector = embedder.embed(embedded_text(reading)) if self._index.has_vectors() else None
            likeness = self._index.compare(terms_of(reading), vector, shelf, report.number)
        return rank(likeness, report.number, top, self._settings)
