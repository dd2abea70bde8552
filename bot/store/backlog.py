"""The one backlog of stored reports that are to be refreshed."""

from collections.abc import Collection
from typing import Literal

import sqlalchemy as sa

from bot.store.base import insert, metadata
from bot.store.reports import reports, still_exists

# "file": read it again, store its facts, and index it for both searches.
# "decide": find its labels and similar reports.
# "added": it is new, so every later report must be decided again.
Chore = Literal["file", "decide", "added"]

backlog = sa.Table(
    "backlog",
    metadata,
    sa.Column("chore", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
)


def add_chores(connection: sa.Connection, chore: Chore, numbers: Collection[int]) -> None:
    if numbers:
        rows = [{"chore": chore, "number": number} for number in numbers]
        connection.execute(insert(connection, backlog).on_conflict_do_nothing(), rows)


def finish_chores(connection: sa.Connection, chore: Chore, numbers: Collection[int]) -> None:
    connection.execute(backlog.delete().where(backlog.c.chore == chore, backlog.c.number.in_(numbers)))


def next_chores(connection: sa.Connection, chore: Chore, most: int) -> list[int]:
    """Newest first."""
    query = sa.select(backlog.c.number).where(backlog.c.chore == chore)
    return list(connection.scalars(query.order_by(backlog.c.number.desc()).limit(most)))


def count_chores(connection: sa.Connection, *chores: Chore) -> int:
    query = sa.select(sa.func.count(backlog.c.number.distinct())).where(backlog.c.chore.in_(chores))
    return connection.scalar(query) or 0


def spread_additions(connection: sa.Connection) -> None:
    """An export or a sync may bring an old report after newer ones, which are then decided again."""
    added = connection.scalars(
        backlog.delete().where(backlog.c.chore == "added").returning(backlog.c.number)
    ).all()
    if added:
        later = sa.select(sa.literal("decide"), reports.c.number).where(
            reports.c.number >= min(added), reports.c.kind == "issue", still_exists()
        )
        connection.execute(
            insert(connection, backlog).from_select(["chore", "number"], later).on_conflict_do_nothing()
        )
