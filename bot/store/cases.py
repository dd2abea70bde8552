"""Cases, which are approved reruns, and what was observed of each on each build."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Literal

import sqlalchemy as sa

from bot.model.affected_builds import State
from bot.model.plan import Plan
from bot.model.record import Record
from bot.model.result import KernelFigures, Offer
from bot.model.suite import CaseChange
from bot.store.base import Serial, Time, metadata
from bot.store.reports import reports, still_exists

ProblemState = Literal["shows", "gone", "back"]
# Short, because cases that start from different builds need a run each.
_LOOK_BACK = timedelta(days=3)

cases = sa.Table(
    "cases",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, nullable=False, index=True),
    sa.Column("comment_id", sa.BigInteger, nullable=False),
    sa.Column("approved_at", Time, nullable=False),
    sa.Column("is_rechecked", sa.Boolean, nullable=False),
    sa.Column("looked_at", Time, nullable=False),
    sa.Column("rests_until", Time),
    sa.Column("runner_labels", sa.JSON, nullable=False),
    sa.Column("plan", sa.JSON, nullable=False),
    sa.Column("title", sa.Text),  # of a report that was added from a file
)
observations = sa.Table(
    "observations",
    metadata,
    sa.Column("serial", Serial, primary_key=True),
    sa.Column("case_id", sa.Text, sa.ForeignKey("cases.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("run_id", sa.Text, nullable=False),
    sa.Column("at", Time, nullable=False),
    sa.Column("toolchain", sa.Text, nullable=False),
    sa.Column("compiler", sa.Text, nullable=False),
    sa.Column("flags", sa.Text, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Column("state", sa.Text),
    sa.Column("is_confirmed", sa.Boolean, nullable=False),
    sa.Column("was_asked_for", sa.Boolean, nullable=False),
    sa.Column("figures", sa.JSON, nullable=False),
    sa.Column("compared", sa.JSON(none_as_null=True)),
)
FROM_A_FILE = cases.c.title.is_not(None)
IS_KEPT = cases.c.is_rechecked | FROM_A_FILE
_NOT_DISMISSED = sa.or_(
    reports.c.state == "open", sa.func.coalesce(reports.c.state_reason, "completed") == "completed"
)


class StoredCase(Record):
    id: str  # of the run that a maintainer approved
    number: int
    comment_id: int  # of that command
    approved_at: datetime
    # True for an issue's latest case that reproduced, while its approval stands. Its plan is pinned.
    is_rechecked: bool = False
    looked_at: datetime  # when the latest run that was taken into account began
    rests_until: datetime | None = None
    runner_labels: tuple[str, ...] = ()
    plan: Plan


class StoredFigures(Record):
    kernels: tuple[KernelFigures, ...] = ()
    ratio: float | None = None  # of its time to the good build's


class Compared(Record):
    """How a case changed since an earlier build."""

    good: Offer
    change: CaseChange  # with only the kernel that decides


class StoredObservation(Record):
    """One case on one build, which is a compiler and flags."""

    run_id: str
    at: datetime
    toolchain: str  # its name on the runner
    compiler: str  # its version banner
    flags: str = ""
    answer: Literal["shows", "absent", "unknown"]
    figures: StoredFigures = StoredFigures()
    # What the answer means for the issue. None if it is no news, as on a build from before the problem.
    state: ProblemState | None = None
    is_confirmed: bool = False  # a change of state takes two runs
    was_asked_for: bool = False  # a person started the run
    compared: Compared | None = None  # None if it comes from a rerun, or from a runner that lags

    @property
    def build(self) -> Offer:
        return Offer(toolchain=self.toolchain, compiler=self.compiler)


@dataclass(frozen=True)
class CaseHistory:
    """A case and its observations, oldest first. One that is rechecked has a confirmed one."""

    case: StoredCase
    observations: list[StoredObservation]
    is_closed: bool = False  # its issue

    @property
    def latest(self) -> StoredObservation:
        """The newest build that agrees with the present state."""
        return [one for one in self.observations if one.is_confirmed][-1]

    @property
    def change(self) -> StoredObservation:
        """The one that established the present state."""
        confirmed = [one for one in reversed(self.observations) if one.is_confirmed]
        return list(takewhile(lambda one: one.state == confirmed[0].state, confirmed))[-1]

    @property
    def last_compared(self) -> StoredObservation | None:
        return next((one for one in reversed(self.observations) if one.compared), None)

    @property
    def since(self) -> str | None:
        """The build that its next comparison starts from. One that gave no answer would hide a change."""
        if not (last := self.last_compared):
            return None
        known = [one for one in self.observations if one.compared and one.compared.change.change != "unknown"]
        return known[-1].toolchain if known and last.at - known[-1].at <= _LOOK_BACK else last.toolchain

    @property
    def gone_with(self) -> Offer | None:
        """A newer compiler that the approved run itself found to be rid of the problem."""
        own = [one for one in self.observations if one.run_id == self.case.id and one.state == "gone"]
        return own[0].build if own and self.latest.state == "shows" else None

    @property
    def settled(self) -> State | None:
        """The answer that would change nothing, if there is one."""
        if not self.case.is_rechecked or self.gone_with or (self.is_closed and self.latest.state == "shows"):
            return None
        return "absent" if self.latest.state == "gone" else "shows"


def add_case(connection: sa.Connection, case: StoredCase, seen: Iterable[StoredObservation]) -> None:
    if case.is_rechecked:
        end_rechecks(connection, case.number)
    connection.execute(
        cases.insert().values(case.model_dump() | case.model_dump(mode="json", include={"plan"}))
    )
    for observation in seen:
        add_observation(connection, case.id, observation)


def add_observation(connection: sa.Connection, case_id: str, observation: StoredObservation) -> None:
    as_json = observation.model_dump(mode="json", include={"figures", "compared"}, exclude_defaults=True)
    row = observation.model_dump() | {"case_id": case_id, "figures": {}} | as_json
    connection.execute(observations.insert().values(row))


def add_compared(connection: sa.Connection, history: CaseHistory, observation: StoredObservation) -> None:
    """Of a row of builds on which nothing changed, only the first and the last are kept."""
    row = [*history.observations[-2:], observation]
    found = [(one.answer, one.state, one.figures.kernels, bool(one.compared)) for one in row]
    if found.count(found[-1]) == 3 and row[1].compared and not row[1].compared.change.is_news:
        last = sa.select(sa.func.max(observations.c.serial)).where(observations.c.case_id == history.case.id)
        connection.execute(observations.delete().where(observations.c.serial == last.scalar_subquery()))
    add_observation(connection, history.case.id, observation)


def note_look(connection: sa.Connection, case_id: str, at: datetime, rests_until: datetime | None) -> None:
    connection.execute(
        cases.update().where(cases.c.id == case_id).values(looked_at=at, rests_until=rests_until)
    )


def end_rechecks(connection: sa.Connection, number: int) -> None:
    connection.execute(cases.update().where(cases.c.number == number).values(is_rechecked=False))


def cases_of(connection: sa.Connection, number: int) -> list[CaseHistory]:
    """In the order of their commands."""
    return _load(connection, cases.c.number == number, ~FROM_A_FILE)


def rechecked_case(connection: sa.Connection, number: int) -> CaseHistory | None:
    return next(iter(_load(connection, cases.c.number == number, cases.c.is_rechecked)), None)


def kept_histories(connection: sa.Connection, ids: Collection[str]) -> list[CaseHistory]:
    return _load(connection, cases.c.id.in_(ids), IS_KEPT)


def cases_to_compare(connection: sa.Connection, approved_since: datetime) -> list[CaseHistory]:
    """One for each issue, the longest unchecked first. One that was closed without a fix is left alone."""
    approved = sa.and_(cases.c.is_rechecked, cases.c.approved_at >= approved_since, _NOT_DISMISSED)
    found = _load(connection, approved | FROM_A_FILE, still_exists())
    by_number = {one.case.number: one for one in sorted(found, key=lambda one: one.case.approved_at)}
    return sorted(by_number.values(), key=lambda history: history.case.looked_at)


def compared(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool]
) -> list[tuple[int, StoredObservation]]:
    """The comparisons' observations, oldest first, each with its case's number."""
    query = sa.select(cases.c.number, observations).select_from(observations.join(cases))
    query = query.outerjoin(reports, reports.c.number == cases.c.number)
    query = query.where(observations.c.compared.is_not(None), still_exists(), *conditions)
    rows = connection.execute(query.order_by(observations.c.serial)).mappings()
    return [(row["number"], StoredObservation.model_validate(dict(row), extra="ignore")) for row in rows]


def with_a_kernel_like(connection: sa.Connection, name: str) -> list[tuple[int, StoredObservation]]:
    """As `compared`, for the kept cases whose figures hold the start of that name."""
    start = re.split(r"[^\w:]", name, flags=re.ASCII)[0]
    holds_it = sa.cast(observations.c.figures, sa.Text).contains(start, autoescape=True)
    return compared(connection, holds_it, IS_KEPT)


def recurrences(connection: sa.Connection) -> dict[int, StoredObservation]:
    """The issues whose problem came back and still shows, latest first."""
    return _changes(connection, ("back",), _NOT_DISMISSED)


def seemingly_fixed(connection: sa.Connection) -> dict[int, StoredObservation]:
    """The open issues whose problem is gone, latest first."""
    return _changes(connection, ("gone",), reports.c.state == "open")


def recheck_findings(connection: sa.Connection, numbers: Collection[int]) -> dict[int, StoredObservation]:
    """For those of the issues whose problem is gone or back."""
    return _changes(connection, ("gone", "back"), cases.c.number.in_(numbers))


def numbers_found(connection: sa.Connection, state: ProblemState) -> set[int]:
    return set(_changes(connection, (state,)))


def _changes(
    connection: sa.Connection, states: tuple[ProblemState, ...], *conditions: sa.ColumnElement[bool]
) -> dict[int, StoredObservation]:
    ever = sa.select(observations.c.case_id).where(
        observations.c.is_confirmed, observations.c.state.in_(states)
    )
    found = _load(connection, cases.c.is_rechecked, cases.c.id.in_(ever), still_exists(), *conditions)
    found.sort(key=lambda history: history.change.at, reverse=True)
    return {history.case.number: history.change for history in found if history.change.state in states}


def _load(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[CaseHistory]:
    query = sa.select(*cases.c[tuple(StoredCase.model_fields)], reports.c.state).where(*conditions)
    query = query.outerjoin(reports, reports.c.number == cases.c.number)
    found = connection.execute(query.order_by(cases.c.comment_id)).mappings().all()
    theirs = observations.select().where(observations.c.case_id.in_(query.with_only_columns(cases.c.id)))
    seen = defaultdict(list)
    for row in connection.execute(theirs.order_by(observations.c.serial)).mappings() if found else ():
        seen[row["case_id"]].append(StoredObservation.model_validate(dict(row), extra="ignore"))
    return [
        CaseHistory(
            StoredCase.model_validate(dict(row), extra="ignore"), seen[row["id"]], row["state"] == "closed"
        )
        for row in found
    ]
