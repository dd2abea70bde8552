"""The approved rerun that each issue keeps for rechecking, and what rechecks have found."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.model.plan import Plan
from bot.model.record import Record
from bot.store.base import Time, metadata, upsert
from bot.store.reports import reports
from bot.store.state import Slot

ProblemState = Literal["shows", "gone", "back"]

kept_reruns = sa.Table(
    "kept_reruns",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("ended", sa.Boolean, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("approved_at", Time, nullable=False),
    sa.Column("kept", sa.Text, nullable=False),
)
_NOT_DISMISSED = sa.or_(
    reports.c.state == "open", sa.func.coalesce(reports.c.state_reason, "completed") == "completed"
)


class Sighting(Record):
    """The run that established whether an issue's problem shows."""

    number: int
    state: ProblemState
    toolchain: str  # its name on the runner
    compiler: str  # its version banner
    at: datetime
    run_id: str


class KeptRerun(Record):
    run_id: str  # of the run that a maintainer approved
    comment_id: int  # of that command
    approved_at: datetime
    runner_labels: tuple[str, ...]
    plan: Plan  # pinned
    sighting: Sighting
    settled_on: str  # the banner of the newest compiler that agreed with the sighting
    gone_with: str = ""  # the banner of a newer compiler that the approved run itself found to be rid of it
    tried_on: str = ""  # the banner of the last compiler tried, whatever came of it
    unconfirmed: ProblemState | None = None  # what one run found, and a second has yet to
    unconfirmed_on: str = ""  # the banner of that one run's compiler
    was_asked_for: bool = False  # a person asked for that one run
    looked_at: datetime  # when the latest run that was taken into account began
    rests_until: datetime | None = None
    ended: bool = False

    @property
    def number(self) -> int:
        return self.sighting.number


class Notice(Record):
    """What a comment on a change is to say, beside the kept rerun's sighting."""

    number: int
    run: str  # the confirming one
    first: str  # the banner of the other run's compiler
    before: str  # the banner of the newest compiler that gave the former answer
    fix: str | None = None  # in spite of which the problem shows
    ends_in_error: bool = False  # as when a diagnostic has taken a crash's place


class PoolNews(Record):
    """The newest compiler of the runners with certain labels, and when they were last asked or heard."""

    compiler: str
    at: datetime


def news_of(runner_labels: Collection[str]) -> Slot[PoolNews]:
    return Slot("pool:", PoolNews).of(",".join(sorted(runner_labels)))


def end_rechecks(connection: sa.Connection, kept: KeptRerun) -> None:
    """The row stays, so that a repeated job does not keep the same run again."""
    save_kept_rerun(connection, kept.model_copy(update={"ended": True}))


def save_kept_rerun(connection: sa.Connection, kept: KeptRerun) -> None:
    row = kept.model_dump(include={"ended", "approved_at"}) | {"kept": kept.model_dump_json()}
    upsert(connection, kept_reruns, row | {"number": kept.number, "state": kept.sighting.state})


def load_kept_rerun(connection: sa.Connection, number: int) -> KeptRerun | None:
    """One that has ended too."""
    return next(iter(_load(connection, kept_reruns.c.number == number)), None)


def reruns_to_recheck(connection: sa.Connection, approved_since: datetime) -> list[KeptRerun]:
    """The longest unchecked first. An issue that was closed without a fix is left alone."""
    found = _load(
        connection, ~kept_reruns.c.ended, kept_reruns.c.approved_at >= approved_since, _NOT_DISMISSED
    )
    return sorted(found, key=lambda kept: kept.looked_at)


def recurrences(connection: sa.Connection) -> list[Sighting]:
    """The issues whose problem came back and still shows, latest first."""
    return _sightings(connection, kept_reruns.c.state == "back", _NOT_DISMISSED)


def seemingly_fixed(connection: sa.Connection) -> list[Sighting]:
    """The open issues whose problem is gone, latest first."""
    return _sightings(connection, kept_reruns.c.state == "gone", reports.c.state == "open")


def recheck_findings(connection: sa.Connection, numbers: Collection[int]) -> dict[int, Sighting]:
    """For those of the issues whose problem is gone or back."""
    found = _sightings(connection, kept_reruns.c.state != "shows", kept_reruns.c.number.in_(numbers))
    return {sighting.number: sighting for sighting in found}


def numbers_found(connection: sa.Connection, state: ProblemState) -> set[int]:
    return {sighting.number for sighting in _sightings(connection, kept_reruns.c.state == state)}


def _sightings(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Sighting]:
    found = [kept.sighting for kept in _load(connection, ~kept_reruns.c.ended, *conditions)]
    return sorted(found, key=lambda sighting: sighting.at, reverse=True)


def _load(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[KeptRerun]:
    query = sa.select(kept_reruns.c.kept).outerjoin(reports, reports.c.number == kept_reruns.c.number)
    return [KeptRerun.model_validate_json(text) for text in connection.scalars(query.where(*conditions))]
