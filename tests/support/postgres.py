"""A real PostgreSQL of our own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

MEMORY = Path("/dev/shm")


def find_pg_ctl():
    on_path = shutil.which("pg_ctl")
    return Path(on_path) if on_path else max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, durable=False):
        self._options = "" if durable else "-c fsync=off"
        # Making and dropping a database for each test is slow on a disk.
        roomy = MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 2**30
        self._parent = MEMORY if roomy and not durable else None
        # It refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="triage-postgres-", dir=self._parent))
        self._port = free_port()
        if self.user:
            shutil.chown(self._folder, self.user)
        self._control("init", "-o", "-U triage -A trust -E UTF8 --no-locale --no-sync")
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} {self._options}"
        self._control("start", "-l", str(self._folder / "log"), "-o", options)

    def stop(self):
        self._control("stop", "-m", "fast")

    def process_ids(self):
        server = psutil.Process(int((self._folder / "data/postmaster.pid").read_text().split()[0]))
        return [one.pid for one in (server, *server.children())]

    def restart(self):
        """Whether or not it is still running."""
        with suppress(subprocess.CalledProcessError):
            self._control("stop", "-m", "immediate")
        self.start()

    def new_database(self, copy_of="template1"):
        name = f"triage_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {copy_of.rpartition('/')[2]}")
        return self._url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _url(self, name):
        return f"postgres://triage@127.0.0.1:{self._port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _control(self, *arguments):
        command = [find_pg_ctl(), "-w", "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
