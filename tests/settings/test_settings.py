import json
import logging

import pytest

from bot.cli.logs import JsonFormatter
from bot.settings.server import load_settings
from tests.support.cli import run_cli


def refusal():
    done = run_cli("migrate")
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "eighty"),
        ("DATABASE_URL", "mysql://user:hunter2@127.0.0.1/triage"),
        ("DATABASE_URL", "sqlite:////dev/null/triage.sqlite"),
        ("TRIAGE_REPOSITORY", "llvm-project"),
        ("TRIAGE_DRY_RUN", "perhaps"),
        ("TRIAGE_GITHUB_APP_ID", "12345"),
    ],
)
def test_a_bad_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert refusal().startswith(f"llvm-triage: {name}") and "hunter2" not in refusal()


@pytest.mark.parametrize("value", [None, "", "1", "true", "false", "off", "0"])
def test_only_0_ends_the_dry_run(monkeypatch, value):
    monkeypatch.setenv("TRIAGE_GITHUB_TOKEN", "only-for-sync")
    if value is not None:
        monkeypatch.setenv("TRIAGE_DRY_RUN", value)
    env = load_settings().env
    assert env.dry_run == (value != "0")
    assert env.mode.startswith("live: " if value == "0" else "dry run: ")


@pytest.mark.parametrize(
    ("toml", "place"),
    [
        ("[labels]\nenabeld = false", "labels.enabeld: unknown key"),
        ("[jobs]\nattempts = 0", "jobs.attempts"),
        ("[labels\n", "line 1"),
        ('[learning]\nretrain = "weekly"', "learning.retrain"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_is_named_with_the_place(monkeypatch, tmp_path, toml, place):
    path = tmp_path / "triage.toml"
    if toml:
        path.write_text(toml)
    monkeypatch.setenv("TRIAGE_CONFIG", str(path))
    assert str(path) in refusal() and place in refusal()


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "triage.sqlite").write_text("Notes, not a database. " * 100)
    assert "not a database" in refusal()
    assert (tmp_path / "triage.sqlite").read_text().startswith("Notes")


def test_logs_are_one_line_of_json_without_secrets(monkeypatch):
    monkeypatch.setenv("TRIAGE_WEBHOOK_SECRET", "hunter2")
    error = ValueError("hunter2\nghs_hunter3 postgresql://triage:hunter4@database/triage")
    record = logging.makeLogRecord(
        {"msg": "failed: %s", "args": (error,), "exc_info": (ValueError, error, None), "number": 7}
    )

    [line] = JsonFormatter(load_settings().env).format(record).splitlines()

    assert "hunter" not in line
    assert json.loads(line)["number"] == 7 and "ValueError" in json.loads(line)["exception"]
