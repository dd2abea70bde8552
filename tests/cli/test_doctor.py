import pytest

from tests.support.cli import run_cli
from tests.support.embedding import NO_MODEL_TOML, real_model
from tests.support.fake_github.world import RUNNERS


@pytest.fixture
def deployed(github, monkeypatch):
    real_model()
    extra = {"TRIAGE_WEBHOOK_SECRET": "webhook-secret", "TRIAGE_RUNNER_REPOSITORY": RUNNERS}
    for name, value in (github.app_env | extra).items():
        monkeypatch.setenv(name, value)


def failures():
    done = run_cli("doctor")
    lines = done.stdout.splitlines()
    failed = [place for place, line in enumerate(lines) if line.startswith("fail")]
    assert done.returncode == (1 if failed else 0)
    assert all("→" in lines[place + 1] for place in failed)
    return [lines[place].removeprefix("fail").strip() for place in failed]


def test_a_sound_installation_passes_and_nothing_is_written(deployed, github):
    assert failures() == []
    assert not github.writes


@pytest.mark.parametrize(
    ("value", "mode"), [("", "mode: dry run"), ("0", "mode: live: the bot writes to llvm/")]
)
def test_the_mode_is_named(deployed, monkeypatch, value, mode):
    monkeypatch.setenv("TRIAGE_DRY_RUN", value)
    assert mode in run_cli("doctor").stdout


def test_each_fault_is_named_with_its_remedy(deployed, github, monkeypatch, tmp_path):
    (tmp_path / "triage.toml").write_text(NO_MODEL_TOML)
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))
    monkeypatch.delenv("TRIAGE_WEBHOOK_SECRET")
    github.permissions["issues"] = "read"
    github.labels.remove("cuda")
    github.private.clear()
    github.workflows.clear()

    assert [line.partition(":")[0] for line in failures()] == [
        *("webhook", "permissions", "labels", "runners", "workflow", "model")
    ]


def test_wrong_credentials_fail(deployed, monkeypatch):
    monkeypatch.setenv("TRIAGE_GITHUB_APP_ID", "999")
    assert ["401" in line for line in failures()] == [True, True]


@pytest.mark.parametrize("key", ["/no/such/key.pem", "-----BEGIN PRIVATE KEY-----\nhunter2"])
def test_a_bad_key_is_one_line_that_does_not_quote_it(deployed, monkeypatch, key):
    monkeypatch.setenv("TRIAGE_GITHUB_APP_KEY", key)
    done = run_cli("doctor")
    assert done.returncode == 2
    assert done.stderr.startswith("llvm-triage: TRIAGE_GITHUB_APP_KEY: ") and "hunter2" not in done.stderr


def test_the_key_may_be_a_path_or_one_line(deployed, github, monkeypatch, tmp_path):
    pem = github.app_env["TRIAGE_GITHUB_APP_KEY"]
    (tmp_path / "key.pem").write_text(pem)
    for key in (str(tmp_path / "key.pem"), pem.replace("\n", "\\n")):
        monkeypatch.setenv("TRIAGE_GITHUB_APP_KEY", key)
        assert failures() == []
