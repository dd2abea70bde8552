"""The `[learning]` table of the settings file."""

from bot.record import Record


class LearningSettings(Record):
    # Learned labels that the bot may apply; all others are only shown.
    apply: tuple[str, ...] = ()
    retrain: str = "0 3 * * 0"
