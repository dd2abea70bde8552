import numpy as np

from bot.history.learning.fit import choose_thresholds


def thresholds(*labels):
    """Each label is a list of (confidence, how many right, how many wrong), of 200 issues."""
    confidences, truth = np.zeros((2, 200, len(labels)), np.float32)
    for column, groups in enumerate(labels):
        rows = [(sure, n < right) for sure, right, wrong in groups for n in range(right + wrong)]
        confidences[: len(rows), column], truth[: len(rows), column] = zip(*rows, strict=True)
    return [round(float(found), 2) for found in choose_thresholds(confidences, truth, 0.85)]


def test_the_lowest_threshold_that_reaches_the_precision_is_chosen():
    assert thresholds([(0.9, 45, 5), (0.605, 10, 30)]) == [0.61]


def test_a_label_is_held_back_by_a_bad_record_but_not_by_a_short_one():
    good, short, bad, hopeless = [(0.9, 200, 0)], [(0.9, 1, 1)], [(0.705, 2, 8)], [(1, 2, 8)]
    assert thresholds(good, short, bad, hopeless) == [0.5, 0.5, 0.71, np.inf]


def test_nothing_is_suggested_by_a_model_that_was_never_right():
    assert thresholds([(0.6, 0, 1)]) == [np.inf]
