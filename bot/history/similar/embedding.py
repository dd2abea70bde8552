"""The sentence-transformers model, loaded when there is first something to embed."""

import logging
import threading
import time
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]

RETRY_SECONDS = 300
# A report says what it is about early, and the cost grows with every token.
MAX_TOKENS = 96
_MAX_CHARACTERS = 16 * MAX_TOKENS
_REMEMBERED = 64

log = logging.getLogger(__name__)


class Embedder:
    """Thread-safe. While the model cannot be loaded, every text's vector is None."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()
        self._model: Any = None
        self._retry_at = 0.0
        self._encode_one = lru_cache(_REMEMBERED)(lambda text: self._encode([text])[0])

    def embed(self, text: str) -> Vector | None:
        """Recent texts are remembered, since searching and indexing ask for the same one."""
        with self._lock:
            return self._encode_one(text) if self._load() else None

    def embed_many(self, texts: Sequence[str]) -> Sequence[Vector | None]:
        if len(texts) < 2:
            return [self.embed(text) for text in texts]
        with self._lock:
            return list(self._encode(texts)) if self._load() else [None] * len(texts)

    def is_available(self) -> bool:
        with self._lock:
            return self._load()

    def _encode(self, texts: Sequence[str]) -> Vector:
        # Small batches of texts sorted by length waste little on padding.
        vectors = self._model.encode(
            [text[:_MAX_CHARACTERS] for text in texts],
            batch_size=8,
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        # Rounded as stored, so a report scores the same before and after it is saved.
        return np.asarray(vectors, np.float16).astype(np.float32)

    def _load(self) -> bool:
        if self._model is None and time.monotonic() >= self._retry_at:
            try:
                self._model = load_model(self.name)
            except Exception as error:  # The hub, torch and transformers share no base class.
                self._retry_at = time.monotonic() + RETRY_SECONDS
                cause = str(error).partition("\n")[0]
                log.warning("Going on without embeddings: %s could not be loaded: %s", self.name, cause)
            else:
                self._model.max_seq_length = min(self._model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
        return self._model is not None


# A model takes most of a worker's memory, so a process loads it once.
shared_embedder = cache(Embedder)


def load_model(name: str) -> Any:
    """From a folder or the local cache if it is there, so that a restart needs no network."""
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise FileNotFoundError("no such folder")
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        return SentenceTransformer(name, device="cpu", local_files_only=True)
    except (OSError, ValueError):
        return SentenceTransformer(name, device="cpu")


def pack_vector(vector: Vector) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack_vectors(packed: Sequence[bytes]) -> Vector:
    """One row for each of one or more vectors of the same model."""
    return np.frombuffer(b"".join(packed), "<f2").astype(np.float32).reshape(len(packed), -1)
