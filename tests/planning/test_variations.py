"""What the plan adds or changes so that pasted code compiles, and in which order."""

import subprocess

import pytest

from tests.support.reruns import fence, plan_for, release

LOOP = "void f(int *a) {\n#pragma omp %s\n  for (int i = 0; i < 8; i++) a[i] = 0;\n}"
IR = "define float @f(float %x) {\n  %r = call float @llvm.fabs.f32(float %x)\n  ret float %r\n}"


def dump(arguments):
    return fence(f"Stack dump:\n0.\tProgram arguments: /opt/bin/{arguments}")


def changes(plan):
    return {one.change: one.commands[0] for one in plan.attempts if one.change}


def compiles(plan, attempt, folder, number=16):
    for file in plan.sources.files:
        (folder / file.name).write_text(file.text)
    env = {"PATH": f"{release(number)}/bin:/usr/bin"}
    return subprocess.run(" && ".join(attempt.commands), shell=True, cwd=folder, env=env).returncode == 0


@pytest.mark.parametrize(
    ("body", "command"),
    [
        (fence("int x;", "cpp") + dump("clang -S <source>"), "clang repro.c -c"),
        (fence("int x;", "c") + dump("clang++ -S <source>"), "clang++ repro.cpp -c"),
        ("This is C23." + fence("void f(int *p) { auto q = p; }"), "clang -std=c2x repro.c -c"),
        (fence("void f(int &x) { x = 1; }"), "clang++ repro.cpp -c"),
        (fence('void f() { _Pragma("omp barrier") }', "c"), "clang -fopenmp repro.c -c"),
        (fence("void f() {\n#pragma acc wait\n}", "c"), "clang -fopenacc repro.c -c"),
        (fence(LOOP % "for", "c") + dump("clang -O1 a.c"), "clang -O1 repro.c -c"),
        (fence(LOOP % "for", "c") + fence("if (a) f(a);", "c"), "clang -fopenmp repro.c -c"),
        (
            fence(LOOP % "target", "c")
            + dump("clang -cc1 -triple nvptx64 -target-cpu sm_70 -fopenmp -fopenmp-is-target-device a.c"),
            "clang --offload-arch=sm_70 -fopenmp repro.c -c",
        ),
        (fence(IR) + fence("LLVM ERROR: Cannot select: t1: f32 = fabs t0"), "llc repro.ll"),
        ("In `--xegpu-blocking`." + fence("module {\n}", "mlir"), "mlir-opt --xegpu-blocking repro.mlir"),
    ],
    ids=range(11),
)
def test_the_first_command_fits_the_code_and_the_dump(body, command):
    assert plan_for("clang crashes", body).attempts[0].commands == [command]


def test_a_fortran_module_is_no_shell_command():
    text = "module m\n  implicit none\nend module\n"
    assert [file.text for file in plan_for("flang crashes", fence(text, "fortran")).sources.files] == [text]


def test_ir_without_a_triple_is_compiled_for_the_gpu_in_the_title():
    plan = plan_for("[AMDGPU] Crash", fence(IR) + fence("$ llc -mcpu=gfx90a a.ll"))
    assert plan.main_attempt.commands == ["llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a a.ll"]


def test_a_log_beside_hlsl_is_not_compiled():
    body = fence("RWBuffer<float> Out;", "hlsl") + fence("# | void llvm::check(int);\nint x;")
    assert plan_for("Crash", body).sources.files == ()


def test_what_the_report_leaves_open_is_varied_one_thing_at_a_time():
    assert changes(plan_for("[AMDGPU] clang crashes", fence(LOOP % "target", "cpp"))) == {
        "other_language": "clang -fopenmp -x c repro.cpp -c",
        "newer_openmp": "clang++ -fopenmp -fopenmp-version=60 repro.cpp -c",
        "offloaded": "clang++ -fopenmp --offload-arch=gfx90a -nogpulib repro.cpp -c",
        "optimized": "clang++ -fopenmp -O2 repro.cpp -c",
    }


@pytest.mark.parametrize("given", [fence("$ clang++ -fopenmp -c a.cpp"), dump("clang++ -fopenmp <source>")])
def test_what_the_report_settles_is_not_varied(given):
    assert changes(plan_for("clang crashes", fence(LOOP % "target", "cpp") + given)) == {}


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("clang crashes", fence(LOOP % "tile sizes(2)", "c") + fence("$ clang -fopenmp -c a.c")),
        ("Wrong result", fence('int main() { uint8_t x = 1; printf("%d", x); }', "c")),
        ("clang crashes", fence("std::vector<size_t> all;", "cpp")),
        ("clang crashes", fence("#pragma omp simd\nfor (int i = 0; i < n; i++) a[i] = b[i][0] * s;", "c")),
        ("clang crashes", fence("#include <math.h>\nint k = 0;\nif (n > k) x[k] = sqrt(n);", "cpp")),
        ("clang crashes", fence("typedef int T;", "c") + fence("int f(T x) { return x; }", "c")),
        ("Crash", fence(IR) + fence("$ llc a.ll")),
    ],
    ids=range(7),
)
def test_code_that_does_not_compile_as_written_does_in_a_later_attempt(title, body, tmp_path):
    plan = plan_for(title, body)
    assert not compiles(plan, plan.attempts[0], tmp_path)
    assert any(compiles(plan, one, tmp_path) for one in plan.attempts[1:])


def test_a_name_that_the_code_declares_needs_no_header():
    code = "typedef unsigned long size_t;\nint printf(const char *, ...);\nint main() { printf(0); }"
    assert len(plan_for("Wrong result", fence(code, "c")).attempts) == 1


def test_fortran_gets_the_end_that_it_lacks(tmp_path):
    plan = plan_for("flang crashes", fence("integer :: i\n!$omp barrier", "fortran"))
    assert compiles(plan, plan.attempts[-1], tmp_path, 22)
    assert plan.attempts[-1].change == "given_an_end"


def test_code_without_main_hangs_the_compiler():
    assert not plan_for("clang hangs", fence("int x;", "c")).expect.runs_program


def test_a_title_may_quote_the_error():
    plan = plan_for("Fails to compile with `error: too many wide arguments`", fence("int x;", "c"))
    assert plan.expect.errors == ("too many wide arguments",)


def test_the_front_ends_command_that_the_driver_printed_is_no_step():
    lines = fence('$ clang -v -c a.c\n "/opt/bin/clang" -cc1 -resource-dir /opt/lib -x c a.c')
    assert plan_for("Crash", fence("int x;", "c") + lines).attempts[0].commands == ["clang -v -c a.c"]
