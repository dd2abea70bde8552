"""The dashboard's queries. None of them writes."""

import heapq
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

import sqlalchemy as sa

from bot.model.report import ReportKind
from bot.model.topic import TopicName
from bot.store.actions import ActionKind, Status, actions
from bot.store.base import is_among
from bot.store.digest_queries import Condition, about, within
from bot.store.events import events
from bot.store.reports import reports, still_exists

Show = Literal["trouble", "regressions", "topics", "all"]
Order = Literal["newest", "oldest", "slowdown"]

_REPORTS_FOR_TARGETS = 1000
# Above this many reports, scanning the index is faster than looking each one up.
_LOOKED_UP_SINGLY = 20_000
_ORDERS: dict[Order, tuple[sa.ColumnElement[Any], ...]] = {
    "newest": (reports.c.number.desc(),),
    "oldest": (reports.c.number.asc(),),
    "slowdown": (
        reports.c.slowdown.desc().nulls_last(),
        reports.c.compile_slowdown.desc().nulls_last(),
        reports.c.number.desc(),
    ),
}
_IS_ISSUE = reports.c.kind == "issue"
_HAS_TOPIC = sa.and_(about(None), _IS_ISSUE)
_IS_TROUBLE = sa.or_(reports.c.is_regression, reports.c.symptom.is_not(None), reports.c.slowdown.is_not(None))
_SHOWN: dict[Show, Condition] = {
    "trouble": sa.and_(_HAS_TOPIC, _IS_TROUBLE),
    "regressions": sa.and_(_HAS_TOPIC, reports.c.is_regression == sa.true()),
    "topics": _HAS_TOPIC,
    # The first two are always true. They make SQLite read the index in place of the long rows.
    "all": sa.and_(
        reports.c.has_topic.in_([False, True]), reports.c.kind.in_(get_args(ReportKind)), still_exists()
    ),
}
_IN_STATE: dict[str, Condition] = {
    # An imported report may lack its state, and may well be open.
    "open": sa.func.coalesce(reports.c.state, "open") == "open",
    "closed": reports.c.state == "closed",
    "unknown": reports.c.state.is_(None),
}


@dataclass(frozen=True)
class Filter:
    show: Show = "trouble"
    topic: TopicName | None = None
    target: str | None = None
    state: Literal["open", "closed", "unknown"] | None = None
    among: Collection[int] | None = None  # what a search found


@dataclass(frozen=True)
class ActionFilter:
    kind: ActionKind | None = None
    status: Status | None = None
    number: int | None = None
    topic: TopicName | None = None
    during: tuple[datetime, datetime] | None = None
    removed: bool = False  # labels that people took off `during` that time, whenever the bot applied them


def find_numbers(
    connection: sa.Connection, wanted: Filter, order: Order, offset: int, limit: int
) -> tuple[Sequence[int], int]:
    """One page of the reports that match, and how many do in all."""
    conditions = [_SHOWN[wanted.show]]
    if wanted.topic:
        conditions.append(about(wanted.topic))
    if wanted.target:
        conditions.append(reports.c.targets.contains(f" {wanted.target} ", autoescape=True))
    if wanted.state:
        conditions.append(_IN_STATE[wanted.state])
    query = sa.select(reports.c.number).where(*conditions).order_by(*_ORDERS[order])
    if wanted.among is not None:
        numbers = _those_among(connection, query, wanted.among)
        return numbers[offset : offset + limit], len(numbers)
    total = connection.scalar(sa.select(sa.func.count()).where(*conditions)) or 0
    return connection.scalars(query.offset(offset).limit(limit)).all(), total


def in_order_of_time(connection: sa.Connection, numbers: Collection[int]) -> list[int]:
    """Oldest first: by date, since a transferred issue gets a new number, or else by number."""
    query = sa.select(reports.c.number).where(_SHOWN["all"]).order_by(reports.c.created_at, reports.c.number)
    is_undated = reports.c.created_at.is_(None)
    dated, undated = (
        _those_among(connection, query.where(one), numbers) for one in (~is_undated, is_undated)
    )
    return list(heapq.merge(dated, undated))


def _those_among(connection: sa.Connection, query: sa.Select[Any], numbers: Collection[int]) -> list[int]:
    if len(numbers) <= _LOOKED_UP_SINGLY:
        query = query.where(is_among(connection, reports.c.number, numbers))
    return [number for number in connection.scalars(query).all() if number in numbers]


def number_in(word: str) -> int | None:
    """The report that "123" or "#123" names."""
    found = re.fullmatch("#?([0-9]{1,18})", word.strip())
    return int(found[1]) if found else None


def recent_targets(connection: sa.Connection) -> list[str]:
    """The targets that the latest issues name."""
    latest = sa.select(reports.c.targets).where(about(None), _IS_ISSUE).order_by(reports.c.number.desc())
    lists = connection.scalars(latest.limit(_REPORTS_FOR_TARGETS))
    return sorted({target for targets in lists for target in targets.split()})


def headings(connection: sa.Connection, numbers: Collection[int]) -> dict[int, sa.RowMapping]:
    """Today's title and state of those reports that still exist."""
    query = sa.select(reports.c.number, reports.c.title, reports.c.state)
    rows = connection.execute(query.where(reports.c.number.in_(numbers), still_exists())).mappings()
    return {row["number"]: row for row in rows}


def find_actions(
    connection: sa.Connection, wanted: ActionFilter, offset: int, limit: int
) -> Sequence[sa.RowMapping]:
    """One page, newest first."""
    query = _actions(wanted).order_by(actions.c.at.desc(), actions.c.id.desc())
    return connection.execute(query.offset(offset).limit(limit)).mappings().all()


def count_actions(connection: sa.Connection, wanted: ActionFilter) -> int:
    return connection.scalar(_actions(wanted).with_only_columns(sa.func.count(actions.c.id))) or 0


def _actions(wanted: ActionFilter) -> sa.Select[Any]:
    columns = {name: value for name in ("kind", "status", "number") if (value := getattr(wanted, name))}
    query = actions.select().filter_by(**columns)
    if wanted.topic:
        query = query.where(sa.exists().where(reports.c.number == actions.c.number, about(wanted.topic)))
    if wanted.during and wanted.removed:
        removals = sa.select(events.c.number, sa.func.lower(events.c.subject)).where(
            events.c.kind == "unlabeled", events.c.by_person, within(events.c.at, *wanted.during)
        )
        return query.where(sa.tuple_(actions.c.number, sa.func.lower(actions.c.subject)).in_(removals))
    return query.where(within(actions.c.at, *wanted.during)) if wanted.during else query


def first_report_date(connection: sa.Connection) -> datetime | None:
    dated = sa.select(reports.c.created_at).where(reports.c.created_at.is_not(None))
    first: datetime | None = connection.scalar(dated.order_by(reports.c.created_at).limit(1))
    return first


def openings(connection: sa.Connection, start: datetime, end: datetime) -> Sequence[datetime]:
    """When each issue with a topic was opened."""
    query = sa.select(reports.c.created_at).where(
        about(None), _IS_ISSUE, within(reports.c.created_at, start, end)
    )
    return connection.scalars(query).all()
