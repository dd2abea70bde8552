"""Keeping the example history apart from a real one."""

import sqlalchemy as sa

from bot.store.actions import actions
from bot.store.backlog import backlog
from bot.store.cases import cases
from bot.store.culprit_histories import courses
from bot.store.decisions import citations, decisions
from bot.store.events import events
from bot.store.reports import fixes, reports
from bot.store.runs import runs
from bot.store.state import HOLDS_EXAMPLES, LIVE_SINCE
from bot.store.writes import writes

EXAMPLE_AUTHOR = "example-reporter"


def holds_real_data(connection: sa.Connection) -> bool:
    """Real reports may also have been added after the examples."""
    ours = reports.c.author == EXAMPLE_AUTHOR if HOLDS_EXAMPLES.get(connection) else sa.false()
    return bool(
        LIVE_SINCE.get(connection) or connection.scalar(sa.select(reports.c.number).where(~ours).limit(1))
    )


def make_room_for_examples(connection: sa.Connection) -> None:
    """Drops what happened around the earlier ones. Their reports are saved over."""
    for table in (
        actions,
        backlog,
        citations,
        courses,
        decisions,
        events,
        fixes,
        cases,
        runs,
        writes,
    ):
        connection.execute(table.delete())
    HOLDS_EXAMPLES.set(connection, True)
