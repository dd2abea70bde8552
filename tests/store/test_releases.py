"""Each released database opens whole, and its queued job runs."""

import gzip
import os
import sqlite3

import pytest
import sqlalchemy as sa

from bot.api import Triager, read_files
from bot.store.database import open_database
from bot.store.decisions import decisions, load_decision
from bot.store.reports import load_reports, reports
from bot.store.runs import find_runs
from bot.store.schema import all_tables
from tests.store.record_release import RELEASES, WAITING_ISSUE
from tests.support.histories import about
from tests.support.needs import ROOT
from tests.support.service import Deployment, eventually


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    path = tmp_path / "triage.sqlite"
    path.write_bytes(gzip.decompress(request.param.read_bytes()))
    return path


def row_counts(path):
    with sqlite3.connect(path) as connection:
        names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        ours = names & set(all_tables().tables)
        return {name: connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ours}


def test_everything_stored_can_be_read_and_used(stored):
    counts = row_counts(stored)
    with open_database(os.environ["DATABASE_URL"]).connect() as connection:
        assert row_counts(stored).items() >= counts.items()
        assert (
            len(load_reports(connection, connection.scalars(sa.select(reports.c.number)).all()))
            == counts["reports"]
        )
        assert all(
            load_decision(connection, number) for number in connection.scalars(sa.select(decisions.c.number))
        )
        assert len(find_runs(connection)) == counts["runs"] > 0

    [regression] = read_files([ROOT / "examples/regression.md"])
    with Triager() as triager:
        assert triager.analyze(regression).similar[0].number == 900005
        assert [label.name for label in triager.analyze(about("lld", 500)).suggested_labels] == ["lld"]


def test_a_job_queued_by_that_release_is_done_by_this_one(stored, tmp_path):
    engine = open_database(os.environ["DATABASE_URL"])

    def decision():
        with engine.connect() as connection:
            return load_decision(connection, WAITING_ISSUE)

    with Deployment(tmp_path, {}) as deployment:
        deployment.start("worker")
        assert eventually(decision).facts.slowdown == 1.5
