"""What the search for similar reports derives from each report: its terms and its embedding."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice

import sqlalchemy as sa

from bot.store.base import insert, metadata, upsert
from bot.store.reports import reports, still_exists

index_entries = sa.Table(
    "index_entries",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("revision", sa.BigInteger, nullable=False, index=True),
    sa.Column("shelf", sa.Text),
    sa.Column("terms_version", sa.Integer, nullable=False),
    sa.Column("document_digest", sa.Text, nullable=False),
    sa.Column("model", sa.Text),
    sa.Column("vector", sa.LargeBinary),
    sa.Column("terms", sa.LargeBinary, nullable=False),
)

# One row. A writer holds its lock until it commits, so revisions become visible in order, which a
# PostgreSQL sequence does not promise. A reader that has seen revision N has then missed nothing below N.
index_revision = sa.Table(
    "index_revision",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
)

_BATCH = 500


@dataclass(frozen=True)
class IndexEntry:
    """An entry with only a number tells other processes to drop that report."""

    number: int
    shelf: str | None = None  # which search finds it: "issues", "changes" or none
    terms_version: int = 0
    document_digest: str = ""
    model: str | None = None  # the one that made `vector`
    vector: bytes | None = None
    terms: bytes = b""


_ENTRY = sa.select(*(index_entries.c[name] for name in IndexEntry.__dataclass_fields__))


def next_revision(connection: sa.Connection) -> int:
    """Also makes every other writer of entries wait for the end of this transaction."""
    statement = insert(connection, index_revision).values(id=1, revision=1)
    counted = statement.on_conflict_do_update(
        index_elements=["id"], set_={"revision": index_revision.c.revision + 1}
    )
    return int(connection.execute(counted.returning(index_revision.c.revision)).scalar_one())


def latest_revision(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(index_revision.c.revision)) or 0


def save_entry(connection: sa.Connection, entry: IndexEntry, revision: int) -> None:
    upsert(connection, index_entries, asdict(entry) | {"revision": revision})


def load_entries(connection: sa.Connection, numbers: Sequence[int]) -> dict[int, IndexEntry]:
    return {entry.number: entry for entry in each_entry(connection, numbers)}


def each_entry(connection: sa.Connection, numbers: Sequence[int]) -> Iterator[IndexEntry]:
    remaining = iter(numbers)
    while batch := list(islice(remaining, _BATCH)):
        rows = connection.execute(_ENTRY.where(index_entries.c.number.in_(batch))).all()
        yield from (IndexEntry(*row) for row in rows)


def changed_since(connection: sa.Connection, revision: int) -> list[int]:
    query = sa.select(index_entries.c.number).where(index_entries.c.revision > revision)
    return sorted(connection.scalars(query))


def stale_numbers(connection: sa.Connection, model: str, terms_version: int) -> list[int]:
    """Reports with no entry, or one made without this model or by another release; newest first."""
    stale = sa.or_(
        index_entries.c.terms_version.is_distinct_from(terms_version),
        sa.and_(index_entries.c.shelf.is_not(None), index_entries.c.model.is_distinct_from(model)),
    )
    query = (
        sa.select(reports.c.number)
        .outerjoin(index_entries, index_entries.c.number == reports.c.number)
        .where(still_exists(), stale)
        .order_by(reports.c.number.desc())
    )
    return list(connection.scalars(query))


def duplicates_among(connection: sa.Connection, numbers: Sequence[int]) -> set[int]:
    """The reports that people marked as duplicates, by label or when closing them."""
    query = sa.select(reports.c.number, reports.c.state_reason, reports.c.labels)
    rows = connection.execute(query.where(reports.c.number.in_(numbers[:_BATCH])))
    return {
        number for number, reason, labels in rows if "duplicate" in (reason, *map(str.lower, labels or ()))
    }
