"""Choosing the confidence from which each label is suggested."""

import numpy as np

from bot.labels.model import Floats

NEVER = np.inf
_CANDIDATES = np.arange(30, 100, dtype=np.float32) / 100


def choose_thresholds(confidences: Floats, truth: Floats, precision: float) -> Floats:
    return np.full(truth.shape[1], 0.5, np.float32)
