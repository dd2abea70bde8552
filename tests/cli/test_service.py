"""Real processes, real signals and DBOS's own queue."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families

from bot.jobs.attempts import MOST_DEATHS
from bot.store.database import make_engine, open_database
from bot.store.schema import migrate_queue
from tests.support.cli import run_cli
from tests.support.harness import BODY, LABELS, TITLE
from tests.support.needs import ROOT
from tests.support.postgres import Postgres, free_port
from tests.support.service import COMMAND, QUICK_TOML, SECRET, eventually, refusing_writes


def is_triaged(github, number):
    return set(LABELS) <= set(github.labels_on(number)) and github.own_comments(number)


def is_at_rest(server):
    health = server.get("/healthz").json()
    return health["due"] == health["retrying"] == 0


def open_and_deliver(github, server):
    number = github.open_issue(TITLE, BODY)
    assert set(server.deliver(*github.take_deliveries())) == {202}
    return number


def test_a_delivery_ends_in_labels_and_one_comment_without_the_model(github, database_url, deployment):
    server = deployment.start("serve")
    server.wait_for("worker started")
    number = github.open_issue(TITLE, BODY)
    [opened] = github.take_deliveries()

    assert server.deliver(opened, opened) == [202, 202]
    eventually(lambda: is_triaged(github, number) and is_at_rest(server), what=server.log.read_text)

    assert len(github.writes) == 2
    assert server.get("/healthz").json()["status"] == "ok"
    families = text_string_to_metric_families(server.get("/metrics").text)
    metrics = {sample.name: sample.value for family in families for sample in family.samples}
    assert metrics["triage_deliveries_total"] == 2
    assert metrics["triage_queue_depth"] == metrics["triage_job_failures"] == 0
    assert metrics["triage_job_latency_seconds"] > 0
    assert 4900 < metrics["triage_github_quota_remaining"] < 5000
    assert server.stop() == 0
    assert all({"time", "level", "message"} <= set(entry) for entry in server.entries())
    assert SECRET not in server.log.read_text()


def test_a_token_alone_writes_nothing_and_the_log_says_so(github, deployment):
    deployment.env = {name: value for name, value in deployment.env.items() if name != "TRIAGE_DRY_RUN"}
    server = deployment.start("serve")
    server.wait_for("worker started")
    open_and_deliver(github, server)
    server.wait_for('"job done".*"issues"')
    assert github.requests and not github.writes
    assert server.entries()[0]["message"].startswith("dry run")


def test_the_web_process_stores_for_a_later_worker_and_stays_light(github, deployment):
    server = deployment.start("serve", "--no-worker")
    number = open_and_deliver(github, server)

    assert server.get("/healthz").json()["problems"] == ["no worker is running"]
    assert "torch" not in Path(f"/proc/{server.popen.pid}/maps").read_text()
    server.kill()
    assert not github.requests
    deployment.start("worker")
    eventually(lambda: is_triaged(github, number))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_job_cut_off_while_posting_is_finished_once(github, database_url, deployment, how):
    github.stall_seconds = 1
    github.fail("POST .*/comments", "slow")
    deployment.configure(QUICK_TOML + "timeout_seconds = 3\n[jobs]\nretry_seconds = 0.1\n")
    first = deployment.start("serve")
    number = open_and_deliver(github, first)
    eventually(lambda: github.sent("POST .*/comments"))

    first.stop(how)
    second = deployment.start("serve")
    eventually(lambda: is_triaged(github, number) and is_at_rest(second), what=second.log.read_text)

    assert len(github.sent("POST .*/comments")) == len(github.sent("POST .*/labels")) == 1


def test_a_report_that_kills_workers_is_parked_and_the_rest_go_on(github, deployment):
    server = deployment.start("serve", "--no-worker")
    deadly, *others = [open_and_deliver(github, server) for _ in range(4)]
    crashing = f"""if True:
        import os, time
        from bot.cli import main
        from bot.jobs.attempts import KINDS, declare_jobs
        declare_jobs()
        def on_issue(services, payload, real=KINDS["issues"]):
            time.sleep(0.5)  # so that others are under way
            os.kill(os.getpid(), 9) if payload["issue"]["number"] == {deadly} else real(services, payload)
        KINDS["issues"] = on_issue
        main()"""
    for _ in range(1 + MOST_DEATHS):
        assert deployment.start("-c", crashing, "worker", program=sys.executable).popen.wait(120) == -9
    deployment.start("-c", crashing, "worker", program=sys.executable)

    eventually(lambda: all(is_triaged(github, number) for number in others) and is_at_rest(server))
    assert server.get("/healthz").json()["parked"] == 1
    assert f"issues #{deadly}  parked after 1  its worker died" in run_cli("jobs").stdout


def freeze_while_it_holds_a_lock(worker, url):
    held = sa.text(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
        " AND state = 'idle in transaction' AND query LIKE 'INSERT INTO workers%'"
    )
    engine = make_engine(url).execution_options(isolation_level="AUTOCOMMIT")
    # Its next heartbeat waits for this transaction, and goes through only once it is frozen.
    with make_engine(url).begin() as blocker, engine.connect() as watcher:
        blocker.execute(sa.text("SELECT * FROM workers FOR UPDATE"))
        eventually(lambda: watcher.scalar(sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted")))
        worker.popen.send_signal(signal.SIGSTOP)
        blocker.rollback()
        eventually(lambda: watcher.scalar(held))

    def still_holds_it():
        with engine.connect() as connection:
            return connection.scalar(held)

    return still_holds_it


def test_another_worker_takes_over_from_one_that_never_returns(github, postgres, deployment):
    deployment.env["DATABASE_URL"] = url = postgres.new_database()
    deployment.configure(QUICK_TOML + "[jobs]\nworker_timeout_seconds = 4\n")
    github.fail(r"GET .*/issues/\d+", "timeout")
    server, frozen = deployment.start("serve", "--no-worker"), deployment.start("worker")
    number = open_and_deliver(github, server)
    eventually(lambda: github.sent(r"GET .*/issues/\d+"))

    holds_its_lock = freeze_while_it_holds_a_lock(frozen, url)
    second = deployment.start("worker")
    second.wait_for("took over")
    eventually(lambda: is_triaged(github, number) and is_at_rest(server), what=second.log.read_text)

    eventually(lambda: not holds_its_lock(), 10)
    assert server.get("/healthz").json()["status"] == "ok"
    assert len(github.own_comments(number)) == 1


def test_two_workers_never_race_on_one_issue(github, postgres, deployment):
    deployment.env["DATABASE_URL"] = postgres.new_database()
    server, *workers = (
        deployment.start(*kind) for kind in (["serve", "--no-worker"], ["worker"], ["worker"])
    )
    for worker in workers:
        worker.wait_for("worker started")
    numbers = [github.open_issue(TITLE, BODY) for _ in range(4)]
    for seconds in range(4, 9):
        for number in numbers:
            github.edit_issue(number, body=BODY.replace("3.0 s", f"{seconds}.0 s"))

    server.deliver(*github.take_deliveries())
    eventually(lambda: is_at_rest(server))

    for number in numbers:
        [comment] = github.own_comments(number)
        assert "4.00×" in comment
    assert len(github.sent("POST .*/labels")) == len(numbers)


def test_an_issue_opened_during_downtime_is_triaged_at_the_next_start(github, deployment):
    first = deployment.start("serve")
    first.wait_for("worker started")
    first.stop()
    number = github.open_issue(TITLE, BODY)

    deployment.start("worker")

    eventually(lambda: is_triaged(github, number))


def test_an_outage_of_the_database_gives_503_and_then_passes(github, postgres, deployment):
    with Postgres() as database:
        deployment.env["DATABASE_URL"] = database.new_database()
        server = deployment.start("serve")
        number = github.open_issue(TITLE, BODY)
        deliveries = github.take_deliveries()
        assert server.get("/healthz").status_code == 200

        database.stop()
        assert server.deliver(*deliveries) == [503]
        assert server.get("/healthz").status_code == 503
        assert "triage_database_up 0.0" in server.get("/metrics").text

        database.start()
        assert server.deliver(*deliveries) == [202]
        eventually(lambda: is_triaged(github, number), what=server.log.read_text)


@pytest.mark.parametrize("table", ["workers", "dbos.application_versions", "dbos.workflow_schedules"])
def test_a_worker_that_is_starting_waits_out_an_outage(github, postgres, deployment, table):
    deployment.env["DATABASE_URL"] = url = postgres.new_database()
    migrate_queue(engine := open_database(url))
    blocked = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted"
    with engine.begin() as connection:
        connection.exec_driver_sql(f"LOCK TABLE {table}")
        server = deployment.start("serve")
        eventually(lambda: connection.exec_driver_sql(blocked).all(), what=server.log.read_text)
    engine.dispose()
    server.wait_for("worker started")
    number = open_and_deliver(github, server)
    eventually(lambda: is_triaged(github, number), what=server.log.read_text)


def test_a_worker_that_waits_for_its_database_stops_when_asked(deployment):
    with Postgres() as database:
        deployment.env["DATABASE_URL"] = url = database.new_database()
        migrate_queue(engine := open_database(url))
        connection = engine.connect()
        connection.exec_driver_sql("LOCK TABLE workers")
        server = deployment.start("serve")
        blocked = "SELECT pid FROM pg_locks WHERE NOT granted"
        eventually(lambda: connection.exec_driver_sql(blocked).all(), what=server.log.read_text)
        database.stop()
        connection.invalidate()
        server.wait_for("the worker waits for the database")
        server.stop()
        database.start()
    assert "stopped" in [entry["message"] for entry in server.entries()]


def test_jobs_cut_off_by_a_full_disk_go_on_by_themselves_once(github, deployment):
    deployment.configure(QUICK_TOML + "[jobs]\nretry_seconds = 0.1\n")
    github.fail("POST .*/comments", "slow")
    server = deployment.start("serve")
    server.wait_for("worker started")
    numbers = [open_and_deliver(github, server) for _ in range(3)]
    eventually(lambda: github.sent("POST .*/comments"))

    with refusing_writes([server.popen.pid]):
        eventually(lambda: github.sent("POST .*/comments")[0].status)
        assert server.get("/healthz").status_code == 503
        assert "triage_database_writable 0.0" in server.get("/metrics").text
        time.sleep(1)  # for the jobs to meet it

    numbers.append(open_and_deliver(github, server))
    github.edit_issue(numbers[0], body=BODY.replace("3.0 s", "4.0 s"))
    server.deliver(*github.take_deliveries())
    eventually(lambda: all(is_triaged(github, number) for number in numbers) and is_at_rest(server))
    assert "resumed jobs" in server.log.read_text()
    assert [len(github.own_comments(number)) for number in numbers] == [1] * 4
    assert "2.00×" in github.own_comments(numbers[0])[0]
    assert server.get("/healthz").json()["status"] == "ok"


def test_a_schedule_that_is_turned_off_is_deleted(deployment):
    def schedules_with(retrain):
        deployment.configure(QUICK_TOML + f'[learning]\nretrain = "{retrain}"\n')
        worker = deployment.start("worker")
        worker.wait_for("worker started")
        worker.stop()
        with closing(sqlite3.connect(os.environ["DATABASE_URL"].removeprefix("sqlite:///"))) as database:
            return {name for (name,) in database.execute("SELECT schedule_name FROM workflow_schedules")}

    assert schedules_with("0 3 * * 0") - schedules_with("") == {"retrain"}


def test_a_port_in_use_is_one_line(deployment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        deployment.env["PORT"] = str(taken.getsockname()[1])
        server = deployment.start("serve")

        assert server.popen.wait(60) == 2
    assert server.log.read_text().splitlines()[-1].startswith("llvm-triage: HOST, PORT: cannot listen")


def test_the_procfile_runs_under_honcho(github, deployment):
    deployment.env |= {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}", "HOST": "127.0.0.1"}
    honcho = ["--procfile", ROOT / "Procfile", "--env", os.devnull]
    assert deployment.start(*honcho, "start", "release", program="honcho").popen.wait(60) == 0
    deployment.env["PORT"] = str(free_port())
    running = deployment.start(*honcho, "start", "web", "worker", program="honcho", stdin=subprocess.DEVNULL)
    try:
        number = open_and_deliver(github, running)
        eventually(lambda: is_triaged(github, number), what=running.log.read_text)
    finally:
        running.stop()
