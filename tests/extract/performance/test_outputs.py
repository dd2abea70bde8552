import pytest


def fenced(caption, output):
    return f"{caption}\n```\n{output}\n```\n"


def rocprof(*rows):
    header = '"Name","Calls","TotalDurationNs","AverageNs","Percentage"'
    return "\n".join([header, *(f'"{name}",1,{total},{total},50.0' for name, total in rows)])


RUNS = {
    "one line each": ("Before: 2.0 s\nAfter: 3.0 s", 1.5),
    "a list of compilers": ("- gcc 13: 1.9 s\n- clang 16: 2 s\n- clang 17: 3 s", 1.5),
    "a list for each benchmark": ("a:\n- old: 2 s\n- new: 3 s\n\nb:\n- old: 50 s\n- new: 51 s", 1.5),
    "labels after the figures": ("2.0 s (clang 16)\n3.0 s (clang 17)", 1.5),
    "the unit first": ("- with 5.3: total images/sec: 90.0\n- with 5.4: total images/sec: 60.0", 1.5),
    "a time with no unit": (
        fenced("Before:", "Elapsed time: 2.000") + fenced("After:", "Elapsed time: 3.000"),
        1.5,
    ),
    "the same output twice": (
        fenced("Good:", "init: 0.1 s\nsolve: 2 s") + fenced("Bad:", "init: 0.3 s\nsolve: 3 s"),
        1.5,
    ),
    "the new output first": (
        fenced("Now:", "Triad 600 GB/s") + fenced("It used to be:", "Triad 900 GB/s"),
        1.5,
    ),
    "different words in each output": (
        fenced("Before:", "finished in 2 s") + fenced("After:", "took 3 s"),
        1.5,
    ),
    "repeats give their median": (
        fenced("old", "step 9 ms\nstep 2 ms\nstep 2 ms") + fenced("new", "step 3 ms\nstep 3 ms\nstep 4 ms"),
        1.5,
    ),
    "counters that change": (
        fenced("ROCm 5.6:", "10:14:53 41600 OK 600 us/it")
        + fenced("ROCm 5.7:", "10:02:39 40915 OK 900 us/it"),
        1.5,
    ),
    "a shell session": (
        "$ clang-16 a.c && ./a.out\nElapsed: 2 s\n$ clang-17 a.c && ./a.out\nElapsed: 3 s",
        1.5,
    ),
    "the same command twice": (
        "```\n$ gcc -O2 a.c\n$ time ./a.out\nreal 0m2.000s\nuser 0m1.0s\n"
        "$ clang -O2 a.c\n$ time ./a.out\nreal 0m3.000s\nuser 0m9.0s\n```",
        1.5,
    ),
    "zsh's time": (
        "./a  1.9s user 0.1s system 99% cpu 40.00 total\n./b  2.9s user 0.1s system 99% cpu 1:00.00 total",
        1.5,
    ),
    "only user time": (fenced("Before:", "user 0m2.0s") + fenced("After:", "user 0m3.0s"), 1.5),
    "hyperfine": (
        "```\nBenchmark 1: ./a\n  Time (mean ± σ):  800.0 ms ±  2.0 ms    [User: 700.0 ms, System: 9.0 ms]\n"
        "  Range (min … max):   790.0 ms … 810.0 ms    10 runs\n\n"
        "Benchmark 2: ./b\n  Time (mean ± σ):  1.200 s ±  0.010 s    [User: 1.100 s, System: 0.009 s]\n```",
        1.5,
    ),
    "a diff of two outputs": (fenced("", "- solve: 2.0 s\n+ solve: 3.0 s"), 1.5),
    "csh's prompt": ("```\n% time a-2.3\nreal 0m2.0s\n% time a-2.4\nreal 0m3.0s\n```", 1.5),
    "no unit": ("With the flag:    0.00300\nWithout the flag: 0.00200", None),
    "a compiler whose name ends in ++": ("g++ 2.0s\nclang++ 3.0s", 1.5),
    "hexadecimal offsets": ("mov rax, [rbx+100h]\nlea rdx, [rbx+148h]", None),
    "a list of slow tests": ("30.1s: Clang :: a.c\n20.5s: Clang :: b.c\n12.0s: Clang :: c.c", None),
    "two kernels of one profile": (rocprof(("axpy", 2000), ("dot", 3000)), None),
    "build numbers": ("Before: 14845\nAfter: 15854", None),
    "phases of one run": (fenced("Output:", "init: 1 s\nsolve: 5 s"), None),
    "iterations of one run": (fenced("Output:", "step: 1 s\nstep: 5 s"), None),
    "compiling and running": ("$ time clang a.c\nreal 0m9.0s\n$ time ./a.out\nreal 0m1.0s", None),
    "an improvement": (fenced("Before:", "solve: 3 s") + fenced("After:", "solve: 2 s"), None),
}


@pytest.mark.parametrize("name", RUNS)
def test_runs(read, name):
    text, slowdown = RUNS[name]
    assert read(text).slowdown == (slowdown and pytest.approx(slowdown, rel=1e-3))


def test_two_profiles_are_compared_kernel_by_kernel_and_the_one_that_lost_most_time_leads(read):
    before = rocprof(("__omp_offloading_1_a_main_l7.kd", 2000), ("tiny(int, int)", 10))
    after = rocprof(("__omp_offloading_2_b_main_l7.kd", 3000), ("tiny(int, int)", 40))
    found = read(fenced("Before:", before) + fenced("After:", after))
    assert [(timing.ratio, timing.scope, timing.unit) for timing in found.timings] == [
        (1.5, "kernel", "ns"),
        (4, "kernel", "ns"),
    ]


def test_a_bare_figure_takes_its_unit_and_kernel_from_the_profile_that_holds_it(read):
    found = read(
        fenced("", rocprof(("scale.kd", 300000))) + "time 300000 is far more than the earlier 200000"
    )
    timing = found.timings[0]
    assert (timing.before, timing.after, timing.unit, timing.name) == (200000, 300000, "ns", "scale.kd")


def test_a_long_log_hides_nothing_in_a_reply(read):
    assert read("step 1 ms\n" * 2100, replies=["It is 50% slower."]).slowdown == 1.5


def test_a_timed_compiler_is_compile_time(read):
    found = read("$ time clang-16 -c a.c\nreal 0m2.0s\n$ time clang-17 -c a.c\nreal 0m3.0s")
    assert [(timing.ratio, timing.phase) for timing in found.timings] == [(1.5, "compile")]


def test_the_logs_of_a_crash_report_are_not_compared(read):
    logs = fenced("With clangd 18:", "reply:initialize(1) 7 ms") + fenced(
        "With 19.1.0:", "reply:initialize(1) 27 ms"
    )
    assert read(logs, title="clangd crashes on startup").timings == ()
