"""An older report that resembles the one in hand."""

from bot.model.record import Record
from bot.model.references import Reference
from bot.model.report import ReportKind, State


class Match(Record):
    number: int
    score: float
    linked: bool  # it has the same cause, which `reasons` names, so the comment links it
    reasons: tuple[str, ...]
    title: str = ""
    kind: ReportKind = "issue"
    state: State | None = None
    fixed_by: Reference | None = None
    recurrence: bool = False  # it was fixed, and seems to be back
