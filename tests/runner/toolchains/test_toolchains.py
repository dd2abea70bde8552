"""Toolchains by name and commit, the cache of built ones, and bisection."""

import os
import subprocess

import pytest

from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.catalog import Toolchains
from tests.support.needs import ROOT, need_program
from tests.support.reruns import commit, fence, git, system_clang, wrapped_toolchain

FAILS_IF = "#if {}\n#error no longer accepted\n#endif\nint x;"
# Each commit's "compiler" is clang 19 with the flags in that commit's file.
BUILD = """#!/bin/sh
echo "$@" >>{log}
flags=$(git -C {upstream} show "$1:flags") && [ "$flags" != broken ] || exit 1
mkdir -m 755 bin && head -c 400000 /dev/urandom >padding
printf '#!/bin/sh\\nexec {clang} %s "$@"\\n' "$flags" >bin/clang && chmod 755 bin/clang
"""


@pytest.fixture
def upstream(tmp_path):
    return tmp_path / "upstream"


@pytest.fixture
def built(tmp_path):
    """The arguments that the toolchain command got, a call to a line."""
    (tmp_path / "built").touch()
    return lambda: (tmp_path / "built").read_text().splitlines()


@pytest.fixture
def building(configure, upstream, tmp_path):
    script = tmp_path / "build"
    script.write_text(BUILD.format(log=tmp_path / "built", upstream=upstream, clang=system_clang()))
    script.chmod(0o755)
    return lambda **changes: configure(toolchain_command=[str(script)], **changes)


def test_releases_are_found_and_ordered_by_number(configure, tmp_path):
    for name in ("llvm-9", "llvm-20.1.8", "llvm-tools"):
        wrapped_toolchain(tmp_path / name)
    (tmp_path / "llvm-21").mkdir()
    assert list(Toolchains(configure(releases=[f"{tmp_path}/llvm-*"])).releases) == ["9", "20"]


def test_folders_go_by_name_or_commit(configure, reproduce, tmp_path):
    folders = {
        "stable": wrapped_toolchain(tmp_path / "stable"),
        "abcdef0123456789": wrapped_toolchain(tmp_path / "next", "-DBUG"),
    }
    body = fence(FAILS_IF.format("BUG"), "c")
    result = reproduce("Fails to compile", body, configure(toolchains=folders), good="stable", bad="abcdef0")
    assert [(run.toolchain, run.outcome) for run in result.runs] == [("stable", "ok"), ("abcdef0", "error")]


def test_a_culprit_is_run_against_its_parent(reproduce, building, upstream, built):
    parent, culprit = (commit(upstream, {"flags": flags}) for flags in ("-w", "-DBUG"))
    body = f"A regression caused by {culprit[:12]}.\n{fence(FAILS_IF.format('BUG'), 'c')}"
    assert reproduce("Fails to compile", body, building()).verdict == "reproduced"
    assert built() == [parent, culprit]  # the good side sets the time limits


@pytest.mark.parametrize("reference", ["refs/pull/1/head", "refs/heads/users/stranger/work"])
def test_a_commit_outside_main_and_the_releases_is_never_built(building, upstream, built, reference):
    base = commit(upstream, {"flags": "-w"})
    git(upstream, "config", "uploadpack.allowAnySHA1InWant", "true")
    forked = commit(upstream, {"flags": "-DBUG"})
    git(upstream, "update-ref", reference, forked)
    git(upstream, "update-ref", "refs/heads/main", base)
    with pytest.raises(CannotRunError, match="not on upstream"), Toolchains(building()).open(forked, 60):
        pass
    assert built() == []


@pytest.mark.parametrize("name", ["abcdef0", "main", "--help", "a" * 40 + "\n", "a" * 39 + ";"])
def test_the_toolchain_command_gets_only_a_full_hash(building, upstream, built, name):
    commit(upstream, {"flags": "-w"})
    with (
        pytest.raises(CannotRunError, match=r"no toolchain|not on upstream"),
        Toolchains(building()).open(name, 60),
    ):
        pass
    assert built() == []


def test_the_cache_is_reused_and_bounded(building, upstream, built):
    first, second, third = (commit(upstream, {"flags": f"-DN={number}"}) for number in range(3))
    settings = building(cache_megabytes=1)
    for age, sha in enumerate((first, second, first, third)):
        with Toolchains(settings).open(sha, 60) as toolchain:
            os.utime(toolchain.folder, (age, age))
    assert built() == [first, second, third]
    assert {path.name for path in (settings.cache / "toolchains").iterdir()} == {first, third, "locks"}


def test_a_toolchain_in_use_is_not_evicted(building, upstream):
    first, second = (commit(upstream, {"flags": f"-DN={number}"}) for number in range(2))
    settings = building(cache_megabytes=0.5)
    toolchains = Toolchains(settings)
    with toolchains.open(first, 60) as one, toolchains.open(second, 60) as other:
        assert (one.folder / "bin/clang").exists()
        assert (other.folder / "bin/clang").exists()


def test_bisecting_releases(reproduce):
    body = fence(FAILS_IF.format("__clang_major__ >= 19"), "c")
    result = reproduce("Fails to compile", body, good="14", bad="22", bisect=True)
    assert (result.verdict, result.first_bad) == ("reproduced", "19")
    assert "confirmed against 15" in result.reason


def test_bisecting_commits_skips_a_broken_build(reproduce, building, upstream, built):
    history = ["-w", "-w", "-w", "broken", "-w", "-DBUG", "-DBUG"]
    shas = [commit(upstream, {"flags": flags}) for flags in history]
    body = fence(FAILS_IF.format("BUG"), "c")
    result = reproduce("Fails to compile", body, building(), good=shas[0][:10], bad=shas[-1], bisect=True)
    assert result.first_bad == shas[5]
    assert f"confirmed against {shas[4][:12]}" in result.reason
    assert [trial.toolchain for trial in result.trials if trial.state == "skipped"] == [shas[3]]
    assert len(built()) == len(set(built()))


def test_the_llvm_recipe_builds_a_commit_into_the_current_folder(upstream, tmp_path):
    """With a stand-in for llvm-project, which takes an hour to build."""
    need_program("cmake"), need_program("ninja")
    project = """cmake_minimum_required(VERSION 3.20)
project(llvm C)
file(WRITE ${CMAKE_BINARY_DIR}/clang "${LLVM_ENABLE_ASSERTIONS} ${LLVM_ENABLE_RUNTIMES}")
install(PROGRAMS ${CMAKE_BINARY_DIR}/clang DESTINATION bin)"""
    older = commit(upstream, {"llvm/CMakeLists.txt": project})
    newer = commit(upstream, {"offload/CMakeLists.txt": ""})
    env = os.environ | {"LLVM_UPSTREAM": f"file://{upstream}", "LLVM_WORK": str(tmp_path / "work")}
    for sha, expected in ((newer, "ON openmp;offload"), (older, "ON openmp")):
        (tmp_path / sha).mkdir()
        subprocess.run([ROOT / "deploy/runner/build-llvm.sh", sha], cwd=tmp_path / sha, env=env, check=True)
        assert (tmp_path / sha / "bin/clang").read_text() == expected


def test_the_llvm_recipe_builds_code_that_forgot_its_standard_headers(upstream, tmp_path):
    """As in LLVM, the runtimes are a build of their own, and some of it is for a GPU."""
    need_program("cmake"), need_program("ninja")
    project = f"""cmake_minimum_required(VERSION 3.20)
project(llvm CXX)
add_executable(clang ../old.cpp)
install(TARGETS clang)
include(ExternalProject)
ExternalProject_Add(runtimes SOURCE_DIR ${{CMAKE_SOURCE_DIR}}/../runtimes INSTALL_COMMAND ""
    CMAKE_ARGS -DCMAKE_CXX_COMPILER={system_clang()}++)"""
    runtimes = """cmake_minimum_required(VERSION 3.20)
project(runtimes CXX)
add_library(host OBJECT ../old.cpp)
add_library(device OBJECT device.cpp)
target_compile_options(device PRIVATE --target=amdgcn-amd-amdhsa -nogpulib -flto)"""
    files = {
        "llvm/CMakeLists.txt": project,
        "runtimes/CMakeLists.txt": runtimes,
        "runtimes/device.cpp": "int x;",
        "old.cpp": "uintptr_t a; std::uint8_t b = std::numeric_limits<char>::max(); int main() {}",
    }
    env = os.environ | {"LLVM_UPSTREAM": f"file://{upstream}", "LLVM_WORK": str(tmp_path / "the work")}
    (built := tmp_path / "prefix").mkdir()
    command = [ROOT / "deploy/runner/build-llvm.sh", commit(upstream, files)]
    subprocess.run(command, cwd=built, env=env, check=True)
    assert subprocess.run([built / "bin/clang"]).returncode == 0
