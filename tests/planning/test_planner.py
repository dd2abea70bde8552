"""From each form of report to a plan."""

import pytest

from bot.llvm.shell import split_statements
from bot.model.errors import InputError
from bot.model.rerun_options import Options
from bot.planning.planner import make_plan
from bot.planning.recipes.statements import with_tools_under_test
from bot.readers.files import read_files
from bot.triage.understand import understand
from tests.support.needs import shared
from tests.support.reruns import commands, fence, plan_for

C = fence("int f(int x) { return x + 1; }", "c")
PROGRAM = fence("int main(void) { return 0; }", "c")
IR = fence("define void @f() {\n  ret void\n}", "llvm")
KERNEL = "__global__ void k(float *x) { x[0] = 1; }"
SHA, OTHER_SHA = "5d1dc9fa043f8ee239cbc16347025a4f0831e132", "0af3e6a22da2eda5021b5fad656d0b9db7702e0a"


def dump(arguments):
    return fence(f"Stack dump:\n0.\tProgram arguments: {arguments}")


def seed(number):
    (report,) = read_files([shared(f"seeds/issue-{number}.txt")])
    return make_plan(report, understand(report).facts, Options())


def test_a_repository_with_its_commit_and_a_profiler():
    plan = seed(60300)
    assert (plan.missing, plan.expect.kind, plan.builds.good, plan.builds.bad) == (
        (),
        "slowdown",
        f"{SHA}^",
        SHA,
    )
    assert (plan.hardware.target, plan.hardware.needs_gpu, plan.reported_ratio) == (
        "gfx906",
        True,
        pytest.approx(1.668, 0.001),
    )
    assert (plan.sources.repository.url, plan.sources.repository.commit[:8]) == (
        "https://github.com/ye-luo/miniqmc",
        "6f526b60",
    )
    assert [step.measured for step in plan.main_attempt.steps] == [False] * 5 + [True] * 2


def test_a_repository_behind_a_broken_address():
    plan = seed(56063)
    assert (plan.missing, plan.builds.bad, plan.hardware.target) == ((), OTHER_SHA, "sm_70")
    assert plan.sources.repository.url == "https://github.com/ANL-CESAR/RSBench"
    assert commands(plan)[:2] == ["cd RSBench", "cd cuda/"]
    assert [step.command for step in plan.main_attempt.steps if step.measured] == [
        "nvprof ./rsbench -m event"
    ]


def test_a_report_without_a_reproducer_is_told_what_it_lacks():
    assert [item.split(":")[0] for item in seed(53936).missing] == [
        "source code",
        "the commands that build and run it",
    ]


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Crash at -O2", C, ["clang -O2 repro.c -c"]),
        ("Crash in C++20", fence("template <class T> struct S;", "cpp"), ["clang++ -std=c++20 repro.cpp -c"]),
        ("Crash on sm_80", fence(KERNEL, "cuda"), ["clang++ --offload-arch=sm_80 repro.cu -c"]),
        ("Crash on gfx90a", fence(KERNEL, "hip"), ["clang++ --offload-arch=gfx90a repro.hip -c"]),
        ("Flang crash", fence("program p\nend program p", "fortran"), ["flang repro.f90 -c"]),
        ("[HIP] Crash", fence(KERNEL), ["clang++ repro.hip -c"]),
        ("Miscompile", PROGRAM + fence("$ $CC a.c -o /b/a\n$ N=3\n$ /b/a $N >out"),
         ["clang a.c -o a", "N=3", "./a $N"]),
        ("Miscompile", PROGRAM + fence("$ clang a.c -o a\n$ ./by-gcc\n$ hyperfine './a 9'"),
         ["clang a.c -o a", "hyperfine './a 9'"]),
        ("Crash", IR, ["clang -O2 repro.ll -c"]),
        ("Miscompile", PROGRAM, ["clang -O2 repro.c -o repro -lm", "./repro"]),
        ("Crash", IR + fence("$ ~/b/bin/opt -passes=gvn /tmp/x.ll -S"), ["opt -passes=gvn x.ll -S"]),
        ("Crash", fence("; RUN: llc -O1 < %s | FileCheck %s\ndefine void @f() {\n}"), ["llc -O1 < repro.ll"]),
        ("Miscompile", PROGRAM + fence("$ gcc a.c\n$ clang-17 -O3 a.c"), ["clang -O3 a.c", "./a.out"]),
        ("Crash", C + dump("/ce/clang -g -o /app/o.s -S -Os <source>"), ["clang -Os repro.c -c"]),
        ("Crash", C + dump("/ce/clang++ -O1 <source>"), ["clang++ -O1 repro.cpp -c"]),
        ("Crash", C + dump("/b/clang -cc1 -emit-obj -fopenmp -x c /me/a.c"), ["clang -fopenmp repro.c -c"]),
        ("Crash", IR + dump("/ce/opt -passes=loop(licm) <source>"), ["opt '-passes=loop(licm)' repro.ll"]),
        ("Crash", IR + fence("$ opt -passes=gvn<no-pre> a.ll"), ["opt '-passes=gvn<no-pre>' a.ll"]),
        ("Crash", IR + fence("$ opt -passes=dse -S <input path>"), ["opt -passes=dse -S repro.ll"]),
        ("Crash", IR + fence("$ opt -passes=dse {test} -S"), ["opt -passes=dse -S repro.ll"]),
        ("Crash", IR + fence("$ opt -passes=dse < $INPUT"), ["opt -passes=dse repro.ll"]),
        ("Crash", C + fence("$ clang -I <src> -c <input>"), ["clang -I <src> -c repro.c"]),
        ("Crash", IR + fence("$ llc <%s -o /dev/null"), ["llc -o /dev/null repro.ll"]),
        ("Crash", C + fence("$ clang -I <src> -O3 a.c"), ["clang -c -I <src> -O3 a.c"]),
    ],
)  # fmt: skip
def test_inline_sources_with_and_without_a_command(title, body, expected):
    plan = plan_for(title, body)
    assert (commands(plan), plan.missing) == (expected, ())
    assert any(file.name in expected[0].split() for file in plan.sources.files)


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://github.com/user-attachments/files/1/a.zip", "attachment"),
        ("https://gist.github.com/me/0123abcd", "gist"),
        ("https://godbolt.org/z/Ab12", "compiler_explorer"),
    ],
)
def test_links_are_left_to_the_runner(url, kind):
    plan = plan_for("Crash", f"See {url}.")
    assert ([(link.kind, link.url) for link in plan.sources.downloads], plan.missing) == ([(kind, url)], ())


@pytest.mark.parametrize(
    "url", ["https://godbolt.org/#z:OYLg", "https://github.com/user-attachments/files/1/a.log"]
)
def test_a_link_that_gives_no_source_does_not_count(url):
    assert "source code" in plan_for("Crash", f"See {url}").missing[0]


def test_a_cloned_repository_is_pinned_to_the_reports_date_and_needs_no_network_later():
    steps = (
        "git clone git@github.com:me/app.git\nsudo apt install x\ncd app\ncmake .. # as usual\nmake\n./app"
    )
    plan = plan_for("Wrong result", fence(steps, "sh"))
    assert (plan.sources.repository.url, plan.sources.repository.commit) == (
        "https://github.com/me/app",
        None,
    )
    assert plan.sources.repository.before.year == 2024
    assert commands(plan) == ["cd app", "mkdir -p build", "cd build", "cmake ..", "make", "./app"]


@pytest.mark.parametrize(
    ("text", "options", "pair"),
    [
        (f"Bisected to {SHA}.", {}, (f"{SHA}^", SHA)),
        ("It works with clang 15, but crashes with clang 16.", {}, ("15", "16")),
        ("It crashes with clang 16.", {}, (None, "16")),
        ("It crashes.", {}, (None, "newest")),
        (f"Bisected to {SHA}.", {"good": "14", "bad": "mine"}, ("14", "mine")),
        ("It crashes with clang 16.", {"good": "19"}, ("19", "newest")),
        ("It works with clang 15, but crashes with clang 16.", {"bad_flags": "-O3"}, (None, "16")),
    ],
)
def test_the_toolchains(text, options, pair):
    plan = plan_for("Crash", f"{text}\n{C}", **options)
    assert (plan.builds.good, plan.builds.bad) == pair


@pytest.mark.parametrize(
    "options", [{"good": "../bin"}, {"bad": "$(id)"}, {"bad": "-x"}, {"good_flags": "'-O2"}]
)
def test_a_bad_option_is_an_input_error(options):
    with pytest.raises(InputError):
        plan_for("Crash", C, **options)


@pytest.mark.parametrize(
    ("body", "options", "lacking"),
    [
        (C, {"good": "15"}, "a program to time"),
        (PROGRAM, {}, "a good version"),
        ("Seen in https://github.com/me/app", {"good": "15"}, "the commands that build and run"),
    ],
)
def test_what_a_slowdown_lacks_is_named(body, options, lacking):
    (missing,) = plan_for("30% slower", body, **options).missing
    assert missing.startswith(lacking)


def test_a_script_replaces_the_steps_and_keeps_the_reports_files():
    script = "/opt/x/clang-18 -O1 case.c -o case\nfor n in 1 2; do ./case $n; done"
    plan = plan_for("30% slower", PROGRAM + fence("$ clang -O3 a.c"), good="15", script=script)
    assert [(step.command, step.measured) for step in plan.main_attempt.steps] == [
        ("clang -O1 case.c -o case", False),
        ("for n in 1 2; do ./case $n; done", True),
    ]
    assert [file.name for file in plan.sources.files] == ["case.c"]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("$LLVM/bin/clang++-17 a.cc", "clang++ a.cc"),
        ('"C:\\llvm\\bin\\clang.exe" a.c', "clang a.c"),
        ("cmake -DCMAKE_Fortran_COMPILER=/x/flang-new ..", "cmake -DCMAKE_Fortran_COMPILER=flang-new .."),
        ("./bin/opt a.ll | ../llc", "opt a.ll | llc"),
        ("cd build/clang", "cd build/clang"),
        ("ls /opt", "ls /opt"),
    ],
)
def test_any_path_to_a_tool_means_the_toolchain_under_test(typed, expected):
    assert with_tools_under_test(typed) == expected


@pytest.mark.parametrize(
    "statements",
    [
        ["a 'x; y'", "b"],
        ["cat >a <<EOF\nx; y\n# z\nEOF", "b"],
        ["if a; then b; fi", "c"],
        ["a && b || c", "d | e"],
    ],
)
def test_a_script_is_cut_only_between_statements(statements):
    assert split_statements("# first\n" + "\n".join(statements)) == statements


@pytest.mark.parametrize(
    ("title", "text", "kind", "figures"),
    [
        ("Fewer waves per SIMD", "", "codegen", ["occupancy"]),
        ("Performance regression: more spills", "", "codegen", ["spills"]),
        ("The kernel is slower", "It spills more registers. Occupancy is the same.", "slowdown", ["spills"]),
    ],
)
def test_the_figures_that_a_report_complains_of(title, text, kind, figures):
    plan = plan_for(title, f"On gfx90a. {text}\n{fence(KERNEL, 'hip')}", good="15")
    assert (plan.expect.kind, [complaint.figure for complaint in plan.expect.complaints]) == (kind, figures)


@pytest.mark.parametrize(
    ("script", "statements"),
    [
        ("[[ -f a && -f b ]] && make", ["[[ -f a && -f b ]]", "make"]),
        ("N=$((1<<20))\nmake; ./a $N", ["N=$((1<<20))", "make", "./a $N"]),
        ("function f { a; b; }\nf", ["function f { a; b; }", "f"]),
        ("time { a; b; }\nc", ["time { a; b; }", "c"]),
        ("a && b > log 2>&1 && c # é", ["a", "b > log 2>&1", "c"]),
        ("cd x && cat >a <<E\n1; 2\nE\nmake", ["cd x", "cat >a <<E\n1; 2\nE", "make"]),
        ("a && \\\n  b", ["a", "b"]),
        ("./server &\n./client\nls", ["./server &\n./client", "ls"]),
        ("opt -passes=loop(licm) a.ll", ["opt -passes=loop(licm) a.ll"]),
    ],
)
def test_bashs_own_grammar_decides_where_a_statement_ends(script, statements):
    assert split_statements(script) == statements


@pytest.mark.parametrize("first", ["cat > size.h <<EOF\n#define N 4\nEOF", "N=$((1<<20))"])
def test_a_script_keeps_the_repository_unless_it_writes_all_its_sources(first):
    body = "To reproduce, use https://github.com/me/app"
    assert plan_for("Crash", body, script=f"{first}\nclang -c src/main.c").sources.repository.folder == "app"
    assert not plan_for("Crash", body, script="cat > a.c <<EOF\nint x;\nEOF\nclang -c a.c").sources.repository


def test_a_here_document_in_a_reports_steps_stays_whole():
    written = "cat > config.mk <<EOF\nCC = clang\nEOF"
    plan = plan_for("Crash", fence(f"git clone https://github.com/me/app\ncd app\n{written}\nmake", "sh"))
    assert commands(plan) == ["cd app", written, "make"]


def test_a_placeholder_may_stand_for_the_toolchains_folder():
    body = fence("define void @f() {\n  ret void\n}", "llvm") + fence("<LLVM_LOCATION>/bin/llc -O1 a.ll")
    assert commands(plan_for("Crash", body)) == ["llc -O1 a.ll"]


def test_a_back_end_option_keeps_its_value_when_the_target_is_dropped():
    dump = "0.\tProgram arguments: clang --target=aarch64 -march=armv9-a -mllvm -misched=shuffle -O2 -c a.c"
    plan = plan_for("Crash", fence("#include <stdio.h>\nint x;", "c") + fence(f"Stack dump:\n{dump}"))
    assert commands(plan) == ["clang -mllvm -misched=shuffle -O2 repro.c -c"]
