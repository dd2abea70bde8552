"""Crashes, errors, hangs and wrong results, on real compilers in the real sandbox."""

from itertools import count

import pytest

from bot.llvm.diagnostics import read_errors
from bot.model.expectation import ExpectedCrash, ExpectedDiagnostic
from bot.model.facts import Crash
from bot.model.plan import Step
from bot.runner.checks import failure
from bot.runner.checks.observation import Observation
from tests.support.needs import need
from tests.support.reruns import fence, release, wrapped_toolchain


def since(number, lines, rest="int f(void) { return 1; }"):
    return fence(f"#if __clang_major__ >= {number}\n{lines}\n#endif\n{rest}", "c")


CRASH = "#pragma clang __debug crash"
FATAL = "#pragma clang __debug llvm_fatal_error"
PRINTS = """
#include <stdio.h>
#include <time.h>
int main(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  printf("started at %ld\\nsum %d\\n", now.tv_nsec, WRONG);
}"""


def outcomes(result):
    return {run.toolchain: run.outcome for run in result.runs}


def test_a_crash_on_the_bad_side_alone_counts_whatever_path_was_typed(reproduce):
    body = since(19, CRASH) + fence("$ /home/me/build/bin/clang-20 -O2 -c /tmp/mine/a.c", "sh")
    result = reproduce("clang crashes", body, good="15", bad="19")
    assert (result.verdict, result.kind) == ("reproduced", "crash")
    assert outcomes(result) == {"15": "ok", "19": "crash"}
    assert ["version 15." in run.compiler for run in result.runs] == [True, False]
    assert "version 19." in result.runs[1].compiler
    assert "no GPU used" in result.hardware


def test_a_crash_on_both_sides_is_no_regression(reproduce):
    result = reproduce("clang crashes", since(14, CRASH), good="15", bad="19")
    assert result.verdict == "inconclusive"
    assert "so does 15" in result.reason


def test_another_crash_is_told_from_the_reported_one(reproduce):
    dump = fence("fatal error: error in backend: Cannot select: t5: f16 = fpow t1, t2\nStack dump:")
    result = reproduce("clang crashes", since(14, FATAL) + dump, bad="22")
    assert result.verdict == "inconclusive"
    assert "not as reported" in result.reason


def test_a_crash_is_not_the_internal_error_that_the_report_quotes(reproduce):
    log = fence("$ clang -c a.c\nerror: failed to create the LLVM module")
    result = reproduce("clang crashes", since(14, CRASH) + log, bad="22")
    assert (result.verdict, result.why.code) == ("inconclusive", "not_as_reported")


@pytest.mark.parametrize(("reported", "state"), [("ir_generation", "shows"), ("parser", "unknown")])
def test_invalid_ir_may_crash_the_optimizer_instead(reported, state):
    expect = ExpectedCrash(crash=Crash(frames=("emit",), stage=reported))
    seen = Observation("16", "crash", crash=Crash(frames=("fold",), stage="optimizer"))
    assert failure.judge_failure(expect, seen).state == state


@pytest.mark.parametrize(("reported", "is_doubted"), [(None, True), ("symbol not mapped", False)])
def test_a_message_that_the_report_lacks_is_disclosed_though_the_place_is_the_same(reported, is_doubted):
    expect = ExpectedCrash(crash=Crash(frames=("privatize",), assertion=reported))
    seen = Observation("19", "crash", crash=Crash(frames=("privatize",), assertion="symbol not mapped"))
    answer = failure.judge_failure(expect, seen)
    assert (answer.state, "may be another crash" in str(answer.reason)) == ("shows", is_doubted)


LOWERING = "verification of lowering to FIR failed"


@pytest.mark.parametrize(
    ("expect", "error", "is_told"),
    [
        (ExpectedDiagnostic(errors=(LOWERING,)), "ATOMIC requires a scalar", True),
        (ExpectedCrash(crash=Crash(assertion="A == B")), 'loc("a.f90":3:7): operand must be i32', True),
        (ExpectedCrash(crash=Crash(assertion="A == B")), "use of undeclared identifier 'a'", False),
        (ExpectedDiagnostic(errors=(LOWERING,)), "not yet implemented: this clause", False),
        (ExpectedDiagnostic(errors=("no matching function",)), "unknown type name 'T'", False),
    ],
)
def test_another_error_is_marked_where_one_of_the_two_is_the_compilers_own(expect, error, is_told):
    answer = failure.judge_failure(expect, Observation("22", "error", built=False, errors=(error,)))
    assert (answer.state, answer.reason.code == "another_error") == ("unknown", is_told)


def test_two_of_flangs_errors_are_not_one_for_the_line_that_precedes_both():
    quoted, printed = (
        read_errors(f"error: Semantic errors in a.f90\n./a.f90:7:1: error: {words}")
        for words in ("No explicit type declared for 'x'", "ATOMIC requires a scalar")
    )
    seen = Observation("22", "error", errors=printed)
    assert failure.judge_failure(ExpectedDiagnostic(errors=quoted), seen).state == "unknown"


def test_a_tool_that_lacks_an_option_cannot_take_the_input(reproduce):
    body = fence("define void @f() {\n  ret void\n}") + fence("$ llc -no-such-option a.ll")
    assert reproduce("llc crashes", body, bad="22").reason.startswith(
        "22 cannot take the input (Unknown command"
    )


def test_an_assertion_is_never_called_fixed_by_a_build_without_assertions(reproduce):
    dump = fence('clang: Sema.cpp:10: void f(): Assertion `E && "no expression"\' failed.')
    result = reproduce("Assertion in Sema", since(99, CRASH) + dump, bad="22")
    assert (result.verdict, result.persists, result.runs[0].assertions) == ("inconclusive", None, False)
    assert "this build has none" in result.reason


@pytest.mark.parametrize(("last", "persists"), [(19, False), (99, True)])
def test_with_no_good_version_the_newest_release_says_whether_it_persists(reproduce, last, persists):
    source = fence(f"#if __clang_major__ <= {last}\n{CRASH}\n#endif\nint x;", "c")
    result = reproduce("clang 19 crashes", f"It crashes with clang 19.1.7.\n{source}")
    assert (result.verdict, result.persists) == ("reproduced", persists)
    assert [(run.toolchain, run.role) for run in result.runs] == [("19", "bad"), ("22", "newest")]


def test_a_pass_on_a_stand_in_says_nothing_of_the_reported_release(reproduce):
    result = reproduce("clang 17 crashes", f"It crashes with clang 17.0.6.\n{since(99, CRASH)}")
    assert result.verdict == "cannot_run"
    assert "no toolchain 17" in result.reason


def test_flags_come_from_the_crash_dump(reproduce):
    source = fence(f"#if defined __OPTIMIZE_SIZE__ && N == 3\n{CRASH}\n#endif\nint x;", "c")
    dump = "Stack dump:\n0.\tProgram arguments: /opt/ce/bin/clang -o /app/o.s -S -Os -DN=3 <source>"
    assert reproduce("clang crashes", source + fence(dump), bad="22").verdict == "reproduced"


def test_llc_belongs_to_the_toolchain(reproduce):
    module = "declare i32 @llvm.amdgcn.workitem.id.x()\ndefine i32 @f() {\n"
    module += "  %id = call i32 @llvm.amdgcn.workitem.id.x()\n  ret i32 %id\n}"
    body = fence(module, "llvm") + fence("$ ~/build/bin/llc -mtriple=x86_64 bug.ll")
    result = reproduce("llc crashes", body, good="19", bad="19")
    assert outcomes(result) == {"19": "crash"}
    assert "Cannot select" in result.runs[1].signature


def test_a_missing_tool_cannot_run(reproduce):
    need(not (release(15) / "bin/flang-new").exists(), "needs a release without flang")
    result = reproduce("flang crashes", fence("program p\nend program p", "fortran"), good="14", bad="15")
    assert result.verdict == "cannot_run"
    assert result.reason.startswith("on 15, the toolchain has no flang")


def test_a_missing_toolchain_cannot_run(reproduce):
    result = reproduce("clang crashes", since(19, CRASH), good="7", bad="19")
    assert result.verdict == "cannot_run"
    assert "no toolchain 7 (it has 14, 15, 19, 22)" in result.reason


@pytest.mark.parametrize(
    ("quoted", "verdict"), [("the old way is gone", "reproduced"), ("expected ';'", "inconclusive")]
)
def test_an_error_must_be_the_quoted_one(reproduce, quoted, verdict):
    body = since(19, "#error the old way is gone") + fence(f"a.c:2:2: error: {quoted}")
    result = reproduce("Valid code fails to compile", body, good="15", bad="19")
    assert (result.verdict, result.kind) == (verdict, "error")
    assert outcomes(result) == {"15": "ok", "19": "error"}


def test_an_error_that_comes_before_the_crash_is_no_fault_of_the_good_side(reproduce):
    source = fence(f"#error no such type\n#if __clang_major__ >= 19\n{CRASH}\n#endif", "c")
    output = fence("<source>:1:2: error: no such type\nProgram terminated with signal: SIGSEGV")
    result = reproduce("clang crashes on invalid code", source + output, good="15", bad="19")
    assert (result.verdict, outcomes(result)) == ("reproduced", {"15": "error", "19": "crash"})


def test_a_hang(reproduce, configure):
    source = "#include <unistd.h>\nint main(void) { if (__clang_major__ >= 19) pause(); }"
    settings = configure(limits={"hang_seconds": 5})
    result = reproduce("The program hangs", fence(source, "c"), settings, good="15", bad="19")
    assert result.kind == "hang"
    assert outcomes(result) == {"15": "ok", "19": "timeout"}
    # On a loaded machine the good side may be too slow to tell the two apart.
    assert result.verdict == "reproduced" or "itself" in result.reason


def test_a_wrong_result_is_found_among_lines_that_always_change(reproduce):
    source = PRINTS.replace("WRONG", "__clang_major__ >= 19 ? 41 : 42")
    result = reproduce("Miscompile at -O2", fence(source, "c"), good="15", bad="19")
    assert (result.verdict, result.kind) == ("reproduced", "wrong_result")
    assert result.reason == "the program prints 'sum 41' with 19, and 'sum 42' with 15"


def test_the_same_behaviour_is_not_reproduced(reproduce):
    body = fence("int main(void) { return 3; }", "c") + fence("$ clang -O2 a.c")
    result = reproduce("Miscompile at -O2", body, good="15", bad="19")
    assert result.verdict == "not_reproduced"


def test_with_no_good_version_a_wrong_result_is_judged_against_no_optimization(reproduce):
    source = "int main(int n, char **v) { int k = 3; return __builtin_constant_p(k); }"
    result = reproduce("Miscompile at -O2", fence(source, "c"))
    assert (result.verdict, result.persists) == ("reproduced", True)
    assert [(run.role, run.flags) for run in result.runs] == [("reference", "-O0"), ("bad", "")]


def test_flags_are_compared_on_one_toolchain(reproduce):
    source = fence(f"#ifdef __FAST_MATH__\n{CRASH}\n#endif\nint x;", "c")
    result = reproduce("clang crashes", source, bad="19", good_flags="-O2", bad_flags="-O2 -ffast-math")
    assert result.verdict == "reproduced"
    assert [(run.toolchain, run.flags, run.outcome) for run in result.runs] == [
        ("19", "-O2", "ok"),
        ("19", "-O2 -ffast-math", "crash"),
    ]


def test_a_script_replaces_the_steps(reproduce):
    body = fence(f"#ifdef BOOM\n{CRASH}\n#endif\nint x;", "c") + fence("$ clang -c a.c")
    result = reproduce("clang crashes", body, bad="22", script="FLAG=-DBOOM\nclang $FLAG -c case.c")
    assert result.verdict == "reproduced"


def test_steps_that_never_run_the_toolchain_prove_nothing(reproduce):
    result = reproduce("clang crashes", since(14, CRASH), bad="22", script="echo Stack dump:; exit 139")
    assert result.verdict == "cannot_run"
    assert "never ran the toolchain" in result.reason


def test_a_plainer_command_is_tried_when_the_reports_flags_are_unknown(reproduce):
    body = since(19, CRASH) + fence("$ clang -fnot-in-any-release -O1 -c a.c")
    result = reproduce("clang crashes", body, bad="22")
    assert result.verdict == "reproduced"
    assert "plainer command, clang -O1 a.c -c" in result.disclosures[0]


def test_the_source_is_tried_where_there_is_no_opt_for_its_ir(reproduce, configure, tmp_path):
    body = since(99, CRASH) + fence("define void @f() {\n  ret void\n}", "llvm") + fence("$ opt -O2 a.ll")
    settings = configure(toolchains={"bare": wrapped_toolchain(tmp_path / "bare")})
    result = reproduce("Crash in the vectorizer", body, settings, good="bare", bad="bare")
    assert result.verdict == "inconclusive"
    assert "not its IR" in result.reason
    assert "has no opt" in result.disclosures[0]


@pytest.mark.parametrize(("quoted", "verdict"), [("n == 7", "reproduced"), ("ptr != NULL", "inconclusive")])
def test_a_program_that_dies_is_compared_by_its_message(reproduce, quoted, verdict):
    source = fence("#include <assert.h>\nint main(int n, char **v) { assert(n == 7); }", "c")
    session = fence(f"$ clang a.c\n$ ./a.out\na.out: a.c:2: int main(): Assertion `{quoted}' failed.")
    result = reproduce("The program crashes at run time", source + session, bad="22")
    assert (result.verdict, result.kind, outcomes(result)) == (verdict, "crash", {"22": "error"})


def test_a_pass_on_another_gpu_is_inconclusive_and_says_so(reproduce, configure):
    """The "GPU" has no device files, and the program only names it."""
    settings = configure(gpus=[{"target": "gfx90a", "name": "MI210", "devices": []}])
    body = fence("int main(void) { int gfx90a = 0; return ARCH; }", "c") + fence("$ clang -DARCH=gfx942 a.c")
    result = reproduce("Regression: wrong result", body, settings, good="15", bad="19")
    assert (result.verdict, result.hardware.split(";")[0]) == ("inconclusive", "MI210 (gfx90a)")
    assert result.reason.endswith("but not on a gfx942")
    assert "built and run for gfx90a" in result.disclosures[0]


@pytest.mark.parametrize(("status", "verdict"), [(0, "not_reproduced"), (1, "inconclusive")])
def test_a_program_that_also_fails_without_optimization_is_not_cleared(reproduce, status, verdict):
    body = fence(f"int main(void) {{ return {status}; }}", "c") + fence("$ clang -O2 a.c")
    result = reproduce("Miscompile at -O2", body)
    assert result.verdict == verdict


def test_output_that_changes_on_the_bad_side_alone_is_a_wrong_result(reproduce):
    source = PRINTS.replace("now.tv_nsec, WRONG", "__clang_major__ >= 19 ? now.tv_nsec : 5, 42")
    result = reproduce("Unpredictable result", fence(source, "c"), good="15", bad="19")
    assert (result.verdict, result.why.code) == ("reproduced", "erratic_output")


def test_two_releases_that_are_wrong_alike_clear_nothing(reproduce):
    source = "int main(int n, char **v) { int k = 3; return __builtin_constant_p(k); }"
    assert reproduce("Miscompile at -O2", fence(source, "c"), good="15", bad="19").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("title", "crashing_runs", "verdict"),
    [
        ("clang crashes", {2}, "reproduced"),
        ("Assertion in Sema", {1}, "inconclusive"),
        ("Assertion in Sema", range(99), "reproduced"),
        ("Assertion in Sema", {2, 3, *range(5, 99)}, "reproduced"),
        ("Assertion in Sema", {1, 2, 3, 4, 6}, "inconclusive"),
    ],
)
def test_a_crash_that_comes_and_goes_counts_for_an_assertion_only_if_it_is_usual(
    reproduce, monkeypatch, title, crashing_runs, verdict
):
    runs, observe = count(1), failure.observe

    def observe_by_luck(side, case):
        step = Step(command=f"clang -c -DLUCK={next(runs) in crashing_runs:d} repro.c")
        return observe(side, case.with_steps([step]))

    monkeypatch.setattr(failure, "observe", observe_by_luck)
    monkeypatch.setattr(failure, "_CRASH_SECONDS", 600)
    result = reproduce(title, fence(f"#if LUCK\n{CRASH}\n#endif\nint x;", "c"), bad="22")
    assert result.verdict == verdict
    assert (result.why.code == "crash_is_luck") == (verdict == "inconclusive")


def test_a_missing_program_of_the_machine_is_told_with_its_package(reproduce):
    script = "clang -c repro.c; PATH=/nowhere hyperfine true"
    result = reproduce("clang crashes", since(99, CRASH), bad="22", script=script)
    assert "hyperfine is not installed; apt-get install hyperfine installs it" in result.reason


def test_a_release_that_is_too_old_for_the_processor_reproduces_no_assertion(reproduce):
    module = 'define void @f() "target-cpu"="sifive-p670" {\n  ret void\n}'
    body = fence(module, "llvm") + fence("llc -mtriple=riscv64 a.ll")
    result = reproduce("Assertion `VF.isVector()' failed", body, good="19", bad="15")
    assert (result.verdict, outcomes(result)) == ("inconclusive", {"19": "ok", "15": "crash"})
    assert "15 cannot take the input" in result.reason


PEAK = """define float @peak(float %a, float %b) {
  %m = call float @llvm.maximum.f32(float %a, float %b)
  ret float %m
}
declare float @llvm.maximum.f32(float, float)"""
SELECTION = (
    "Stack dump:\n1.\tRunning pass 'AMDGPU DAG->DAG Pattern Instruction Selection' on function '@peak'"
)


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("LLVM ERROR: Cannot select: t9: f64 = fmaximum t2, t4", "reproduced"),
        ("LLVM ERROR: Cannot select: t7: f32 = frint t2", "inconclusive"),
        ("LLVM ERROR: Cannot select", "reproduced"),
        ("LLVM ERROR: Cannot select: t9: f32 = ...", "reproduced"),
        (SELECTION, "reproduced"),
        ("Stack dump:\n1.\tRunning pass 'AMDGPU Assembly Printer' on function '@peak'", "inconclusive"),
        (f"llc: lib/IR/Value.cpp:1: void f(): Assertion `N' failed.\n{SELECTION}", "reproduced"),
        ("llc: lib/CodeGen/RegAllocGreedy.cpp:1: void f(): Assertion `Reg' failed.", "inconclusive"),
    ],
)
def test_a_crash_needs_the_reported_node_or_pass(reproduce, output, verdict):
    session = fence(f"$ llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 peak.ll\n{output}")
    result = reproduce("llc crashes", fence(PEAK, "llvm") + session, good="19", bad="15")
    assert (result.verdict, outcomes(result)) == (verdict, {"19": "ok", "15": "crash"})


@pytest.mark.parametrize("title", ["clang crashes", "Valid code fails to compile"])
@pytest.mark.parametrize(("axis", "verdict"), [("x", "reproduced"), ("y", "inconclusive")])
def test_a_fatal_error_needs_the_reported_intrinsic(reproduce, title, axis, verdict):
    source = 'int id(void) __asm__("llvm.amdgcn.workitem.id.x");\nint f(void) { return id(); }'
    error = f"fatal error: error in backend: Cannot select: intrinsic %llvm.amdgcn.workitem.id.{axis}"
    result = reproduce(title, fence(source, "c") + fence(f"$ clang -c a.c\n{error}"), bad="22")
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("file", "verdict"),
    [("llvm/lib/CodeGen/RegAllocGreedy.cpp", "inconclusive"), ("clang/lib/Parse/Parser.cpp", "reproduced")],
)
def test_a_crash_in_an_earlier_stage_is_not_the_reported_assertion(reproduce, file, verdict):
    output = fence(f"$ clang -O2 -c a.c\nclang: {file}:410: void f(): Assertion `X.isValid()' failed.")
    source = since(19, "#pragma clang __debug parser_crash")
    result = reproduce("An assertion fails", source + output, good="15", bad="19")
    assert (result.verdict, outcomes(result)) == (verdict, {"15": "ok", "19": "crash"})


def test_an_error_is_not_the_reported_assertion(reproduce):
    output = fence('llvm/lib/IR/Value.cpp:100: void f(): Assertion `Ty && "no type"\' failed.')
    result = reproduce("Valid code fails to compile", since(19, "#error other") + output, good="15", bad="19")
    assert (result.verdict, outcomes(result)) == ("inconclusive", {"15": "ok", "19": "error"})


def stack(*functions):
    return "".join(f"\n #{at} 0x7f1{at} {name}() (/bin/clang+0x1{at})" for at, name in enumerate(functions))


@pytest.mark.parametrize(
    ("source", "output", "verdict", "words"),
    [
        (CRASH, "fatal error: error in backend: ran out of registers", "inconclusive", "does not print"),
        (FATAL, "Stack dump:" + stack("Folder::merge"), "inconclusive", "does not have that message"),
        (
            CRASH,
            "Stack dump:" + stack("Folder::merge"),
            "inconclusive",
            "nothing of the reported message, pass or stack",
        ),
        (CRASH, "clang: a.cpp:1: void f(): Assertion `N' failed.", "reproduced", "the report's assertion"),
    ],
)
def test_a_crash_that_shares_nothing_with_the_signature_is_not_called_the_reported_one(
    reproduce, source, output, verdict, words
):
    result = reproduce("clang crashes", since(19, source) + fence(output), good="15", bad="19")
    assert (result.verdict, words in result.reason) == (verdict, True)
