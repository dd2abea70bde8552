"""Bringing a database's schema up to this release's, safely when several processes start at once."""

import fcntl
import importlib
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

import bot.store
from bot.model.errors import InputError
from bot.store.base import metadata
from bot.store.search_texts import SEARCH_INDEX

if TYPE_CHECKING:
    from alembic.config import Config

MIGRATIONS = Path(__file__).with_name("migrations")
_POSTGRESQL_LOCK = 0x6C6C766D


def all_tables() -> sa.MetaData:
    for module in pkgutil.iter_modules(bot.store.__path__):
        importlib.import_module(f"bot.store.{module.name}")
    return metadata


def is_declared(name: str | None, kind: str, _parents: object) -> bool:
    """For Alembic's comparison, which knows neither the search's index nor DBOS's tables."""
    return name in all_tables().tables if kind == "table" else name != SEARCH_INDEX


def revisions() -> list[str]:
    """Oldest first. Read from the files' names, so that an up-to-date database costs no import of Alembic."""
    return sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def alembic_config(connection: sa.Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def migrate(engine: sa.Engine) -> None:
    with _alone(engine), engine.begin() as connection:
        found = _revision_of(connection)
        if found and found not in revisions():
            raise InputError(
                f"DATABASE_URL: its schema is version {found}, from a newer release; "
                f"this one knows up to {revisions()[-1]}. Upgrade llvm-triage-bot"
            )
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        if found != revisions()[-1]:
            if found:  # a migration may enqueue the jobs that are left
                migrate_queue(engine)
            _upgrade(connection)


def migrate_queue(engine: sa.Engine) -> None:
    """Create or update DBOS's own tables, beside ours."""
    from dbos import DBOS

    DBOS.migrate(engine.url.render_as_string(hide_password=False))


@contextmanager
def _alone(engine: sa.Engine) -> Iterator[None]:
    """Held by one process at a time, for changing the schema."""
    if engine.dialect.name == "sqlite":
        # SQLite's own lock cannot cover the switch to WAL mode.
        with Path(f"{engine.url.database}-lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
    else:
        with engine.begin() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_POSTGRESQL_LOCK)))
            yield


def _revision_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return revision


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command

    if connection.dialect.name == "sqlite":
        # Python's driver begins no transaction for CREATE TABLE, so a crash would leave half a schema.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    command.upgrade(alembic_config(connection), "head")
