import os
import subprocess

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from bot.store.database import make_engine, open_database
from bot.store.schema import alembic_config, all_tables, is_declared, migrate, revisions
from tests.support.cli import run_cli
from tests.support.service import COMMAND


@pytest.fixture(params=["sqlite", "postgresql"])
def blank_url(request):
    if request.param == "sqlite":
        return os.environ["DATABASE_URL"]
    return request.getfixturevalue("postgres").new_database()


def test_the_migrations_make_the_declared_tables(engine):
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, all_tables()) == []
        assert ScriptDirectory.from_config(alembic_config(connection)).get_heads() == revisions()[-1:]


@pytest.mark.slow
def test_processes_that_start_together_all_succeed(blank_url):
    env = os.environ | {"DATABASE_URL": blank_url}
    processes = [subprocess.Popen([COMMAND, "migrate"], env=env, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait(120) for process in processes] == [0, 0, 0]


def test_a_migration_that_is_cut_off_leaves_nothing_half_made(blank_url):
    def crash(_connection, _cursor, statement, *_):
        if "CREATE TABLE reports" in statement:
            raise KeyboardInterrupt

    engine = make_engine(blank_url)
    sa.event.listen(engine, "before_cursor_execute", crash)
    with pytest.raises(KeyboardInterrupt):
        migrate(engine)

    assert sa.inspect(engine).get_table_names() == []
    assert "reports" in sa.inspect(open_database(blank_url)).get_table_names()


def test_a_newer_schema_is_refused(engine):
    with engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    done = run_cli("migrate")
    assert done.returncode == 2 and "from a newer release" in done.stderr
