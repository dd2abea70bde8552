"""The history of each issue's culprits, as last computed from the branches."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from bot.model.culprit_history import CulpritHistory, MissingBackport
from bot.model.facts import Facts
from bot.model.references import Reference
from bot.store.base import metadata
from bot.store.mentions import begins_with
from bot.store.reports import reports
from bot.store.runs import runs
from bot.store.search_index import index_histories

courses = sa.Table(
    "courses",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("sha", sa.Text, primary_key=True, index=True),
    sa.Column("pull", sa.BigInteger, index=True),
    sa.Column("lacks_backport", sa.Boolean, nullable=False, index=True),
    sa.Column("course", sa.Text, nullable=False),
)


@dataclass(frozen=True)
class BlamingIssue:
    number: int
    facts: Facts
    is_closed: bool
    is_dismissed: bool
    closed_at: datetime | None


def blaming_issues(connection: sa.Connection) -> list[BlamingIssue]:
    """The issues with a topic and a culprit, and those with a table of affected builds. Newest first."""
    tabled = sa.select(runs.c.number).where(runs.c.result["is_table"].as_boolean())
    blames = sa.and_(reports.c.has_topic == sa.true(), reports.c.facts.contains('"role":"culprit"'))
    query = sa.select(*reports.c["number", "facts", "state", "state_reason", "closed_at"]).where(
        reports.c.kind == "issue",
        reports.c.tracker.is_(None),
        sa.or_(blames, reports.c.number.in_(tabled)),
    )
    return [
        BlamingIssue(
            number,
            Facts.model_validate_json(facts),
            is_closed=state == "closed",
            is_dismissed=state == "closed" and reason not in (None, "completed"),
            closed_at=closed_at if state == "closed" else None,
        )
        for number, facts, state, reason, closed_at in connection.execute(
            query.order_by(reports.c.number.desc())
        )
    ]


def keep_only_histories_of(connection: sa.Connection, numbers: Collection[int]) -> None:
    for number in set(connection.scalars(sa.select(courses.c.number))).difference(numbers):
        save_histories(connection, number, [])


def save_histories(connection: sa.Connection, number: int, found: Sequence[CulpritHistory]) -> None:
    """Replace the issue's earlier histories."""
    connection.execute(courses.delete().where(courses.c.number == number))
    for course in found:
        row = {
            "number": number,
            "sha": course.culprit.sha if course.culprit else "",
            "pull": course.culprit.pull if course.culprit else None,
            "lacks_backport": any(branch.lacks for branch in course.branches),
            "course": course.model_dump_json(),
        }
        connection.execute(courses.insert().values(row))
    index_histories(connection, number, found)


def histories_of_issues(
    connection: sa.Connection, numbers: Collection[int]
) -> dict[int, list[CulpritHistory]]:
    found = defaultdict(list)
    for course in _load(connection, courses.c.number.in_(numbers)):
        found[course.number].append(course)
    return dict(found)


def histories_of_culprit(connection: sa.Connection, reference: Reference) -> list[CulpritHistory]:
    """One for each issue that blames it."""
    if reference.pull is not None:
        return _load(connection, courses.c.pull == reference.pull)
    return _load(connection, begins_with(courses.c.sha, reference.lower()))


def missing_backports(connection: sa.Connection) -> list[MissingBackport]:
    """The longest waiting first. Issues with the same culprit, branch and remedy share an entry."""
    found: dict[tuple[str, ...], MissingBackport] = {}
    for course in _load(connection, courses.c.lacks_backport == sa.true()):
        for branch in (branch for branch in course.branches if branch.lacks):
            culprit = None if branch.by_rerun else course.culprit
            key = (branch.branch, culprit.sha if culprit else "", *(commit.sha for commit in branch.lacks))
            numbers = {course.number, *(found[key].numbers if key in found else ())}
            found[key] = MissingBackport(
                branch=branch.branch,
                culprit=culprit,
                commits=branch.lacks,
                numbers=tuple(sorted(numbers)),
            )
    return sorted(found.values(), key=lambda backport: (backport.since, backport.branch))


def _load(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> list[CulpritHistory]:
    query = sa.select(courses.c.course).where(condition).order_by(courses.c.number, courses.c.sha)
    return [CulpritHistory.model_validate_json(text) for text in connection.scalars(query)]
