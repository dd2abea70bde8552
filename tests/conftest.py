import os
import shutil
from unittest.mock import patch

import pytest
import time_machine

from bot.model.clock import now
from bot.store.database import open_database
from bot.store.schema import migrate_queue
from tests.support.fake_github import FakeGitHub
from tests.support.needs import QUICK, need, skip_if_quick
from tests.support.postgres import Postgres, find_pg_ctl


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("TRIAGE_") or name in ("HOST", "PORT"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{tmp_path}/triage.sqlite")


@pytest.fixture(scope="session", autouse=QUICK)
def _no_model():
    """The bot goes on by words and facts alone."""
    with patch("bot.history.similar.embedding.load_model", side_effect=OSError("left to `make test`")):
        yield


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow"):
        skip_if_quick()


@pytest.fixture(scope="session")
def postgres():
    need(find_pg_ctl(), "needs PostgreSQL's server programs")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _postgres_template(postgres):
    return _with_tables(postgres.new_database())


@pytest.fixture(scope="session")
def _sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "triage.sqlite"
    _with_tables(f"sqlite:///{path}")
    return path


def _with_tables(url):
    engine = open_database(url)
    migrate_queue(engine)
    engine.dispose()
    return url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, monkeypatch, tmp_path):
    """A database of each kind in turn, with tables and no rows; DATABASE_URL names it too."""
    if request.param == "sqlite":
        shutil.copy(request.getfixturevalue("_sqlite_template"), tmp_path / "triage.sqlite")
        yield os.environ["DATABASE_URL"]
        return
    postgres = request.getfixturevalue("postgres")
    url = postgres.new_database(copy_of=request.getfixturevalue("_postgres_template"))
    monkeypatch.setenv("DATABASE_URL", url)
    yield url
    postgres.drop_database(url)


@pytest.fixture
def engine(database_url):
    engine = open_database(database_url)
    yield engine
    engine.dispose()


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture
def bot(github, engine, monkeypatch):
    """The bot, live on the fake GitHub. A job may fail only because GitHub does."""
    from tests.support.harness import Bot

    with time_machine.travel(now()) as clock:
        running = Bot(github, engine, clock, monkeypatch)
        yield running
        unexpected = [job.cause for job in running.failures() if "GitHubError" not in job.cause]
        assert unexpected == []
