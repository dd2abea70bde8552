"""OpenMP programs on the host plugin, for reports about a GPU that the runner lacks."""

import pytest

from bot.render.environment import render
from tests.support.reruns import commit, fence, plan_for

# It maps more than the enclosing region did, unless OUTER is 100.
MAPS = """
#include <stdio.h>
#ifndef OUTER
#define OUTER 50
#endif
int main() {
  int a[100] = {0};
#pragma omp target data map(tofrom : a[0 : OUTER])
#pragma omp target map(tofrom : a[0 : 100])
  a[1] = 7;
  printf("a = %d\\n", a[1]);
}
"""
# Up to release 15, the result is not copied back.
SUM = """
#include <stdio.h>
int main() {
  int sum = 1;
#if __clang_major__ > 15
#pragma omp target map(tofrom : sum)
#else
#pragma omp target map(to : sum)
#endif
  sum += 41;
  printf("sum = %d\\n", sum);
}
"""
STEPS = "$ clang -O1 -fopenmp --offload-arch=gfx90a test.c -o test\n$ ./test\n"
EXTENSION = """
Libomptarget message: explicit extension not allowed: host address specified is 0x00007ffd2c1a (400 bytes), \
but device allocation maps to host at 0x00007ffd2c1a (200 bytes)
"""
GIVES_UP = """
Libomptarget error: Call to targetDataBegin failed, abort target.
Libomptarget fatal error 1: failure of target construct while offloading is mandatory
Aborted (core dumped)
"""
FAILS = "[OpenMP] A nested map fails on gfx90a"
WRONG = "[OpenMP] Wrong result on gfx90a"


@pytest.fixture
def only_19(configure):
    return configure(releases=[one for one in configure().releases if one.endswith("19")])


def codes(result):
    return [one.code for one in result.notes]


def test_the_reported_message_on_the_host_plugin_reproduces_it(reproduce, only_19):
    result = reproduce(FAILS, fence(MAPS, "c") + fence(STEPS + EXTENSION + GIVES_UP), only_19, bad="19")
    assert (result.verdict, result.ran_on, result.kind) == ("reproduced", "host", "crash"), result.reason
    assert "explicit extension not allowed" in result.reason
    assert "clang -O1 -fopenmp test.c -o test -fopenmp-targets=x86_64-pc-linux-gnu" in result.disclosures[-1]


def test_a_table_of_builds_clears_none_by_a_pass_on_the_host_plugin(reproduce):
    result = reproduce(WRONG, fence(SUM, "c") + fence(STEPS) + "It prints 1 instead of 42.", all_builds=True)
    assert (result.verdict, result.ran_on) == ("reproduced", "host"), result.reason
    answers = {row.toolchain: row.answer for row in result.builds}
    assert answers == {"14": "shows", "15": "shows", "19": "unknown", "22": "unknown"}


def test_another_failure_on_the_host_plugin_reproduces_nothing(reproduce, only_19):
    fault = "Memory access fault by GPU node-2 on address 0x7f3a. Reason: Page not present."
    result = reproduce(FAILS, fence(MAPS, "c") + fence(STEPS + fault + GIVES_UP), only_19, bad="19")
    assert (result.verdict, result.ran_on) == ("inconclusive", "host"), result.reason
    assert "matches no message or output" in " ".join(result.disclosures)


def test_a_pass_proves_nothing_and_the_device_code_is_still_compared(reproduce):
    body = fence(MAPS, "c") + fence(STEPS + EXTENSION + GIVES_UP)
    result = reproduce(FAILS, body, bad="19", good_flags="-DOUTER=100", bad_flags="-DOUTER=100 -w")
    assert (result.verdict, result.ran_on, result.identical_code) == ("inconclusive", "host", True)
    assert [len(run.kernels) for run in result.runs] == [1, 1]
    assert {"host_was_tried", "built_for_host", "same_transfers"} <= set(codes(result))


def test_a_wrong_output_is_reproduced_with_its_transfers_and_bisected(reproduce):
    body = fence(SUM, "c") + fence(STEPS + "sum = 1")
    result = reproduce(WRONG, body, good="22", bad="15", bisect=True)
    assert (result.verdict, result.ran_on, result.first_good) == ("reproduced", "host", "19"), result.reason
    assert [(run.transfers.count, run.transfers.size_bytes) for run in result.runs] == [(2, 8), (1, 4)]
    assert "copies 8 bytes in 2 transfers with 22, and 4 bytes in 1 transfer with 15" in result.reason


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("It prints 42 instead of 43.", "reproduced"),
        ("It prints 1 instead of 42.", "inconclusive"),
        ("At -O0 it prints 42, and garbage otherwise.", "inconclusive"),
        ("On the CPU I get:" + fence("sum = 42") + "The GPU's result is wrong.", "inconclusive"),
    ],
)
def test_one_build_shows_only_an_output_that_the_report_calls_wrong(reproduce, only_19, words, verdict):
    result = reproduce(WRONG, fence(SUM, "c") + fence(STEPS) + words, only_19, bad="19")
    assert (result.verdict, result.ran_on) == (verdict, "host"), result.reason


def test_a_slowdowns_transfers_are_counted_through_make_and_a_profiler(reproduce, configure, tmp_path):
    makefile = (
        "test:\n\t$(CC) -O1 -fopenmp -fopenmp-targets=amdgcn-amd-amdhsa -Xopenmp-target=amdgcn-amd-amdhsa"
    )
    source = SUM.replace("__clang_major__ > 15", "BOTH_WAYS")
    commit(tmp_path / "app", {"Makefile": f"{makefile} -march=gfx90a test.c -o test\n", "test.c": source})
    steps = "$ git clone https://github.com/example/app\n$ cd app\n$ make\n$ rocprof --stats ./test"
    report, flags = ("[OpenMP] 2x slower on gfx90a", fence(steps)), {"bad": "19", "bad_flags": "-DBOTH_WAYS"}
    result = reproduce(*report, configure(checkout=tmp_path / "app"), **flags)
    assert (result.verdict, result.ran_on) == ("inconclusive", "host"), result.reason
    assert [run.transfers.size_bytes for run in result.runs] == [4, 8]
    assert all(run.kernels for run in result.runs) and "built_for_host" in codes(result)
    reply = render("reproduce/result.md", result=result, plan=plan_for(*report, **flags))
    assert "8 bytes in 2 transfers" in reply.splitlines()[0]


@pytest.mark.parametrize(("flag", "ran_on"), [("-fopenmp-targets=x86_64-pc-linux-gnu", "host"), ("", None)])
def test_a_report_that_names_no_gpu_says_where_it_ran(reproduce, flag, ran_on):
    body = fence(SUM, "c") + fence(f"$ clang -fopenmp {flag} test.c -o test\n$ ./test")
    result = reproduce("[OpenMP] Wrong result", "It works with clang 22." + body, good="22", bad="19")
    assert (result.verdict, result.ran_on) == ("not_reproduced", ran_on), result.reason
    assert "built_for_host" not in codes(result)


def inside_the_region(statement):
    return fence(f"int main() {{\n#pragma omp target\n  {{\n#if BROKEN\n{statement}\n#endif\n  }}\n}}", "c")


@pytest.mark.parametrize(
    ("stack", "verdict"),
    [("", "reproduced"), ("#0  0x00007ffff3d4fef5 in AMDGPUKernelTy::launchImpl(int) ()", "inconclusive")],
)
def test_a_segmentation_fault_counts_unless_the_reports_is_in_a_gpus_runtime(
    reproduce, only_19, stack, verdict
):
    body = inside_the_region("*(volatile int *)8 = 1;") + fence(f"{STEPS}Segmentation fault\n{stack}")
    result = reproduce(
        "[OpenMP] The program crashes on gfx90a", body, only_19, bad="19", bad_flags="-DBROKEN"
    )
    assert (result.verdict, result.ran_on) == (verdict, "host"), result.reason


@pytest.mark.parametrize(("good_flags", "verdict"), [("", "reproduced"), ("-DBROKEN=2", "inconclusive")])
def test_a_hang_counts_only_if_another_build_ends(reproduce, configure, good_flags, verdict):
    body = inside_the_region("for (volatile int spin = 1; spin;) {}") + fence(STEPS)
    flags = {"bad": "19", "good_flags": good_flags, "bad_flags": "-DBROKEN"}
    result = reproduce(
        "[OpenMP] The program hangs on gfx90a", body, configure(limits={"hang_seconds": 10}), **flags
    )
    assert result.verdict == verdict, result.disclosures


def test_a_program_that_does_not_link_for_the_host_plugin_ran_nowhere(reproduce):
    source = "program p\n!$omp target\n!$omp end target\nprint *, 42\nend"
    steps = "$ flang -fopenmp --offload-arch=gfx90a test.f90 -o test\n$ ./test"
    body = fence(source, "fortran") + fence(steps) + "It prints 42 instead of 43."
    result = reproduce(WRONG, body, bad="22")
    assert (result.verdict, result.ran_on) == ("inconclusive", None), result.reason
    assert "__kmpc_target_init" in " ".join(result.disclosures)
