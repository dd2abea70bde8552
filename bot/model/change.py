"""Resolved commits, pull requests and ranges."""

from datetime import datetime

from bot.model.record import Record
from bot.model.references import Reference


class Change(Record):
    reference: Reference  # as the report wrote it
    found: bool = True
    sha: str | None = None  # in full; None for a pull request that is not merged
    parent: str | None = None
    subject: str = ""
    pull: int | None = None
    date: datetime | None = None
    paths: tuple[str, ...] = ()
    areas: tuple[str, ...] = ()
    upstream: bool = False
    reverted_by: str | None = None
    relanded_by: str | None = None


class Suspect(Record):
    sha: str
    subject: str


class Range(Record):
    """The commits after the good one, up to the bad one."""

    size: int
    suspects: tuple[Suspect, ...] = ()  # those that touch the topics' paths, newest first; 100 for each path


class Changes(Record):
    resolved: tuple[Change, ...] = ()
    range: Range | None = None

    def of(self, reference: str) -> Change | None:
        return next((change for change in self.resolved if change.reference == reference), None)
