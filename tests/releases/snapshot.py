"""A release's database and the fake GitHub at one moment, saved as text and brought back."""

import base64
import gzip
import itertools
import json
import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta

import psycopg

from tests.support.postgres import find_pg_ctl

# Long enough for a dead worker to be noticed and for every delayed job to be due.
DOWNTIME = timedelta(minutes=10)
_GITHUB_URL = "http://fake-github.invalid"
_BY_NUMBER = ("issues", "comments", "events", "reactions", "runs")
_ISO_TIME = re.compile(r"(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d:\d\d)")
# A number before a blob is the id of a page of the full-text index.
_MILLISECONDS = re.compile(r"(?<![\w.])\d{13}(?![\w.]|,X')")


def save(path, database_url, github, issues):
    world = {name: getattr(github, name) for name in _BY_NUMBER}
    world["artifacts"] = {run: base64.b64encode(data).decode() for run, data in github.artifacts.items()}
    text = json.dumps(
        {
            "at": datetime.now(UTC).timestamp(),
            "issues": issues,
            "sql": _dump(database_url),
            "world": world,
            "next_id": next(github._ids),
        }
    )
    path.write_bytes(gzip.compress(text.replace(github.url, _GITHUB_URL).encode(), mtime=0))


def restore(path, database_url, github):
    """Returns the scenario's issue numbers. All times move, so that no deadline depends on today's date."""
    text = gzip.decompress(path.read_bytes()).decode().replace(_GITHUB_URL, github.url)
    age = datetime.now(UTC).timestamp() - json.loads(text)["at"]
    saved = json.loads(_moved(text, round(age - DOWNTIME.total_seconds())))
    _load(database_url, saved["sql"])
    for name in _BY_NUMBER:
        getattr(github, name).update({int(key): value for key, value in saved["world"][name].items()})
    github.artifacts.update(
        {int(run): base64.b64decode(data) for run, data in saved["world"]["artifacts"].items()}
    )
    github._ids = itertools.count(saved["next_id"])
    return saved["issues"]


def _moved(text, seconds):
    def moved(match):
        moment = datetime.fromisoformat(f"{match[1]}T{match[3]}") + timedelta(seconds=seconds)
        return moment.isoformat(match[2])

    # DBOS counts in milliseconds since the epoch.
    return _MILLISECONDS.sub(lambda match: str(int(match[0]) + 1000 * seconds), _ISO_TIME.sub(moved, text))


def _dump(url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            [mode] = connection.execute("PRAGMA journal_mode").fetchone()
            # The full-text index is dumped twice: as these rows, and as the tables behind them.
            dump = (one for one in connection.iterdump() if not one.startswith('INSERT INTO "search_index" '))
            return "\n".join([f"PRAGMA journal_mode={mode};", *dump])
    pg_dump = find_pg_ctl().resolve().with_name("pg_dump")
    sql = subprocess.check_output([pg_dump, "--inserts", "--no-owner", "--no-privileges", url], text=True)
    return re.sub(r"^\\(un)?restrict .*", "", sql, flags=re.MULTILINE)  # only psql knows these


def _load(url, sql):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(sql)
    else:
        with psycopg.connect(url) as connection:
            connection.execute(sql)
