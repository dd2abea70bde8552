"""Dropping old deliveries and logs."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.actions import actions
from bot.store.approvals import prune_denials
from bot.store.inbox import inbox
from bot.store.runs import OF_MANY_CASES, runs
from bot.store.state import state
from bot.store.writes import prune_writes

# How long a whole comparison is kept. What it found of each case lasts as long as the case.
_COMPARED = timedelta(days=60)


def prune(connection: sa.Connection, before: datetime) -> None:
    """Parked jobs wait for a person. Label actions stay: they keep our own labels out of training."""
    connection.execute(inbox.delete().where(inbox.c.finished_at < before))
    connection.execute(actions.delete().where(actions.c.kind != "label", actions.c.at < before))
    prune_writes(connection, before)
    connection.execute(
        runs.delete().where(runs.c.kind.in_(OF_MANY_CASES), runs.c.finished_at < now() - _COMPARED)
    )
    connection.execute(state.delete().where(state.c.expires_at < now()))
    prune_denials(connection)
