"""Each issue as it was filed, judged by the rules and by a model that knows only older issues."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from bot.history.learning.examples import Example, as_filed
from bot.history.learning.features import features_of
from bot.history.learning.judgements import Judgements, judgements_of, learnable_labels, worth_reading
from bot.history.learning.scores import LabelScores, Tally
from bot.settings.config import LearningSettings
from bot.settings.server import Settings
from bot.store.base import Engine
from bot.store.label_history import label_histories
from bot.triage.decide import Background, decide
from bot.triage.labels import is_narrower

# The model is trained again at the start of each period but the first.
PERIODS = 5


def replay(engine: Engine, settings: Settings) -> list[LabelScores]:
    """The rules' labels, then the learned ones. Nothing is stored."""
    config = settings.config
    with engine.connect() as connection:
        issues = judgements_of(label_histories(connection), config.learning)
    learnable = learnable_labels(issues, config.learning)
    rules = [
        Tally(name, "rules") for name in dict.fromkeys(config.labels.names.model_dump().values()) if name
    ]
    unfiltered = _with_any_confidence(settings)
    examples = []
    for issue, report, reading in as_filed(engine, issues):
        found = {
            label.name: label.confidence for label in decide(report, reading, Background(), unfiltered).labels
        }
        for tally in rules:
            given = tally.label in found and found[tally.label] >= config.labels.threshold
            tally.add(found.get(tally.label, 0), given, _judgement_or_narrower(issue, tally.label))
        if learnable:
            examples.append(Example(issue, features_of(reading, learnable)))
    return [tally.scores() for tally in (*rules, *_learned(examples, config.learning)) if tally.issues]


def _with_any_confidence(settings: Settings) -> Settings:
    labels = settings.config.labels.model_copy(update={"threshold": 0})
    return settings.model_copy(update={"config": settings.config.model_copy(update={"labels": labels})})


def _judgement_or_narrower(issue: Judgements, label: str) -> bool | None:
    """`openmp` is right for an issue that people gave `clang:openmp`."""
    wanted = label.casefold()
    names = [name.casefold() for name in issue.right]
    return any(name == wanted or is_narrower(name, wanted) for name in names) or issue.on(label)


def _learned(examples: Sequence[Example], settings: LearningSettings) -> list[Tally]:
    from bot.history.learning.fit import fit

    tallies: dict[str, Tally] = {}
    for past, period in _periods(examples):
        chosen = worth_reading([example.judgements for example in past], settings)
        labels, numbers = learnable_labels(chosen, settings), {issue.number for issue in chosen}
        if not labels:
            continue
        model = fit(
            [each for each in past if each.judgements.number in numbers], labels, settings.precision
        ).model
        scored = [tallies.setdefault(label, Tally(label, "learned")) for label in labels]
        for example in period:
            confidences = model.confidences(example.features)
            for tally, confidence, threshold in zip(scored, confidences, model.thresholds, strict=True):
                tally.add(
                    float(confidence), bool(confidence >= threshold), example.judgements.on(tally.label)
                )
    return [tallies[label] for label in sorted(tallies, key=str.casefold)]


def _periods(examples: Sequence[Example]) -> Iterator[tuple[Sequence[Example], Sequence[Example]]]:
    edges = [len(examples) * period // PERIODS for period in range(1, PERIODS + 1)]
    return ((examples[:start], examples[start:end]) for start, end in pairwise(edges))
