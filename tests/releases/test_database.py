"""A release's database opens whole."""

import json
import runpy
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from bot.analyst.analyst import Analyst
from bot.analyst.backlog import Backlog
from bot.api import Triager, read_files
from bot.model.clock import as_utc
from bot.model.plan import Plan
from bot.store.approvals import cancelled_up_to, shown_plan, was_denied
from bot.store.cases import rechecked_case
from bot.store.database import make_engine, open_database
from bot.store.decisions import decisions_citing, load_decisions
from bot.store.digests import find_deliveries
from bot.store.reports import load_report, load_reports
from bot.store.runs import find_runs
from bot.store.search import search
from bot.store.workflows import unfinished_jobs
from bot.store.writes import comment_key, load_write
from tests.releases import snapshot
from tests.releases.scenario import CORRECTED_SLOWDOWN, STRANGER
from tests.releases.test_plans_and_results import holds
from tests.support.embedding import NO_MODEL_TOML, real_model
from tests.support.fake_github.world import World
from tests.support.histories import about
from tests.support.needs import ROOT
from tests.web.dashboard.site import settings_for

# Migration 0002 gave these keys of the table `state` tables of their own.
MOVED_KEYS = ("plan:", "cancel:", "denied:")
# Each of these tables has a test of its own. SQLite holds DBOS's beside ours.
RESHAPED = {
    "jobs",
    "runs",
    "kept_reruns",
    "own_comments",
    "digest_deliveries",
    "workflow_status",
    "operation_outputs",
}


class IdleGitHub(World):
    url = "http://127.0.0.1"


def every_row(engine):
    tables = set(sa.inspect(engine).get_table_names()) - {"alembic_version"}
    with engine.connect() as connection:
        return {
            name: connection.exec_driver_sql(f'SELECT * FROM "{name}"').mappings().all() for name in tables
        }


@pytest.fixture(scope="module")
def opened(release, database, empty_database):
    github = IdleGitHub()
    issues = snapshot.restore(release.snapshot(database), empty_database, github)
    untouched = make_engine(empty_database)
    before = every_row(untouched)
    untouched.dispose()
    engine = open_database(empty_database)
    yield SimpleNamespace(engine=engine, before=before, issues=issues, github=github)
    engine.dispose()


@pytest.fixture
def connection(opened):
    with opened.engine.connect() as connection:
        yield connection


def test_every_row_is_kept_as_it_was(opened):
    after = every_row(opened.engine)
    assert len(opened.before["reports"]) > 100
    for table in opened.before.keys() - RESHAPED:
        for row in opened.before[table]:
            if not (table == "state" and row["key"].startswith(MOVED_KEYS)):
                assert any(row.items() <= kept.items() for kept in after[table]), (table, row)


def flattened(plan):
    """The plan under the keys that it had before it had attempts."""
    plan = Plan.model_validate(plan)
    fields = plan.model_dump(mode="json")
    first, *later = fields["attempts"]
    flat = fields | first["expect"] | {"steps": first["steps"], "scripted": plan.scripted}
    for part in ("sources", "builds", "hardware", "searches"):
        flat |= fields[part]
    for attempt in later:
        flat["plain_steps" if attempt["origin"] == "plain" else "emitting_steps"] = attempt["steps"]
        flat["listings"] = attempt["expect"].get("listings")
    known = not plan.pass_proves_nothing
    return flat | {"kind": plan.expect.kind, "kind_is_known": known, "reported_ratio": plan.reported_ratio}


def assert_same_plan(new, old):
    flat = flattened(new)
    if old.get("recheck"):  # that key only asked a runner for its toolchain
        old["recheck"].pop("unless_newest_is", None)
    for key in old.keys() - {"format"}:
        assert holds(flat[key], old[key]) if flat.get(key) is not None else not old[key], key


def test_every_run_keeps_its_plan(opened):
    stored = {row["id"]: row for row in every_row(opened.engine)["runs"]}
    for old in opened.before["runs"]:
        new = stored[old["id"]]
        assert_same_plan(
            *(json.loads(one) if isinstance(one, str) else one for one in (new["plan"], old["plan"]))
        )
        assert all(new[name] == old[name] for name in old.keys() - {"plan"})


def test_every_kind_of_released_plan_is_converted_whole(release):
    [path] = (ROOT / "bot/store/migrations/versions").glob("*_plans_with_attempts.py")
    converted = runpy.run_path(path)["converted"]
    plans = [sample["plan"] for sample in release.formats["samples"].values()]
    steps = [{"command": "llc a.ll -o -", "measured": True}]
    listing = {"role": "wrong", "language": "assembly", "functions": [], "instructions": ["ret"]}
    more = {"plain_steps": steps, "emitting_steps": steps, "listings": [listing], "kind_is_known": False}
    for plan in (*plans, plans[0] | more, plans[0] | {"scripted": True, "pool": "amd"}):
        assert_same_plan(converted(plan), plan)


def test_every_job_keeps_its_input_its_failures_and_its_timer(opened, connection):
    stored = {row["id"]: row for row in every_row(opened.engine)["inbox"]}
    unfinished = {job.id: job for job in unfinished_jobs(connection)}
    assert {"queued", "parked", "done"} == {row["status"] for row in opened.before["jobs"]}
    for row in opened.before["jobs"]:
        assert json.loads(row["payload"]).items() <= json.loads(stored[row["id"]]["payload"]).items()
        assert (row["id"] in unfinished) == (row["status"] != "done")
        if job := unfinished.get(row["id"]):
            kind = "reread" if row["kind"] in ("embed_missing", "review") else row["kind"]
            assert (job.kind, job.number, job.cause) == (kind, row["number"], row["error"])
            assert (job.failures, job.parked) == (row["failures"], row["status"] == "parked")
            assert job.due_at >= as_utc(datetime.fromisoformat(str(row["due_at"]))) - timedelta(seconds=1)


def test_every_comment_and_digest_is_in_the_outbox(opened, connection):
    assert opened.before["own_comments"] and opened.before["digest_deliveries"]
    for row in opened.before["own_comments"]:
        write = load_write(connection, comment_key(row["number"], row["purpose"]))
        if row["purpose"].startswith("recheck:"):
            history = rechecked_case(connection, row["number"])
            write = load_write(
                connection,
                comment_key(row["number"], f"recheck:{history.case.id}:gone:{history.change.compiler}"),
            )
        assert (write.stamp, write.receipt, write.text) == (row["stamp"], row["comment_id"], row["body"])
        assert write.status == row["status"].replace("posted", "sent")
    assert {(one.week, one.destination, one.status) for one in find_deliveries(connection)} == {
        (row["week"], row["destination"], row["status"]) for row in opened.before["digest_deliveries"]
    }


def test_every_kept_rerun_is_a_case_with_what_its_rechecks_found(opened, connection):
    if "rechecked" not in opened.issues:
        assert not every_row(opened.engine)["cases"]
        return
    for kept in (json.loads(row["kept"]) for row in opened.before["kept_reruns"]):
        seen, history = kept["sighting"], rechecked_case(connection, kept["sighting"]["number"])
        assert (history.case.id, history.case.comment_id) == (kept["run_id"], kept["comment_id"])
        assert_same_plan(history.case.plan.model_dump(mode="json"), kept["plan"])
        assert (history.change.state, history.change.toolchain) == (seen["state"], seen["toolchain"])
        gone_with, last = history.gone_with.compiler if history.gone_with else "", history.observations[-1]
        assert (history.latest.compiler, gone_with) == (kept["settled_on"], kept["gone_with"])
        assert (None if last.is_confirmed or last.run_id == history.case.id else last.state) == kept[
            "unconfirmed"
        ]
    assert rechecked_case(connection, opened.issues["rechecked"]).change.state == "gone"
    assert rechecked_case(connection, opened.issues["recheck_unconfirmed"]).observations[-1].was_asked_for


def test_every_report_decision_and_run_can_be_read(opened, connection):
    numbers = [row["number"] for row in opened.before["reports"]]
    assert len(load_reports(connection, numbers)) == len(numbers)
    assert len(load_decisions(connection, numbers)) == len(opened.before["decisions"]) > 0
    assert len(find_runs(connection)) == len(opened.before["runs"]) > 0


def test_a_correction_and_a_result_are_kept(opened, connection):
    assert load_report(connection, opened.issues["corrected"]).facts.slowdown == CORRECTED_SLOWDOWN
    [run] = find_runs(connection, number=opened.issues["rerun_done"])
    assert (run.status, run.result.verdict) == ("done", "reproduced")


def test_approvals_are_in_their_tables(opened, connection):
    shown, cancelled = opened.issues["plan_shown"], opened.issues["cancelled"]
    [asked] = opened.github.comments_on(shown, by="maintainer")
    _, cancel = opened.github.comments_on(cancelled, by="maintainer")
    assert shown_plan(connection, shown).request_id == f"{shown}-{asked['id']}"
    assert cancelled_up_to(connection, cancelled) == cancel["id"]
    assert was_denied(connection, STRANGER)
    assert not was_denied(connection, "maintainer")
    assert not [row for row in every_row(opened.engine)["state"] if row["key"].startswith(MOVED_KEYS)]


def test_the_reports_that_a_decision_cites_are_known(opened, connection):
    cited = [
        (row["number"], match["number"])
        for row in opened.before["decisions"]
        for key in ("similar", "related_changes")
        for match in json.loads(row["decision"])[key]
    ]
    assert cited
    assert all(number in decisions_citing(connection, other) for number, other in cited)


def test_the_label_model_suggests_and_the_index_finds(opened, empty_database, tmp_path, monkeypatch):
    (tmp_path / "triage.toml").write_text(NO_MODEL_TOML)
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))
    monkeypatch.setenv("DATABASE_URL", empty_database)
    stored = about("lld", 3)
    with Triager() as triager:
        decision = triager.analyze(stored.model_copy(update={"number": 500}))
    assert [label.name for label in decision.suggested_labels] == ["lld"]
    assert stored.number in [match.number for match in decision.similar]


def test_the_stored_vectors_serve_a_search(opened, empty_database, monkeypatch):
    assert real_model() in {row["model"] for row in opened.before["index_entries"]}
    monkeypatch.setenv("DATABASE_URL", empty_database)
    [regression] = read_files([ROOT / "examples/regression.md"])
    with Triager() as triager:
        assert 900005 in [match.number for match in triager.analyze(regression).similar]


def test_what_was_stored_is_searchable_once_a_worker_has_been_over_it(opened):
    """Last, because it writes."""
    analyst = Analyst(settings_for(), opened.engine)
    backlog = Backlog(opened.engine, analyst)
    assert backlog.left() >= len(opened.before["reports"])
    assert any(backlog.refresh_batch() == 0 for _ in range(5))
    with opened.engine.connect() as connection:
        for row in opened.before["reports"]:
            assert not row["title"] or row["number"] in search(connection, f'"{row["title"]}"')
        [run] = find_runs(connection, number=opened.issues["rerun_done"])
        assert run.number in search(connection, run.result.reason)
