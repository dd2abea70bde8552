"""The `[digest]` table of the settings file."""

from bot.record import Record


class DigestSettings(Record):
    schedule: str = "0 8 * * 1"
    timezone: str = "UTC"
