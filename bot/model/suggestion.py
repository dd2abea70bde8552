"""A label that a learned model proposes."""

from bot.model.record import Record


class Suggestion(Record):
    name: str
    confidence: float
