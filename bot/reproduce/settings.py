"""The `[reproduce]` table of the settings file."""

from bot.record import Record


class ReproduceSettings(Record):
    least_role: str = "write"
