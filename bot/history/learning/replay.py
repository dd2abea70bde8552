"""Each issue as it was filed, judged by the rules and by a model that knows only older issues."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from bot.history.learning.examples import (
    Example,
    Judgements,
    as_filed,
    judgements_of,
    learnable_labels,
    truth_table,
    worth_reading,
)
from bot.history.learning.features import features_of
from bot.history.learning.scores import LabelScores, score_label
from bot.settings.config import Config, LearningSettings
from bot.store.base import Engine
from bot.store.label_history import label_histories
from bot.triage.labels import choose_labels, is_narrower

# The model is trained again at the start of each period but the first.
PERIODS = 5


def replay(engine: Engine, config: Config) -> list[LabelScores]:
    """The rules' labels, then the learned ones. Nothing is stored."""
    with engine.connect() as connection:
        issues = judgements_of(label_histories(connection), config.learning)
    learnable = learnable_labels(issues, config.learning)
    unfiltered = config.labels.model_copy(update={"threshold": 0})
    rules, examples = defaultdict(list), []
    for issue, understood in as_filed(engine, issues):
        found = {
            one.name: one.confidence for one in choose_labels(understood.weighed, (), (), (), unfiltered)
        }
        for label in dict.fromkeys(name for _, name in config.labels.names if name):
            given = label in found and found[label] >= config.labels.threshold
            rules[label].append((found.get(label, 0), given, _judgement_or_narrower(issue, label)))
        if learnable:
            examples.append(Example(issue, features_of(understood, learnable)))
    scores = [score_label(label, "rules", np.array(rows, np.float32)) for label, rows in rules.items()]
    return [one for one in (*scores, *_learned(examples, config.learning)) if one.issues]


def _judgement_or_narrower(issue: Judgements, label: str) -> bool | None:
    """`openmp` is right for an issue that people gave `clang:openmp`."""
    wanted = label.casefold()
    names = [name.casefold() for name in issue.right]
    return any(name == wanted or is_narrower(name, wanted) for name in names) or issue.on(label)


def _learned(examples: Sequence[Example], settings: LearningSettings) -> Iterator[LabelScores]:
    from bot.history.learning.fit import fit

    outcomes = defaultdict(list)
    for start, end in pairwise(len(examples) * period // PERIODS for period in range(1, PERIODS + 1)):
        past, period = examples[:start], examples[start:end]
        chosen = worth_reading([example.judgements for example in past], settings)
        labels, numbers = learnable_labels(chosen, settings), {issue.number for issue in chosen}
        if not (labels and period):
            continue
        taught = [example for example in past if example.judgements.number in numbers]
        model, _ = fit(taught, labels, settings.precision)
        confidences = np.array([model.confidences(example.features) for example in period])
        table = np.dstack([confidences, confidences >= model.thresholds, truth_table(period, labels)])
        for column, label in enumerate(labels):
            outcomes[label].append(table[:, column])
    for label in sorted(outcomes, key=str.casefold):
        yield score_label(label, "learned", np.vstack(outcomes[label]))
