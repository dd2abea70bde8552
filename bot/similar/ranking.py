"""From likenesses to an order, and to a judgement of which stand out enough to post."""

from dataclasses import dataclass

import numpy as np

from bot.similar.index import Likeness
from bot.similar.segment import Floats
from bot.similar.settings import SimilarSettings
from bot.similar.terms import FIRST_FACT, Channel

_WEIGHTS = {
    Channel.WORDS: 0.40,
    Channel.TITLE: 0.08,
    Channel.CODE: 0.14,
    Channel.FRAMES: 0.14,
    Channel.ASSERTION: 0.06,
    Channel.CULPRIT: 0.20,
    Channel.COMMIT: 0.10,
    Channel.KERNEL: 0.10,
    Channel.APPLICATION: 0.10,
    Channel.TARGET: 0.04,
    Channel.PASS: 0.02,
    Channel.TOPIC: 0.04,
}
_MEANING_WEIGHT = 0.18
# A fresh bug is reported again within days. LLVM uses up a thousand numbers in about a week.
_RECENCY_WEIGHT = 0.08
_RECENT_NUMBERS = 1000
# The report in this place shows what a merely typical neighbour scores.
_BACKGROUND_PLACE = 8


@dataclass(frozen=True)
class Ranked:
    number: int
    score: float
    stands_out: bool
    channels: Floats
    meaning: float


def rank(likeness: Likeness, number: int | None, top: int, settings: SimilarSettings) -> list[Ranked]:
    """The best `top`. In a crowd of look-alikes a high score says little, so a link needs a lead."""
    scores = scores_of(likeness, number)
    wanted = min(max(top, _BACKGROUND_PLACE), len(scores))
    best = np.argpartition(-scores, wanted - 1)[:wanted]
    best = best[np.lexsort((likeness.numbers[best], -scores[best]))]
    background = scores[best[_BACKGROUND_PLACE - 1]] if wanted >= _BACKGROUND_PLACE else 0
    needed = min(max(settings.min_score, background + settings.min_lead), settings.sure_score)
    return [
        Ranked(
            number=int(likeness.numbers[place]),
            score=float(np.clip(scores[place], 0, 1)),
            stands_out=bool(scores[place] >= needed),
            channels=likeness.channels[:, place],
            meaning=float(likeness.meaning[place]),
        )
        for place in best[:top]
    ]


def scores_of(likeness: Likeness, number: int | None) -> Floats:
    # The first few shared terms say more than the last few, and several kinds of likeness more than one.
    channels = likeness.channels.copy()
    channels[:FIRST_FACT] = np.sqrt(channels[:FIRST_FACT])
    meaning = np.where(np.isnan(likeness.meaning), channels[Channel.WORDS], likeness.meaning)
    gaps = (likeness.numbers.max() if number is None else number) - likeness.numbers
    scores = _MEANING_WEIGHT * meaning + _RECENCY_WEIGHT / (1 + gaps / _RECENT_NUMBERS)
    for channel, weight in _WEIGHTS.items():
        scores += weight * channels[channel]
    return np.asarray(scores, np.float32)
