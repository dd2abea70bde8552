"""The findings for the bot's comment that the thread does not have yet."""

from bot.model.change import Change, Range
from bot.model.decision import Match
from bot.model.facts import Timing
from bot.model.record import Record


class News(Record):
    timing: Timing | None = None
    culprits: tuple[Change, ...] = ()
    not_upstream: tuple[Change, ...] = ()  # blamed, yet not merged
    range: Range | None = None
    kernels: tuple[str, ...] = ()
    precedents: tuple[Match, ...] = ()
    related_changes: tuple[Match, ...] = ()
