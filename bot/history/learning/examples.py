"""Stored issues as they were filed, with people's judgements on their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.history.learning.features import Features
from bot.history.learning.judgements import Judgements
from bot.model.report import Report
from bot.store.base import Engine
from bot.store.reports import GONE, load_reports
from bot.triage.understand import Understanding, understand

_BATCH = 250


@dataclass(frozen=True)
class Example:
    judgements: Judgements
    features: Features


def as_filed(engine: Engine, issues: Sequence[Judgements]) -> Iterator[tuple[Judgements, Understanding]]:
    """Title and body only: a new issue has no replies, and replies often name the label."""
    for start in range(0, len(issues), _BATCH):
        batch = issues[start : start + _BATCH]
        with engine.connect() as connection:
            stored = load_reports(connection, [issue.number for issue in batch], replies=False)
        for issue in batch:
            whole = stored[issue.number].report
            if whole.state not in GONE:
                yield issue, understand(Report(title=whole.title, body=whole.body))


def truth_table(examples: Sequence[Example], labels: Sequence[str]) -> NDArray[np.float32]:
    """A row for each example and a column for each label: 1, 0, or NaN where nobody has said."""
    table = np.empty((len(examples), len(labels)), np.float32)
    for row, example in enumerate(examples):
        table[row] = np.array([example.judgements.on(label) for label in labels], np.float32)
    return table
