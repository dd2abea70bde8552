"""The table of affected builds, on releases 14, 15, 19 and 22."""

import json
import os
import signal

import pytest

from bot.model.formats import decode_result, encode_result
from bot.model.rerun_options import Options
from bot.planning.planner import make_plan
from bot.readers.github_json import report_from_json
from bot.render.environment import render
from bot.runner.checks import check
from bot.runner.job import rerun, until_stopped
from bot.triage.understand import understand
from tests.support.assertion_builds import assertion_build
from tests.support.needs import shared
from tests.support.reruns import fence, nightly, plan_for, release, wrapped_toolchain

TITLE = "Fails to compile"
UNASKED = {"quick_all_seconds": 600}


def report(condition, words="", error="a.c:2:2: error: it is broken"):
    code = fence(f"#if {condition}\n#error it is broken\n#endif\nint x;", "c")
    return words + code + fence(f"$ clang -c a.c\n{error}")


def table(result):
    return " ".join(f"{one.toolchain}:{one.answer}" for one in result.builds)


def reply(result, title, body, **options):
    return render("reproduce/result.md", result=result, plan=plan_for(title, body, **options))


def test_the_reply_leads_with_a_problem_that_came_went_and_came_back(reproduce, configure, tmp_path):
    body = report("__clang_major__ == 15 || __clang_major__ == 22 || BUG")
    days = {"20261228": "-w", "20261229": "-w", "20261230": "-DBUG"}
    nightlies = {
        f"nightly-{day}": nightly(tmp_path / day, day[-2:] * 6 + "a" * 28, flag) for day, flag in days.items()
    }
    result = reproduce(TITLE, body, configure(toolchains=nightlies, limits=UNASKED))
    assert (result.verdict, result.first_affected.toolchain) == ("reproduced", "nightly-20261230")
    said = reply(result, TITLE, body)
    assert said.startswith(
        "**Reproduced:** Shows on 15, 22 and the nightly of 30 December; "
        "not on 14, 19 or the 2 nightlies from 28 December to 29 December.\n"
    )
    assert "in the commits `292929292929..303030303030`" in said
    assert "llvm-triage reproduce FILE --all" in said
    assert json.loads(encode_result(result))["builds"][0].items() >= {
        ("toolchain", "14"),
        ("answer", "absent"),
    }
    assert decode_result(encode_result(result)) == result


@pytest.mark.parametrize(
    ("options", "limits", "tried"),
    [
        ({}, UNASKED, "14:absent 15:absent 19:shows 22:shows"),
        ({}, {"quick_all_seconds": 0.001}, "22:shows"),
        ({"all_builds": True}, {}, "14:absent 15:absent 19:shows 22:shows"),
        ({"good": "15", "bad": "19"}, UNASKED, "15:absent 19:shows"),
        ({"good": "22", "bad": "14"}, UNASKED, "14:absent 22:shows"),
        ({"good": "15", "bad": "19", "all_builds": True}, {}, "14:absent 15:absent 19:shows 22:shows"),
    ],
)
def test_a_quick_case_gets_it_unasked_unless_builds_were_chosen(reproduce, configure, options, limits, tried):
    result = reproduce(TITLE, report("__clang_major__ >= 19"), configure(limits=limits), **options)
    assert (table(result), result.is_table) == (tried, tried.count(":") == 4)


@pytest.mark.parametrize(
    ("condition", "tried", "contradiction", "roles"),
    [
        (">= 15", "14:absent 15:shows 19:shows 22:shows", "calls 19 good", "good 14, bad 22"),
        ("== 15", "14:absent 15:shows 19:absent 22:absent", "calls 22 bad", "good 14, bad 15, newest 22"),
        (">= 14", "14:shows 15:shows 19:shows 22:shows", "calls 19 good", "bad 22"),
    ],
)
def test_a_table_that_contradicts_the_text_wins_and_says_so(
    reproduce, condition, tried, contradiction, roles
):
    body = report(f"__clang_major__ {condition}", "This works with clang 19 and fails with clang 22.")
    result = reproduce(TITLE, body, all_builds=True)
    assert (result.verdict, table(result), contradiction in result.reason) == ("reproduced", tried, True)
    assert ", ".join(f"{run.role} {run.toolchain}" for run in result.runs) == roles


@pytest.mark.parametrize(
    ("condition", "verdict"), [("__clang_major__ == 19", "reproduced"), ("0", "inconclusive")]
)
def test_a_reported_build_that_is_missing_stops_nothing(reproduce, configure, condition, verdict):
    body = report(condition, "This works with clang 20 and fails with clang 21.")
    assert reproduce(TITLE, body).verdict == "cannot_run"
    result = reproduce(TITLE, body, configure(limits=UNASKED))
    assert (result.verdict, table(result).count("absent")) == (verdict, 3 if verdict == "reproduced" else 4)


def test_all_builds_no_commit(reproduce, configure, tmp_path):
    settings = configure(toolchain_command=["touch", str(tmp_path / "built")])
    body = report("__clang_major__ >= 19", "A regression caused by 0af3e6a22da2.")
    result = reproduce(TITLE, body, settings, all_builds=True)
    assert (result.first_affected.toolchain, (tmp_path / "built").exists()) == ("19", False)


def test_a_release_that_lacks_the_tool_is_unknown(reproduce, configure, tmp_path):
    body = fence("module { func.func @f() { bogus.op } }", "mlir") + fence(
        "$ mlir-opt a.mlir\na.mlir:1:27: error: Dialect `bogus' not found for custom op 'bogus.op'"
    )
    settings = configure(
        releases=[str(release(15)), str(release(19))], toolchains={"22": wrapped_toolchain(tmp_path / "22")}
    )
    result = reproduce("mlir-opt fails to parse", body, settings, all_builds=True)
    assert (result.verdict, table(result)) == ("reproduced", "15:unknown 19:shows 22:unknown")
    assert "mlir-opt" in str(result.builds[0].why)


@pytest.mark.parametrize(
    ("newest", "tried"),
    [("0", "14:unknown 15:absent 19:absent 22:absent"), ("1", "14:unknown 15:absent 19:absent 22:shows")],
)
def test_an_old_releases_own_error_is_not_an_error_that_the_report_does_not_quote(reproduce, newest, tried):
    body = report(f"__clang_major__ == 22 && {newest}\n#error new\n#elif __clang_major__ == 14", error="")
    assert table(reproduce(TITLE, body, all_builds=True)) == tried


def test_a_pass_of_guessed_steps_counts_only_once_they_have_shown_the_problem(reproduce):
    def answers(condition):
        body = fence(f"#if {condition}\n#error it is broken\n#endif\nint x;", "c") + fence(
            "a.c:2:2: error: it is broken"
        )
        return [one.answer for one in reproduce(TITLE, body, all_builds=True).builds]

    assert answers("0") == ["unknown"] * 4
    assert answers("__clang_major__ == 15") == ["absent", "shows", "absent", "absent"]


def test_flags_are_compared_on_each_build(reproduce):
    body = report("FAST && __clang_major__ >= 19")
    result = reproduce(TITLE, body, good_flags="-DFAST=0", bad_flags="-DFAST=1", all_builds=True)
    assert table(result) == "14:absent 15:absent 19:shows 22:shows"


def test_a_wrong_result_is_held_against_no_optimization_on_each_build(reproduce):
    code = "int main(void) {\n#if __OPTIMIZE__ && __clang_major__ == 19\nreturn 1;\n#endif\n}"
    body = fence(code, "c") + fence("$ clang -O2 a.c\n$ ./a.out")
    assert (
        table(reproduce("Wrong result at -O2", body, all_builds=True))
        == "14:absent 15:absent 19:shows 22:absent"
    )


def test_no_build_is_asked_twice_and_a_stopped_table_keeps_its_rows(configure, monkeypatch):
    asked, real = [], check.check

    def counted(case, build):
        asked.append(build.toolchain)
        if build.toolchain == "14":
            os.kill(os.getpid(), signal.SIGTERM)
        return real(case, build)

    monkeypatch.setattr(check, "check", counted)
    body = report("__clang_major__ >= 19", "This works with clang 15 and fails with clang 19.")
    plan = plan_for(TITLE, body, all_builds=True)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    result = until_stopped(lambda keep: rerun(plan, configure(), keep), "error", lambda _: None)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    assert (sorted(asked), table(result)) == (["14", "15", "19", "22"], "15:absent 19:shows 22:shows")


@pytest.mark.parametrize(
    ("number", "tried"),
    [
        (171890, "21-assertions:absent 22:shows 22-assertions:shows"),
        (178354, "21-assertions:shows 22:unknown 22-assertions:shows"),
        (171883, "21-assertions:shows 22:unknown 22-assertions:absent"),
    ],
)
def test_real_assertions_show_on_the_builds_that_have_them(configure, number, tried):
    lines = shared("data/history.jsonl").read_text().splitlines()
    filed = report_from_json(next(json.loads(line) for line in lines if f'"number": {number},' in line[:40]))
    builds = {f"{major}-assertions": assertion_build(major) for major in (21, 22)}
    plan = make_plan(filed, understand(filed).facts, Options(all_builds=True))
    result = rerun(plan, configure(releases=[str(release(22))], toolchains=builds))
    assert (result.verdict, table(result)) == ("reproduced", tried)
    shown = [str(one.why) for one in result.builds if one.answer == "shows" and one.assertions]
    assert all(plan.expect.crash.assertion[:40] in why for why in shown)


def test_a_release_is_not_cleared_for_want_of_the_version_of_openmp(reproduce):
    loop = "void f() {\n#pragma omp unroll\nfor (int i = 0; i < 2; i++);\n}"
    code = fence(f"#if _OPENMP >= 202011\n#pragma clang __debug crash\n{loop}\n#endif", "c")
    result = reproduce("clang crashes", code + fence("$ clang -fopenmp -c a.c"), all_builds=True)
    assert table(result) == "14:shows 15:shows 19:shows 22:shows"
    assert "-fopenmp-version=51" in str(result.builds[1].why)


def test_a_build_that_fails_only_for_want_of_main_is_cleared(reproduce):
    result = reproduce(TITLE, report("__clang_major__ == 19").replace(" -c ", " "), all_builds=True)
    assert table(result) == "14:absent 15:absent 19:shows 22:absent"


@pytest.mark.parametrize(
    ("newest", "verdict", "tried"),
    [
        (1, "reproduced", "14:unknown 19:absent 22:shows"),
        (0, "not_reproduced", "14:unknown 19:unknown 22:absent"),
    ],
)
def test_an_old_releases_other_result_is_not_the_wrong_one(reproduce, configure, newest, verdict, tried):
    code = f"int main(void) {{ return __clang_major__ == 14 ? 7 : __clang_major__ == 22 && {newest}; }}"
    body = (
        "This works with clang 19 and fails with clang 22."
        + fence(code, "c")
        + fence("$ clang a.c\n$ ./a.out")
    )
    settings = configure(releases=[str(release(number)) for number in (14, 19, 22)])
    result = reproduce("Wrong result", body, settings, all_builds=True)
    assert (result.verdict, table(result)) == (verdict, tried)


def test_being_as_bad_as_the_oldest_clears_no_build(reproduce, configure):
    kernel = 'define amdgpu_kernel void @k() {\n  call void asm sideeffect "", "~{v200}"()\n  ret void\n}'
    body = fence(kernel, "llvm") + fence("$ llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a a.ll")
    settings = configure(releases=[str(release(number)) for number in (15, 19, 22)])
    result = reproduce("[AMDGPU] kernel uses too many VGPRs", body, settings, all_builds=True)
    assert (result.verdict, table(result)) == ("inconclusive", "15:unknown 19:unknown 22:unknown")


@pytest.mark.parametrize(
    ("words", "is_hedged"), [("It crashes on trunk.", True), ("It crashes with clang 14.", False)]
)
def test_an_old_releases_crash_may_be_another_where_the_report_quotes_none(reproduce, words, is_hedged):
    code = fence("#if __clang_major__ == 14\n#pragma clang __debug crash\n#endif\nint x;", "c")
    result = reproduce("clang crashes", words + code + fence("$ clang -c a.c"), all_builds=True)
    assert (result.builds[0].answer, "may be another crash" in result.reason) == ("shows", is_hedged)
