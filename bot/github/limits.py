"""GitHub's rate limits, kept in the database so that every worker obeys them together."""

import time
from collections.abc import Mapping
from datetime import timedelta

from bot.github.errors import RateLimitError
from bot.model.clock import now
from bot.settings.config import GitHubSettings
from bot.store.actions import count_writes
from bot.store.base import Engine
from bot.store.state import PAUSED_UNTIL, QUOTA

UNTOLD_WAIT_SECONDS = 60
_QUOTA_SAVED_EVERY_SECONDS = 10


def wait_asked(status: int, headers: Mapping[str, str], message: str) -> float | None:
    """The seconds that GitHub asks us to wait, or None if the failure is not a rate limit."""
    if status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(1.0, int(headers["x-ratelimit-reset"]) - time.time() + 1)
    return UNTOLD_WAIT_SECONDS if status == 429 or "rate limit" in message.lower() else None


class RateLimits:
    def __init__(self, engine: Engine, settings: GitHubSettings) -> None:
        self._engine = engine
        self._settings = settings
        self._quota_saved = 0.0

    def check(self, writing: bool) -> None:
        """Raises RateLimitError rather than sleep, so the worker is free meanwhile."""
        with self._engine.connect() as connection:
            if (seconds := (PAUSED_UNTIL.get(connection) or 0) - time.time()) > 0:
                raise RateLimitError(seconds)
            budgets = ((60, self._settings.writes_per_minute), (3600, self._settings.writes_per_hour))
            for window, most in budgets if writing else ():
                if count_writes(connection, now() - timedelta(seconds=window)) >= most:
                    raise RateLimitError(window / 6)

    def pause(self, seconds: float) -> None:
        with self._engine.begin() as connection:
            PAUSED_UNTIL.set(connection, time.time() + seconds)

    def note_quota(self, headers: Mapping[str, str]) -> None:
        remaining = headers.get("x-ratelimit-remaining", "")
        if remaining.isdecimal() and time.time() - self._quota_saved > _QUOTA_SAVED_EVERY_SECONDS:
            self._quota_saved = time.time()
            with self._engine.begin() as connection:
                QUOTA.set(connection, int(remaining))
