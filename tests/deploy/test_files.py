"""The files in deploy/, checked with the tools that read them."""

import json
import shutil
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bot.github.credentials import TO_RERUN, TO_TRIAGE
from bot.settings.server import Environment, load_settings
from bot.web.deliveries import EVENTS
from tests.support.needs import ROOT, need_program
from tests.support.service import COMMAND

DEPLOY = ROOT / "deploy"


def test_the_app_asks_for_what_the_bot_uses_and_no_more():
    manifest = json.loads((DEPLOY / "github-app.json").read_text())
    assert manifest["default_permissions"] == TO_TRIAGE | TO_RERUN
    assert set(manifest["default_events"]) == set(EVENTS)
    assert manifest["redirect_url"].startswith("http://127.0.0.1:")


def test_the_example_settings_load_as_a_dry_run(monkeypatch):
    for line in (DEPLOY / "triage.env.example").read_text().splitlines():
        if line.startswith("TRIAGE_"):
            name, _, value = line.partition("=")
            assert name.removeprefix("TRIAGE_").lower() in Environment.model_fields
            monkeypatch.setenv(name, value)
    monkeypatch.setenv("TRIAGE_CONFIG", str(DEPLOY / "triage.toml"))
    assert load_settings().env.dry_run


@pytest.mark.parametrize("key_file", ["", "github-app.pem"])
def test_compose_gives_both_processes_the_database_and_the_key(tmp_path, key_file):
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy")
    filled_in = f"POSTGRES_PASSWORD=word\nGITHUB_APP_KEY_FILE={key_file}\n"
    (folder / ".env").write_text((DEPLOY / "triage.env.example").read_text() + filled_in)
    command = [need_program("docker-compose"), "config", "--format", "json"]
    project = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    for service in (project["services"][name] for name in ("web", "worker")):
        assert service["environment"]["DATABASE_URL"] == "postgresql://triage:word@database/triage"
        assert [secret["target"] for secret in service["secrets"]] == ["/run/secrets/github-app.pem"]
    assert project["secrets"]["github-app.pem"]["file"] == (
        str(folder / key_file) if key_file else "/dev/null"
    )


@pytest.mark.parametrize("unit", sorted((DEPLOY / "systemd").iterdir()), ids=lambda unit: unit.stem)
def test_systemd_accepts_the_unit(unit, tmp_path):
    copy = tmp_path / unit.name
    copy.write_text(unit.read_text().replace("/opt/llvm-triage/bin/llvm-triage", str(COMMAND)))
    done = subprocess.run([need_program("systemd-analyze"), "verify", copy], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr


def test_systemd_accepts_the_timer_for_nightlies(tmp_path):
    for unit in DEPLOY.glob("runner/llvm-triage-nightly.*"):
        text = unit.read_text().replace("/opt/llvm-triage-runner/bin/llvm-triage", str(COMMAND))
        (tmp_path / unit.name).write_text(text)
    units = [tmp_path / f"llvm-triage-nightly.{kind}" for kind in ("timer", "service")]
    done = subprocess.run([need_program("systemd-analyze"), "verify", *units], capture_output=True, text=True)
    assert done.returncode == 0 and "llvm-triage-nightly" not in done.stderr


def test_the_lock_file_satisfies_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = (
        line.split("==") for line in (ROOT / "requirements.lock").read_text().splitlines() if "==" in line
    )
    locked = {canonicalize_name(name): version for name, version in pins}
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        assert locked[canonicalize_name(wanted.name)] in wanted.specifier
