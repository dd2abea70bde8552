"""The scores as plain text."""

from collections.abc import Sequence

from bot.history.learning.scores import THRESHOLDS, LabelScores, ThresholdScore

_KEY = """\
Each cell is precision / recall against people's labels. "As set" is with the thresholds that the bot would
use. A learned label is scored only on the issues after it had enough examples."""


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
