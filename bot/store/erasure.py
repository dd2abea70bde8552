"""Finding the issues that may have been deleted or transferred, and dropping the text of one that was."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from bot.model.facts import Facts
from bot.store.actions import HELD, actions
from bot.store.approvals import approvals
from bot.store.backlog import backlog
from bot.store.base import is_among
from bot.store.cases import cases
from bot.store.culprit_histories import courses
from bot.store.decisions import citations, decisions, decisions_citing
from bot.store.inbox import finish_jobs
from bot.store.mentions import mentions
from bot.store.reports import GONE, drop_text, load_report, reports, save_report, still_exists
from bot.store.runs import comparisons_with, drop_from_comparisons, runs
from bot.store.search_texts import erase_texts
from bot.store.watches import watches
from bot.store.writes import IS_POSTED_COMMENT, writes


def erase_issue(
    connection: sa.Connection, number: int, state: Literal["deleted", "transferred"]
) -> list[int]:
    """Returns the issues that cite it, which must be decided again."""
    citing = _drop_derived(connection, number)
    pulls = [run.number for run in comparisons_with(connection, [number])]
    quoted = (actions.c.number.in_([*citing, *pulls]), actions.c.detail.contains(f"[#{number}]"))
    connection.execute(actions.update().where(*quoted).values(detail=""))
    drop_text(connection, number, state)
    erase_texts(connection, number)
    drop_from_comparisons(connection, [number])
    for table in (approvals, cases, runs, watches, writes):
        connection.execute(table.delete().where(table.c.number == number))
    connection.execute(actions.update().where(actions.c.number == number).values(detail=""))
    connection.execute(actions.delete().where(actions.c.number == number, actions.c.status.in_(HELD)))
    finish_jobs(connection, number=number)
    return citing


def withhold_issue(connection: sa.Connection, number: int) -> list[int]:
    """Like `erase_issue`, but its text and runs stay, because a 404 may pass."""
    stored = load_report(connection, number)
    if stored is None or stored.report.state in GONE:
        return []
    save_report(connection, stored.report.model_copy(update={"state": "unreadable"}), Facts(), ())
    return _drop_derived(connection, number)


def unreadable_among(connection: sa.Connection, numbers: Collection[int]) -> list[int]:
    query = sa.select(reports.c.number).where(reports.c.state == "unreadable")
    return list(connection.scalars(query.where(is_among(connection, reports.c.number, numbers))))


def unmark_unreadable(connection: sa.Connection, numbers: Collection[int]) -> None:
    """For issues that GitHub shows again. Store each one next."""
    marked = reports.update().where(reports.c.number.in_(numbers), reports.c.state == "unreadable")
    connection.execute(marked.values(state=None, updated_at=None))


def unmark_transferred(connection: sa.Connection, numbers: Collection[int]) -> set[int]:
    """For issues that GitHub lists here after all: version 1 took a rename for the transfer of each."""
    marked = reports.update().where(reports.c.number.in_(numbers), reports.c.state == "transferred")
    return set(connection.scalars(marked.values(state=None).returning(reports.c.number)))


def issues_created_between(
    connection: sa.Connection, start: datetime | None, end: datetime | None
) -> list[int]:
    """Newest first, from `start` up to but not at `end`. None leaves an end open."""
    query = _existing_issues().where(reports.c.created_at.is_not(None))
    if start:
        query = query.where(reports.c.created_at >= start)
    if end:
        query = query.where(reports.c.created_at < end)
    return list(connection.scalars(query))


def watched_with_a_topic(connection: sa.Connection, since: datetime) -> list[int]:
    watched = sa.select(watches.c.number).where(watches.c.since >= since)
    return list(
        connection.scalars(_existing_issues().where(reports.c.has_topic, reports.c.number.in_(watched)))
    )


def quoted_issues(connection: sa.Connection, below: int | None, most: int) -> list[int]:
    """Those that a comment of ours may name, newest first."""
    commented = sa.select(writes.c.number).where(IS_POSTED_COMMENT)
    cited = sa.select(citations.c.cited).where(citations.c.number.in_(commented))
    query = _existing_issues().where(reports.c.number.in_(cited)).limit(most)
    return list(connection.scalars(query.where(reports.c.number < below) if below else query))


def _drop_derived(connection: sa.Connection, number: int) -> list[int]:
    for table in (backlog, citations, courses, decisions, mentions):
        connection.execute(table.delete().where(table.c.number == number))
    return decisions_citing(connection, number)


def _existing_issues() -> sa.Select[Any]:
    """Not another tracker's, whose number means a different issue in ours."""
    query = sa.select(reports.c.number).where(reports.c.kind == "issue", still_exists())
    return query.where(reports.c.tracker.is_(None)).order_by(reports.c.number.desc())
