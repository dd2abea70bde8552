"""The `[runner]` table of the settings file."""

from bot.record import Record


class RunnerSettings(Record):
    timeout_seconds: float = 3600
