import pytest

TABLES = {
    "builds in columns": (
        "| Test | Before | After |\n|---|---|---|\n| a | 1.0 s | 1.1 s |\n| b | 2 s | 3 s |",
        1.5,
    ),
    "new column first": ("| Test | clang 17 | clang 16 |\n|-|-|-|\n| a | 300 ms | 0.2 s |", 1.5),
    "unit in the header": ("Test | old (ms) | new (ms) | diff\n-|-|-|-\na | 10 | **15** | +50%", 1.5),
    "throughput in the corner": ("| GB/s | LLVM 15 | LLVM 16 |\n|-|-|-|\n| Triad | 900 | 600 |", 1.5),
    "throughput in the caption": (
        "Results in GFLOPS:\n\n| | gcc | clang |\n|-|-|-|\n| gemm | 90 | 60 |",
        1.5,
    ),
    "bare versions as headers": ("| time (s) | 15 | 16 |\n|-|-|-|\n| lbm | 10.0 | 15.0 |", 1.5),
    "scores without a unit": (
        "| Benchmark | before | after |\n|-|-|-|\n| a | 30 | 20 |\n| b | 11 | 10 |",
        1.5,
    ),
    "metrics in rows": ("| | old | new |\n|-|-|-|\n| size (KB) | 10 | 90 |\n| time (s) | 2 | 3 |", 1.5),
    "the summary row leads": ("| | old | new |\n|-|-|-|\n| a | 1 s | 9 s |\n| Total | 20 s | 30 s |", 1.5),
    "builds in rows": (
        "| Compiler | Time | Size |\n|-|-|-|\n| gcc 13 | 2 s | 1 |\n| clang 18 | 3 s | 9 |",
        1.5,
    ),
    "releases in rows": (
        "| LLVM | Time (s) |\n|-|-|\n| 14 | 2.02 |\n| 15 | 2.0 |\n| 16 | 3.0 |\n| 17 | 3.01 |",
        1.5,
    ),
    "one row for each benchmark and build": (
        "| Test | Build | ms |\n|-|-|-|\n| a | old | 1 |\n| a | new | 1.1 |\n"
        "| b | old | 20 |\n| b | new | 30 |",
        1.5,
    ),
    "two rows, no builds": ("| Schedule | Time |\n|-|-|\n| static | 2 s |\n| dynamic | 3 s |", None),
    "fixed width": (
        "```\nname     before    after\n-------  ------    -----\nfoo      2.0 ms    3.0 ms\n```",
        1.5,
    ),
    "fixed width with a blank corner": ("```\n        gcc     clang\nfoo     2.0s    3.0s\n```", 1.5),
    "single spaces": ("```\nthreads libgomp libomp\n8 2.0s 3.0s\n16 1.0s 1.2s\n```", 1.5),
    "a remark after a row": (
        "```\n       llc-22   llc-23\nloads    35       7\ntime     2 ms     3 ms   <- here\n```",
        1.5,
    ),
    "IR, whose commas and % signs make no table": (
        "```\n%a = and i32 %x, %y\n%b = xor i32 %a, -1\n%c = add i32 %b, -2\n```",
        None,
    ),
    "tabs": ("test\tbase\tpatched\nfoo\t2 s\t3 s", 1.5),
    "commas": ("```\nkernel,before_ms,after_ms\nfoo,2.0,3.0\n```", 1.5),
    "boxed": (
        "```\n+---+-----+-----+\n| t | old | new |\n+---+-----+-----+\n"
        "| a | 2 s | 3 s |\n+---+-----+-----+\n```",
        1.5,
    ),
    "only changes": ("| Benchmark | Slowdown |\n|-|-|\n| a | 10% |\n| b | 1.5x |", 1.5),
    "benchstat": (
        "```\nname    old time/op  new time/op  delta\n"
        "BM_a    20.0ns ± 1%  30.0ns ± 2%  +50.00%  (p=0.000 n=10+10)\n```",
        1.5,
    ),
    "the test suite's compare.py": (
        "```\nProgram          exec_time\n                 lhs    rhs    diff\n"
        "Single/a.test    2.00   3.00   50.0%\n```",
        1.5,
    ),
    "Google Benchmark's compare.py": (
        "```\nBenchmark      Time        CPU   Time Old   Time New   CPU Old   CPU New\n"
        "------------------------------------------------------------------------\n"
        "BM_a        +0.5000    +0.9000         20         30        10        19\n```",
        1.5,
    ),
    "two tables": (
        "Before:\n\n| test | t/s |\n|-|-|\n| pp | 90 ± 1 |\n\nAfter:\n\n"
        "| test | t/s |\n|-|-|\n| pp | 60 ± 2 |",
        1.5,
    ),
    "two inputs of one build": (
        "| | big | small |\n|-|-|-|\n| master | 9 s | 2 s |\n| mine | 9 s | 2 s |",
        None,
    ),
    "a setting beside each release": (
        "| LLVM | flag | us |\n|-|-|-|\n| 17.0.1 | none | 20 |\n| 18.1.0 | off | 21 |\n"
        "| 18.1.0 | on | 28 |\n| 19.1.0 | on | 30 |",
        1.5,
    ),
    "sizes": ("Code size:\n\n| | before | after |\n|-|-|-|\n| a.o | 100 | 150 |", None),
    "statistics of one run": ("| Test | min | max |\n|-|-|-|\n| a | 1 ms | 3 ms |", None),
    "problem sizes": ("| N | Time |\n|-|-|\n| 1024 | 1 ms |\n| 2048 | 4 ms |", None),
    "an improvement": ("| Test | Before | After |\n|-|-|-|\n| a | 3 s | 2 s |", None),
}


@pytest.mark.parametrize("name", TABLES)
def test_table(read, name):
    text, slowdown = TABLES[name]
    assert read(text).slowdown == (slowdown and pytest.approx(slowdown, rel=1e-3))


def test_rows_are_named_and_come_worst_first(read):
    found = read(TABLES["builds in columns"][0])
    assert [(timing.name, timing.ratio) for timing in found.timings] == [("b", 1.5), ("a", 1.1)]
