"""People's comments on reports. Saving one, or loading an excerpt, does not read the whole thread."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from bot.model.report import Comment
from bot.model.thread import AT_EACH_END, REPLY_KINDS, kind_of
from bot.store.base import Time, is_among, metadata
from bot.store.search_texts import erase_reply_texts, save_reply_texts

comments = sa.Table(
    "comments",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("id", sa.BigInteger, primary_key=True),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("maintainer", sa.Boolean, nullable=False),
    sa.Column("created_at", Time),
    sa.Column("updated_at", Time),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("kind", sa.Text),  # NULL until the backlog has come to a reply that an earlier release stored
    sa.Index("ix_comments_kind", "number", "kind", "id"),
)


def save_replies(
    connection: sa.Connection, number: int, replies: Iterable[Comment], among: Collection[int] | None = None
) -> None:
    """Replace the stored replies whose ids are `among` these, or else all. Only differences are written."""
    wanted: dict[int, dict[str, Any]]
    wanted = {one.id: one.model_dump() | {"number": number, "kind": kind_of(one)} for one in replies}
    stored = {row["id"]: dict(row) for row in _rows(connection, number, among)}
    if outdated := [key for key, row in stored.items() if row != wanted.get(key)]:
        connection.execute(
            comments.delete().where(
                comments.c.number == number, is_among(connection, comments.c.id, outdated)
            )
        )
        erase_reply_texts(connection, number, outdated)
    if new := [row for key, row in wanted.items() if row != stored.get(key)]:
        connection.execute(comments.insert(), new)
        save_reply_texts(connection, number, {row["id"]: (row["author"], row["body"]) for row in new})


def load_replies(
    connection: sa.Connection, number: int, among: Collection[int] | None = None
) -> tuple[Comment, ...]:
    return tuple(map(_comment, _rows(connection, number, among)))


def reply_ids_after(connection: sa.Connection, number: int, last_id: int) -> set[int]:
    return set(
        connection.scalars(
            sa.select(comments.c.id).where(comments.c.number == number, comments.c.id > last_id)
        )
    )


def load_threads(connection: sa.Connection, numbers: Sequence[int]) -> dict[int, list[Comment]]:
    threads = defaultdict(list)
    query = comments.select().where(comments.c.number.in_(numbers)).order_by(comments.c.id)
    for row in connection.execute(query).mappings():
        threads[row["number"]].append(_comment(row))
    return threads


def load_excerpt(connection: sa.Connection, number: int) -> tuple[Comment, ...]:
    """What `bot.model.thread.excerpt` chooses from the whole thread."""
    return load_replies(connection, number, set(connection.scalars(_excerpt_ids(), {"number": number})))


@cache
def _excerpt_ids() -> sa.Executable:
    ids = sa.select(comments.c.id).where(comments.c.number == sa.bindparam("number"))
    ends = [
        ids.where(comments.c.kind == kind).order_by(order).limit(AT_EACH_END).subquery().select()
        for kind in REPLY_KINDS
        for order in (comments.c.id.asc(), comments.c.id.desc())
    ]
    return sa.union_all(ids.where(comments.c.kind.is_(None)), *ends)


def _rows(connection: sa.Connection, number: int, among: Collection[int] | None) -> Iterable[sa.RowMapping]:
    query = _THREAD if among is None else _THREAD.where(is_among(connection, comments.c.id, among))
    return connection.execute(query, {"number": number}).mappings()


def _comment(row: Any) -> Comment:
    return Comment(**{name: row[name] for name in Comment.model_fields})


_THREAD = comments.select().where(comments.c.number == sa.bindparam("number")).order_by(comments.c.id)
