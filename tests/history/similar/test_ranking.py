import numpy as np

from bot.history.similar.index import Likeness
from bot.history.similar.ranking import Ranked, crowding, rank, reorder
from bot.history.similar.terms import FIRST_FACT, Channel
from bot.settings.config import SimilarSettings


def test_a_missing_stack_ranks_between_the_same_stack_and_another():
    channels = np.zeros((len(Channel), 3), np.float32)
    channels[Channel.WORDS], channels[Channel.FRAMES] = 0.5, [1, np.nan, 0]
    likeness = Likeness(np.array([1, 2, 3]), channels, np.full(3, np.nan, np.float32), channels[:, 0] > 0)
    assert [ranked.number for ranked in rank(likeness, 4, 3, SimilarSettings())] == [1, 2, 3]


def test_a_loner_goes_before_a_crowd_that_matches_slightly_better():
    pairs = np.full((12, 12), 0.8, np.float32)
    pairs[-1, :] = pairs[:, -1] = 0.1
    crowded = crowding(np.array([pairs] * FIRST_FACT), pairs)
    ranking = [Ranked(number, 0.5 - number / 200, False, np.zeros(0)) for number in range(12)]
    assert [ranked.number for ranked in reorder(ranking, crowded, ())] == [11, *range(11)]
