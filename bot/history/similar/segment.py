"""Some thousands of reports in memory, arranged to be compared with a new one all at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bot.history.similar.embedding import Vector, unpack_vectors
from bot.history.similar.terms import FIRST_FACT, Channel, Floats, Ids, channels_of, locate, unpack_terms
from bot.store.index_entries import IndexEntry

# Rows are widened to floats a few at a time, so that they stay in the processor's cache.
_AT_ONCE = 1024


class Segment:
    """Never grows: a report that changes is dropped here and comes back in a newer segment."""

    def __init__(self, entries: Sequence[IndexEntry], model: str) -> None:
        self.numbers = np.array([entry.number for entry in entries], np.int64)
        shelves = np.array([entry.shelf or "" for entry in entries])
        self.shelves = {str(shelf): shelves == shelf for shelf in np.unique(shelves)}
        self.alive = np.ones(len(entries), np.bool_)

        # Another model's vectors mean nothing beside this one's.
        vectors = {
            row: entry.vector for row, entry in enumerate(entries) if entry.vector and entry.model == model
        }
        self._embedded_rows = np.array(list(vectors), np.intp)
        self._vectors = Vectors(list(vectors.values())) if vectors else None

        # An inverted index: a column for each term, and a row for each channel of each report.
        each = [unpack_terms(entry.terms) for entry in entries]
        terms = np.concatenate(each)
        self.ids, columns = np.unique(terms["id"], return_inverse=True)
        reports = np.repeat(np.arange(len(entries)), [len(found) for found in each])
        rows = channels_of(terms["id"]) * len(entries) + reports
        self._postings = sparse.csc_array(
            (terms["weight"].astype(np.float32), (rows.astype(np.int32), columns.astype(np.int32))),
            shape=(len(Channel) * len(entries), len(self.ids)),
        )
        self._norms = np.ones((FIRST_FACT, len(entries)), np.float32)

    def __len__(self) -> int:
        return int(self.alive.sum())

    @property
    def has_vectors(self) -> bool:
        return self._vectors is not None

    def term_counts(self) -> NDArray[np.int32]:
        """How many reports have each of `ids`, dropped ones included."""
        return np.asarray(np.diff(self._postings.indptr), np.int32)

    def drop(self, numbers: Sequence[int]) -> Ids:
        """Returns the terms of the reports that were here, with repeats."""
        dropped = self.alive & np.isin(self.numbers, numbers)
        if not dropped.any():
            return self.ids[:0]
        self.alive &= ~dropped
        places = np.flatnonzero(np.tile(dropped, len(Channel))[self._postings.indices])
        return self.ids[np.searchsorted(self._postings.indptr, places, side="right") - 1]

    def weigh(self, rarity: Floats) -> None:
        """Work out each text's length for the cosine, given the rarity of each of `ids`."""
        lengths = np.sqrt(self._postings.power(2) @ rarity**2).reshape(len(Channel), -1)[:FIRST_FACT]
        self._norms[:] = np.where(lengths > 0, lengths, np.nan)

    def overlap(self, ids: Ids, weights: Floats) -> Floats:
        """A row for each channel and a column for each report; NaN where a report has no such text."""
        columns, known = locate(ids, self.ids)
        sums: Floats = (self._postings[:, columns] @ weights[known]).reshape(len(Channel), -1)
        sums[:FIRST_FACT] /= self._norms
        return sums

    def among_themselves(self, rarity: Floats) -> tuple[Floats, Floats]:
        """The cosines of every pair: a table for each channel of text, and one for the embeddings."""
        size = len(self.numbers)
        texts = (self._postings @ sparse.diags_array(rarity)).tocsr()[: FIRST_FACT * size]
        # No term is in two channels, so only the blocks on the diagonal hold anything.
        products = np.einsum("cicj->cij", (texts @ texts.T).toarray().reshape(FIRST_FACT, size, -1, size))
        lengths = np.sqrt(np.maximum(np.einsum("cii->ci", products), 1e-9))
        meaning = np.full((size, size), np.nan, np.float32)
        if self._vectors is not None:
            rows = np.ix_(self._embedded_rows, self._embedded_rows)
            meaning[rows] = self._vectors.among_themselves()
        return products / lengths[:, :, None] / lengths[:, None, :], meaning

    def closeness(self, vector: Vector | None) -> Floats:
        """The cosine of the embeddings, or NaN where either is missing."""
        cosines = np.full(len(self.numbers), np.nan, np.float32)
        if vector is not None and self._vectors is not None:
            cosines[self._embedded_rows] = self._vectors.cosines(vector)
        return cosines


class Vectors:
    """Embeddings at one byte for each number, which moves a cosine by about 0.001."""

    def __init__(self, packed: Sequence[bytes]) -> None:
        parts = (
            unpack_vectors(packed[start : start + _AT_ONCE]) for start in range(0, len(packed), _AT_ONCE)
        )
        self._parts = [_narrowed(part) for part in parts]

    def cosines(self, vector: Vector) -> Vector:
        # Not `@`: BLAS would start threads that then spin against torch's.
        return np.hstack([np.vecdot(rows.astype(np.float32), vector) * steps for rows, steps in self._parts])

    def among_themselves(self) -> Vector:
        whole = np.vstack([rows * steps[:, None] for rows, steps in self._parts])
        cosines: Vector = np.vecdot(whole[:, None], whole)
        return cosines


def _narrowed(vectors: Vector) -> tuple[NDArray[np.int8], Vector]:
    """Quantize to 8 bits. Return the integers and each row's scale."""
    steps = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    return np.rint(vectors / steps[:, None]).astype(np.int8), steps
