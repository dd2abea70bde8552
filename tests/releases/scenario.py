"""What happens to a release before its snapshot: some work is finished, and then it is killed mid-job."""

import json
import sys

from bot.store.database import make_engine
from tests.releases.samples import SAMPLES
from tests.support.harness import BODY, TITLE
from tests.support.histories import labelled
from tests.support.service import QUICK_TOML, eventually

CORRECTED_SLOWDOWN = 2.5
STRANGER = "stranger"
# So that what is left undone stays undone until the snapshot.
SETTINGS = f"""{QUICK_TOML}
[labels]
grace_seconds = 300
[jobs]
retry_seconds = 300
worker_timeout_seconds = 300
catch_up_days = 0
"""
# Each meets its fault in this request. A "slow" one is carried out, but only after the worker has died.
INTERRUPTED = {
    "killed_between_label_and_comment": ("POST .*/issues/{}/comments", "timeout"),
    "killed_after_comment": ("POST .*/issues/{}/comments", "slow"),
    "killed_after_label": ("POST .*/issues/{}/labels", "slow"),
    "killed_after_dispatch": ("POST .*/dispatches", "slow"),
}


class Scenario:
    def __init__(self, checkout, deployment, github, run_plan):
        self.checkout, self.deployment, self.github, self.run_plan = checkout, deployment, github, run_plan
        self.issues = {}

    def play(self):
        """Returns the number of each issue, by what happened to it."""
        self._load_examples()
        self._learn_labels()
        self.server, self.worker = self._start("serve", "--no-worker"), self._start_worker()
        self._recheck("rechecked")
        self._finish_run("rechecked")  # the run that confirms it
        self._finish_some_work()
        self._recheck("recheck_unconfirmed")  # its confirmation waits for the run that is under way
        overtaken = self._leave_approvals()
        self._leave_delayed_jobs()
        self._die_mid_job()
        self._open("only_received")
        self._deliver(*overtaken)
        self.server.stop()
        self._finish_run("rerun_under_way")
        return self.issues

    def _load_examples(self):
        """With the real model. They bring vectors, pull requests, fixes, sent digests and a parked job."""
        self.checkout.python("-m", "examples.load", env={"DATABASE_URL": self.deployment.env["DATABASE_URL"]})

    def _learn_labels(self):
        history = [one.model_dump(include={"number", "title", "body", "labels"}) for one in labelled(90)]
        lines = "\n".join(map(json.dumps, history))
        self.checkout.python("-m", "bot", "import", "-", env=self.deployment.env, stdin=lines)
        self.checkout.python("-m", "bot", "train", env=self.deployment.env)

    def _finish_some_work(self):
        self._open("triaged")
        self._settle()
        self._open("corrected")
        self._command("corrected", f"/triage slowdown={CORRECTED_SLOWDOWN}")
        for name in ("rerun_done", "rerun_under_way"):
            self._open_crash(name)
            self._command(name, "/reproduce good=14 bad=19")
            self.github.start_run(self._run_of(name))
        self._finish_run("rerun_done")
        self._settle()

    def _recheck(self, name):
        """Of a crash that 15 has and 19 does not."""
        self._open(name, SAMPLES["crash"].title, SAMPLES["crash"].body.replace("> 14", "== 15"))
        for command in ("/reproduce good=14 bad=15", "/reproduce recheck"):
            self._command(name, command)
            self._finish_run(name)
            self._settle()

    def _leave_approvals(self):
        """Returns the deliveries of a command that its cancellation overtook."""
        for name in ("plan_shown", "edited_after_plan"):
            self._open_crash(name)
            self._command(name, "/reproduce plan")
        edited = SAMPLES["crash"].body.replace("return 0", "return 1")
        self.github.edit_issue(self.issues["edited_after_plan"], body=edited)
        self._command("triaged", "/reproduce", by=STRANGER)
        self._open_crash("cancelled")
        self._settle()
        self.github.comment(self.issues["cancelled"], "/reproduce", by="maintainer")
        overtaken = self.github.take_deliveries()
        self._command("cancelled", "/reproduce cancel")
        return overtaken

    def _leave_delayed_jobs(self):
        self._open("waiting_for_labeler", labels=())
        self.github.fail(f"POST .*/issues/{self._open('to_retry')}/labels", "502")
        self._open_crash("killed_after_dispatch")
        self._settle()

    def _die_mid_job(self):
        """A worker sends one request at a time, so each interruption takes a worker of its own."""
        github, stalled = self.github, []
        github.stall_seconds = 10
        github.requests.clear()
        for name, (request, fault) in INTERRUPTED.items():
            self.worker = self.worker or self._start_worker()
            if name in self.issues:
                github.comment(self.issues[name], "/reproduce good=14 bad=19", by="maintainer")
            stalled.append(request.format(self.issues.get(name) or self._open(name)))
            github.fail(stalled[-1], fault)
            self._deliver()
            [exchange] = eventually(lambda: github.sent(stalled[-1]))
            if len(stalled) == len(INTERRUPTED):
                self._fill_the_queue()
            self._kill_worker()
            assert not exchange.status, "the worker was killed too late; record again"
        eventually(lambda: all(github.sent(request)[0].status for request in stalled))

    def _fill_the_queue(self):
        """Three jobs take the worker's other slots and wait for GitHub, so the fourth is not begun."""
        for name in ("begun_1", "begun_2", "begun_3", "queued"):
            self._open(name)
        self._deliver()
        eventually(lambda: not self._sql("SELECT id FROM inbox WHERE workflow_id IS NULL"))

    def _kill_worker(self):
        self.worker.kill()
        self.worker = None
        # As if it had been on another machine, so that the next worker does not see at once that it is dead.
        self._sql("UPDATE workers SET machine = 'recorder' RETURNING id")

    def _sql(self, statement):
        engine = make_engine(self.deployment.env["DATABASE_URL"])
        with engine.begin() as connection:
            rows = connection.exec_driver_sql(statement).all()
        engine.dispose()
        return rows

    def _start(self, *arguments):
        return self.deployment.start(
            "-m", "bot", *arguments, program=sys.executable, cwd=self.checkout.folder
        )

    def _start_worker(self):
        worker = self._start("worker")
        worker.wait_for("worker started")
        return worker

    def _open(self, name, title=TITLE, body=BODY, **details):
        self.issues[name] = self.github.open_issue(title, body, number=101 + len(self.issues), **details)
        return self.issues[name]

    def _open_crash(self, name):
        self._open(name, SAMPLES["crash"].title, SAMPLES["crash"].body)

    def _command(self, name, text, by="maintainer"):
        self._settle()
        self.github.comment(self.issues[name], text, by=by)
        self._settle()

    def _run_of(self, name):
        return runs_on(self.github, self.issues[name])[-1]["id"]

    def _finish_run(self, name):
        run = self._run_of(name)
        self.github.finish_run(run, result=self.run_plan(self.github.runs[run]["inputs"]["plan"]))

    def _deliver(self, *more):
        """Leaves out the echoes of the bot's own writes, whose jobs would cover for a lost one."""
        deliveries = [one for one in self.github.take_deliveries() if one.payload["sender"]["type"] != "Bot"]
        assert all(status < 300 for status in self.server.deliver(*deliveries, *more))

    def _settle(self):
        settle(self.server, self.github)


def runs_on(github, number):
    return [run for run in github.runs.values() if run["inputs"]["request_id"].startswith(f"{number}-")]


def settle(server, github):
    """Delivers webhooks until no job is due."""

    def is_at_rest():
        assert all(status < 300 for status in server.deliver(*github.take_deliveries()))
        return server.get("/healthz").json()["due"] == 0 and not github.outbox

    eventually(is_at_rest, what=server.log.read_text)
