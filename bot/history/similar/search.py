"""Finds a report's matches among the stored ones."""

import threading

from bot.history.similar.causes import resemblances, shared_causes
from bot.history.similar.embedding import Embedder
from bot.history.similar.entries import vector_of
from bot.history.similar.index import Index
from bot.history.similar.pair import Pair, ReportParts
from bot.history.similar.ranking import Ranked, crowding, rank, reorder
from bot.history.similar.terms import terms_of
from bot.model.decision import Match
from bot.model.references import Reference
from bot.model.report import Report
from bot.settings.config import SimilarSettings
from bot.store.base import Engine
from bot.store.index_entries import duplicates_among, load_entries
from bot.store.reports import GONE, fixed_by, load_reports, was_fixed
from bot.triage.understand import Understanding

# Only the first few can be posted, however many are asked for.
MAX_LINKS = 3
_SHORTLIST = 50


class Search:
    """Thread-safe."""

    def __init__(self, engine: Engine, settings: SimilarSettings, embedder: Embedder) -> None:
        self._engine = engine
        self._settings = settings
        self._embedder = embedder
        self._index = Index(embedder.name)
        self._lock = threading.Lock()

    def find(self, report: Report, understood: Understanding, shelf: str, top: int) -> list[Match]:
        ranking = self._rank(report, understood, shelf, max(top, _SHORTLIST)) if top > 0 else []
        if not ranking:
            return []
        new, matches = ReportParts(report, understood.facts), list[Match]()
        with self._engine.connect() as connection:
            numbers = [ranked.number for ranked in ranking]
            entries = load_entries(connection, numbers)
            pairs = self._index.compare_with_each_other([entries[number] for number in numbers[:_SHORTLIST]])
            ranking = reorder(ranking, crowding(*pairs), duplicates_among(connection, numbers))[:top]
            stored = load_reports(connection, [ranked.number for ranked in ranking], replies=False)
            for ranked in ranking:
                older = stored[ranked.number]
                if older.report.state not in GONE:
                    pair = Pair(new, ReportParts(older.report, older.facts), ranked, self._index.rarity)
                    causes = shared_causes(pair)
                    linked, reasons = bool(causes) and len(matches) < MAX_LINKS, causes or resemblances(pair)
                    fix = fixed_by(connection, ranked.number, older.facts)
                    matches.append(_match(report, older.report, ranked.score, linked, reasons, fix))
        return matches

    def _rank(self, report: Report, understood: Understanding, shelf: str, top: int) -> list[Ranked]:
        with self._lock:
            with self._engine.connect() as connection:
                self._index.refresh(connection)
                own = load_entries(connection, [report.number]) if report.number else {}
            if not self._index.has_any(shelf, report.number):
                return []
            vector = (
                vector_of(understood, own.values(), self._embedder) if self._index.has_vectors() else None
            )
            likeness = self._index.compare(terms_of(understood), vector, shelf, report.number)
        return rank(likeness, report.number, top, self._settings)


def _match(
    report: Report, older: Report, score: float, linked: bool, reasons: tuple[str, ...], fix: Reference | None
) -> Match:
    assert older.number is not None
    fixed = older.kind == "issue" and was_fixed(older, fix)
    # A report without a date is taken to be new.
    is_fixed_later = older.closed_at and report.created_at and older.closed_at > report.created_at
    return Match(
        number=older.number,
        score=round(min(max(score, 0), 1), 3),
        linked=linked,
        reasons=reasons,
        title=older.title,
        kind=older.kind,
        tracker=older.tracker,
        state=older.state,
        fixed_by=fix if (fixed or older.state is None) and not older.tracker else None,
        recurrence=linked and fixed and not is_fixed_later,
    )
