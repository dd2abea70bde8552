"""Precision and recall of each label at several thresholds, and their table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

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


@dataclass
class Tally:
    label: str
    source: LabelOrigin
    issues: int = 0
    examples: int = 0
    # The confidence, whether the bot would have given the label, and whether people did.
    predictions: list[tuple[float, bool, bool]] = field(default_factory=list)

    def add(self, confidence: float, given: bool, verdict: bool | None) -> None:
        if verdict is not None:
            self.issues += 1
            self.examples += verdict
            if given or confidence >= min(THRESHOLDS):
                self.predictions.append((confidence, given, verdict))

    def scores(self) -> LabelScores:
        as_set = self._score(None, [verdict for _, given, verdict in self.predictions if given])
        others = [
            self._score(
                threshold, [verdict for sureness, _, verdict in self.predictions if sureness >= threshold]
            )
            for threshold in THRESHOLDS
        ]
        return LabelScores(
            label=self.label,
            source=self.source,
            issues=self.issues,
            examples=self.examples,
            scores=(as_set, *others),
        )

    def _score(self, threshold: float | None, judgements: list[bool]) -> ThresholdScore:
        right = sum(judgements)
        return ThresholdScore(
            threshold=threshold,
            given=len(judgements),
            right=right,
            precision=round(right / len(judgements), 3) if judgements else None,
            recall=round(right / self.examples, 3) if self.examples else None,
        )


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
