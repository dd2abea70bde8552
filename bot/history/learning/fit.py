"""Fits the label models, and sets their thresholds on held-out issues."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from bot.history.learning.examples import Example, truth_table
from bot.history.learning.model import LabelModel, logistic, signals, vectorize
from bot.history.similar.terms import Floats, Ids

_CANDIDATES = np.arange(50, 100, dtype=np.float32) / 100
# How unlikely a label's own record must be, at the wanted precision, for it to be held against the label.
_BAD_LUCK = 0.01

# The issues are cut by number into this many runs. They are held out in turn, newest first, until
# enough have been: a random split would let a model see each issue's neighbours and duplicates.
_RUNS = 4
_ENOUGH_HELD_OUT = 3000
_MAX_VOCABULARY = 1 << 16


def fit(
    examples: Sequence[Example], labels: Sequence[str], precision: float
) -> tuple[LabelModel, LabelModel]:
    """The model, and a trial one that is fitted without the newest run. `examples` go by rising number."""
    edges = [len(examples) * run // _RUNS for run in range(_RUNS + 1)]
    trial, held_out, rows = None, list[Example](), []
    for run in reversed(range(_RUNS)):
        unseen = examples[edges[run] : edges[run + 1]]
        model = _fit_scores([*examples[: edges[run]], *examples[edges[run + 1] :]], labels)
        trial = trial or model
        held_out += unseen
        rows += [signals(model.scores(each.features), each.features, labels) for each in unseen]
        if len(held_out) >= _ENOUGH_HELD_OUT:
            break
    assert trial is not None
    seen, truth = np.array(rows), truth_table(held_out, labels)
    calibration = _calibrate(seen, truth)
    thresholds = choose_thresholds(logistic(seen @ calibration), truth, precision)
    calibrated = partial(replace, calibration=calibration, thresholds=thresholds)
    return calibrated(_fit_scores(examples, labels)), calibrated(trial)


def _fit_scores(examples: Sequence[Example], labels: Sequence[str]) -> LabelModel:
    """A linear support vector machine for each label."""
    vocabulary, rarity = _vocabulary(examples)
    matrix, truth = _matrix(examples, vocabulary, rarity), truth_table(examples, labels)
    coefficients = np.zeros((len(vocabulary), len(labels)), np.float16)
    intercepts = np.full(len(labels), -1, np.float32)
    # Labelling habits drift, so the newest issue counts for nearly three of the oldest.
    weights = np.exp(np.linspace(-0.5, 0.5, len(examples)))
    for column, answers in enumerate(truth.T):
        known = ~np.isnan(answers)
        if len(vocabulary) and len(np.unique(answers[known])) == 2:
            machine = LinearSVC(C=0.2, dual=True, tol=0.01, random_state=0)
            machine.fit(matrix if known.all() else matrix[known], answers[known], weights[known])
            coefficients[:, column], intercepts[column] = machine.coef_[0], machine.intercept_[0]
    unset, newest = np.zeros(0, np.float32), np.array(examples[-1].judgements.number)
    return LabelModel(np.array(labels), vocabulary, rarity, coefficients, intercepts, unset, unset, newest)


def _vocabulary(examples: Sequence[Example]) -> tuple[Ids, Floats]:
    """The commonest terms, each of at least two issues, and their inverse document frequencies."""
    ids, counts = np.unique(
        np.concatenate([each.features.terms["id"] for each in examples]), return_counts=True
    )
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MAX_VOCABULARY])
    kept = kept[counts[kept] >= 2]
    return ids[kept], np.log((len(examples) + 1) / (counts[kept] + 0.5)).astype(np.float32)


def _matrix(examples: Sequence[Example], vocabulary: Ids, rarity: Floats) -> sparse.csr_array:
    room = sum(len(each.features.terms) for each in examples)
    columns, values = np.empty(room, np.int32), np.empty(room, np.float64)  # as liblinear takes them
    ends = np.zeros(len(examples) + 1, np.int32)
    for row, example in enumerate(examples):
        found, weights = vectorize(example.features.terms, vocabulary, rarity)
        start = ends[row]
        end = ends[row + 1] = start + len(found)
        columns[start:end], values[start:end] = found, weights
    return sparse.csr_array((values[: ends[-1]], columns[: ends[-1]], ends), (len(examples), len(vocabulary)))


def _calibrate(seen: Floats, truth: Floats) -> Floats:
    """One curve for all labels, since a rare label has too few examples for its own."""
    known = ~np.isnan(truth)
    if len(np.unique(truth[known])) < 2:
        return np.zeros(seen.shape[-1], np.float32)
    curve = LogisticRegression(C=100, fit_intercept=False, max_iter=500).fit(seen[known], truth[known])
    return np.asarray(curve.coef_[0], np.float32)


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
