"""Which of a plan's attempts gives the verdict, and what the result says of it."""

import base64
import json

import pytest

from tests.support.reruns import fence

DUMP = fence("Stack dump:\n0.\tProgram arguments: clang -cc1 -triple aarch64-linux-gnu a.c")
MAIN = "int main(void) { return 0; }"


def report(condition, command, rest=MAIN):
    source = f"#if {condition}\n#pragma clang __debug crash\n#endif\n{rest}"
    return fence(source, "c") + fence(f"$ {command}")


def codes(result):
    return [one.code for one in result.notes]


def test_a_command_that_works_as_written_is_not_changed(reproduce):
    body = report("__clang_major__ >= 19 && !__aarch64__", "clang -c a.c") + DUMP
    result = reproduce("clang crashes", body, good="15", bad="19")
    assert (result.verdict, result.notes) == ("reproduced", ())
    assert result.runs[-1].log.startswith("$ clang -c a.c\n")


def test_a_changed_command_is_disclosed(reproduce):
    body = report("__clang_major__ >= 19 && __aarch64__", "clang -c a.c") + DUMP
    result = reproduce("clang crashes", body, good="15", bad="19")
    assert (result.verdict, codes(result)) == ("reproduced", ["changed_command"])
    assert "clang --target=aarch64-linux-gnu -c a.c" in result.disclosures[0]


def test_a_good_side_that_only_fails_to_link_is_compiled_without_linking(reproduce):
    body = report("__clang_major__ >= 19", "clang a.c", rest="int x;")
    result = reproduce("clang crashes", body, good="15", bad="19")
    assert [run.outcome for run in result.runs] == ["ok", "crash"]
    assert (result.verdict, codes(result)) == ("reproduced", ["changed_command"])


def test_a_changed_command_does_not_clear_what_the_reporters_own_showed(reproduce):
    result = reproduce("clang crashes", report("!__aarch64__", "clang -c a.c") + DUMP, good="15", bad="19")
    assert (result.verdict, result.why.code) == ("inconclusive", "good_shows_it_too")


def test_a_crash_on_this_machines_target_does_not_stand_for_the_reported_back_ends(reproduce):
    result = reproduce("[RISC-V] clang crashes", report("!__riscv", "clang -c a.c"), bad="22")
    assert (result.verdict, codes(result)) == ("inconclusive", ["changed_command"])


def test_a_compile_line_behind_a_launcher_is_run_with_its_flags(reproduce):
    body = report("__clang_major__ >= 19 && WIDE", "ccache cc -DWIDE -c a.c")
    result = reproduce("clang crashes", body, good="15", bad="19")
    assert result.verdict == "reproduced"
    assert result.disclosures == ("The report's ccache cc -DWIDE -c a.c is run as clang -DWIDE -c a.c.",)


@pytest.mark.parametrize(
    ("command", "verdict", "why", "disclosed"),
    [
        ("clang -c a.c", "not_reproduced", "passes", []),
        ("nice clang -c a.c", "not_reproduced", "passes", ["command_adapted"]),
        ("emcc -DWIDE -c a.c", "inconclusive", "not_as_written", ["command_left_out"]),
        ("uname", "inconclusive", "no_command", []),
    ],
)
def test_only_the_reporters_own_command_clears_a_report(reproduce, command, verdict, why, disclosed):
    result = reproduce("clang crashes", report("WIDE", command), good="15", bad="19")
    assert (result.verdict, result.why.code, codes(result)) == (verdict, why, disclosed)


def test_a_script_clears_a_report_that_has_no_command(reproduce):
    result = reproduce("clang crashes", report("WIDE", "uname"), bad="22", script="clang -c a.c")
    assert (result.verdict, result.persists) == ("not_reproduced", False)


def test_an_older_release_stands_in_for_a_good_one_that_the_report_names(reproduce):
    body = "It works with Clang 21, and Clang 22 crashes." + report("__clang_major__ >= 22", "clang -c a.c")
    result = reproduce("clang crashes", body)
    assert (result.verdict, codes(result)) == ("reproduced", ["stand_in"])
    assert [run.toolchain for run in result.runs] == ["19", "22"]
    assert reproduce("clang crashes", body, good="21").verdict == "cannot_run"


def test_a_figure_that_agrees_with_an_older_release_is_not_cleared(reproduce):
    kernel = fence("define amdgpu_kernel void @k() {\n  ret void\n}", "llvm")
    body = f"It is fine with LLVM 21, and regressed in LLVM 22.{kernel}"
    result = reproduce(
        "More spills on gfx90a", body + fence("$ llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a k.ll")
    )
    assert (result.verdict, result.why.code) == ("inconclusive", "not_against_that_release")


def test_a_gpu_that_only_compiler_explorer_chose_does_not_hide_a_crash(reproduce):
    source = "#if __clang_major__ >= 19\n#pragma clang __debug crash\n#endif\n__global__ void k() {}"
    state = {"sessions": [{"language": "cuda", "source": source, "compilers": [{"id": "cltrunk"}]}]}
    link = "https://godbolt.org/clientstate/" + base64.urlsafe_b64encode(json.dumps(state).encode()).decode()
    result = reproduce("clang crashes", link, good="15", bad="19")
    assert (result.verdict, codes(result)) == ("reproduced", ["plainer_command"])
    assert "sm_80" in result.disclosures[0]


def test_a_guess_that_shows_the_problem_is_disclosed(reproduce):
    body = fence(
        "#if __clang_major__ >= 19 && !__cplusplus\n#pragma clang __debug crash\n#endif\nint x;", "cpp"
    )
    result = reproduce("clang crashes", body, good="15", bad="19")
    assert (result.verdict, codes(result)) == ("reproduced", ["other_language", "changed_command"])
