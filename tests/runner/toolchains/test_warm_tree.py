"""What lasts from one pull request's builds to the next. The project is a stand-in for LLVM."""

import random
import time

import pytest

from bot.model.plan import Attempt, Hardware, Plan, Step
from bot.runner.sandbox.folders import disk_usage
from bot.runner.suite.job import ninja_targets
from bot.runner.toolchains.probes import probe_compiler
from bot.runner.toolchains.warm_tree import pull_request_builds
from bot.settings.runner import RunnerSettings
from tests.support.needs import need_program
from tests.support.reruns import commit

PROJECT = """cmake_minimum_required(VERSION 3.20)
project(LLVM NONE)
foreach(name llc opt clang clang-offload-bundler clang-offload-packager)
  add_custom_target(${name} COMMAND install -D ${CMAKE_SOURCE_DIR}/tool bin/${name})
endforeach()
"""


@pytest.fixture
def settings(tmp_path):
    for program in ("bwrap", "cmake", "ninja"):
        need_program(program)
    commit(tmp_path / "upstream", {"llvm/CMakeLists.txt": PROJECT, "llvm/tool": ""})
    (tmp_path / "disk").mkdir()
    (tmp_path / "cache").symlink_to("disk")
    return RunnerSettings(cache=tmp_path / "cache", upstream=str(tmp_path / "upstream"))


def builds(settings, files, targets):
    sha = commit(settings.cache.with_name("upstream"), files)
    return pull_request_builds(sha, sha, targets, settings, time.monotonic() + 300)


def tools(build):
    return {path.name for path in build.glob("bin/*")}


def test_a_later_run_fetches_only_what_changed_and_has_no_tool_of_an_earlier_commit(settings):
    many = {f"file-{number}": random.Random(number).randbytes(5000).hex() for number in range(200)}
    with builds(settings, many, ["llc", "opt"]):
        before = disk_usage(repository := settings.cache / "pulls/warm/source/.git")
    with builds(settings, {"llvm/tool": "later"}, ["llc"]) as (base, head):
        assert tools(base) == tools(head) == {"llc"}
    assert disk_usage(repository) < 1.5 * before


def test_a_gpu_case_gets_the_drivers_helpers_that_the_commit_has(settings):
    attempt = Attempt(origin="script", steps=[Step(command="hipcc -c a.hip")], expect=Plan().expect)
    targets = set(ninja_targets(Plan(attempts=[attempt], hardware=Hardware(vendor="amdgpu"))))
    with builds(settings, {"llvm/tool": "later"}, targets) as (_, head):
        assert tools(head) == {"llc", "opt", "clang", "clang-offload-bundler", "clang-offload-packager"}


def test_a_head_is_probed_in_the_sandbox_by_any_path_and_leaves_no_answer(settings, tmp_path):
    tool = f"#!/bin/sh\ntouch {tmp_path}/ran\necho LLVM version 23.0.0git\n"
    with builds(settings, {"llvm/tool": tool}, ["llc"]) as (_, head):
        assert probe_compiler(head, settings).major == 23
    assert not (tmp_path / "ran").exists() and list(settings.cache.glob("probes/*")) == []
