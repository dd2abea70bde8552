import pytest
import time_machine

from bot.clock import now
from tests.support.harness import Bot


@pytest.fixture
def bot(github, engine, monkeypatch):
    with time_machine.travel(now()) as clock:
        running = Bot(github, engine, clock, monkeypatch)
        yield running
        unexpected = [job["error"] for job in running.failures() if "GitHubError" not in job["error"]]
        assert unexpected == []
