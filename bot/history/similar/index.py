"""One process's copy of the stored entries, which follows every other process's writes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.history.similar.embedding import Vector
from bot.history.similar.segment import Segment
from bot.history.similar.terms import FIRST_FACT, HASH_BITS, Channel, Floats, Ids, Terms, channels_of
from bot.store.base import Connection
from bot.store.index_entries import IndexEntry, changed_since, each_entry, latest_revision

SEGMENT_SIZE = 8192
# Rarities move slowly, so texts' lengths are worked out again only after this share has changed.
_REWEIGH_SHARE = 0.02
# In a history of a few reports, a word that two of them share must not pass for a common one.
_UNSEEN_REPORTS = 20


@dataclass(frozen=True)
class Likeness:
    """How much one report has in common with each of `numbers`; all figures are at most 1."""

    numbers: NDArray[np.int64]
    channels: Floats  # a row for each Channel; NaN where only the new report has such a text
    meaning: Floats  # the embeddings' cosine, or NaN
    own: NDArray[np.bool_]  # the channels in which the new report has anything


class Index:
    """Not thread-safe."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._revision = 0
        self._segments: list[Segment] = []
        self._counts = np.zeros(1 << HASH_BITS, np.int32)  # reports with each term, by its hash
        self._size = 0
        self._changed_since_weighing = 0

    def refresh(self, connection: Connection) -> None:
        revision = latest_revision(connection)
        if revision == self._revision:
            return
        changed = changed_since(connection, self._revision)
        numbers = self._with_leftovers(changed)
        # First read, then change: an outage in between must not lose the reports of a merged segment.
        fresh = []
        for start in range(0, len(numbers), SEGMENT_SIZE):
            entries = each_entry(connection, numbers[start : start + SEGMENT_SIZE])
            if shelved := [entry for entry in entries if entry.shelf]:
                fresh.append(Segment(shelved, self._model))
        self._replace(numbers, fresh)
        self._changed_since_weighing += len(changed)
        if self._changed_since_weighing > _REWEIGH_SHARE * self._size:
            fresh, self._changed_since_weighing = self._segments, 0
        for segment in fresh:
            segment.weigh(self.rarity(segment.ids))
        self._revision = revision

    def has_any(self, shelf: str, below: int | None) -> bool:
        return any(_eligible(segment, shelf, below).any() for segment in self._segments)

    def has_vectors(self) -> bool:
        return any(segment.vectors.exist for segment in self._segments)

    def compare(self, terms: Terms, vector: Vector | None, shelf: str, below: int | None) -> Likeness:
        """With every report on the shelf that has a lower number; there must be one."""
        ids, weights = np.ascontiguousarray(terms["id"]), self._query_weights(terms)
        own = np.bincount(channels_of(ids), minlength=len(Channel)) > 0
        chosen = [(segment, _eligible(segment, shelf, below)) for segment in self._segments]
        chosen = [(segment, rows) for segment, rows in chosen if rows.any()]
        numbers = np.hstack([segment.numbers[rows] for segment, rows in chosen])
        overlaps = [(segment.overlap(ids, weights), rows) for segment, rows in chosen]
        channels = np.zeros((len(Channel), len(numbers)), np.float32)
        for channel in np.flatnonzero(own):
            channels[channel] = np.minimum(np.hstack([sums[channel][rows] for sums, rows in overlaps]), 1)
        meaning = np.hstack([segment.vectors.cosines(vector)[rows] for segment, rows in chosen])
        return Likeness(numbers, channels, meaning, own)

    def compare_with_each_other(self, entries: Sequence[IndexEntry]) -> tuple[Floats, Floats]:
        """For a few reports: see `Segment.among_themselves`."""
        segment = Segment(entries, self._model)
        return segment.among_themselves(self.rarity(segment.ids))

    def rarity(self, ids: Ids) -> Floats:
        """Inverse document frequency, scaled so that a term of one report has 1."""
        total = self._size + _UNSEEN_REPORTS
        counts = np.clip(self._counts[_hashes(ids)], 1, total)
        return np.asarray(np.log(total / counts) / np.log(total), np.float32)

    def _query_weights(self, terms: Terms) -> Floats:
        rarity, channels = self.rarity(terms["id"]), channels_of(terms["id"])
        weights = terms["weight"] * rarity
        lengths = np.sqrt(np.bincount(channels, weights**2, len(Channel)))
        # Stored weights have no rarity in them, so a text's cosine takes it twice from this side.
        for_cosine = weights * rarity / np.maximum(lengths[channels], 1e-9)
        return np.asarray(np.where(channels < FIRST_FACT, for_cosine, weights), np.float32)

    def _with_leftovers(self, changed: list[int]) -> list[int]:
        """Add the reports of small segments to those to load, so that segments stay few and full."""
        numbers = set(changed)
        for segment in sorted(self._segments, key=len):
            if (
                len(segment) <= min(len(numbers), SEGMENT_SIZE // 2)
                or len(segment) < len(segment.numbers) / 2
            ):
                numbers.update(segment.numbers[segment.alive].tolist())
        return sorted(numbers)

    def _replace(self, numbers: list[int], fresh: list[Segment]) -> None:
        for segment in self._segments:
            np.subtract.at(self._counts, _hashes(segment.drop(numbers)), np.int32(1))
        for segment in fresh:
            np.add.at(self._counts, _hashes(segment.ids), segment.term_counts())
        self._segments = [segment for segment in self._segments if len(segment)] + fresh
        self._size = sum(map(len, self._segments))


def _hashes(ids: Ids) -> Ids:
    return ids & np.uint32((1 << HASH_BITS) - 1)


def _eligible(segment: Segment, shelf: str, below: int | None) -> NDArray[np.bool_]:
    chosen: NDArray[np.bool_] = segment.alive & segment.shelves.get(shelf, False)
    return chosen if below is None else chosen & (segment.numbers < below)
