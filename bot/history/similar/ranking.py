"""Ranks reports by similarity, and marks those that are clearly ahead of the rest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bot.history.similar.index import Likeness
from bot.history.similar.terms import FIRST_FACT, Channel, Floats
from bot.settings.config import SimilarSettings

_TEXT_WEIGHTS = {Channel.WORDS: 0.48, Channel.CODE: 0.24, Channel.FRAMES: 0.12, Channel.ASSERTION: 0.04}
_FACT_WEIGHTS = {
    Channel.CAUSE: 0.40,
    Channel.COMMIT: 0.10,
    Channel.KERNEL: 0.10,
    Channel.APPLICATION: 0.10,
    Channel.TARGET: 0.04,
    Channel.PASS: 0.02,
    Channel.TOPIC: 0.06,
    Channel.SLOWDOWN: 0.12,
}
_MEANING_WEIGHT = 0.12
# That an older report shows no stack or code does not say that its own differs, so its words stand in.
_UNKNOWN_SHARE = 0.5
# A fresh bug is reported again within days. LLVM uses up a thousand numbers in about a week.
_RECENCY_WEIGHT = 0.08
_RECENT_NUMBERS = 1000
# The report in this place shows what a merely typical neighbour scores.
_BACKGROUND_PLACE = 8
_DUPLICATE_PENALTY = 0.08
# A report that is close to many others, as a fuzzer's are, comes near the top for any new one.
_CROWD = 10
_CROWD_PENALTY = 0.3


@dataclass(frozen=True)
class Ranked:
    number: int
    score: float
    stands_out: bool
    channels: Floats


def rank(likeness: Likeness, number: int | None, top: int, settings: SimilarSettings) -> list[Ranked]:
    """The best `top`. To stand out, a report must lead the others and not merely score high."""
    texts = _text_scores(likeness.channels[:FIRST_FACT], likeness.meaning)
    scores = texts + _other_scores(likeness, number)
    wanted = min(max(top, _BACKGROUND_PLACE), len(scores))
    best = np.argpartition(-scores, wanted - 1)[:wanted]
    best = best[np.lexsort((likeness.numbers[best], -scores[best]))]
    background = scores[best[_BACKGROUND_PLACE - 1]] if wanted >= _BACKGROUND_PLACE else 0
    needed = max(settings.min_score, background + settings.min_lead)
    of_a_copy = _MEANING_WEIGHT + sum(weight for one, weight in _TEXT_WEIGHTS.items() if likeness.own[one])
    return [
        Ranked(
            number=int(likeness.numbers[place]),
            score=float(scores[place]),
            stands_out=bool(scores[place] >= needed or texts[place] >= settings.sure_share * of_a_copy),
            channels=likeness.channels[:, place],
        )
        for place in best[:top]
    ]


def crowding(texts: Floats, meaning: Floats) -> Floats:
    """How much each of some reports resembles its nearest among the others, from every pair's cosines."""
    pairs = _text_scores(texts, meaning)
    np.fill_diagonal(pairs, 0)
    return np.asarray(np.sort(pairs)[:, -_CROWD:].sum(axis=1) / _CROWD, np.float32)


def reorder(ranking: Sequence[Ranked], crowded: Floats, duplicates: Collection[int]) -> list[Ranked]:
    """Of two that match about as well, prefer the one that is not a copy and does not resemble everything.

    `crowded` is the `crowding` of the first reports; those after them are taken to be the most crowded.
    """
    excess = np.pad(crowded - crowded.min(), (0, len(ranking) - len(crowded)), "maximum")
    penalties = _CROWD_PENALTY * excess + [_DUPLICATE_PENALTY * (one.number in duplicates) for one in ranking]
    lowered = [
        replace(ranked, score=ranked.score - penalty)
        for ranked, penalty in zip(ranking, penalties.tolist(), strict=True)
    ]
    return sorted(lowered, key=lambda ranked: -ranked.score)


def _other_scores(likeness: Likeness, number: int | None) -> Floats:
    gaps = (likeness.numbers.max() if number is None else number) - likeness.numbers
    scores: Floats = (_RECENCY_WEIGHT / (1 + gaps / _RECENT_NUMBERS)).astype(np.float32)
    for channel, weight in _FACT_WEIGHTS.items():
        if likeness.own[channel]:
            scores += weight * likeness.channels[channel]
    return scores


def _text_scores(cosines: Floats, meaning: Floats) -> Floats:
    # The first few shared terms say more than the last few, and several kinds of likeness more than one.
    roots = np.sqrt(cosines)
    words = np.nan_to_num(roots[Channel.WORDS])
    scores = _MEANING_WEIGHT * np.where(np.isnan(meaning), words, meaning)
    for channel, weight in _TEXT_WEIGHTS.items():
        scores += weight * np.where(np.isnan(roots[channel]), _UNKNOWN_SHARE * words, roots[channel])
    return np.asarray(scores, np.float32)
