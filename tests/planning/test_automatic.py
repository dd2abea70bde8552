"""Which reports of strangers may be rerun without a command."""

import pytest

from bot.model.report import Report
from bot.planning.automatic import automatic_plan, only_compiles
from bot.triage.understand import understand
from tests.support.reruns import fence, plan_for

C = fence("int f(void);\nint main(void) { return f(); }", "c")
IR = fence("define void @f() {\n  ret void\n}", "llvm")


def is_allowed(code, command):
    return only_compiles(plan_for("The compiler crashes", code + fence(f"$ {command}")))


@pytest.mark.parametrize(
    ("code", "command"),
    [
        (C, "clang -O2 -fopenmp --offload-arch=gfx90a -c a.c"),
        (C, "/opt/llvm/bin/clang -Xclang -fopenmp-is-target-device -S a.c -o /dev/null"),
        (C, "clang -E a.c > %t.i"),
        (C, "export OMP_NUM_THREADS=2; clang -fopenmp -c a.c"),
        (IR, "llc -mtriple=amdgcn -amdgpu-load-store-vectorizer=0 < a.ll"),
        (IR, "opt -passes='function(loop(licm))' -S a.ll 2>/dev/null"),
        (IR, "llc a.ll -o - 2>&1"),
    ],
)
def test_compiling_inline_code_is_allowed(code, command):
    assert is_allowed(code, command)


@pytest.mark.parametrize(
    ("code", "command"),
    [
        (C, "clang a.c && ./a.out"),
        (C, "clang -c a.c | sh"),
        (C, "clang -c a.c -DX=$(id)"),
        (C, 'clang -c a.c "-DX=`id`"'),
        (C, "LD_PRELOAD=x clang -c a.c"),
        (C, "clang -shared a.c -o p && clang -fplugin=p -c a.c"),
        (C, "clang -fpass-plugin=p -c a.c"),
        (C, "clang -Xclang -load -Xclang p -c a.c"),
        (C, "clang -mllvm --lo''ad=p -c a.c"),
        (C, "clang a.c -o ld && clang -B. a.c"),
        (C, "clang a.c --ld-path=mine"),
        (C, "clang a.c -Wl,-plugin,p"),
        (C, "clang -c a.c @options"),
        (C, "clang -c a.c --config=mine.cfg"),
        (C, "clang -c a.c -include /etc/passwd"),
        (C, "clang a.c -flto=thin -fthinlto-distributor=mine"),
        (C, "clang -c a.c --target=arm64-apple-macos -arch arm64 -arch x86_64 -fuse-lipo=mine"),
        (C, "clang a.c -mllvm -lto-aix-system-assembler=mine"),
        (C, "clang a.c -- -plug=p"),
        pytest.param(C, f"clang -c a.c{' 2>/dev/null' * 50} -DX=$X", id="many redirections"),
        (C, "clang -E a.c >x/y"),
        (C, "clang -E a.c > >(sh)"),
        (C, "export LD_PRELOAD=1; clang -c a.c"),
        (IR, "lli a.ll"),
        (IR, "opt -load-pass-plugin=p -passes=mine a.ll"),
        (IR, "opt -exec-on-ir-change=sh -O2 a.ll"),
    ],
)
def test_anything_that_starts_or_loads_other_code_is_not(code, command):
    assert not is_allowed(code, command)


@pytest.mark.parametrize(
    "body",
    ["https://godbolt.org/z/abcdefg", fence("$ git clone https://github.com/a/b\n$ cd b\n$ make")],
)
def test_nor_is_a_download(body):
    plan = plan_for("clang crashes", body)
    assert (plan.missing, only_compiles(plan)) == ((), False)


@pytest.mark.parametrize(("words", "is_run"), [("It was fast with LLVM 19.", True), ("", False)])
def test_a_slowdown_is_run_only_against_a_good_version(words, is_run):
    report = Report(title="The program is 30% slower", body=words + C + fence("$ clang a.c\n$ ./a.out"))
    assert bool(automatic_plan(report, understand(report).facts, is_trusted=True)) == is_run


@pytest.mark.parametrize(
    ("code", "command", "place", "is_reduced"),
    [
        (C, "clang -O2 -c a.c", 'Running pass "gvn" on function "main"', True),
        (C, "clang -O2 -c a.c", "a.c:2:1: parsing function body 'main'", False),
        (IR, "opt -O2 a.ll", 'Running pass "gvn" on function "f"', False),
    ],
)
def test_a_short_test_is_reduced_only_to_get_the_ir_that_crashes_a_pass(code, command, place, is_reduced):
    report = Report(title="The compiler crashes", body=code + fence(f"$ {command}\nStack dump:\n1.\t{place}"))
    assert automatic_plan(report, understand(report).facts, is_trusted=False).searches.reduce == is_reduced
