"""The full-text index of reports: FTS5 on SQLite, and GIN on PostgreSQL."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import cache
from typing import Any

import sqlalchemy as sa

from bot.store.base import INSERTS, Serial, is_among, metadata
from bot.store.search_words import SearchTerm, searchable

search_texts = sa.Table(
    "search_texts",
    metadata,
    sa.Column("id", Serial, primary_key=True, autoincrement=False),  # see _id
    sa.Column("words", sa.Text, nullable=False),
)
# The migration makes it in each database's own way, and the database keeps it up to date.
SEARCH_INDEX = "search_index"

_FTS5 = sa.table(SEARCH_INDEX, sa.column("rowid", sa.Integer), sa.column(SEARCH_INDEX))
_TSVECTOR: sa.ColumnElement[str] = sa.literal_column("array_to_tsvector(string_to_array(btrim(words), ' '))")
_ORIGINS = 4
REPLY_IDS = 2**32


class Origin(IntEnum):
    """The parts of a report that are saved at different times, and so are indexed separately."""

    REPORT = 0
    DECISION = 1
    RERUNS = 2
    BRANCHES = 3


def save_text(connection: sa.Connection, number: int, origin: Origin, texts: Iterable[str]) -> None:
    row = {"id": _id(number, origin), "words": searchable(texts)}
    connection.execute(_upsert_if_changed(connection.dialect.name), row)


def save_reply_texts(connection: sa.Connection, number: int, texts: Mapping[int, Iterable[str]]) -> None:
    """Each reply has its own row, so that a new one does not rewrite the thread's words."""
    rows = [{"id": _reply_id(number, reply), "words": searchable(its)} for reply, its in texts.items()]
    connection.execute(_upsert_if_changed(connection.dialect.name), rows)


def erase_reply_texts(connection: sa.Connection, number: int, replies: Iterable[int]) -> None:
    ids = [_reply_id(number, reply) for reply in replies]
    connection.execute(search_texts.delete().where(is_among(connection, search_texts.c.id, ids)))


def erase_texts(connection: sa.Connection, number: int) -> None:
    connection.execute(
        search_texts.delete().where(search_texts.c.id.in_([_id(number, one) for one in Origin]))
    )
    if connection.dialect.name == "sqlite":  # FTS5 keeps deleted words until it merges its segments
        connection.execute(_FTS5.insert().values({SEARCH_INDEX: "optimize"}))


def numbers_with(connection: sa.Connection, term: SearchTerm) -> set[int]:
    if connection.dialect.name == "sqlite":
        query = _ask_sqlite(term)
    else:
        # For a common word, the planner would otherwise choose a much slower sequential scan.
        connection.exec_driver_sql("SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '32MB'")
        query = sa.select(search_texts.c.id).where(_TSVECTOR.op("@@")(sa.text("CAST(:q AS tsquery)")))
        query = query.params(q=_expression(term, "'{}'", ":*", " & ", " | "))
    if term.phrase:
        query = query.where(search_texts.c.words.contains(term.phrase))
    # Aggregated into one row, since a common word matches every report.
    found = connection.scalar(
        sa.select(sa.func.aggregate_strings(sa.cast(query.subquery().c[0], sa.Text), " "))
    )
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql("SET LOCAL enable_seqscan = DEFAULT")
    ids = map(int, (found or "").split())
    return {one // _ORIGINS if one >= 0 else -one // REPLY_IDS for one in ids}


def _ask_sqlite(term: SearchTerm) -> sa.Select[Any]:
    query = sa.select(_FTS5.c.rowid).where(
        _FTS5.c[SEARCH_INDEX].match(_expression(term, '"{}"', "*", " AND ", " OR "))
    )
    return query.join(search_texts, search_texts.c.id == _FTS5.c.rowid) if term.phrase else query


def _expression(term: SearchTerm, quoted: str, goes_on: str, both: str, either: str) -> str:
    """A word has only letters and digits, so it cannot leave its quotes."""
    needed = [
        *map(quoted.format, term.words),
        *([quoted.format(term.prefix) + goes_on] if term.prefix else []),
    ]
    return either.join([both.join(needed), *map(quoted.format, term.aliases)])


def _id(number: int, origin: Origin) -> int:
    """FTS5 needs one integer key. It wraps, because an imported file may have huge numbers."""
    return (number * _ORIGINS + origin) % 2**63


def _reply_id(number: int, reply: int) -> int:
    """Negative, to keep clear of `_id`."""
    return -((number * REPLY_IDS + reply % REPLY_IDS) % 2**63)


@cache
def _upsert_if_changed(dialect: str) -> sa.Executable:
    statement = INSERTS[dialect](search_texts)
    words = statement.excluded.words
    return statement.on_conflict_do_update(
        index_elements=["id"], set_={"words": words}, where=search_texts.c.words != words
    )
