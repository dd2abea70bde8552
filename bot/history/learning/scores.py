"""Precision and recall of each label at several thresholds, and their table."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from bot.history.similar.terms import Floats
from bot.model.record import Record

_KEY = """\
Each cell is precision / recall against people's labels. "As set" is with the thresholds that the bot would
use. A learned label is scored only on the issues after it had enough examples."""

THRESHOLDS = (0.3, 0.5, 0.7, 0.9)

LabelOrigin = Literal["rules", "learned"]


class ThresholdScore(Record):
    threshold: float | None  # None for the one that the bot would use
    given: int
    right: int
    precision: float | None
    recall: float | None


class LabelScores(Record):
    label: str
    source: LabelOrigin
    issues: int  # replayed, with a verdict on this label
    examples: int  # of those, the ones that have it
    scores: tuple[ThresholdScore, ...]


def score_label(label: str, source: LabelOrigin, outcomes: Floats) -> LabelScores:
    """A row for each issue: the confidence, whether the bot would give the label, and whether people did."""
    confidences, given, truth = outcomes[~np.isnan(outcomes[:, 2])].T
    examples = int(truth.sum())

    def score(threshold: float | None) -> ThresholdScore:
        judged = truth[given == 1 if threshold is None else confidences >= threshold]
        right = int(judged.sum())
        return ThresholdScore(
            threshold=threshold,
            given=len(judged),
            right=right,
            precision=round(right / len(judged), 3) if len(judged) else None,
            recall=round(right / examples, 3) if examples else None,
        )

    scores = tuple(map(score, (None, *THRESHOLDS)))
    return LabelScores(label=label, source=source, issues=len(truth), examples=examples, scores=scores)


def score_table(results: Sequence[LabelScores]) -> str:
    heading = ["Label", "Source", "Examples", "Given", "As set", *(f"From {each}" for each in THRESHOLDS)]
    rows = [heading] + [
        [row.label, row.source, str(row.examples), str(row.scores[0].given), *map(_cell, row.scores)]
        for row in results
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", _KEY])


def _cell(score: ThresholdScore) -> str:
    return " / ".join(
        "  - " if share is None else f"{share:.2f}" for share in (score.precision, score.recall)
    )
