"""A pinned plan on a runner that has changed since."""

import pytest

from bot.model.facts import Link
from bot.model.formats import decode_plan, encode_plan
from bot.planning.recheck_plan import clearing_runs, pinned_plan, showing_run
from bot.runner.job import rerun_for_a_server
from bot.runner.obstacle import CannotRunError
from bot.runner.preparation import digest_downloads
from tests.support.reruns import fence, plan_for, release, wrapped_toolchain


def report(condition, more=""):
    source = f"{more}\n#if {condition}\n#error it is broken\n#endif\nint x;"
    return fence(source, "c") + fence("a.c:2:2: error: it is broken")


@pytest.fixture
def having(configure):
    return lambda *numbers, **more: configure(releases=[str(release(one)) for one in numbers], **more)


def pinned(body, settings, title="Fails to compile", **options):
    plan = plan_for(title, body, **options)
    return decode_plan(encode_plan(pinned_plan(plan, rerun_for_a_server(plan, settings))))


def test_a_toolchain_that_cannot_take_the_input_settles_nothing(having):
    body = report("1", "#if __clang_major__ == 19\n#include <gone.h>\n#endif")
    result = rerun_for_a_server(pinned(body, having(15)), having(15, 19))
    assert result.verdict in ("inconclusive", "cannot_run") and result.newest.toolchain == "19"


def test_the_newest_is_judged_alone_when_the_bad_toolchain_is_gone(having):
    plan = pinned(report("__clang_major__ == 15"), having(14, 15), good="14", bad="15")
    result = rerun_for_a_server(plan, having(19))
    assert (result.verdict, result.runs[-1].compiler) == ("not_reproduced", result.newest.compiler)


def test_a_control_that_no_longer_fails_clears_nothing(having, tmp_path):
    before, after = (wrapped_toolchain(tmp_path / flag, flag) for flag in ("-DBUG", "-w"))
    plan = pinned(report("BUG"), having(toolchains={"15": before}), bad="15")
    result = rerun_for_a_server(plan, having(19, toolchains={"15": after}))
    assert (result.verdict, result.why.code) == ("inconclusive", "control_failed")


def test_a_damaged_newest_toolchain_clears_nothing(having, tmp_path):
    (wrapped_toolchain(tmp_path / "empty") / "bin/clang").write_text("")
    plan = pinned(report("1"), having(15), bad="15")
    result = rerun_for_a_server(plan, having(15, toolchains={"newest": tmp_path / "empty"}))
    assert (result.verdict, result.why.code) == ("cannot_run", "toolchain_damaged")


def test_flags_are_compared_on_the_newest_toolchain(having):
    program = """#include <stdio.h>
int main(void) {
#if defined BUG && __clang_major__ != 19
  return puts("wrong"), 0;
#endif
  return printf("%d\\n", __clang_major__), 0;
}"""
    body = fence(program, "c") + fence("clang a.c\n./a.out")
    plan = pinned(body, having(15), "Miscompile gives a wrong result", good_flags="-w", bad_flags="-DBUG")
    verdicts = [rerun_for_a_server(plan, having(15, newest)).verdict for newest in (19, 22)]
    assert verdicts == ["not_reproduced", "reproduced"]


def test_another_crash_than_the_controls_settles_nothing(having):
    source = """#if __clang_major__ == 22
int id(void) __asm__("llvm.amdgcn.workitem.id.x");
int f(void) { return id(); }
#else
#pragma clang __debug llvm_fatal_error
#endif"""
    plan = pinned(fence(source, "c"), having(15), "Clang crashes")
    same, other = (rerun_for_a_server(plan, having(15, newest)) for newest in (19, 22))
    assert (same.verdict, other.verdict, other.why.code) == ("reproduced", "inconclusive", "another_crash")


def test_a_slowdown_is_measured_against_the_approved_good_toolchain(having):
    profile = r"""#include <stdio.h>
int main(void) {
  puts("\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\"");
  printf("\"solve.kd\",10,%d,500,50\n", __clang_major__ == 14 || __clang_major__ == 19 ? 4000 : 8000);
}"""
    timing = {"max_pairs": 5}
    plan = pinned(fence(profile, "c"), having(14, 15, timing=timing), "50% slower", good="14", bad="15")
    for newest, verdict in [(19, "not_reproduced"), (22, "reproduced")]:
        result = rerun_for_a_server(plan, having(14, 15, newest, timing=timing))
        assert (result.verdict, [run.toolchain for run in result.runs]) == (verdict, ["14", str(newest)])


def test_a_newer_toolchain_that_passed_with_other_flags_cleared_nothing(having):
    plan = plan_for("Fails to compile", report("BUG"), good="19", bad="15", bad_flags="-DBUG")
    result = rerun_for_a_server(plan, having(15, 19))
    assert result.verdict == "reproduced" and clearing_runs(result, showing_run(result)) == []


def test_downloads_that_changed_are_not_run(having, tmp_path):
    plan = pinned(report("1"), having(15))
    plan = plan.changed("sources", downloads=(Link(kind="gist", url="https://gist.github.com/a/abcdef"),))
    (sources := tmp_path / "sources").mkdir()
    (sources / "a.c").write_text("int x;")
    terms = plan.recheck.model_copy(update={"downloads_digest": digest_downloads(plan, sources)})
    plan = plan.model_copy(update={"recheck": terms})
    assert digest_downloads(plan, sources) == terms.downloads_digest
    (sources / "a.c").write_text("int y;")
    with pytest.raises(CannotRunError, match="have changed"):
        digest_downloads(plan, sources)
