"""Stored issues as they were filed, with the labels that people gave or refused. The bot's do not count."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.history.learning.features import Features
from bot.model.report import Report
from bot.settings.config import LearningSettings
from bot.store.base import Engine
from bot.store.label_history import LabelHistory
from bot.store.reports import GONE, load_reports
from bot.triage.understand import Understanding, understand

# Older issues are read for a label until it has this many examples.
_PLENTY = 100
_BATCH = 250


@dataclass(frozen=True)
class Judgements:
    number: int
    right: frozenset[str]
    removed: frozenset[str]
    unconfirmed: frozenset[str]
    complete: bool  # whether the issue's labels are known, so that a missing one is a "no"

    def on(self, label: str) -> bool | None:
        """Whether the label is right, or None if nobody has judged it."""
        if label in self.right:
            return True
        return False if label in self.removed or (self.complete and label not in self.unconfirmed) else None


def judgements_of(histories: Sequence[LabelHistory], settings: LearningSettings) -> list[Judgements]:
    """For the issues about which anything is known."""
    every = (_judgements(history, settings) for history in histories)
    return [found for found in every if found.complete or found.removed]


def _judgements(history: LabelHistory, settings: LearningSettings) -> Judgements:
    last = {event.subject: event.kind for event in history.events if event.kind != "closed"}
    removed = {label for label, kind in last.items() if kind == "unlabeled"}
    present = set(history.labels or ()) - removed
    unconfirmed = {label for label in present if not _is_a_persons_word(label, history)}
    right = present - unconfirmed
    # With only the likes of `new issue` on it, nobody has sorted it yet.
    is_waiting = bool(right) and right.issubset(settings.ignore)
    return Judgements(
        history.number,
        frozenset(right),
        frozenset(removed),
        frozenset(unconfirmed),
        complete=history.labels is not None and not is_waiting,
    )


def _is_a_persons_word(label: str, history: LabelHistory) -> bool:
    """A person confirms the bot's label by later labelling or closing the issue and leaving it on."""
    times = [at for name, at in history.added_by_bot.items() if name.casefold() == label.casefold()]
    if not times:
        return True
    # With a token the bot looks like a person, so its own labelling must not count.
    ours = {name.casefold() for name in history.added_by_bot}
    taken_off = set()
    for event in history.events:
        name = event.subject.casefold()
        is_ours = event.kind == "labeled" and name in ours and name not in taken_off
        if event.by_person and event.at > max(times) and not is_ours:
            return True
        if event.kind == "unlabeled":
            taken_off.add(name)
    return False


def learnable_labels(judgements: Sequence[Judgements], settings: LearningSettings) -> list[str]:
    """Those with enough examples, both for and against."""
    counts = Counter(label for issue in judgements for label in issue.right if label not in settings.ignore)
    enough = settings.min_examples
    return sorted(label for label, count in counts.items() if enough <= count <= len(judgements) - enough)


def worth_reading(judgements: Sequence[Judgements], settings: LearningSettings) -> list[Judgements]:
    """The newest issues, and older ones that have a label which is rare among those."""
    labels = frozenset(learnable_labels(judgements, settings))
    wanted = max(_PLENTY, settings.min_examples)
    chosen: list[Judgements] = []
    counts: Counter[str] = Counter()
    for issue in reversed(judgements):
        if len(chosen) < settings.recent_issues or any(
            counts[name] < wanted for name in issue.right & labels
        ):
            chosen.append(issue)
            counts.update(issue.right)
    return chosen[::-1]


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
