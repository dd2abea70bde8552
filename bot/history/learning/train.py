"""Trains on the history, and keeps the new model if it beats the one in use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bot.history.learning.examples import (
    Example,
    as_filed,
    judgements_of,
    learnable_labels,
    truth_table,
    worth_reading,
)
from bot.history.learning.features import FEATURES_VERSION, features_of
from bot.history.learning.model import LabelModel
from bot.settings.config import Config
from bot.store.base import Engine
from bot.store.label_history import label_histories
from bot.store.label_models import current_model_id, load_model, save_model


@dataclass(frozen=True)
class Training:
    """Prints as a summary. The scores are average precisions, on the same issues that neither model saw."""

    issues: int
    labels: tuple[str, ...] = ()
    score: float | None = None
    previous_score: float | None = None
    replaced: bool = False

    def __str__(self) -> str:
        if not self.labels:
            return f"No label has enough examples among the {self.issues} issues whose labels are known."
        fitted = f"Fitted {len(self.labels)} labels on {self.issues} issues."
        if self.score is not None:
            before = "" if self.previous_score is None else f", against {self.previous_score:.3f} before"
            fitted += f" Average precision on the newest, held out: {self.score:.3f}{before}."
        return (
            f"{fitted} {'The new model is in use.' if self.replaced else 'The previous model stays in use.'}"
        )


def train(engine: Engine, config: Config) -> Training:
    with engine.connect() as connection:
        issues = worth_reading(judgements_of(label_histories(connection), config.learning), config.learning)
        model_id = current_model_id(connection, FEATURES_VERSION)
        stored = load_model(connection, model_id, trial=True) if model_id else None
    labels = learnable_labels(issues, config.learning)
    if not labels:
        return Training(len(issues))

    from bot.history.learning.fit import fit

    previous = LabelModel.from_bytes(stored) if stored else None
    all_labels = sorted({*labels, *(previous.labels if previous else ())} - set(config.learning.ignore))
    examples = [Example(issue, features_of(read, all_labels)) for issue, read in as_filed(engine, issues)]
    fitted, trial = fit(examples, labels, config.learning.precision)

    seen = max(int(model.newest_number) for model in (trial, previous) if model)
    unseen = [example for example in examples if example.judgements.number > seen]
    score = _average_precision(trial, unseen, all_labels)
    previous_score = _average_precision(previous, unseen, all_labels) if previous else None
    replaced = score is None or previous_score is None or score >= previous_score
    if replaced:
        with engine.begin() as connection:
            save_model(connection, FEATURES_VERSION, fitted.to_bytes(), trial.to_bytes())
    return Training(len(examples), tuple(labels), score, previous_score, replaced)


def _average_precision(model: LabelModel, examples: Sequence[Example], labels: Sequence[str]) -> float | None:
    """Over every pair of an issue and a label. A label that the model lacks gets no confidence."""
    from sklearn.metrics import average_precision_score

    truth, names = truth_table(examples, labels), model.labels
    if not (truth == 1).any():
        return None
    confidences = np.zeros_like(truth)
    for row, example in enumerate(examples):
        found = dict(zip(names, model.confidences(example.features), strict=True))
        confidences[row] = [found.get(label, 0) for label in labels]
    known = ~np.isnan(truth)
    return round(float(average_precision_score(truth[known], confidences[known])), 3)
