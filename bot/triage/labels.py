"""From topics and suggestions to the repository's labels."""

import re
from collections.abc import Collection, Sequence

from bot.model.decision import Label, Suggestion
from bot.model.topic import Topic
from bot.settings.config import LabelSettings

LEARNED_EVIDENCE = "learned from the history"


def choose_labels(
    topics: Sequence[Topic],
    learned: Sequence[Suggestion],
    present: Collection[str],
    removed: Collection[str],
    settings: LabelSettings,
) -> tuple[Label, ...]:
    """`learned` holds only the suggestions that the settings allow to be applied."""
    candidates = [
        (getattr(settings.names, "nvptx" if topic.nvptx else topic.name), topic.confidence, topic.evidence)
        for topic in topics
        if topic.confidence >= settings.threshold
    ] + [(suggestion.name, suggestion.confidence, (LEARNED_EVIDENCE,)) for suggestion in learned]
    there = {name.casefold() for name in present}
    unwanted = {name.casefold() for name in removed} - there
    chosen: dict[str, Label] = {}
    for name, confidence, evidence in candidates:
        key = name.casefold()
        if not name or key in chosen or key in unwanted:
            continue
        if key in there or not any(is_narrower(other, key) for other in there):
            chosen[key] = Label(name=name, confidence=confidence, evidence=evidence, present=key in there)
    return tuple(chosen.values())


def is_narrower(label: str, general: str) -> bool:
    """`clang:openmp` and `openmp:libomp` are narrower than `openmp`."""
    return re.search(rf":{re.escape(general)}(?::|$)|^{re.escape(general)}:", label) is not None
