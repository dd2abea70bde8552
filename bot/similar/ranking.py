"""From likenesses to an order, and to a judgement of which stand out enough to post."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bot.similar.index import Likeness
from bot.similar.settings import SimilarSettings
from bot.similar.terms import FIRST_FACT, Channel, Floats

_WEIGHTS = {
    Channel.WORDS: 0.48,
    Channel.CODE: 0.24,
    Channel.FRAMES: 0.12,
    Channel.ASSERTION: 0.04,
    Channel.CULPRIT: 0.20,
    Channel.COMMIT: 0.10,
    Channel.KERNEL: 0.10,
    Channel.APPLICATION: 0.10,
    Channel.TARGET: 0.04,
    Channel.PASS: 0.02,
    Channel.TOPIC: 0.06,
    Channel.SLOWDOWN: 0.12,
}
_MEANING_WEIGHT = 0.12
# A fresh bug is reported again within days. LLVM uses up a thousand numbers in about a week.
_RECENCY_WEIGHT = 0.08
_RECENT_NUMBERS = 1000
# The report in this place shows what a merely typical neighbour scores.
_BACKGROUND_PLACE = 8
_DUPLICATE_PENALTY = 0.08


@dataclass(frozen=True)
class Ranked:
    number: int
    score: float
    stands_out: bool
    channels: Floats
    meaning: float


def rank(likeness: Likeness, number: int | None, top: int, settings: SimilarSettings) -> list[Ranked]:
    """The best `top`. In a crowd of look-alikes a high score says little, so a link needs a lead."""
    scores = _scores(likeness, number)
    wanted = min(max(top, _BACKGROUND_PLACE), len(scores))
    best = np.argpartition(-scores, wanted - 1)[:wanted]
    best = best[np.lexsort((likeness.numbers[best], -scores[best]))]
    background = scores[best[_BACKGROUND_PLACE - 1]] if wanted >= _BACKGROUND_PLACE else 0
    needed = min(max(settings.min_score, background + settings.min_lead), settings.sure_score)
    return [
        Ranked(
            number=int(likeness.numbers[place]),
            score=float(scores[place]),
            stands_out=bool(scores[place] >= needed),
            channels=likeness.channels[:, place],
            meaning=float(likeness.meaning[place]),
        )
        for place in best[:top]
    ]


def originals_first(ranking: Sequence[Ranked], duplicates: Collection[int]) -> list[Ranked]:
    """Of two reports that match about as well, the useful one is the one that was not closed as a copy."""
    lowered = [
        replace(ranked, score=ranked.score - _DUPLICATE_PENALTY) if ranked.number in duplicates else ranked
        for ranked in ranking
    ]
    return sorted(lowered, key=lambda ranked: -ranked.score)


def _scores(likeness: Likeness, number: int | None) -> Floats:
    # The first few shared terms say more than the last few, and several kinds of likeness more than one.
    channels = likeness.channels.copy()
    channels[:FIRST_FACT] = np.sqrt(channels[:FIRST_FACT])
    meaning = np.where(np.isnan(likeness.meaning), channels[Channel.WORDS], likeness.meaning)
    gaps = (likeness.numbers.max() if number is None else number) - likeness.numbers
    scores = _MEANING_WEIGHT * meaning + _RECENCY_WEIGHT / (1 + gaps / _RECENT_NUMBERS)
    for channel, weight in _WEIGHTS.items():
        scores += weight * channels[channel]
    return np.asarray(scores, np.float32)
