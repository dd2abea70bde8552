"""Opening the database, on SQLite or PostgreSQL."""

import importlib
import pkgutil
import sqlite3
from pathlib import Path

import sqlalchemy as sa

import bot.store
from bot.store.base import metadata

SQLITE_WAIT_SECONDS = 30


def open_database(url: str) -> sa.Engine:
    """An engine on an up-to-date schema. Write in `engine.begin()`, read in `engine.connect()`."""
    engine = make_engine(url)
    for module in pkgutil.iter_modules(bot.store.__path__):
        importlib.import_module(f"bot.store.{module.name}")
    metadata.create_all(engine)
    return engine


def make_engine(url: str) -> sa.Engine:
    address = sa.make_url(url)
    if address.drivername != "sqlite":
        return sa.create_engine(address.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    Path(address.database or "").parent.mkdir(parents=True, exist_ok=True)
    engine = sa.create_engine(address, connect_args={"timeout": SQLITE_WAIT_SECONDS})
    sa.event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
