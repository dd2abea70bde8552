"""The culprits, kernels and applications that each report firmly names. Each has a page."""

import hashlib
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

import sqlalchemy as sa

from bot.model.references import is_same_change, shorter_spellings
from bot.store.base import metadata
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
    fresh, other = set(references), mentions.alias()
    while fresh:
        same = sa.and_(*(other.c[name] == mentions.c[name] for name in ("number", "kind", "name")))
        named = sa.or_(*(spelled_like(mentions.c.key, reference) for reference in fresh))
        query = sa.select(other.c.key).join(mentions, same).where(mentions.c.kind == "culprit", named)
        # A short hash is not followed up, because it may also be the beginning of another commit's.
        found = set(connection.scalars(query.distinct())) - known
        known |= found
        fresh = {key for key in found if not _is_cut_from(key, [*known, *references])}
    return known


def spelled_like(column: sa.ColumnElement[str], reference: str) -> sa.ColumnElement[bool]:
    if reference.startswith("#"):
        return column == reference
    longer = sa.and_(column.between(reference, f"{reference}g"), column.startswith(reference))
    return sa.or_(longer, column.in_(shorter_spellings(reference)))


def numbers_naming(connection: sa.Connection, kind: MentionKind, keys: Collection[str]) -> set[int]:
    query = sa.select(mentions.c.number).where(mentions.c.kind == kind, mentions.c.key.in_(keys))
    return set(connection.scalars(query))


def _is_cut_from(key: str, others: Iterable[str]) -> bool:
    return any(len(other) > len(key) and is_same_change(key, other) for other in others)


_DELETE = mentions.delete().where(
    mentions.c.number == sa.bindparam("number"), mentions.c.origin == sa.bindparam("origin")
)
