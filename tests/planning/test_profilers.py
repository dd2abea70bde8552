"""A profiler's figures are printed, wherever it writes them."""

import pytest

from bot.planning.recipes.profilers import with_figures_printed
from tests.support.reruns import fence, plan_for

PROGRAM = fence("int main(void) { return 0; }", "c")


def timed(*runs):
    body = PROGRAM + fence("\n".join(f"$ {one}" for one in ("clang a.c -o a", *runs)))
    steps = plan_for("30% slower", body, good="15").main_attempt.steps
    return [step.command for step in steps if step.measured]


@pytest.mark.parametrize(
    "runs",
    [
        [
            "nsys profile -o report ./a",
            "nsys stats report.nsys-rep",
            "ncu -o c ./a",
            "ncu --import c.ncu-rep",
        ],
        ["nsys profile ./a", "nsys stats --report cuda_gpu_kern_sum ./report1.nsys-rep"],
        ["nsys profile --stats=true ./a"],
        ["nvprof -o p.nvvp ./a", "nvprof -i p.nvvp"],
        ["ncu ./a -o image.png"],
    ],
)
def test_steps_that_print_their_figures_stay_as_they_are(runs):
    assert timed(*runs) == runs


@pytest.mark.parametrize(
    ("run", "printing"),
    [
        ("rocprof --stats ./a -o image.png", "cat results.stats.csv"),
        ("rocprof --stats -o out.csv ./a", "cat out.stats.csv"),
        ("rocprof -o ./prof/run.1.csv --hip-trace ./a", "cat ./prof/run.1.stats.csv"),
        ("rocprof -i counters.txt --stats ./a", "cat counters.stats.csv"),
        ("rocprofv3 --stats -d /tmp/p -- ./a", "find /tmp/p -name '*kernel_stats.csv' -exec cat {} +"),
        ("nsys profile --output=run%p ./a", "nsys stats run*.nsys-rep"),
        ("ncu -o counters ./a", "ncu -i counters.ncu-rep"),
        ("nvprof --log-file log.txt ./a", "cat log.txt"),
        ("perf stat -o log.txt ./a", "cat log.txt"),
    ],
)
def test_a_file_of_figures_is_printed_under_its_own_name(run, printing):
    assert timed(run) == [run, printing]


def test_the_profile_of_another_compilers_program_is_not_read():
    other = ["nsys profile -o nvcc ./by-nvcc", "nsys stats nvcc.nsys-rep"]
    assert timed("nsys profile -o ours ./a", *other) == [
        "nsys profile -o ours ./a",
        "nsys stats ours.nsys-rep",
    ]


def test_a_profiler_behind_a_launcher_gets_its_second_command():
    assert with_figures_printed(["srun -n1 -o log nsys profile -o r ./a"])[1:] == ["nsys stats r.nsys-rep"]
