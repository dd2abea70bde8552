import time

import pytest

from bot.runner.build import Build
from bot.runner.job import rerun
from bot.runner.toolchains.catalog import Toolchain
from bot.runner.workbench import Supplies, Workbench
from bot.settings.runner import RunnerSettings
from tests.support.file_server import file_server, make_certificate
from tests.support.needs import need_program
from tests.support.reruns import INSTALLED, plan_for, release


@pytest.fixture
def configure(tmp_path):
    """Settings for a runner with four installed releases, their SDKs and no GPU, whatever else there is."""
    need_program("bwrap")
    release(19)
    (tmp_path / "cache").mkdir(exist_ok=True)
    for name in ("sdks", "probes"):
        (tmp_path / "cache" / name).symlink_to(INSTALLED / name)

    def settings(**changes):
        timing = {"lock_file": tmp_path / "timing.lock", **changes.pop("timing", {})}
        # Trying every build unasked would multiply the time of each test.
        limits = {"quick_all_seconds": 0, **changes.pop("limits", {})}
        usual = {
            "releases": [str(release(number)) for number in (14, 15, 19, 22)],
            "cache": tmp_path / "cache",
            "upstream": str(tmp_path / "upstream"),
            "allowed_origins": [],
            "gpus": [],
            "cuda": tmp_path / "no-cuda",
            "rocm": tmp_path / "no-rocm",
        }
        return RunnerSettings.model_validate(usual | changes | {"timing": timing, "limits": limits})

    return settings


@pytest.fixture
def reproduce(configure):
    def run(title, body, settings=None, **options):
        return rerun(plan_for(title, body, **options), settings or configure())

    return run


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    need_program("openssl")
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def server(certificate, tmp_path, monkeypatch):
    """It serves the repositories in `tmp_path` too."""
    for name in ("REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO"):
        monkeypatch.setenv(name, str(certificate))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with file_server(certificate, tmp_path) as started:
        yield started


@pytest.fixture
def online(configure, server):
    """Settings that allow `server`, and nothing else."""
    return lambda **more: configure(allowed_origins=[server.url], gist_api=f"{server.url}/gists", **more)


@pytest.fixture
def build(configure, tmp_path):
    """A release's sandbox, with `files` in its folder."""

    def make(number, files=None, settings=None, **bench):
        (sources := tmp_path / "sources").mkdir()
        for name, text in (files or {}).items():
            (sources / name).write_text(text)
        settings = settings or configure()
        workbench = Workbench(
            settings, sources, time.monotonic() + 600, Supplies(settings, tmp_path), **bench
        )
        return Build(Toolchain(str(number), release(number)), (), "bad", tmp_path / "side", workbench)

    return make
