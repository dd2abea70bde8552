"""GitHub's manifest flow, with `requests` as the browser."""

import html
import json
import re

import pytest
import requests

from tests.support.cli import run_cli
from tests.support.needs import ROOT
from tests.support.postgres import free_port

MANIFEST = ROOT / "deploy/github-app.json"


def test_the_flow_ends_in_settings_that_doctor_accepts(github, deployment, tmp_path, monkeypatch):
    back = f"http://127.0.0.1:{free_port()}/registered"
    (tmp_path / "app.json").write_text(json.dumps(json.loads(MANIFEST.read_text()) | {"redirect_url": back}))
    deployment.configure(f'[github]\nweb_url = "{github.url}"\n')
    command = deployment.start("register", "app.json", "--url", "https://bot.example/", cwd=tmp_path)
    page = requests.get(command.wait_for(r"Open (\S+)")[1], timeout=30).text
    action, manifest = (html.unescape(re.search(f' {name}="(.*?)"', page)[1]) for name in ("action", "value"))

    assert requests.get(f"{back}?code=abc&state=forged", timeout=30).status_code == 403
    assert requests.post(action, {"manifest": manifest}, timeout=30).url.endswith("/installations/new")

    assert command.popen.wait(60) == 0 and "made-by-github" not in command.log.read_text()
    assert github.manifest["hook_attributes"] == {"url": "https://bot.example/webhook"}
    assert (tmp_path / "github-app.pem").stat().st_mode & 0o777 == 0o600
    monkeypatch.setenv("TRIAGE_GITHUB_API_URL", github.url)
    for line in (tmp_path / "github-app.env").read_text().splitlines():
        monkeypatch.setenv(*line.split("=", 1))
    assert "accepted for llvm/llvm-project" in run_cli("doctor").stdout


@pytest.mark.parametrize(
    ("file", "url", "cause"),
    [
        (MANIFEST, "bot.example", "--url"),
        ("absent.json", "https://bot.example", "No such file"),
        (ROOT / "Procfile", "https://bot.example", "not a JSON object"),
    ],
)
def test_bad_input_is_refused_at_once(tmp_path, monkeypatch, file, url, cause):
    monkeypatch.chdir(tmp_path)
    done = run_cli("register", file, "--url", url)
    assert done.returncode == 2 and cause in done.stderr


def test_an_earlier_key_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "github-app.pem").write_text("precious")
    assert "exists already" in run_cli("register", MANIFEST, "--url", "https://bot.example").stderr
