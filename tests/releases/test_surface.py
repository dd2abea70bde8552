"""Whatever a release offered is still there. More may be."""

from bot.settings.config import Config
from bot.settings.loader import load_file
from bot.settings.runner import load_runner_settings
from tests.releases.probe import surface
from tests.support.embedding import NO_MODEL_TOML


def test_every_name_command_flag_route_setting_key_and_metric_is_kept(release, tmp_path, monkeypatch):
    (tmp_path / "triage.toml").write_text(NO_MODEL_TOML)
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))
    lost = set(release.surface.read_text().splitlines()) - set(surface())
    # Of a plan, only the format is promised.
    lost = {line for line in lost if "--plan --json`" not in line or line.endswith("prints format")}
    assert not lost, "\n".join(sorted(lost))


def test_the_shipped_settings_files_load(release):
    assert load_file(release.shipped / "triage.toml", Config).labels.enabled
    assert load_runner_settings(release.shipped / "runner.toml").limits.memory_megabytes == 8192
