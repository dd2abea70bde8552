"""Bringing a database's schema up to this release's, safely when several processes start at once."""

import fcntl
import importlib
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

import bot.store
from bot.store.base import metadata

_POSTGRESQL_LOCK = 0x6C6C766D


def all_tables() -> sa.MetaData:
    for module in pkgutil.iter_modules(bot.store.__path__):
        importlib.import_module(f"bot.store.{module.name}")
    return metadata


def migrate(engine: sa.Engine) -> None:
    with _alone(engine), engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        all_tables().create_all(connection)


@contextmanager
def _alone(engine: sa.Engine) -> Iterator[None]:
    if engine.dialect.name == "sqlite":
        # SQLite's own lock cannot cover the switch to WAL mode.
        with Path(f"{engine.url.database}-lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
    else:
        with engine.begin() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_POSTGRESQL_LOCK)))
            yield
