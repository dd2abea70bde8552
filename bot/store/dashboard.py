"""The dashboard's queries. None of them writes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from bot.model.topic import TopicName
from bot.store.actions import actions
from bot.store.past import Condition, about, within
from bot.store.reports import comments, reports, still_exists

Show = Literal["trouble", "regressions", "all"]
Order = Literal["newest", "oldest", "slowdown"]

_MOST_WORDS = 8
_REPORTS_FOR_TARGETS = 1000
_ORDERS: dict[Order, tuple[sa.ColumnElement[Any], ...]] = {
    "newest": (reports.c.number.desc(),),
    "oldest": (reports.c.number.asc(),),
    "slowdown": (reports.c.slowdown.desc().nulls_last(), reports.c.number.desc()),
}
_SHOWN: dict[Show, Condition] = {
    "trouble": sa.or_(
        reports.c.is_regression, reports.c.symptom.is_not(None), reports.c.slowdown.is_not(None)
    ),
    "regressions": reports.c.is_regression == sa.true(),
    "all": sa.true(),
}
_IS_ISSUE = reports.c.kind == "issue"


@dataclass(frozen=True)
class Filter:
    words: str = ""
    topic: TopicName | None = None
    target: str | None = None
    state: str | None = None
    show: Show = "trouble"


def find_numbers(
    connection: sa.Connection, wanted: Filter, order: Order, offset: int, limit: int
) -> tuple[Sequence[int], int]:
    """One page of the issues that match, and how many do in all."""
    conditions = [about(wanted.topic), _IS_ISSUE, _SHOWN[wanted.show]]
    if wanted.target:
        conditions.append(reports.c.targets.contains(f" {wanted.target} ", autoescape=True))
    if wanted.state:
        conditions.append(reports.c.state == wanted.state)
    conditions += [_mentions(connection, word) for word in wanted.words.split()[:_MOST_WORDS]]
    query = sa.select(reports.c.number).where(*conditions).order_by(*_ORDERS[order])
    if wanted.words:  # a separate count would read every text a second time
        numbers = connection.scalars(query).all()
        return numbers[offset : offset + limit], len(numbers)
    total = connection.scalar(sa.select(sa.func.count()).where(*conditions)) or 0
    return connection.scalars(query.offset(offset).limit(limit)).all(), total


def _mentions(connection: sa.Connection, word: str) -> Condition:
    # SQLite's LIKE ignores case already, and lowering each text first takes as long again.
    test = "contains" if connection.dialect.name == "sqlite" else "icontains"
    columns = (reports.c.title, reports.c.targets, reports.c.body, comments.c.body)
    *found, in_reply = (getattr(column, test)(word, autoescape=True) for column in columns)
    found.append(sa.exists().where(comments.c.number == reports.c.number, in_reply))
    if number := number_in(word):
        found.append(reports.c.number == number)
    return sa.or_(*found)


def number_in(word: str) -> int | None:
    """The report that "123" or "#123" names."""
    found = re.fullmatch("#?([0-9]{1,18})", word.strip())
    return int(found[1]) if found else None


def recent_targets(connection: sa.Connection) -> list[str]:
    """Those that the latest issues name."""
    latest = sa.select(reports.c.targets).where(about(None), _IS_ISSUE).order_by(reports.c.number.desc())
    lists = connection.scalars(latest.limit(_REPORTS_FOR_TARGETS))
    return sorted({target for targets in lists for target in targets.split()})


def headings(connection: sa.Connection, numbers: Collection[int]) -> dict[int, sa.RowMapping]:
    """Today's title and state of those reports that still exist."""
    query = sa.select(reports.c.number, reports.c.title, reports.c.state)
    rows = connection.execute(query.where(reports.c.number.in_(numbers), still_exists())).mappings()
    return {row["number"]: row for row in rows}


def find_actions(
    connection: sa.Connection, offset: int, limit: int, **columns: object
) -> tuple[Sequence[sa.RowMapping], int]:
    """One page, newest first, and how many there are in all."""
    chosen = actions.select().filter_by(**columns)
    total = connection.scalar(chosen.with_only_columns(sa.func.count(actions.c.id))) or 0
    page = chosen.order_by(actions.c.at.desc(), actions.c.id.desc()).offset(offset).limit(limit)
    return connection.execute(page).mappings().all(), total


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
