import os

import pytest

from bot.store.database import open_database
from tests.support.fake_github import FakeGitHub
from tests.support.needs import need
from tests.support.postgres import Postgres, find_pg_ctl


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("TRIAGE_") or name in ("HOST", "PORT"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{tmp_path}/triage.sqlite")


@pytest.fixture(scope="session")
def postgres():
    need(find_pg_ctl(), "needs PostgreSQL's server programs")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, monkeypatch, tmp_path):
    """An empty database of each kind in turn; DATABASE_URL names it too."""
    if request.param == "postgresql":
        monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres").new_database())
    return os.environ["DATABASE_URL"]


@pytest.fixture
def engine(database_url):
    engine = open_database(database_url)
    yield engine
    engine.dispose()


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake
