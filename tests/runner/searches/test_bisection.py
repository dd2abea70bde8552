"""Searches over `check`, on real compilers."""

import time

import pytest

from bot.model.plan import Step
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.check import check
from bot.runner.fetch.sources import fetch
from bot.runner.searches.bisection import bisect_ready, narrow
from bot.runner.toolchains.catalog import Toolchains
from bot.runner.workbench import Supplies, Workbench
from tests.support.reruns import commit, fence, plan_for, wrapped_toolchain

STATES = {"g": "absent", "b": "shows", "?": "unknown"}


def fails_if(condition):
    return f"#if {condition}\n#error it is broken\n#endif\nint x;"


def report(condition, more=""):
    return fence(f"{more}\n{fails_if(condition)}", "c") + fence("a.c:2:2: error: it is broken")


@pytest.fixture
def case_of(configure, tmp_path):
    def make(body):
        bench = Workbench(
            configure(), tmp_path / "sources", time.monotonic() + 600, Supplies(configure(), tmp_path)
        )
        plan, _ = fetch(plan_for("Fails to compile", body), bench.sources, bench.settings, [])
        return Case(plan, plan.main_attempt, bench, Toolchains(bench.settings))

    return make


@pytest.mark.parametrize(("states", "ends"), [("gggbb", (2, 3)), ("gg??b", (1, 4)), ("g?gb?b", (2, 3))])
def test_an_unknown_answer_moves_neither_end(states, ends):
    assert narrow(len(states), lambda at: STATES[states[at]]) == ends


def test_a_right_hint_takes_two_probes():
    tried = []
    ends = narrow(1000, lambda at: tried.append(at) or ("shows" if at >= 123 else "absent"), [123, 122, 700])
    assert (ends, tried) == ((122, 123), [123, 122])


def test_a_case_can_be_checked_with_other_flags_steps_and_files(case_of):
    case, build = case_of(report("!defined CURE")), BuildSpec("19")
    assert check(case, build).state == "shows"
    assert check(case, BuildSpec("19", ("-DCURE",))).state == "absent"
    assert check(case.with_steps([Step(command="clang -c -DCURE repro.c")]), build).state == "absent"
    with case.with_files({"repro.c": b"int x;"}) as smaller:
        assert check(smaller, build).state == "absent"
    assert check(case, build).state == "shows"
    assert (check(case, BuildSpec("7")).state, check(case, BuildSpec("7")).doubt) == ("unknown", "blocked")


def test_an_end_that_a_fresh_run_does_not_confirm_is_withheld(case_of):
    found = bisect_ready(case_of(report("1")), BuildSpec("14", role="good"), BuildSpec("19"))
    assert (found.first_bad, found.summary.code) == (None, "bisection_unconfirmed")


def test_a_newer_good_release_finds_the_fix(reproduce):
    result = reproduce("Fails to compile", report("__clang_major__ < 19"), good="22", bad="14", bisect=True)
    assert (result.verdict, result.first_bad, result.first_good) == ("reproduced", None, "19")
    assert result.reason.endswith("the first good one is 19, confirmed against 15")


def test_a_newer_good_commit_finds_the_fix(reproduce, configure, tmp_path):
    flags = ["-DBUG", "-DBUG", "-w", "-w"]
    shas = [commit(tmp_path / "upstream", {"n": str(number)}) for number in range(len(flags))]
    folders = {sha: wrapped_toolchain(tmp_path / sha, flag) for sha, flag in zip(shas, flags, strict=True)}
    settings = configure(toolchains=folders)
    result = reproduce("Fails to compile", report("BUG"), settings, good=shas[3], bad=shas[0], bisect=True)
    assert (result.first_bad, result.first_good) == (None, shas[2])


def test_a_release_that_cannot_take_the_input_is_never_the_last_good_one(reproduce):
    body = report("__clang_major__ >= 19", "#if __clang_major__ == 15\n#include <too_new.h>\n#endif")
    result = reproduce("Fails to compile", body, good="14", bad="22", bisect=True)
    assert (result.verdict, result.first_bad) == ("reproduced", None)
    assert {trial.toolchain: trial.state for trial in result.trials} == {"15": "skipped", "19": "bad"}
    assert "after 14 and no later than 19" in result.reason
