"""Compile lines behind launchers and other names, and what a plan says of the lines that it changes."""

import pytest

from bot.planning.recipes.downloads import fit_to_files
from bot.render.environment import render
from tests.support.reruns import fence, plan_for

C = fence("int f(int x) { return x + 1; }", "c")
ATTACHED = "https://github.com/user-attachments/files/1/repro.zip\n"
PROGRAM = fence("int main(void) { return 0; }", "c")


def summary(plan):
    return plan.attempts[0].is_faithful, [one.code for one in plan.departures]


@pytest.mark.parametrize("prompt", ["$ ", ""])
@pytest.mark.parametrize(
    ("typed", "run"),
    [
        *(
            (f"{launcher} clang", "clang")
            for launcher in ("ccache", "distcc", "xcrun -sdk macosx", "nice -n 19", "srun -n 1", "gdb --args")
        ),
        ("nice /usr/bin/ccache /opt/llvm/bin/clang-17", "clang"),
        ("CCACHE_DISABLE=1 ccache $CC", "CCACHE_DISABLE=1 clang"),
        ("timeout 10 clang", "clang"),
        ("/usr/bin/cc", "clang"),
        ("ccache c++", "clang++"),
        ("mpicc", "clang"),
        ("mpicxx", "clang++"),
        ("clang19", "clang"),
        ("/ndk/bin/aarch64-linux-android21-clang++", "clang++ --target=aarch64-linux-android21"),
    ],
)
def test_a_compile_line_is_used_whatever_its_first_word(prompt, typed, run):
    plan = plan_for("Crash", C + fence(f"{prompt}{typed} -Werror -c a.c"))
    assert (plan.attempts[0].origin, plan.attempts[0].commands) == ("reporter", [f"{run} -Werror -c a.c"])
    assert summary(plan) == (True, ["command_adapted"])


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("./wrap.sh clang -O1 -c a.c", "command_adapted"),
        ("$ clang --sysroot=/sdk -c a.c", "command_adapted"),
        ("$ emcc -O1 -c a.c", "command_left_out"),
        ("$ make", "command_left_out"),
        ("$ clang -c a.c\n$ llc -O1 missing.ll", "command_left_out"),
        ("$ clang -c a.c\n$ cat a.c | clang -O1 -x c -c -", "command_left_out"),
        ("$ clang -c a.c\n$ make CFLAGS=-O2 a.o", "command_left_out"),
        ("$ alias clang='clang -O2'\n$ clang -c a.c", "command_left_out"),
        ("$ clang $CFLAGS -c a.c", "variable_unset"),
        ("$ F=-g\n$ clang $F -O${LEVEL} -c a.c", "variable_unset"),
        ("$ clang -O3 -march=native -c a.c", "native_processor"),
        ("Stack dump:\n0.\tProgram arguments: clang -march=native -c a.c", "native_processor"),
        ("$ ulimit -s 64\n$ clang -c a.c", "command_left_out"),
        ("Stack dump:\n0.\tProgram arguments: clang -cc1 -emit-obj -fno-common a.c", "command_adapted"),
        ("Stack dump:\n0.\tProgram arguments: clang -include pch.h -c a.c", "command_adapted"),
    ],
)
def test_a_line_that_is_left_out_or_changed_in_substance_is_disclosed(lines, code):
    assert summary(plan_for("Crash", C + fence(lines))) == (False, [code])


@pytest.mark.parametrize(
    "lines",
    [
        "$ cat -n a.c\n$ ccache gcc -O1 -c a.c\n$ cc --version\n$ ~/bin/clang-19 -O1 -c /tmp/a.c",
        "$ sudo apt install clang -y\n$ g++ -x c++ a.c\n$ clang -O1 -c a.c",
        "Stack dump:\n0.\tProgram arguments: /bin/clang -O1 -c -o /tmp/a.o -fcolor-diagnostics a.c",
    ],
)
def test_paths_and_other_compilers_are_no_departure(lines):
    plan = plan_for("Crash", C + fence(lines))
    assert (len(plan.attempts[0].steps), summary(plan)) == (1, (True, []))


@pytest.mark.parametrize(
    "lines",
    [
        '$ export CFLAGS="-O2"\n$ clang $CFLAGS -c a.c',
        "$ for o in 1 2; do clang -O$o -c a.c; done",
        "$ clang -I$INCLUDES -c a.c -o $PWD/a.o",
    ],
)
def test_a_variable_that_is_set_or_names_a_folder_is_no_departure(lines):
    assert summary(plan_for("Crash", C + fence(lines))) == (True, [])


def test_the_plan_quotes_the_line_that_it_leaves_out():
    shown = render("reproduce/plan.md", plan=plan_for("Crash", C + fence("$ emcc -DWHO=@all -c a.c")))
    assert "- The report's `emcc -DWHO=" in shown


def test_a_run_that_loses_its_arguments_is_disclosed():
    plan = plan_for("Miscompile", PROGRAM + fence("$ clang a.c -o a\n$ qemu-x86_64 ./a 100"))
    assert summary(plan) == (False, ["command_left_out"])


def test_a_projects_steps_lose_only_the_launchers_that_change_nothing():
    steps = ["make", "ccache cc -c a.c", "./wrap.sh clang -c b.c", "mpicc a.o b.o"]
    lines = "\n".join(f"$ {one}" for one in ["git clone https://github.com/a/b", *steps])
    plan = plan_for("Crash", fence(lines))
    assert plan.attempts[0].commands == ["make", "clang -c a.c", *steps[2:]]
    assert summary(plan) == (True, ["command_adapted"])


@pytest.mark.parametrize(
    ("line", "codes"),
    [
        ('make CFLAGS="-O3 -march=native"', ["native_processor"]),
        ("cmake -DCMAKE_C_FLAGS=-march=native . && make", ["native_processor"]),
        ('make CFLAGS="$CFLAGS -g"', ["variable_unset"]),
        ("export LD_LIBRARY_PATH=lib:$LD_LIBRARY_PATH && make -j$JOBS CC=$CC", []),
    ],
)
def test_a_repository_or_a_download_may_depend_on_the_reporters_machine(line, codes):
    cloned = plan_for("Crash", fence(f"$ git clone https://github.com/a/b\n$ {line}"))
    attached = plan_for("Crash", ATTACHED + fence(f"$ {line}"))
    assert summary(cloned) == summary(fit_to_files(attached, {"Makefile": b""})[0]) == (not codes, codes)


@pytest.mark.parametrize(
    ("line", "name", "text", "code"),
    [
        ("make", "Makefile", b"CFLAGS = -march=native", "native_processor"),
        ("./run.sh", "run.sh", b"clang $OPT -c a.c", "variable_unset"),
    ],
)
def test_an_attached_build_file_may_depend_on_the_reporters_machine(line, name, text, code):
    plan, _ = fit_to_files(plan_for("Crash", ATTACHED + fence(f"$ {line}")), {name: text})
    assert summary(plan) == (False, [code])


def test_a_patch_that_is_not_applied_is_disclosed():
    plan = plan_for("Crash", fence("$ git clone https://github.com/a/b\n$ git apply ~/big.patch\n$ make"))
    assert summary(plan) == (False, ["command_left_out"])


@pytest.mark.parametrize("label", ["", "cpp"])
@pytest.mark.parametrize(
    ("code", "commands"),
    [
        ("RWBuffer<float> Out;\n[numthreads(1, 1, 1)]\nvoid main() { Out[0] = 1; }", []),
        ("float4 main(float4 p : SV_Position) { return p; }", []),
        ("void step(inout int x) { x += WaveActiveSum(x); }", []),
        ("float2x2 same(float2x2 m) { return m; }", []),
        ('void f(void) { NSString *s = @"a"; }', ["clang repro.m -c"]),
        ("@interface A\n- (int)size;\n@end", ["clang repro.m -c"]),
        ("template <class T> struct S;\n@interface A\n@end", ["clang++ repro.mm -c"]),
    ],
)
def test_hlsl_and_objective_c_are_not_compiled_as_c(label, code, commands):
    assert plan_for("Fails to compile", fence(code, label)).attempts[0].commands == commands


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The compiler will not terminate, and I must kill it.", "hang"),
        ("It never finishes.", "hang"),
        ("It takes 40 s, and used to take 2 s.", "slowdown"),
    ],
)
def test_a_compile_that_never_ends_is_a_hang(text, kind):
    expect = plan_for("Long compile time", C + text).expect
    assert (expect.kind, expect.runs_program) == (kind, False)
