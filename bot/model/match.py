"""An older report that resembles the one in hand."""

from bot.model.record import Record
from bot.model.report import ReportKind, State


class Match(Record):
    number: int
    score: float
    linked: bool  # it has the same cause, which `reasons` names, so the comment links it
    reasons: tuple[str, ...]
    title: str = ""
    kind: ReportKind = "issue"
    state: State | None = None
    fixed_by: str | None = None  # a commit hash, or "#123" for a pull request
    recurrence: bool = False  # it was fixed, and seems to be back
