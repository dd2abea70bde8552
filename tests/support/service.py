"""The installed command as a real process, with DBOS running its jobs."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.support.embedding import NO_MODEL_TOML
from tests.support.needs import skip_if_quick

SECRET = "webhook-secret"
COMMAND = Path(sys.executable).with_name("llvm-triage")
# Without waits, and without the model, whose import would take most of a test's time.
QUICK_TOML = NO_MODEL_TOML + "[github]\nseconds_between_writes = 0\n"


def eventually(probe, seconds=90, what=None):
    """The probe's first true answer. The deadline only ends a hung test."""
    deadline = time.monotonic() + seconds
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"never happened: {what() if what else probe}"
        time.sleep(0.05)
    return answer


@contextmanager
def refusing_writes(process_ids, user=None):
    """As on a full disk, every write to a file fails in these processes, which belong to `user`."""

    def limit(size):
        for pid in process_ids:
            done = subprocess.run(
                ["prlimit", f"--pid={pid}", f"--fsize={size}:"], user=user, capture_output=True
            )
            assert done.returncode == 0 or b"No such process" in done.stderr, done.stderr

    limit(0)
    try:
        yield
    finally:
        limit("unlimited")


class Process:
    def __init__(self, arguments, env, log, **options):
        self.log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(arguments, env=env, stdout=file, stderr=file, **options)

    def wait_for(self, pattern, seconds=90):
        def found():
            alive = self.popen.poll() is None
            match = re.search(pattern, self.log.read_text())
            assert match or alive, self.log.read_text()
            return match

        return eventually(found, seconds, what=self.log.read_text)

    @property
    def url(self):
        if not hasattr(self, "_url"):
            self._url = self.wait_for(r"listening on (http://[\d.:]+)/")[1]
        return self._url

    def entries(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def get(self, path):
        return requests.get(self.url + path, timeout=30)

    def deliver(self, *deliveries):
        return [
            requests.post(
                f"{self.url}/webhook", one.body, headers=one.headers(SECRET), timeout=30
            ).status_code
            for one in deliveries
        ]

    def stop(self, how=signal.SIGTERM):
        self.popen.send_signal(how)
        return self.popen.wait(60)

    def kill(self):
        self.stop(signal.SIGKILL)


class Deployment:
    """Starts processes that share their settings, and ends those that are left."""

    def __init__(self, folder, env, toml=QUICK_TOML):
        self._folder, self._started = folder, []
        self.env = {
            "TRIAGE_WEBHOOK_SECRET": SECRET,
            "TRIAGE_CONFIG": str(folder / "triage.toml"),
            "PORT": "0",
        } | env
        self.configure(toml)

    def configure(self, toml):
        Path(self.env["TRIAGE_CONFIG"]).write_text(toml)

    def start(self, *arguments, program=COMMAND, **options):
        skip_if_quick()
        log = self._folder / f"process-{len(self._started)}.log"
        # Never a real deployment's credentials or address.
        env = {name: value for name, value in os.environ.items() if not name.startswith(("TRIAGE_", "HOST"))}
        self._started.append(Process([program, *arguments], env | self.env, log, **options))
        return self._started[-1]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self._started:
            process.kill()
