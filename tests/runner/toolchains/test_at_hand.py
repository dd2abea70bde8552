"""The builds that a runner has ready, and what their probes say."""

from datetime import date

from bot.runner.toolchains.catalog import ReadyBuild, Toolchains
from bot.runner.toolchains.probes import probe_compiler
from bot.settings.runner import RunnerSettings
from tests.runner.toolchains.conftest import made_up_clang
from tests.support.assertion_builds import assertion_build

SHA = "0123456789abcdef0123456789abcdef01234567"


def made_up(folder, version):
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    (folder / "bin/clang").write_text(made_up_clang(version))
    (folder / "bin/clang").chmod(0o755)
    return folder


def test_builds_are_at_hand_once_and_oldest_first(tmp_path):
    installed = {
        "9": "9.0.1",
        "nightly-20251130": "22.0.0git",
        "22": "22.1.8",
        "22-assertions": "22.1.6",
        "nightly-20261229": "24.0.0git",
        "nightly-20261230": f"24.0.0git (https://github.com/llvm/llvm-project.git {SHA})",
    }
    for name, version in installed.items():
        made_up(tmp_path / "releases" / name, version)
    made_up(tmp_path / "toolchains" / SHA, "23.0.0git")
    named = {
        "newest": tmp_path / "releases/22",
        "a-vendors": made_up(tmp_path / "vendor", "22.1.0"),
        "work": made_up(tmp_path / "work", "23.0.0git"),
        "gone": tmp_path / "gone",
    }
    toolchains = Toolchains(RunnerSettings(cache=tmp_path, releases=(), toolchains=named))
    names = list(installed)
    assert [build.name for build in toolchains.at_hand()] == [*names[:4], "a-vendors", "work", *names[4:]]
    assert toolchains.at_hand()[-1] == ReadyBuild(names[-1], 24, SHA, date(2026, 12, 30), assertions=False)
    with toolchains.open("nightly", 1) as newest:
        assert newest.folder.name == "nightly-20261230"


def test_a_folder_without_clang_is_probed_by_its_own_tools(tmp_path):
    settings = RunnerSettings(cache=tmp_path, releases=(), toolchains={"ir": assertion_build(21)})
    assert Toolchains(settings).at_hand() == [ReadyBuild("ir", 21, None, None, assertions=True)]


def test_a_program_that_is_rebuilt_in_place_is_probed_again(tmp_path):
    settings, folder = RunnerSettings(cache=tmp_path), made_up(tmp_path / "tree", "23.0.0git")
    for kind, expected in (("build", False), ("build with assertions", True)):
        (folder / "bin/llc").write_text(f"#!/bin/sh\necho LLVM version 23.0.0git; echo Optimized {kind}.")
        (folder / "bin/llc").chmod(0o755)
        assert probe_compiler(folder, settings).has_assertions("llc") == expected
