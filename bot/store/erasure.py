"""Dropping the text of an issue that was deleted or transferred."""

from typing import Literal

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.actions import actions
from bot.store.approvals import approvals
from bot.store.decisions import citations, decisions, decisions_citing
from bot.store.jobs import jobs
from bot.store.own_comments import own_comments
from bot.store.reports import drop_text
from bot.store.runs import runs
from bot.store.watches import watches


def erase_issue(
    connection: sa.Connection, number: int, state: Literal["deleted", "transferred"]
) -> list[int]:
    """Returns the issues that cite it, which must be decided again."""
    citing = decisions_citing(connection, number)
    quoted = (actions.c.number.in_(citing), actions.c.detail.contains(f"[#{number}]"))
    connection.execute(actions.update().where(*quoted).values(detail=""))
    drop_text(connection, number, state)
    for table in (approvals, citations, decisions, own_comments, runs, watches):
        connection.execute(table.delete().where(table.c.number == number))
    connection.execute(actions.update().where(actions.c.number == number).values(detail=""))
    unfinished = jobs.update().where(jobs.c.number == number, jobs.c.status != "done")
    connection.execute(unfinished.values(status="done", finished_at=now(), payload="{}", error=None))
    return citing
