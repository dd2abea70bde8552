import random

import numpy as np
import pytest

from bot.history.similar import index as index_module
from bot.history.similar.entries import ISSUES
from bot.history.similar.index import Index
from bot.history.similar.terms import terms_of
from bot.triage.understand import understand
from tests.support.embedding import NO_MODEL, history_with
from tests.support.histories import SUBJECTS, about


def likeness(index, engine):
    with engine.connect() as connection:
        index.refresh(connection)
    found = index.compare(terms_of(understand(about("lld", 999))), None, ISSUES, None)
    order = np.argsort(found.numbers)
    return found.numbers[order].tolist(), found.channels[:, order]


def test_following_every_change_ends_as_a_fresh_load_does(engine, monkeypatch):
    monkeypatch.setattr(index_module, "SEGMENT_SIZE", 8)
    history, follower, chance = history_with(engine), Index(NO_MODEL), random.Random(0)
    history.add([about("lld", 1)])
    for _ in range(60):
        number = chance.randrange(2, 40)
        if chance.random() < 0.2:
            history.forget(number)
        else:
            history.add([about(chance.choice(list(SUBJECTS)), number)])
        numbers, channels = likeness(follower, engine)
        fresh_numbers, fresh_channels = likeness(Index(NO_MODEL), engine)
        assert numbers == fresh_numbers
        assert channels == pytest.approx(fresh_channels, abs=1e-5, nan_ok=True)
