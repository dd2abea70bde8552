import numpy as np
import pytest

from bot.history.similar.embedding import pack_vector
from bot.history.similar.segment import Vectors


def test_cosines_survive_narrowing():
    exact = np.random.default_rng(0).standard_normal((300, 384), np.float32)
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    exact[7] = 0
    vectors = Vectors([pack_vector(vector) for vector in exact])
    assert vectors.cosines(exact[299]) == pytest.approx(exact @ exact[299], abs=0.002)
    assert np.abs(vectors.among_themselves() - exact @ exact.T).max() < 0.004
