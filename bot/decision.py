"""What the bot makes of a report. As JSON, this is one line of `analyze --json`."""

from typing import Literal

from bot.culprit.change import Changes
from bot.extract.facts import Facts
from bot.labels.suggestion import Suggestion
from bot.labels.topic import TopicName
from bot.record import Record
from bot.reports.report import Kind
from bot.similar.match import Match

Missing = Literal["numbers", "versions", "reproducer"]


class Label(Record):
    name: str
    confidence: float
    evidence: tuple[str, ...]
    present: bool = False  # the report has it already, so there is nothing to add


class Rerun(Record):
    """The latest result of `/reproduce`."""

    verdict: str
    reason: str = ""
    ratio: float | None = None
    first_bad: str | None = None


class Decision(Record):
    number: int | None
    kind: Kind
    title: str
    topics: tuple[TopicName, ...]
    labels: tuple[Label, ...]
    suggested_labels: tuple[Suggestion, ...]
    facts: Facts
    changes: Changes = Changes()
    similar: tuple[Match, ...]
    related_changes: tuple[Match, ...] = ()
    rerun: Rerun | None = None
    missing: tuple[Missing, ...] = ()
    comment: str | None = None
