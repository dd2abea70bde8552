"""This version takes over from a release that was killed, started by that release's units or Procfile."""

import json
import os
import re
from collections import Counter
from types import SimpleNamespace

import pytest
import requests
import sqlalchemy as sa

from bot.model.formats import decode_plan, encode_result
from bot.model.suite import CaseChange, Recheck, SuiteResult
from bot.store.database import make_engine
from bot.store.inbox import inbox
from bot.store.reports import load_report
from bot.store.runs import find_runs
from bot.triage.understand import understand
from tests.releases import snapshot
from tests.releases.scenario import CORRECTED_SLOWDOWN, STRANGER, runs_on, settle
from tests.support.fake_github import FakeGitHub
from tests.support.fake_github.world import RUNNERS
from tests.support.service import COMMAND, QUICK_TOML, Deployment, eventually

pytestmark = pytest.mark.slow

PASSWORD = "dashboard-password"
# Catching up would triage the issues even if their jobs were lost.
SETTINGS = QUICK_TOML + "writes_per_minute = 1000\n[jobs]\ncatch_up_days = 0\n"
UNFINISHED_TRIAGE = (
    "only_received",
    "queued",
    "begun_1",
    "to_retry",
    "waiting_for_labeler",
    "killed_after_label",
    "killed_between_label_and_comment",
    "killed_after_comment",
)


def shipped_commands(release, database):
    """The units serve one kind of database and the Procfile the other, so that both are run."""
    if database == "postgresql":
        return dict(line.split(": ", 1) for line in (release.shipped / "Procfile").read_text().splitlines())
    units = {
        name: (release.shipped / f"llvm-triage-{name}.service").read_text() for name in ("web", "worker")
    }
    return {name: re.search(r"ExecStart=/opt/llvm-triage/bin/(.*)", unit)[1] for name, unit in units.items()}


@pytest.fixture(scope="module")
def upgraded(release, database, empty_database, tmp_path_factory):
    """The service, once it has nothing left to do."""
    with FakeGitHub() as github:
        issues = snapshot.restore(release.snapshot(database), empty_database, github)
        engine = make_engine(empty_database)
        with engine.connect() as connection:
            left = connection.scalars(sa.text("SELECT id FROM jobs WHERE status = 'queued'")).all()
            facts = dict(connection.exec_driver_sql("SELECT number, facts FROM reports").all())
        env = github.app_env | {
            "DATABASE_URL": empty_database,
            "HOST": "127.0.0.1",
            "PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}",
            "TRIAGE_DASHBOARD_PASSWORD": PASSWORD,
            "TRIAGE_RUNNER_REPOSITORY": RUNNERS,
        }
        with Deployment(tmp_path_factory.mktemp("service"), env, SETTINGS) as deployment:
            started = {}
            for name, command in shipped_commands(release, database).items():
                started[name] = deployment.start("-c", f"exec env {command}", program="bash")
                if name == "release":
                    assert started[name].popen.wait(90) == 0, started[name].log.read_text()
            started["worker"].wait_for("worker started")
            service = SimpleNamespace(github=github, engine=engine, issues=issues, web=started["web"])
            service.jobs_left, service.released_facts = left, facts
            finish_the_dispatched_run(service)
            yield service
        engine.dispose()


def finish_the_dispatched_run(service):
    github = service.github
    eventually(lambda: stored_runs(service, "killed_after_dispatch")[0].workflow_run_id)
    [done] = runs_on(github, service.issues["rerun_done"])
    github.finish_run(runs(service, "killed_after_dispatch")[0]["id"], archive=github.artifacts[done["id"]])
    settle(service.web, github)


def runs(service, issue):
    return runs_on(service.github, service.issues[issue])


def stored_runs(service, issue):
    with service.engine.connect() as connection:
        return find_runs(connection, number=service.issues[issue])


def command(service, issue, text, by="maintainer"):
    """Returns how many comments the bot added."""
    github, number = service.github, service.issues[issue]
    before = len(github.own_comments(number))
    github.comment(number, text, by=by)
    settle(service.web, github)
    return len(github.own_comments(number)) - before


def test_the_jobs_that_were_left_are_done(upgraded):
    with upgraded.engine.connect() as connection:
        rows = connection.execute(inbox.select().where(inbox.c.id.in_(upgraded.jobs_left))).all()
    assert len(rows) == len(upgraded.jobs_left) > len(UNFINISHED_TRIAGE)
    # A poll of a run that has ended meanwhile is done at its next turn.
    assert {
        (row.kind, row.cause) for row in rows if not row.finished_at and row.kind != "follow_run"
    } == set()
    health = upgraded.web.get("/healthz").json()
    assert (health["retrying"], health["parked"]) == (0, 1)  # the examples bring one that is parked


@pytest.mark.parametrize("issue", UNFINISHED_TRIAGE)
def test_an_issue_is_labelled_and_answered_once(upgraded, issue):
    github, number = upgraded.github, upgraded.issues[issue]
    assert "openmp" in github.labels_on(number)
    assert len(github.own_comments(number)) == 1
    # GitHub shows nothing of a label that is sent twice, so the requests are counted.
    sent = [name for request in github.sent(f"POST .*/{number}/labels") for name in request.json["labels"]]
    added = [event["label"]["name"] for event in github.events[number] if event["event"] == "labeled"]
    assert not Counter(sent) - Counter(added)
    assert ("openmp" in sent) == (not issue.startswith("killed"))


def test_finished_work_is_not_done_again(upgraded):
    for issue in ("triaged", "corrected", "rerun_done"):
        assert not upgraded.github.sent(f"POST .*/issues/{upgraded.issues[issue]}/(labels|comments)")


@pytest.mark.parametrize("issue", ["rerun_under_way", "killed_after_dispatch"])
def test_a_rerun_is_started_once_and_its_result_is_posted_once(upgraded, issue):
    [run] = stored_runs(upgraded, issue)
    assert (run.status, run.result.verdict, len(runs(upgraded, issue))) == ("done", "reproduced", 1)
    link = f"/actions/runs/{run.workflow_run_id}"
    [status] = [body for body in upgraded.github.own_comments(run.number) if link in body]
    assert run.result.runs[0].compiler in status


def test_an_old_case_is_rechecked_and_each_finding_is_told_once(upgraded):
    names = [name for name in upgraded.issues if name.startswith("recheck")]
    if not names:  # a release without rechecks
        assert not upgraded.github.sent("POST .*/dispatches")
        return
    github = upgraded.github
    for name in names:
        command(upgraded, name, "/reproduce recheck")
        run = runs(upgraded, name)[-1]
        [case] = decode_plan(run["inputs"]["plan"]).cases
        found = CaseChange(
            number=case.number, change="fixed", recheck=Recheck(answer="absent", is_confirmed=True)
        )
        result = SuiteResult(good="19", bad="22", compilers=("", "clang version 22.1.0"), cases=[found])
        github.finish_run(run["id"], result=encode_result(result))
        settle(upgraded.web, github)
    for name in names:
        assert sum("This seems fixed" in body for body in github.own_comments(upgraded.issues[name])) == 1


def test_the_dashboard_shows_an_old_result(upgraded):
    [run] = stored_runs(upgraded, "rerun_done")
    page = requests.get(f"{upgraded.web.url}/reports/{run.number}", auth=("", PASSWORD), timeout=30)
    assert page.status_code == 200
    assert run.result.runs[0].compiler in page.text


def test_a_correction_outlasts_the_next_triage(upgraded):
    command(upgraded, "corrected", "It is still slow.", by="reporter")
    with upgraded.engine.connect() as connection:
        assert load_report(connection, upgraded.issues["corrected"]).facts.slowdown == CORRECTED_SLOWDOWN


def test_a_queued_command_that_was_cancelled_is_answered_and_does_not_run(upgraded):
    assert len(upgraded.github.sent(f"POST .*/issues/{upgraded.issues['cancelled']}/comments")) == 1
    assert not runs(upgraded, "cancelled")


def test_a_plan_that_was_shown_runs(upgraded):
    number = upgraded.issues["plan_shown"]
    with upgraded.engine.connect() as connection:
        reproducer = understand(load_report(connection, number).report).facts.reproducer
    command(upgraded, "plan_shown", "/reproduce")
    # A reader that finds another reproducer may rightly show the plan again.
    if reproducer.model_dump(mode="json") != json.loads(upgraded.released_facts[number])["reproducer"]:
        command(upgraded, "plan_shown", "/reproduce")
    assert len(runs(upgraded, "plan_shown")) == 1


def test_code_that_changed_since_its_plan_was_shown_does_not_run(upgraded):
    assert command(upgraded, "edited_after_plan", "/reproduce") == 1
    assert not runs(upgraded, "edited_after_plan")


def test_someone_who_was_turned_away_gets_no_second_answer(upgraded):
    assert command(upgraded, "edited_after_plan", "/reproduce", by=STRANGER) == 0
    assert command(upgraded, "edited_after_plan", "/reproduce", by="another-stranger") == 1
