"""A trained model: a linear score for each label, turned into a confidence. Stored as plain arrays."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bot.history.learning.features import CHANNEL_LENGTHS, Features
from bot.history.similar.terms import Floats, Ids, Terms, channels_of, locate
from bot.model.decision import Suggestion

_LENGTHS = np.array([CHANNEL_LENGTHS.get(channel, 0) for channel in range(max(CHANNEL_LENGTHS) + 1)])


def vectorize(terms: Terms, vocabulary: Ids, rarity: Floats) -> tuple[NDArray[np.intp], Floats]:
    """TF-IDF, as places in the vocabulary and their values."""
    columns, known = locate(terms["id"], vocabulary)
    channels, values = channels_of(terms["id"][known]), terms["weight"][known] * rarity[columns]
    lengths = np.sqrt(np.bincount(channels, values**2))
    return columns, np.asarray(values * _LENGTHS[channels] / lengths[channels], np.float32)


def signals(scores: Floats, features: Features, labels: Sequence[str]) -> Floats:
    """The inputs of the calibration, in a row for each label."""
    in_title = [label in features.named_in_title for label in labels]
    in_body = [label in features.named_in_body for label in labels]
    return np.column_stack([scores, in_title, in_body, np.ones_like(scores)])


@dataclass(frozen=True)
class LabelModel:
    names: NDArray[np.str_]
    vocabulary: Ids
    rarity: Floats
    coefficients: NDArray[np.float16]  # a row for each term and a column for each label
    intercepts: Floats
    calibration: Floats  # the logistic weights of `signals`, shared by all labels
    thresholds: Floats
    newest_number: NDArray[np.int64]  # of the issues that it was fitted on

    @property
    def labels(self) -> list[str]:
        return list(self.names.tolist())

    def scores(self, features: Features) -> Floats:
        columns, values = vectorize(features.terms, self.vocabulary, self.rarity)
        sums: Floats = np.einsum("t,tl->l", values, self.coefficients[columns].astype(np.float32))
        return sums + self.intercepts

    def confidences(self, features: Features) -> Floats:
        return logistic(signals(self.scores(features), features, self.labels) @ self.calibration)

    def suggest(self, features: Features) -> list[Suggestion]:
        """The surest first."""
        confidences = self.confidences(features)
        return [
            Suggestion(name=str(self.names[place]), confidence=round(float(confidences[place]), 3))
            for place in np.argsort(-confidences)
            if confidences[place] >= self.thresholds[place]
        ]

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        np.savez(stream, allow_pickle=False, **vars(self))
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            return cls(**{field.name: arrays[field.name] for field in fields(cls)})


def logistic(odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2), np.float32)
