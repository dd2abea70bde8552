"""An application's repository, cloned over HTTPS from loopback and built by its own steps."""

import os
from datetime import datetime

import pytest

from bot.model.plan import Checkout
from bot.runner.fetch.clones import clone
from bot.runner.job import rerun
from bot.runner.obstacle import CannotRunError
from tests.support.file_server import file_server
from tests.support.needs import need_program
from tests.support.reruns import FILED, commit, fence, git, plan_for

DISCOVERY = "/info/refs?service=git-upload-pack"


@pytest.fixture
def cloned(server, online, tmp_path):
    def run(name="app", limits=None, **more):
        parent = tmp_path / "sources"
        parent.mkdir()
        checkout = Checkout(url=f"{server.url}/{name}", folder="app", **more)
        return clone(checkout, parent, online(limits=limits or {}), []), parent / "app"

    return run


def in_repository(server, title, steps, **options):
    plan = plan_for(title, f"Seen in https://github.com/someone/app\n{fence(steps, 'sh')}", **options)
    return plan.changed(
        "sources", repository=plan.sources.repository.model_copy(update={"url": f"{server.url}/app"})
    )


def test_without_a_commit_the_repository_is_pinned_to_the_reports_date(cloned, tmp_path):
    then = commit(tmp_path / "app", {"a.c": "then"}, "2024-02-01T00:00:00Z")
    commit(tmp_path / "app", {"a.c": "now"}, "2024-04-01T00:00:00Z")
    sha, folder = cloned(before=datetime.fromisoformat(FILED))
    assert (sha, (folder / "a.c").read_text()) == (then, "then")


def test_a_named_commit_is_checked_out_even_after_a_renaming(cloned, server, tmp_path):
    first = commit(tmp_path / "app", {"a.c": "first"})
    commit(tmp_path / "app", {"a.c": "second"})
    server.files[f"/old{DISCOVERY}"] = f"/app{DISCOVERY}"
    assert cloned("old", commit=first[:10])[0] == first


def test_no_submodule_hook_or_filter_runs(cloned, server, tmp_path, monkeypatch):
    app, home, marker = tmp_path / "app", tmp_path / "home", tmp_path / "ran"
    inner = commit(tmp_path / "inner", {"a.c": ""})
    modules = f'[submodule "inner"]\npath = inner\nurl = {server.url}/inner\n'
    commit(app, {".gitmodules": modules, ".gitattributes": "*.bin filter=lfs\n", "a.bin": "pointer"})
    git(app, "update-index", "--add", "--cacheinfo", f"160000,{inner},inner")
    git(app, "commit", "--message=Add a submodule")
    home.mkdir()
    (home / "post-checkout").write_text(f"#!/bin/sh\ntouch {marker}\n")
    (home / "post-checkout").chmod(0o755)
    owners = f'[core]\nhooksPath={home}\n[filter "lfs"]\nsmudge=touch {marker}\n[submodule]\nrecurse=true\n'
    (home / ".gitconfig").write_text(owners)
    monkeypatch.setenv("HOME", str(home))
    _, folder = cloned()
    assert (folder / "a.bin").read_text() == "pointer"
    assert not marker.exists()
    assert not [path for path, _ in server.requests if path.startswith("/inner")]


@pytest.mark.parametrize("url", ["file://{}/app", "{}/app", "ext::touch {}/ran"])
def test_only_https_is_cloned(online, tmp_path, url):
    commit(tmp_path / "app", {"a.c": ""})
    with pytest.raises(CannotRunError, match="not an HTTPS address"):
        clone(Checkout(url=url.format(tmp_path), folder="copy"), tmp_path, online(), [])


def test_a_clone_is_not_redirected_to_another_origin(cloned, server, certificate, tmp_path):
    commit(tmp_path / "app", {"a.c": ""})
    with file_server(certificate, tmp_path) as other:
        server.files[f"/moved{DISCOVERY}"] = f"{other.url}/app{DISCOVERY}"
        with pytest.raises(CannotRunError, match="allowed origins"):
            cloned("moved")
        assert other.requests == []


def test_a_clone_is_bounded(cloned, tmp_path):
    commit(tmp_path / "app", {"data": os.urandom(2**20).hex()})
    with pytest.raises(CannotRunError, match="disk limit"):
        cloned(limits={"clone_megabytes": 1})


def test_a_make_project_is_built_with_each_toolchain(server, online, tmp_path):
    need_program("make")
    source = "int main(void) { return __clang_major__; }"
    sha = commit(tmp_path / "app", {"app.c": source, "Makefile": "app: app.c\n\t$(CC) app.c -o app\n"})
    steps = "make CC=/opt/llvm/bin/clang\n./app"
    result = rerun(in_repository(server, "Wrong result", steps, good="15", bad="19"), online())
    assert result.reason == "the program ends with status 19 with 19, and with status 15 with 15"
    assert result.repository_commit == sha


def test_a_cmake_project_for_an_absent_gpu_gives_its_kernels(server, online, tmp_path):
    need_program("cmake")
    project = """cmake_minimum_required(VERSION 3.20)
project(app C)
string(APPEND CMAKE_C_FLAGS " -fopenmp -fopenmp-targets=amdgcn-amdhsa")
string(APPEND CMAKE_C_FLAGS " -Xopenmp-target=amdgcn-amdhsa -march=${ARCH}")
add_library(kernels scale.c)
add_executable(app main.c)
target_link_libraries(app kernels)"""
    scale = "void scale(float *x) {\n#pragma omp target teams distribute parallel for map(x[:99])\n"
    scale += "for (int i = 0; i < 99; ++i) x[i] *= BY; }"
    commit(tmp_path / "app", {"CMakeLists.txt": project, "scale.c": scale, "main.c": "int main(void) {}"})
    steps = "cmake -DCMAKE_C_COMPILER=clang -DARCH=gfx906 ..\nmake -j32 app\nrocprof --stats ./app"
    flags = {"bad": "19", "good_flags": "-O3 -DBY=2", "bad_flags": "-O3 -DBY=x[i/2]"}
    result = rerun(in_repository(server, "[OpenMP] 60% slower on AMDGPU", steps, **flags), online())
    assert (result.verdict, result.identical_code) == ("inconclusive", False)
    assert [[kernel.name for kernel in run.kernels] for run in result.runs] == [["scale:2"], ["scale:2"]]
