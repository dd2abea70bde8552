"""Some thousands of reports in memory, arranged to be compared with a new one all at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bot.history.similar.embedding import Vector, unpack_vectors
from bot.history.similar.terms import FIRST_FACT, TERM, Channel, Floats, Ids, channels_of, locate
from bot.store.index_entries import IndexEntry

# Embeddings are widened to floats in this many parts, so that each stays in the processor's cache.
_PARTS = 8


class Segment:
    """Never grows: a report that changes is dropped here and comes back in a newer segment."""

    def __init__(self, entries: Sequence[IndexEntry], model: str) -> None:
        self.numbers = np.array([entry.number for entry in entries], np.int64)
        shelves = np.array([entry.shelf or "" for entry in entries])
        self.shelves = {str(shelf): shelves == shelf for shelf in np.unique(shelves)}
        self.alive = np.ones(len(entries), np.bool_)

        # Another model's vectors mean nothing beside this one's.
        self.vectors = Vectors([(entry.model == model and entry.vector) or b"" for entry in entries])

        # An inverted index: a column for each term, and a row for each channel of each report.
        each = [np.frombuffer(entry.terms, TERM) for entry in entries]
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
        return products / lengths[:, :, None] / lengths[:, None, :], self.vectors.among_themselves()


class Vectors:
    """Embeddings at one byte for each number, which moves a cosine by about 0.001. An absent one is NaN."""

    def __init__(self, packed: Sequence[bytes]) -> None:
        self.exist, size = any(packed), max(map(len, packed))
        whole = unpack_vectors([one or bytes(size) for one in packed])
        steps = np.abs(whole).max(axis=1, initial=1e-9) / 127
        self._rows = np.rint(whole / steps[:, None]).astype(np.int8)
        self._steps: Vector = np.where(list(map(bool, packed)), steps, np.nan)

    def cosines(self, vector: Vector | None) -> Floats:
        if vector is None or not self.exist:
            return np.full_like(self._steps, np.nan)
        # Not `@`: BLAS would start threads that then spin against torch's.
        products = [np.vecdot(rows.astype(np.float32), vector) for rows in np.array_split(self._rows, _PARTS)]
        return np.asarray(np.hstack(products) * self._steps)

    def among_themselves(self) -> Floats:
        products = np.einsum("ik,jk->ij", self._rows, self._rows, dtype=np.float32)
        return np.asarray(products * np.outer(self._steps, self._steps))
