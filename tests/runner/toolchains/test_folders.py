"""Folders as toolchains, and assertions as a property of the tool that runs."""

import json
import shutil

import pytest

from bot.model.errors import InputError
from bot.readers.commands.reproduce import parse_command
from bot.runner.toolchains.catalog import Toolchains
from bot.runner.toolchains.survey import survey
from tests.support.assertion_builds import assertion_build
from tests.support.cli import run_cli
from tests.support.needs import need_program, shared
from tests.support.reruns import fence, plan_for, release, wrapped_toolchain

ASSERTION = '{tool}: X.cpp:1: void f(): Assertion `x && "never"\' failed.'


@pytest.fixture
def command(tmp_path, monkeypatch):
    """`llvm-triage reproduce`, on a runner with no toolchain of its own."""
    need_program("bwrap")
    (tmp_path / "triage.toml").write_text(
        f'[runner]\nreleases = []\ncache = "{tmp_path}/cache"\nupstream = "{tmp_path}/upstream"\n'
        "gpus = []\nallowed_origins = []\n[runner.limits]\nquick_explain_seconds = 0\n"
    )
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))
    monkeypatch.chdir(tmp_path)
    return lambda report, *arguments: run_cli("reproduce", "-", *arguments, stdin=report.encode())


@pytest.fixture
def overlay(tmp_path):
    """A clang without assertions, and an opt with them."""
    folder = wrapped_toolchain(tmp_path / "overlay")
    (folder / "lib").mkdir(mode=0o755)
    for part in ("bin/opt", "lib/libLLVM.so"):
        shutil.copy(assertion_build(22) / part, folder / part)
    return folder


def test_folders_are_the_two_sides_and_the_reply_repeats_them(command, tmp_path):
    wrapped_toolchain(tmp_path / "install"), wrapped_toolchain(tmp_path / "my tree/19-x", "-DBUG")
    report = "# Fails to compile\n" + fence("#if BUG\n#error no longer accepted\n#endif\nint x;", "c")
    sides = ("--good", "install", "--bad", "my tree/19-x")
    result = json.loads(command(report, *sides, "--json").stdout)
    outcomes = [(run["toolchain"], run["outcome"]) for run in result["runs"]]
    assert (result["verdict"], outcomes) == ("reproduced", [("install", "ok"), ("my tree/19-x", "error")])
    assert "--good install --bad 'my tree/19-x'" in command(report, *sides).stdout


@pytest.mark.parametrize("folder", ["./absent", "home", "home/bin"])
def test_a_folder_that_is_no_toolchain_is_refused(command, tmp_path, folder):
    (tmp_path / "home/bin").mkdir(parents=True)
    done = command("# Crash", "--bad", folder)
    assert (done.returncode, f"{folder}: no folder with bin/clang" in done.stderr) == (2, True)


@pytest.mark.parametrize("folder", ["/usr/lib/llvm-19", "./build", ".."])
def test_a_comment_cannot_name_a_folder(folder):
    with pytest.raises(InputError, match="a toolchain is a release"):
        plan_for("Crash", "", **parse_command(f"/reproduce bad={folder}").options.model_dump())


@pytest.mark.parametrize(
    ("number", "good", "bad", "words"),
    [
        (171890, None, 22, "used on a null pointer"),
        (178354, None, 22, "Assertion"),
        (171883, 22, 21, "cast<Ty>"),
    ],
)
def test_real_assertions_show_on_builds_without_clang(command, number, good, bad, words):
    lines = shared("data/history.jsonl").read_text().split("\n")
    report = next(line for line in lines if line.startswith(f'{{"number": {number},'))
    sides = ["--bad", assertion_build(bad), *(["--good", assertion_build(good)] if good else [])]
    result = json.loads(command(report, *sides, "--json").stdout)
    assert result["verdict"] == "reproduced"
    answers = {build["toolchain"]: build["answer"] for build in result["builds"]}
    assert answers == {
        str(folder): answer for folder, answer in zip(sides[1::2], ("shows", "absent"), strict=False)
    }
    assert any(words in run["log"] for run in result["runs"] if run["role"] == "bad")


def test_a_pass_clears_an_assertion_only_if_the_tool_that_ran_has_them(
    overlay, reproduce, configure, monkeypatch
):
    monkeypatch.setattr("bot.runner.checks.failure._CRASH_TRIES", 1)  # none of these crashes by luck
    settings = configure(releases=[], toolchains={"mixed": overlay})
    scripts = {
        "opt -S </dev/null": ("not_reproduced", True),
        "opt -S </dev/null # not clang": ("not_reproduced", True),
        "clang -xc -c /dev/null": ("inconclusive", False),
        "clang -xc -emit-llvm -S /dev/null -o - | opt -S": ("inconclusive", False),
    }
    for script, expected in scripts.items():
        body = fence(ASSERTION.format(tool=script.split()[0]))
        result = reproduce("Assertion failed", body, settings, bad="mixed", script=script)
        assert (result.verdict, result.runs[0].assertions) == expected, script
    found = survey("mixed", overlay, settings)
    assert "assertions in opt" in found.can and "assertions in clang" in found.lacks


def test_a_build_with_assertions_stands_in_only_if_it_has_the_tools(configure):
    toolchains = Toolchains(configure(toolchains={"22-assertions": assertion_build(22)}))

    def opened(*steps):
        with toolchains.open("22", 60, assertions=True, steps=steps) as toolchain:
            return toolchain.folder

    assert opened("mlir-opt clang.mlir | llc-22") == assertion_build(22)
    assert opened("clang++ -c a.cpp") == opened("opt a.ll", "flang a.f90") == opened("make") == release(22)


def test_nightly_is_answered_under_its_day(reproduce, configure):
    settings = configure(releases=[])
    wrapped_toolchain(settings.cache / "releases/nightly-20250602", "-DBUG")
    body = fence("#if BUG\n#error no longer accepted\n#endif\nint x;", "c")
    result = reproduce("Fails to compile", body, settings, bad="nightly", all_builds=True)
    assert [(one.toolchain, one.answer) for one in result.builds] == [("nightly-20250602", "shows")]
