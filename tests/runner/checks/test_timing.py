"""Slowdowns. The programs sleep or print their figures, so a loaded machine does not change a verdict."""

import threading

import pytest

from bot.model.expectation import ExpectedSlowdown
from bot.runner.job import rerun
from bot.runner.locks import locked
from tests.support.reruns import fence, plan_for, wrapped_toolchain

PROFILED = r"""
#include <stdio.h>
int main(void) {
  puts("\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\"");
  printf("\"steady.kd\",10,5000,500,50\n\"solve.kd\",10,%d,500,50\n", __clang_major__ >= 19 ? SLOW : 4000);
}"""
OFFLOADED = """
#include <omp.h>
#include <unistd.h>
int main(void) {
  int on_host = 1;
#pragma omp target map(tofrom : on_host)
  on_host = omp_is_initial_device() && omp_get_num_devices() == 0;
  usleep(DELAY);
  return on_host;
}"""


@pytest.mark.parametrize(
    ("nanoseconds", "verdict"), [(5200, "reproduced"), (4800, "not_reproduced"), (4000, "not_reproduced")]
)
def test_a_profiled_kernel_needs_half_the_reported_effect(reproduce, configure, nanoseconds, verdict):
    body = fence(PROFILED.replace("SLOW", str(nanoseconds)), "c") + fence("$ clang -O2 a.c")
    settings = configure(timing={"max_pairs": 5})
    result = reproduce("The solver is 50% slower", body, settings, good="15", bad="19")
    assert (result.verdict, result.kind, result.reported_ratio) == (verdict, "slowdown", 1.5)
    assert result.ratio == pytest.approx(nanoseconds / 4000)
    assert {one.name.removesuffix(".kd") for one in result.measurements} == {"steady", "solve"}


def test_sampling_stops_once_the_interval_decides(reproduce):
    result = reproduce("50% slower", fence(PROFILED.replace("SLOW", "8000"), "c"), good="15", bad="19")
    assert (result.verdict, result.pairs) == ("reproduced", 10)


def test_an_openmp_program_offloaded_to_the_host_is_timed(reproduce, configure):
    flags = {"good_flags": "-DDELAY=0", "bad_flags": "-DDELAY=600000"}
    settings = configure(timing={"max_pairs": 5})
    result = reproduce(
        "[OpenMP] Offloading is 30% slower", fence(OFFLOADED, "c"), settings, bad="19", **flags
    )
    (measured,) = result.measurements
    assert (measured.name, result.pairs) == ("wall time", 5)
    assert measured.bad > 0.6
    assert result.interval[0] <= result.ratio <= result.interval[1]
    assert result.ratio > 1.15
    for run in result.runs:
        assert any(path.startswith("/toolchain/") and "libomptarget" in path for path in run.runtimes)


def test_a_toolchain_may_not_borrow_the_runtime_of_another(reproduce):
    source = "int omp_get_num_procs(void);\nint main(void) { return !omp_get_num_procs(); }"
    script = "cp -L /toolchain/lib/libomp.so.5 .\n"
    script += "clang a.c libomp.so.5 -Wl,--disable-new-dtags,-rpath,$PWD\n./a.out"
    result = reproduce("30% slower", fence(source, "c"), good="15", bad="19", script=script)
    assert result.verdict == "cannot_run"
    assert "on 15, the program loaded another toolchain's runtime" in result.reason


def test_a_program_that_fails_on_both_sides_cannot_run(reproduce):
    result = reproduce("30% slower", fence("int main(void) { return 7; }", "c"), good="15", bad="19")
    assert (result.verdict, result.reason) == ("cannot_run", "the steps fail on both sides: exit status 7")


def test_one_timed_job_runs_at_a_time(configure, reproduce):
    settings = configure(timing={"max_pairs": 5})
    body, results = fence(PROFILED.replace("SLOW", "8000"), "c"), []
    job = threading.Thread(
        target=lambda: results.append(reproduce("50% slower", body, settings, good="15", bad="19"))
    )
    with locked(settings.timing.lock_file, 0):
        job.start()
        job.join(3)
        assert not results
    job.join()
    assert results[0].verdict == "reproduced"


def test_a_kernels_ratio_is_not_held_against_wall_time(configure):
    plan = plan_for("Twice as slow", fence("int main(void) {}", "c"), good="15", bad="19")
    expect = ExpectedSlowdown(ratio=50, kernel_ratio=50, ratio_is_a_kernels=True)
    plan = plan.with_attempts(plan.main_attempt.model_copy(update={"expect": expect}))
    result = rerun(plan, configure(timing={"max_pairs": 5, "least_ratio": 20}))
    assert (result.verdict, result.reported_ratio) == ("inconclusive", None)


# Like the real one, it keeps a report that exists, and only `stats` prints figures.
NSYS = """#!/bin/sh
if [ "$1" = stats ]; then
  echo '"Time (%)","Total Time (ns)","Instances","Avg (ns)","Name"'
  echo "100.0,$(cat "$2"),1,$(cat "$2"),axpy"
elif [ ! -e "$3.nsys-rep" ]; then
  "$4" >"$3.nsys-rep"
fi
"""
VARYING = r"""
#include <stdio.h>
#include <time.h>
int main(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  printf("%ld\n", TIME + now.tv_nsec / 1000 % 100000);
}"""


@pytest.mark.parametrize("second", ["$ nsys stats report.nsys-rep", ""])
def test_each_run_has_a_fresh_profile(reproduce, configure, tmp_path, second):
    toolchain = wrapped_toolchain(tmp_path / "profiled")
    (toolchain / "bin/nsys").write_text(NSYS)
    (toolchain / "bin/nsys").chmod(0o755)
    settings = configure(toolchains={"profiled": toolchain}, timing={"max_pairs": 5})
    body = fence(VARYING, "c") + fence(f"$ clang a.c -o a\n$ nsys profile -o report ./a\n{second}")
    flags = {"good_flags": "-DTIME=2000000", "bad_flags": "-DTIME=3100000"}
    result = reproduce("55% slower", body, settings, bad="profiled", **flags)
    assert (result.verdict, [one.name for one in result.measurements]) == ("reproduced", ["axpy"])
    assert result.interval[0] < result.interval[1]
