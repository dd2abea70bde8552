"""What a plan looks for, and with which tool."""

import pytest

from bot.model.plan import Plan
from bot.planning.recipes.compiler_explorer import read_state
from bot.planning.recipes.downloads import fit_to_sources
from tests.support.reruns import commands, fence, plan_for

PROGRAM = fence("int main(void) { return 0; }", "c")
CODE = fence("int f(void) { return 0; }", "c")
IR = fence("define void @f() {\n  ret void\n}", "llvm")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("It gives an unpredictable result.", "wrong_result"),
        ("The verification failed.", "error"),
        ("It ends with Floating point exception.", "crash"),
    ],
)
def test_a_symptom_may_be_described_and_not_named(text, kind):
    plan = plan_for("A question about coroutines", text + CODE)
    assert (plan.expect.kind, plan.pass_proves_nothing) == (kind, False)


@pytest.mark.parametrize(
    ("dump", "needs"),
    [
        ("Stack dump:\nAborted", True),
        ("#7 0x00007f2b __assert_fail (/lib/libc.so.6+0x39e96)", True),
        ('opt: Assertion `Picked->isReady() && "m\nust be ready"\' failed.', True),
        ("It ends with an assertion failure: `n > 0 failed`", True),
        ("Optimized build with assertions, which fails.\nStack dump:\nSegmentation fault", False),
        ("This causes a crash with assertions enabled.", True),
        ("Stack dump:\nSegmentation fault", False),
        ("LLVM ERROR: Cannot select: t1\nAborted", False),
    ],
)
def test_an_abort_without_a_message_may_be_an_assertion(dump, needs):
    assert plan_for("Crash", CODE + fence(dump)).expect.needs_assertions is needs


@pytest.mark.parametrize(
    ("title", "dump", "program"),
    [
        ("A check crashes", "ASTMatcher: Processing 'modernize-use-auto' against:", "clang-tidy"),
        ("[clangd] Crash on hover", "", "clangd"),
        ("[HLSL] Crash", "", "clang"),
        ("llvm-cov crashes on this", "", "clang"),
    ],
)
def test_a_plain_compilation_never_clears_another_tool(title, dump, program):
    plan = plan_for(title, CODE + fence(f"Stack dump:\n{dump}"))
    assert (commands(plan)[0].split()[0], plan.pass_proves_nothing) == (program, True)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"It happens with `-passes=loop(licm)`.{IR}", "opt '-passes=loop(licm)' -disable-output repro.ll"),
        (CODE + fence("Stack dump:\n0.\tProgram arguments: clang++ -x c -S <source>"), "clang repro.c -c"),
        (
            CODE + fence("Stack dump:\nTarget: arm64-apple-darwin"),
            "clang --target=arm64-apple-darwin repro.c -c",
        ),
        (CODE + fence("clang -march=z16 -c a.c"), "clang --target=s390x-linux-gnu -march=z16 -c a.c"),
        (CODE + fence("clang -std=c23 -c a.c"), "clang -std=c2x -c a.c"),
        (f"It fails w/ `-O2 -fno-builtin`.{CODE}", "clang -O2 -fno-builtin repro.c -c"),
        (f"It also fails with `-march`.{CODE}", "clang repro.c -c"),
        (f"Every level higher than -O1 fails, such as -O3.{CODE}", "clang -O3 repro.c -c"),
        (
            "It fails with `-fopenmp-simd`." + fence("void f(void) {\n#pragma omp simd\nfor (;;);\n}", "c"),
            "clang -fopenmp-simd repro.c -c",
        ),
        (f"As a workaround for the crash, build with `-fno-builtin`.{CODE}", "clang repro.c -c"),
        (f"With `-fno-builtin` the result is correct.{CODE}", "clang repro.c -c"),
        (fence("// (this is reduced)\nnamespace a {}", "cpp"), "clang++ repro.cpp -c"),
        (IR + fence("opt -S -gvn a.ll"), "opt -S -passes=gvn a.ll"),
        (IR + fence("opt -loop-rotate -licm a.ll"), "opt -loop-rotate -licm a.ll"),
        (IR + fence("opt -enable-new-pm=0 -gvn a.ll"), "opt -enable-new-pm=0 -gvn a.ll"),
        (fence("template <class T> concept C = true;", "cpp"), "clang++ -std=c++20 repro.cpp -c"),
        (fence("struct S { void f(this S &self); };", "cpp"), "clang++ -std=c++2b repro.cpp -c"),
        ("With -std=c++17:" + fence("auto x = 1 <=> 2;", "cpp"), "clang++ -std=c++17 repro.cpp -c"),
        (
            CODE + fence("$ timeout 60 clang-19 -c a.c -o - | llvm-objdump-19 -d -"),
            "clang -c a.c -o - | llvm-objdump -d -",
        ),
    ],
)
def test_what_the_report_says_elsewhere_completes_the_command(body, expected):
    assert commands(plan_for("Crash", body)) == [expected]


def test_an_assertions_text_is_no_source_file():
    text = 'clang: /src/Sema.cpp: void clang::Sema::f(int): Assertion `E && "x;"\' failed.'
    assert [file.name for file in plan_for("Crash", CODE + fence(text)).sources.files] == ["repro.c"]


@pytest.mark.parametrize(
    ("language", "compiler", "expected"),
    [
        ("c", {"id": "rv64-cclang", "options": "-O2"}, "clang --target=riscv64-linux-gnu -O2 repro.c -c"),
        ("cuda", {"id": "hiptrunk"}, "clang++ --offload-arch=gfx908 --cuda-device-only repro.hip -c"),
        (
            "cuda",
            {"id": "hipclang-trunk-rocm-60400", "options": "--offload-arch=gfx90a -O1"},
            "clang++ -O3 --offload-arch=gfx90a -O1 --cuda-device-only -include hip/hip_runtime.h "
            "repro.hip -c",
        ),
        ("cuda", {"id": "cuclang1100"}, "clang++ --offload-arch=sm_75 --cuda-device-only repro.cu -c"),
        ("cuda", {"id": "cuclang2010-1290"}, "clang++ --offload-arch=sm_90 --cuda-device-only repro.cu -c"),
        ("cuda", {"id": "cltrunk"}, "clang++ --offload-arch=sm_120a --cuda-device-only repro.cu -c"),
        (
            "cuda",
            {"id": "cltrunk", "options": "--no-offload-arch=all --offload-arch=sm_80"},
            "clang++ --offload-arch=sm_80 --cuda-device-only repro.cu -c",
        ),
        ("c", {"id": "cclang1910", "options": "-Werror -g"}, "clang -Werror -g repro.c -c"),
        ("c++", {"overrides": [{"name": "stdver", "value": "c++20"}]}, "clang++ -std=c++20 repro.cpp -c"),
        ("mlir", {"id": "mliropttrunk", "options": "--cse"}, "mlir-opt --cse -o /dev/null repro.mlir"),
        (
            "llvm_mir",
            {"id": "mirllctrunk", "options": "-run-pass=x"},
            "llc -run-pass=x -o /dev/null repro.mir",
        ),
    ],
)
def test_compiler_explorers_compiler_gives_the_target_and_options(language, compiler, expected):
    state = {"sessions": [{"language": language, "source": "x", "compilers": [compiler]}]}
    sources, tool, options = read_state(state)
    assert commands(fit_to_sources(Plan(), sources, f"{tool} {options}")) == [expected]


@pytest.mark.parametrize(
    ("title", "text"),
    [("Clang accepts an invalid cast", ""), ("A cast", "GCC rejects this, but it is accepted by Clang.")],
)
def test_an_error_that_the_report_wants_is_not_looked_for(title, text):
    assert plan_for(title, text + CODE + fence("a.c:1:1: error: invalid cast")).pass_proves_nothing


@pytest.mark.parametrize(
    ("title", "last", "expected"),
    [
        ("Wrong code at -O1", "$ timeout -s 9 5 ./a.out", "timeout -s 9 5 ./a.out"),
        ("The program hangs at -O1", "$ timeout -s 9 5 ./a.out", "./a.out"),
        ("Wrong code at -O1", "", "./a.out"),
    ],
)
def test_the_last_build_is_run_too(title, last, expected):
    plan = plan_for(title, PROGRAM + fence(f"$ clang -O0 a.c; ./a.out\n$ clang -O1 a.c\n{last}"))
    assert commands(plan) == ["clang -O0 a.c", "./a.out", "clang -O1 a.c", expected]


@pytest.mark.parametrize(
    ("title", "runs"), [("Segfault with coroutines at -O2", True), ("Clang crashes on it", False)]
)
def test_a_crash_that_may_be_the_programs_runs_the_program(title, runs):
    assert plan_for(title, PROGRAM).expect.runs_program is runs


def test_a_dump_with_a_message_is_no_interrupted_hang():
    dump = "opt: Assertion `Depth < 9' failed.\nStack dump:\n0.\tProgram arguments: opt -O2 a.ll"
    assert plan_for("InstCombine is stuck in an infinite loop", IR + fence(dump)).expect.kind == "crash"


def test_the_linkers_error_is_looked_for_by_linking():
    plan = plan_for("Build fails since 19", PROGRAM + fence("a.c:(.text+0x5): undefined reference to `f'"))
    assert commands(plan) == ["clang repro.c -o repro -lm"]
    plan = plan_for("Build fails", PROGRAM + CODE + fence("a.c:(.text+0x5): undefined reference to `f'"))
    assert commands(plan) == ["clang repro.c repro2.c -o repro -lm"]


def test_an_older_clang_that_accepts_the_code_is_the_good_side():
    text = "Clang 19 rejects this, but clang-18 accepts it."
    assert plan_for("A cast", text + CODE + fence("a.c:1:1: error: invalid cast")).expect.kind == "error"


def test_options_that_no_release_can_use_are_left_out():
    assert commands(plan_for("Crash", IR + fence("opt -O2 -debug-only=licm a.ll"))) == ["opt -O2 a.ll"]


def test_a_pass_that_is_run_is_no_program():
    plan = plan_for("Assertion in Scalar Evolution when running IRCE", IR)
    assert (plan.expect.runs_program, plan.expect.needs_assertions) == (False, True)


@pytest.mark.parametrize(
    ("title", "body", "command"),
    [
        ("[AArch64] Crash in a vector load", IR, "clang --target=aarch64-linux-gnu -O2 repro.ll -c"),
        ("Crash on SystemZ", IR + fence("llc a.ll"), "llc -mtriple=s390x-linux-gnu a.ll"),
        ("[AVR] Crash", CODE + fence("clang -cc1 a.c"), "clang -cc1 -triple=avr a.c"),
        ("[RISC-V] Crash", IR + fence("llc -mtriple=riscv32 a.ll"), "llc -mtriple=riscv32 a.ll"),
        ("Crash on x86 and AArch64", IR + fence("llc a.ll"), "llc a.ll"),
        ("Crash in C23", fence("constexpr int *p = 0;"), "clang -std=c2x repro.c -c"),
        ("Crash", "In `a.h`:" + CODE + fence("clang -fsyntax-only a.h"), "clang -fsyntax-only a.h"),
    ],
)
def test_the_command_is_for_the_reported_target_language_and_file(title, body, command):
    assert commands(plan_for(title, body)) == [command]


def test_this_machine_never_clears_another_back_end():
    plan = plan_for("[AArch64] Miscompile at -O2", PROGRAM)
    assert (plan.other_tool, plan.pass_proves_nothing) == ("AArch64", True)


def test_a_message_that_a_sentence_quotes_ends_with_its_quotation():
    plan = plan_for("Crash", f"It stops with `LLVM ERROR: Unsupported call!` when `a` is wide.{IR}")
    assert plan.expect.crash.assertion == "Unsupported call!"


def test_a_release_that_is_asked_for_is_not_held_up_by_a_commit():
    body = f"Bisected to {'5d1dc9fa04' * 4}.{CODE}"
    assert plan_for("Crash", body, bad="19").builds.good is None
    assert plan_for("Crash", body, good="15").builds.stand_ins == ("newest",)


@pytest.mark.parametrize(
    ("title", "body", "attempts"),
    [
        ("Crash", CODE + fence("clang -c a.c"), [("reporter", "clang -c a.c")]),
        (
            "Crash",
            CODE + fence("clang -march=z16 a.c"),
            [
                ("reporter", "clang -march=z16 a.c"),
                ("completed", "clang --target=s390x-linux-gnu -c -march=z16 a.c"),
                ("plain", "clang a.c -c"),
            ],
        ),
        (
            "Crash on SystemZ",
            IR + fence("llc a.ll"),
            [("reporter", "llc a.ll"), ("retargeted", "llc -mtriple=s390x-linux-gnu a.ll")],
        ),
        (
            "[clangd] Crash on hover",
            CODE + fence("clang -c a.c"),
            [("reporter", "clang -c a.c"), ("assumed", "clangd --check=repro.c")],
        ),
        ("Crash with -passes=gvn", IR, [("assumed", "opt -passes=gvn -disable-output repro.ll")]),
        (
            "Crash",
            fence("subroutine s\nend subroutine", "fortran")
            + fence("$ flang -fopenmp -c --offload-arch=sm_80 a.f90")
            + fence("Stack dump:\n0.\tProgram arguments: flang -fc1 -triple nvptx64-nvidia-cuda a.f90"),
            [("reporter", "flang -fopenmp -c --offload-arch=sm_80 a.f90")],
        ),
    ],
    ids=range(6),
)
def test_the_reporters_own_command_is_the_first_attempt(title, body, attempts):
    assert [(one.origin, *one.commands) for one in plan_for(title, body).attempts] == attempts
