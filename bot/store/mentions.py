"""The culprits, kernels and applications that each report firmly names. Each has a page."""

import hashlib
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

import sqlalchemy as sa

from bot.model.references import is_same_change, shorter_spellings
from bot.store.base import is_among, metadata
from bot.store.search_texts import Origin

MentionKind = Literal["culprit", "kernel", "application"]

mentions = sa.Table(
    "mentions",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("origin", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    # As it is shown. For a culprit, what the report calls it: two keys with one name are one change.
    sa.Column("name", sa.Text, nullable=False),
    sa.Index(None, "kind", "key", "number"),
)

# PostgreSQL refuses an index entry over 2.7 KB, and the key is also part of an address.
_LONGEST_KEY = 200


class Naming(NamedTuple):
    kind: MentionKind
    key: str
    name: str


def key_of(kind: MentionKind, name: str) -> str:
    key = name.casefold() if kind == "application" else name
    if len(key) <= _LONGEST_KEY:
        return key
    return f"{key[: _LONGEST_KEY - 13]}~{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def save_mentions(connection: sa.Connection, number: int, origin: Origin, found: Iterable[Naming]) -> None:
    place = {"number": number, "origin": int(origin)}
    connection.execute(_DELETE, place)
    if rows := {(one.kind, one.key): one._asdict() | place for one in found}:
        connection.execute(mentions.insert(), list(rows.values()))


def spellings_of(connection: sa.Connection, references: Collection[str]) -> set[str]:
    """Every key of the culprit that these name: its short and long hashes, and its pull request."""
    known: set[str] = set()
    fresh = set(references)
    while fresh:
        # A short hash is not followed up, because it may also be the beginning of another commit's.
        found = _called_the_same(connection, fresh) - known
        known |= found
        fresh = {key for key in found if not _is_cut_from(key, [*known, *references])}
    return known


def spelled_like(column: sa.ColumnElement[str], reference: str) -> sa.ColumnElement[bool]:
    return sa.or_(*_ways_to_spell(column, reference))


def begins_with(column: sa.ColumnElement[str], sha: str) -> sa.ColumnElement[bool]:
    """The range lets an index serve it."""
    return sa.and_(column.between(sha, f"{sha}g"), column.startswith(sha, autoescape=True))


def numbers_naming(connection: sa.Connection, kind: MentionKind, keys: Collection[str]) -> set[int]:
    query = sa.select(mentions.c.number).where(mentions.c.kind == kind, mentions.c.key.in_(keys))
    return set(connection.scalars(query))


def _called_the_same(connection: sa.Connection, references: Iterable[str]) -> set[str]:
    """In plain steps: for a join, or an OR of these conditions, SQLite reads every culprit."""
    named = sa.select(mentions.c.number, mentions.c.name).where(mentions.c.kind == "culprit")
    spelled = (named.where(way) for one in references for way in _ways_to_spell(mentions.c.key, one))
    names = {(number, name) for number, name in connection.execute(sa.union_all(*spelled))}
    theirs = mentions.select().where(is_among(connection, mentions.c.number, {number for number, _ in names}))
    return {
        row.key
        for row in connection.execute(theirs)
        if row.kind == "culprit" and (row.number, row.name) in names
    }


def _ways_to_spell(column: sa.ColumnElement[str], reference: str) -> list[sa.ColumnElement[bool]]:
    if reference.startswith("#"):
        return [column == reference]
    return [begins_with(column, reference), column.in_(shorter_spellings(reference))]


def _is_cut_from(key: str, others: Iterable[str]) -> bool:
    return any(len(other) > len(key) and is_same_change(key, other) for other in others)


_DELETE = mentions.delete().where(
    mentions.c.number == sa.bindparam("number"), mentions.c.origin == sa.bindparam("origin")
)
