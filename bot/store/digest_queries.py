"""The digest's queries. They work out a past state from dates and from later events."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from bot.model.topic import TopicName
from bot.store.base import is_among
from bot.store.cases import StoredObservation, compared, observations
from bot.store.events import events
from bot.store.reports import reports, still_exists
from bot.store.runs import runs

Condition = sa.ColumnElement[bool]


def about(topic: TopicName | None) -> Condition:
    """Without `topic`, any of the four. A deleted report has none."""
    has_topic = reports.c.has_topic == sa.true()
    return sa.and_(has_topic, reports.c.topics.contains(f" {topic} ")) if topic else has_topic


def within(column: sa.ColumnElement[datetime], start: datetime, end: datetime) -> Condition:
    return sa.and_(column >= start, column < end)


def _state_at(moment: datetime) -> sa.ColumnElement[str | None]:
    """A report's state, or NULL when it is unknown."""
    later = sa.and_(events.c.at >= moment, events.c.kind.in_(["closed", "reopened"]))
    first_of_them = (
        sa.select(sa.case((events.c.kind == "closed", "open"), else_="closed"))
        .where(events.c.number == reports.c.number, later)
        .order_by(events.c.at)
        .limit(1)
        .scalar_subquery()
    )
    # The IN is evaluated once, and saves the correlated subquery for most reports.
    next_change = sa.case((reports.c.number.in_(sa.select(events.c.number).where(later)), first_of_them))
    # An open issue may still carry the date on which it was once closed.
    closed_at = sa.case((reports.c.state.is_distinct_from("open"), reports.c.closed_at))
    by_dates = sa.case((closed_at >= moment, "open"), else_=reports.c.state)
    return sa.case((closed_at < moment, "closed"), else_=sa.func.coalesce(next_change, by_dates))


def states_at(connection: sa.Connection, numbers: Sequence[int], moment: datetime) -> dict[int, str | None]:
    query = sa.select(reports.c.number, _state_at(moment)).where(reports.c.number.in_(numbers))
    return dict(connection.execute(query).all())


def opened_within(
    connection: sa.Connection, start: datetime, end: datetime, topic: TopicName | None
) -> list[int]:
    return _issues(connection, topic, within(reports.c.created_at, start, end))


def left_open(
    connection: sa.Connection, start: datetime, end: datetime, topic: TopicName | None
) -> list[int]:
    """Opened in that time, and known to be open at its end."""
    return _issues(connection, topic, within(reports.c.created_at, start, end), _state_at(end) == "open")


def in_state(
    connection: sa.Connection, state: str | None, moment: datetime, topic: TopicName | None
) -> list[int]:
    """The issues that were in this state at that moment."""
    return _issues(connection, topic, _existed(moment), _state_at(moment).is_not_distinct_from(state))


def _existed(moment: datetime) -> Condition:
    """Whether a report was opened before then. Without a date, its number decides."""
    dated = reports.alias()
    next_opened = (
        sa.select(dated.c.number).where(dated.c.created_at >= moment).order_by(dated.c.created_at).limit(1)
    ).scalar_subquery()
    is_older = sa.or_(next_opened.is_(None), reports.c.number < next_opened)
    return sa.or_(reports.c.created_at < moment, sa.and_(reports.c.created_at.is_(None), is_older))


def closed_within(
    connection: sa.Connection, start: datetime, end: datetime, topic: TopicName | None
) -> list[int]:
    """Closed in that time, and still so at its end."""
    closings = sa.select(events.c.number).where(events.c.kind == "closed", within(events.c.at, start, end))
    happened = sa.or_(within(reports.c.closed_at, start, end), reports.c.number.in_(closings))
    return _issues(connection, topic, happened, _state_at(end) == "closed")


def rerun_within(
    connection: sa.Connection, start: datetime, end: datetime, topic: TopicName | None
) -> list[int]:
    """Opened before that time, with a rerun that ended in it. Rechecks do not count."""
    ended = sa.select(runs.c.number).where(
        runs.c.status == "done", runs.c.kind == "rerun", within(runs.c.finished_at, start, end)
    )
    return _issues(connection, topic, reports.c.number.in_(connection.scalars(ended).all()), _existed(start))


def compared_within(
    connection: sa.Connection, start: datetime, end: datetime, topic: TopicName | None
) -> list[tuple[int, StoredObservation]]:
    """A case from a file may have no report, and so no topic."""
    return compared(connection, within(observations.c.at, start, end), about(topic) if topic else sa.true())


def merged_within(
    connection: sa.Connection, start: datetime, end: datetime, topic: TopicName | None
) -> dict[int, str]:
    """The titles of the pull requests about performance, in the order in which they were merged."""
    query = sa.select(reports.c.number, reports.c.title).where(
        about("performance"), about(topic), reports.c.kind == "pull", within(reports.c.merged_at, start, end)
    )
    return dict(connection.execute(query.order_by(reports.c.merged_at)).all())


def titles_about(
    connection: sa.Connection, numbers: Collection[int], topic: TopicName | None
) -> dict[int, str]:
    """Without `topic`, also of a report that has none: a maintainer may have called the bot in."""
    wanted = about(topic) if topic else still_exists()
    query = sa.select(reports.c.number, reports.c.title).where(reports.c.number.in_(numbers), wanted)
    return dict(connection.execute(query.order_by(reports.c.number)).all())


def other_trackers(connection: sa.Connection, numbers: Collection[int]) -> dict[int, str]:
    """For those of the reports that were imported from one."""
    query = sa.select(reports.c.number, reports.c.tracker).where(reports.c.tracker.is_not(None))
    return dict(connection.execute(query.where(is_among(connection, reports.c.number, numbers))).all())


def _issues(connection: sa.Connection, topic: TopicName | None, *conditions: Condition) -> list[int]:
    query = sa.select(reports.c.number).where(about(topic), reports.c.kind == "issue", *conditions)
    return sorted(connection.scalars(query))


def count_states(
    connection: sa.Connection, moment: datetime, topic: TopicName | None
) -> tuple[Counter[str], int]:
    """The open issues of each topic, and how many issues' state is unknown."""
    issues = (
        sa.select(reports.c.topics, _state_at(moment).label("state"))
        .where(about(topic), reports.c.kind == "issue", _existed(moment))
        .subquery()
    )
    opened: Counter[str] = Counter()
    unknown = 0
    for topics, state, count in connection.execute(sa.select(issues, sa.func.count()).group_by(*issues.c)):
        if state == "open":
            opened.update(dict.fromkeys(topics.split(), count))
        elif state is None:
            unknown += count
    return opened, unknown


def assignees_at(
    connection: sa.Connection, today: Mapping[int, Iterable[str]], moment: datetime
) -> dict[int, set[str]]:
    """Each issue's assignees at that moment, found by undoing later events."""
    since = sa.select(events.c.number, events.c.kind, events.c.subject).where(
        events.c.number.in_(today), events.c.at >= moment
    )
    assignees = {number: set(logins) for number, logins in today.items()}
    for number, kind, login in connection.execute(since.order_by(events.c.at.desc())):
        if kind == "assigned":
            assignees[number].discard(login)
        elif kind == "unassigned":
            assignees[number].add(login)
    return assignees
