"""The `[similar]` table of the settings file."""

from bot.record import Record


class SimilarSettings(Record):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
