"""Opening the database, on SQLite or PostgreSQL."""

import sqlite3
from pathlib import Path

import sqlalchemy as sa

from bot.model.errors import InputError
from bot.settings.server import Settings, load_settings
from bot.store.schema import migrate

SQLITE_WAIT_SECONDS = 30
POSTGRESQL_CONNECT_SECONDS = 5


def open_configured() -> tuple[Settings, sa.Engine]:
    """The settings in the environment, and the database that they name."""
    settings = load_settings()
    return settings, open_database(settings.env.database_url)


def open_database(url: str) -> sa.Engine:
    """An engine on an up-to-date schema. Write in `engine.begin()`, read in `engine.connect()`."""
    try:
        engine = make_engine(url)
        migrate(engine)
    except OSError as error:
        raise InputError(f"DATABASE_URL: {error.filename}: {error.strerror}") from None
    except sa.exc.DBAPIError as error:
        raise InputError(
            f"DATABASE_URL: cannot open the database: {str(error.orig).splitlines()[0]}"
        ) from None
    return engine


def make_engine(url: str) -> sa.Engine:
    address = _address(url)
    # Errors would otherwise quote their statement's values, and so put reports' text in the logs.
    options = {"hide_parameters": True, "pool_size": 5, "max_overflow": 15}
    if address.drivername != "sqlite":
        connect_args = {"connect_timeout": POSTGRESQL_CONNECT_SECONDS}
        return sa.create_engine(address, pool_pre_ping=True, connect_args=connect_args, **options)
    Path(address.database or "").parent.mkdir(parents=True, exist_ok=True)
    engine = sa.create_engine(address, connect_args={"timeout": SQLITE_WAIT_SECONDS}, **options)
    sa.event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _address(url: str) -> sa.URL:
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError("DATABASE_URL: not a valid database address") from None
    return address if address.drivername == "sqlite" else address.set(drivername="postgresql+psycopg")


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # A deleted issue's text must not linger in free pages.
    connection.execute("PRAGMA secure_delete=ON")
    # DBOS's tables rely on cascading deletes.
    connection.execute("PRAGMA foreign_keys=ON")
