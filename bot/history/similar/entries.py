"""Builds each report's entry in the index of similar reports."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from bot.history.similar.embedding import Embedder, Vector, pack_vector, unpack_vectors
from bot.history.similar.terms import TERMS_VERSION, terms_of
from bot.model.report import Report
from bot.store.index_entries import IndexEntry
from bot.triage.understand import Understanding

ISSUES = "issues"
CHANGES = "changes"


def make_entries(
    read: Mapping[int, tuple[Report, Understanding]], stored: Mapping[int, IndexEntry], embedder: Embedder
) -> tuple[dict[int, IndexEntry], int]:
    """An entry for each report, and how many were embedded: only those whose text or model is new."""
    entries, waiting = {}, {}
    for number, (report, understood) in read.items():
        shelf = _shelf(report, understood)
        if shelf is None:
            entries[number] = IndexEntry(number, terms_version=TERMS_VERSION)
            continue
        text = embedded_text(understood)
        digest = _digest(text)
        old = stored.get(number)
        kept = old if old and old.document_digest == digest else IndexEntry(number)
        terms = terms_of(understood).tobytes()
        entries[number] = IndexEntry(number, shelf, TERMS_VERSION, digest, kept.model, kept.vector, terms)
        if kept.model != embedder.name:
            waiting[number] = text
    embedded = 0
    for number, vector in zip(waiting, embedder.embed_many(list(waiting.values())), strict=True):
        if vector is not None:
            entries[number] = replace(entries[number], model=embedder.name, vector=pack_vector(vector))
            embedded += 1
    return entries, embedded


def vector_of(understood: Understanding, stored: Iterable[IndexEntry], embedder: Embedder) -> Vector | None:
    """A report that was imported is not embedded a second time."""
    text = embedded_text(understood)
    for entry in stored:
        if entry.vector and (entry.model, entry.document_digest) == (embedder.name, _digest(text)):
            return unpack_vectors([entry.vector]).ravel()
    return embedder.embed(text)


def embedded_text(understood: Understanding) -> str:
    return f"{understood.document.title.text}\n{understood.document.prose}"


def _shelf(report: Report, understood: Understanding) -> str | None:
    if report.kind == "issue":
        return ISSUES
    # A mail does not tell whether a pull request was merged; whoever imports one vouches for it.
    is_merged = report.merged_at or report.state is None
    return CHANGES if is_merged and "performance" in understood.topic_names else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
