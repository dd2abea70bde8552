"""Choosing the confidence from which each label is suggested."""

import numpy as np
from scipy.stats import binom

from bot.history.similar.terms import Floats

_CANDIDATES = np.arange(50, 100, dtype=np.float32) / 100
# How unlikely a label's own record must be, at the wanted precision, for it to be held against the label.
_BAD_LUCK = 0.01


def choose_thresholds(confidences: Floats, truth: Floats, precision: float) -> Floats:
    """The lowest at which all labels together reach `precision`; higher for one that clearly falls short.

    Both tables have a row for each held-out issue and a column for each label. Most labels have too few
    suggestions to judge alone. A label that is never good enough gets infinity.
    """
    known = ~np.isnan(truth)
    made = np.array([((confidences >= candidate) & known).sum(axis=0) for candidate in _CANDIDATES])
    right = np.array([((confidences >= candidate) & (truth == 1)).sum(axis=0) for candidate in _CANDIDATES])
    together = (right.sum(axis=1) >= precision * made.sum(axis=1)) & right.any(axis=1)
    fine = np.logical_or.accumulate(together)[:, None] & (binom.cdf(right, made, precision) >= _BAD_LUCK)
    return np.asarray(np.where(fine.any(axis=0), _CANDIDATES[fine.argmax(axis=0)], np.inf), np.float32)
