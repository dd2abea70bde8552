"""The stage and pass of crashes, hangs and wrong results, on real compilers."""

import pytest

from bot.runner.causes.command import Invocation
from bot.runner.causes.traces import Trace, tracing
from tests.support.crashes import ATOMIC_FLAG, LLC_FOR_PTX, NULL_OPERAND, VARIABLE_ALLOCA, ir_report
from tests.support.reruns import fence

UNROLLED = """
void f(volatile int *p) {
#pragma clang loop unroll_count(1000000)
  for (int i = 0; i < 2000000; i++) *p += i;
}
"""
OVERFLOW = """
#include <stdio.h>
__attribute__((noinline)) int grows(int x) { return x + 1 > x; }
int main(void) { volatile int most = 2147483647; printf("%d\\n", grows(most)); }
"""


def codes(cause):
    return [one.code for one in cause.evidence]


@pytest.fixture
def explain(reproduce):
    def run(title, body, settings=None, **options):
        result = reproduce(title, body, settings, explain=True, **options)
        assert result.verdict == "reproduced", result.reason
        return result.cause

    return run


def test_the_pass_that_dies_on_valid_code_is_named(explain):
    body = ir_report(VARIABLE_ALLOCA, LLC_FOR_PTX.replace(" test.ll", " <test.ll"))
    cause = explain("llc crashes", body, good="19", bad="15")
    assert (cause.stage, cause.pass_name) == ("backend", "NVPTX DAG->DAG Pattern Instruction Selection")
    assert codes(cause) == ["dies_in", "input_is_valid"]


def test_the_pass_that_broke_the_ir_is_named_and_not_the_one_that_died(explain):
    cause = explain("llc crashes", ir_report(NULL_OPERAND, "llc -O1 test.ll"), good="19", bad="22")
    assert (cause.stage, cause.pass_name) == ("backend", "Infer address spaces")
    assert str(cause.evidence[1]) == "The compiler dies later, in Early CSE."
    assert cause.commands == ("$BAD/bin/llc -O1 test.ll -print-after-all -print-module-scope",)


@pytest.mark.parametrize("dumps_fit", [True, False])
def test_the_verifier_is_only_the_messenger(explain, monkeypatch, dumps_fit):
    if not dumps_fit:
        monkeypatch.setattr("bot.runner.causes.damage._MAX_DUMP_BYTES", 100)
    body = ir_report(ATOMIC_FLAG, "opt -S -passes=globalopt,dce test.ll")
    cause = explain("opt crashes", body, good="22", bad="19")
    assert (cause.stage, cause.pass_name, codes(cause)[0]) == ("optimizer", "globalopt", "broken_by")


def test_no_pass_is_named_when_its_input_cannot_be_verified(explain, monkeypatch):
    monkeypatch.setattr("bot.runner.causes.damage._MAX_DUMP_BYTES", 100)
    cause = explain("llc crashes", ir_report(NULL_OPERAND, "llc -O1 test.ll"), good="19", bad="22")
    assert (cause.stage, cause.pass_name, codes(cause)[1]) == ("backend", None, "input_is_unverified")


def test_a_crash_in_the_second_file_is_the_front_ends_though_passes_ran_on_the_first(explain):
    script = (
        "echo 'int f() { return 1; }' >a.c\necho '#pragma clang __debug crash' >b.c\nclang -O2 -c a.c b.c"
    )
    cause = explain("clang crashes", "It crashes.", bad="22", script=script)
    assert (cause.stage, cause.pass_name) == ("frontend", None)


def test_clang_is_followed_into_its_back_end(explain):
    source = "void f(long n) { *(volatile char *)__builtin_alloca(n) = 1; }"
    body = fence(source, "c") + fence("$ clang --target=nvptx64 -O1 -S test.c")
    cause = explain("clang crashes", body, bad="15")
    assert (cause.stage, cause.pass_name) == ("backend", "NVPTX DAG->DAG Pattern Instruction Selection")


@pytest.mark.parametrize(
    ("command", "message", "code"),
    [
        (
            "llc -mtriple=aarch64 -code-model=medium",
            "Only small, tiny and large code models are allowed on AArch64",
            "fails_outside_any_pass",
        ),
        (
            "clang --target=x86_64 -c -Xclang -target-feature -Xclang -64bit",
            "64-bit code requested on a subtarget that doesn't support it!",
            "target_is_refused",
        ),
    ],
)
def test_no_pass_is_blamed_while_the_back_end_sets_itself_up(explain, command, message, code):
    body = ir_report("define void @f() {\n  ret void\n}", f"{command} test.ll")
    cause = explain("It crashes", body + fence(f"LLVM ERROR: {message}"), bad="22")
    assert (cause.stage, cause.pass_name, codes(cause)) == ("backend", None, [code])


@pytest.mark.parametrize("bad", ["15", "22"])
def test_the_front_end_is_not_blamed_while_clang_sets_the_target_up(explain, bad):
    command = "$ clang --target=aarch64 -Xclang -mcmodel=medium -c test.c"
    said = "fatal error: error in backend: Only small, tiny and large code models are allowed on AArch64"
    cause = explain(
        "clang crashes", fence("int f(void) { return 1; }", "c") + fence(f"{command}\n{said}"), bad=bad
    )
    assert (cause.stage, cause.pass_name, codes(cause)) == (None, None, ["fails_on_an_empty_file"])


def test_no_pass_is_named_when_the_report_died_in_another(explain):
    dump = """LLVM ERROR: Cannot select: t5: i64,ch = dynamic_stackalloc t0, t4
Stack dump:
1.\tRunning pass 'Function Pass Manager' on module 'test.ll'.
2.\tRunning pass 'NVPTX Assembly Printer' on function '@buffer'
 #0 0x0000000002d883dd llvm::MachineFunctionPass::runOnFunction(llvm::Function&) (/opt/llc+0x2d883dd)"""
    cause = explain("llc crashes", ir_report(VARIABLE_ALLOCA, LLC_FOR_PTX) + fence(dump), good="19", bad="15")
    assert (cause.stage, cause.pass_name) == ("backend", None)
    assert codes(cause) == ["dies_in", "reported_in_another_pass"]


def test_a_crash_in_the_link_is_followed_into_llc(explain):
    body = fence('float g(float) __asm__("llvm.amdgcn.rcp.f32");\nfloat f(float x) { return g(x); }', "c")
    cause = explain(
        "clang crashes", body + fence("$ clang -O1 -flto -fuse-ld=lld -shared test.c -o t.so"), bad="22"
    )
    assert (cause.stage, cause.pass_name) == ("backend", "X86 DAG->DAG Instruction Selection")
    assert cause.commands[0].endswith("-Wl,--save-temps")
    assert cause.commands[1].startswith("$BAD/bin/llc -O1 t.so.")


@pytest.mark.parametrize(
    ("unit", "has_it"), [("Function 'first'", True), ("Module 'a.ll'", True), ("Function 'second'", False)]
)
def test_another_functions_machine_code_says_nothing_of_the_one_at_hand(unit, has_it):
    steps = " Executing Pass 'X86 DAG->DAG Instruction Selection' on Function 'first'...\n"
    steps += f" Executing Pass 'Another' on {unit}..."
    assert Trace(134, steps, "").has_machine_code == has_it


def test_a_crash_that_hangs_when_watched_does_not_use_up_the_search(explain, monkeypatch):
    def first_hangs(command, **options):
        watched.append(command)
        return Invocation("/bin/sleep", ("1000",)) if len(watched) == 1 else tracing(command, **options)

    watched = []
    monkeypatch.setattr("bot.runner.causes.traces.tracing", first_hangs)
    monkeypatch.setattr("bot.runner.causes.traces._SPARE_SECONDS", 2)
    cause = explain("llc crashes", ir_report(VARIABLE_ALLOCA, LLC_FOR_PTX), good="19", bad="15")
    assert cause.pass_name == "NVPTX DAG->DAG Pattern Instruction Selection"


def test_a_hang_is_placed_in_the_pass_that_never_ends(explain, configure):
    body = fence(UNROLLED, "c") + fence("$ clang -O1 -c test.c")
    cause = explain("clang hangs", body, configure(limits={"hang_seconds": 4}), bad="22")
    assert (cause.stage, cause.pass_name, codes(cause)[0]) == ("optimizer", "loop-unroll", "is_stuck_in")


def test_the_first_pass_that_changes_a_programs_output_is_named(explain):
    script = "echo 'int other(int x) { return x; }' >other.c\nclang other.c repro.c -o test\n./test"
    flags = {"good_flags": "-O0", "bad_flags": "-O1"}
    cause = explain("Wrong result at -O1", fence(OVERFLOW, "c"), bad="22", script=script, **flags)
    assert (cause.stage, cause.pass_name) == ("optimizer", "early-cse")  # x + 1 > x becomes true
    before, after = (int(command.rpartition("=")[2]) for command in cause.commands)
    assert after == before + 1


def test_an_output_that_no_pass_changes_names_nothing(explain):
    source = '#include <stdio.h>\nint main(void) { printf("%d\\n", __clang_major__); }'
    body = fence(source, "c") + fence("$ clang -O1 test.c -o test\n$ ./test")
    cause = explain("Wrong result since clang 22", body, good="19", bad="22")
    assert (cause.stage, cause.pass_name, codes(cause)) == (None, None, ["wrong_without_passes"])
