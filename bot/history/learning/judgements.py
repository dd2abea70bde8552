"""Which labels people gave or refused each issue. The bot's own labels do not count."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bot.settings.config import LearningSettings
from bot.store.label_history import LabelHistory

# Older issues are read for a label until it has this many examples.
_PLENTY = 100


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
