"""What every table shares. Each module of this package defines its tables beside their queries."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from bot.model.clock import as_utc

# All that other packages need to know of SQLAlchemy: they open transactions, and pass them to queries here.
Engine = sa.Engine
Connection = sa.Connection
DatabaseError = sa.exc.SQLAlchemyError
OUTAGE_ERRORS = (sa.exc.OperationalError, sa.exc.TimeoutError)

metadata = sa.MetaData(naming_convention={"ix": "ix_%(table_name)s_%(column_0_N_name)s"})

# SQLite counts up by itself only in a column declared INTEGER.
Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

INSERTS: dict[str, Callable[[sa.Table], sqlite.Insert | postgresql.Insert]] = {
    "sqlite": sqlite.insert,
    "postgresql": postgresql.insert,
}


class Time(sa.TypeDecorator[datetime]):
    """A moment, stored as UTC and read back with its zone on both databases."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and as_utc(value).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and as_utc(value)


def insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that offers `on_conflict_do_…`."""
    return INSERTS[connection.dialect.name](table)


def insert_new(connection: sa.Connection, table: sa.Table, /, **values: object) -> None:
    """Insert a row, unless there is one with the same primary key."""
    connection.execute(insert(connection, table).values(values).on_conflict_do_nothing())


def upsert(connection: sa.Connection, table: sa.Table, values: Mapping[str, Any]) -> None:
    """Insert a row, or update the given columns of the one with the same primary key."""
    connection.execute(_upsert(connection.dialect.name, table, tuple(values)), dict(values))


@cache  # To build the statement takes longer than to run it.
def _upsert(dialect: str, table: sa.Table, columns: tuple[str, ...]) -> sa.Insert:
    keys = [column.name for column in table.primary_key]
    statement = INSERTS[dialect](table)
    changes = {name: statement.excluded[name] for name in columns if name not in keys}
    return statement.on_conflict_do_update(index_elements=keys, set_=changes)


def matching(table: sa.Table, columns: Mapping[str, object]) -> list[sa.ColumnElement[bool]]:
    """Each column equals its value, or is among them if they are a list or a tuple."""
    return [
        table.c[name].in_(value) if isinstance(value, list | tuple) else table.c[name] == value
        for name, value in columns.items()
    ]


def is_among(
    connection: sa.Connection, column: sa.ColumnElement[int], numbers: Collection[int]
) -> sa.ColumnElement[bool]:
    """An IN whose numbers travel as one parameter, so that there may be any amount of them."""
    listed = ",".join(map(str, sorted(numbers)))
    if connection.dialect.name == "sqlite":
        return column.in_(sa.select(sa.func.json_each(f"[{listed}]").table_valued("value")))
    return column == sa.any_(sa.cast(sa.literal(f"{{{listed}}}"), sa.ARRAY(sa.BigInteger)))
