"""`/reproduce` on a pull request. The project is a stand-in for LLVM whose clang is the real one."""

import json
import re
import select
import socket

import pytest

from bot.model.formats import decode_plan, encode_result
from bot.model.notes import verbatim
from bot.model.suite import CaseChange, SuiteResult
from bot.store.cases import rechecked_case
from bot.store.inbox import issue_job
from tests.jobs.comparisons.test_rechecks import Runner
from tests.support.cli import run_cli
from tests.support.needs import need_program
from tests.support.reruns import commit, fence, finish_on_real_runner, git, system_clang

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]

PROJECT = """cmake_minimum_required(VERSION 3.20)
project(LLVM NONE)
foreach(name clang lib/Slow)
  add_custom_command(OUTPUT ${name}.made DEPENDS ${CMAKE_SOURCE_DIR}/${name}.sh
    COMMAND sh ${CMAKE_SOURCE_DIR}/${name}.sh COMMAND sh -c "echo ${name} >>made; : >${name}.made" VERBATIM)
endforeach()
add_custom_target(clang DEPENDS clang.made lib/Slow.made)
add_custom_target(llc COMMAND false)
"""


def makes_clang(flags="", first=""):
    script = f'#!/bin/sh\\n{first}\\nexec {system_clang()} {flags} "$@"\\n'
    return f"mkdir -p bin; printf '{script}' >bin/clang; chmod +x bin/clang\n"


def failing(macro):
    code = fence(f"#ifdef {macro}\n#error it is broken\n#endif\nint x;", "c")
    return code + fence("$ clang -c a.c\na.c:2:2: error: it is broken")


class Project:
    def __init__(self, bot, tmp_path):
        self.bot, self.github, self.folder, self.upstream = bot, bot.github, tmp_path, tmp_path / "upstream"
        files = {
            "llvm/CMakeLists.txt": PROJECT,
            "llvm/lib/Slow.sh": "",
            "llvm/clang.sh": makes_clang("-DA -DB"),
        }
        self.base = self.github.commit("Base", sha=commit(self.upstream, files))
        self.github.commit("Later", sha=commit(self.upstream, {"llvm/clang.sh": "exit 1"}))
        reports = [
            {"number": number, "title": "Fails to compile", "body": failing(macro)}
            for number, macro in enumerate("ABCD", 101)
        ]
        assert (
            run_cli("cases", "add", "-", stdin="\n".join(map(json.dumps, reports)).encode()).returncode == 0
        )

    def patch(self, script):
        git(self.upstream, "checkout", "--detach", self.base)
        sha = commit(self.upstream, {"llvm/clang.sh": script})
        git(self.upstream, "update-ref", f"refs/pull/{sha}/head", sha)
        return self.github.commit("A patch", branch=None, parent=self.base, sha=sha)

    def open(self, script="", body="", **more):
        self.head = self.patch(script)
        self.number = self.github.open_pull("[AMDGPU] A patch", body, self.head, **more)
        self.bot.wait(minutes=1)

    def command(self, text="/reproduce", by="maintainer"):
        self.comment = self.github.comment(self.number, text, by=by)
        self.bot.settle()

    def run(self):
        for program in ("cmake", "ninja"):
            need_program(program)
        finish_on_real_runner(self.github, max(self.github.runs), self.folder)
        self.bot.settle()
        return self.reply

    @property
    def reply(self):
        """Without the links' addresses."""
        return re.sub(r"\[(.*?)\]\(http.*?\)", r"\1", self.github.own_comments(self.number)[-1])

    @property
    def plan(self):
        return decode_plan(self.github.runs[max(self.github.runs)]["inputs"]["plan"])


@pytest.fixture
def project(bot, tmp_path):
    return Project(bot, tmp_path)


def test_one_comment_says_what_is_fixed_and_what_else_changed(project, github, tmp_path):
    project.open(makes_clang("-DB -DC"), "Fixes #101, fixes #102, closes #104 and fixes llvm/llvm-project#9.")
    project.command()
    assert "Comparison queued" in project.reply
    github.push(project.number, project.patch("exit 2"))
    reply = project.run()
    assert f"its head `{project.head[:10]}` with its merge base `{project.base[:10]}`" in reply
    for words in (
        "#101 `Fails to compile` **is fixed.**",
        "#102 `Fails to compile` **is not fixed.**",
        "#104 `Fails to compile` does not show on the merge base either",
        "#9 was not tried, because it is not a kept case",
        "**This brings back**\n\n- #103",
    ):
        assert words in reply
    assert (len(github.own_comments(project.number)), len(github.runs)) == (1, 1)
    assert github.labels_on(project.number) == []

    project.bot.wait(minutes=1)
    project.command()
    assert "the merge base builds, and the head does not: `FAILED: clang.made" in project.run()
    assert (tmp_path / "cache/pulls/warm/job/build/made").read_text().split().count("clang") == 1


def test_the_heads_build_and_its_compiler_reach_nothing_outside_their_sandbox(project, tmp_path):
    (secret := tmp_path / "secret").mkdir()
    warm = tmp_path / "cache/pulls/warm"
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        reaches = (
            f'bash -c "echo GET / >/dev/tcp/127.0.0.1/{port}"; touch {secret}/ran {warm}/ran /source/ran'
        )
        script = f"""[ "$(cat made | wc -l)" = 2 ] || exit 1  # it starts from the warm tree
            {reaches}; echo poison >>/source/llvm/lib/Slow.sh; echo poison >made; ln -s {secret} include
            {makes_clang("-DB", f"({reaches}) 2>/dev/null")}"""
        project.open(script, "Fixes #101")
        project.command()
        assert "**is fixed.**" in project.run()
        assert select.select([server], [], [], 0)[0] == []
    assert list(secret.iterdir()) == list(tmp_path.glob("cache/**/ran")) == []
    assert (
        "poison" not in (warm / "job/build/made").read_text() + (warm / "source/llvm/lib/Slow.sh").read_text()
    )
    assert list(tmp_path.glob("cache/observations/*")) == list(tmp_path.glob("cache/pulls/partial")) == []


def test_a_build_folder_that_leads_outside_is_not_mounted(project, tmp_path):
    project.open(f"cd ..; mv build old; ln -s {system_clang().parents[1]} build; cd old", "Fixes #101")
    project.command()
    assert "Could not compare" in project.run()


def test_a_merge_base_that_is_not_upstreams_is_never_built(project, github, tmp_path):
    project.open()
    github.commit("Unreviewed", sha=project.head, parent=project.base)
    project.command()
    assert "Could not compare" in project.run() and not (tmp_path / "cache/pulls").exists()


def test_nothing_runs_unasked_or_for_a_stranger(project, github):
    project.open(body="/reproduce")
    project.command("Looks good.")
    github.edit_comment(project.comment, "/reproduce")
    project.command("/reproduce", by="author")
    project.bot.run("catch_up")
    assert github.runs == {} and "write" in project.reply and project.bot.stored(project.number) is None


@pytest.mark.parametrize("from_a_fork", [True, False])
def test_a_push_after_the_command_is_not_run(project, github, from_a_fork):
    project.open(from_a_fork=from_a_fork)
    github.comment(project.number, "/reproduce", by="maintainer")
    project.bot.clock.shift(0 if from_a_fork else 2)
    github.push(project.number, later := project.patch("evil"))
    project.bot.settle()
    assert github.runs == {} and f"bad={later}" in project.reply
    project.command(f"/reproduce bad={project.head}")
    assert github.runs == {}
    project.command(f"/reproduce bad={later}")
    assert project.plan.pull.head == later


@pytest.mark.parametrize("how", ["cancel", "delete", "edit"])
def test_a_withdrawn_command_stops_its_run(project, github, how):
    project.open()
    project.command()
    if how == "cancel":
        project.command("/reproduce cancel")
    github.delete_comment(project.comment) if how == "delete" else github.edit_comment(project.comment, "No.")
    project.bot.settle()
    assert [run["conclusion"] for run in github.runs.values()] == ["cancelled"]


def test_a_plan_and_bad_options_start_nothing(project, github):
    project.open(into="users/someone/below")
    project.command("/reproduce plan")
    assert "the pull requests below it count too. It would try 4 kept cases" in project.reply
    project.command("/reproduce bisect")
    assert "the only options are" in project.reply
    run_cli("cases", "remove", "101", "102", "103", "104")
    project.command()
    assert "there is no case to try" in project.reply and github.runs == {}


def test_what_the_heads_compiler_says_stays_text_and_adds_no_case(project, github):
    project.open(body="Fixes #103")
    project.command()
    assert project.plan.cases[0].number == 103
    said = verbatim("@everyone /cherry-pick `[x](http://evil.example) " * 40)
    cases = [CaseChange(number=number, change="broke", why=said) for number in [*range(100, 200), 101] * 3]
    result = SuiteResult(good="base", bad="@head", compilers=("<b>", "#1"), cases=cases)
    github.finish_run(max(github.runs), result=encode_result(result))
    project.bot.settle()
    outside_code = re.sub("`[^`]*`", "", github.own_comments(project.number)[-1])
    assert "4 cases" in outside_code and not re.search("@|cherry|evil|<b>", outside_code)


@pytest.mark.parametrize("how", ["deleted", "private"])
def test_an_issue_that_goes_out_of_sight_leaves_the_comment(project, github, bot, how):
    github.open_issue("Secret", number=103)
    project.open()
    project.command()
    cases = [CaseChange(number=103, change="broke", why=verbatim("secret words"))]
    result = SuiteResult(good="base", bad="head", compilers=("a", "b"), cases=cases)
    github.finish_run(max(github.runs), result=encode_result(result))
    bot.settle()
    assert "secret words" in project.reply
    if how == "deleted":
        github.remove_issue(103)
    else:
        github.fail("GET .*/issues/103", "404", times=9)
        bot.services.queue.submit(issue_job("check", "check_issue", 103))
    bot.settle()
    assert "secret" not in project.reply and "#103" not in project.reply


@pytest.mark.parametrize("how", ["hidden", "deleted", "private"])
def test_a_case_that_went_without_a_webhook_is_not_run(project, github, bot, how):
    runner = Runner(bot)
    bot.restart()
    gone, kept = runner.approve(), runner.approve()
    if how == "hidden":
        github.hide_comment(runner.ask(rechecked_case, gone).case.comment_id)
    elif how == "deleted":
        github.remove_issue(gone)
    else:
        github.fail(f"GET .*/issues/{gone}", "404", times=9)
    bot.settle(hears=False)
    project.open()
    project.command()
    assert project.plan.numbers & {gone, kept} == {kept}
