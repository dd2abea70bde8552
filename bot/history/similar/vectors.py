"""Many embeddings in memory, at a byte for each number. That moves a cosine by about 0.001."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bot.history.similar.embedding import Vector, unpack_vectors

# Rows are widened to floats a few at a time, so that they stay in the processor's cache.
_AT_ONCE = 1024


class Vectors:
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
    """Whole numbers, and for each row what one step is worth."""
    steps = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    return np.rint(vectors / steps[:, None]).astype(np.int8), steps
