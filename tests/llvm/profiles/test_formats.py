import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.llvm.profiles import read_profile
from bot.llvm.profiles.numbers import parse_number

ROCPROF = '"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n'
NSYS = "Time (%),Total Time (ns),Instances,Avg (ns),Name\n"
NCU = '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"\n'


def launch(line, duration):
    return {"name": "Runtime: target exe", "dur": duration, "args": {"detail": f";a.c;solve;{line};1;;"}}


FORMATS = {
    "rocprof": (ROCPROF + '"axpy(int, float).kd",4,800,200,100.0', [("axpy(int, float).kd", 800, "ns")]),
    "rocprof's rows alone": ('"axpy.kd",4,802,200,99.5\n"other",4,802,7,99.5', [("axpy.kd", 802, "ns")]),
    "rocprof's API calls": (ROCPROF + '"hipMemcpy",4,800,200,90.0\n"hipFree",1,80,80,10.0', []),
    "rocprof, saved by a spreadsheet": (
        "Name;Calls;TotalDurationNs\naxpy;4;1,5E+09",
        [("axpy", 1.5e9, "ns")],
    ),
    "rocprof, with grouped thousands and a sum": (
        "Name;Calls;TotalDurationNs\naxpy;4;648.643\ndot;1;1 200 000\nTotal;5;1.848.643",
        [("axpy", 648643, "ns"), ("dot", 1.2e6, "ns")],
    ),
    "nsys CSV": (NSYS + '100.0,900,3,300.0,"dot(float *, int)"', [("dot(float *, int)", 900, "ns")]),
    "nsys with tabs": (NSYS.replace(",", "\t") + "100.0\t900\t3\t300.0\tdot", [("dot", 900, "ns")]),
    "nsys table": (
        " Time (%)  Total Time (ms)  Instances  Name\n --------  ---------------  ---------  ----\n"
        "    100.0          1,200.5          3  dot(float *, int)",
        [("dot(float *, int)", 1200.5e6, "ns")],
    ),
    "nsys's API calls": ("Time (%),Total Time (ns),Num Calls,Name\n100.0,900,3,cudaMalloc\nInstances", []),
    "nvprof": (
        " GPU activities:   90.00%  1.5000ms   3  500.00us  499.00us  501.00us  dot(float*, int)\n"
        "                   10.00%  20.000us   1  20.000us  20.000us  20.000us  [CUDA memcpy HtoD]\n"
        "      API calls:  100.00%  1.20000s   1  1.20000s  1.20000s  1.20000s  cudaMalloc",
        [("dot(float*, int)", 1.5e6, "ns")],
    ),
    "ncu CSV": (
        NCU + '"0","dot","Duration","usecond","2.5"\n"0","dot","Grid Size","","9"\n'
        '"1","dot","Duration","nsecond","1,500"',
        [("dot", 4000, "ns")],
    ),
    "ncu text": (
        "  dot(float *) (1, 1, 1)x(128, 1, 1), Context 1, Stream 7\n    Duration      usecond      19,90",
        [("dot(float *)", 19900, "ns")],
    ),
    "Google Benchmark": (
        "BM_sort<int, 4>/8    1.5 us    1.4 us    4000",
        [("BM_sort<int, 4>/8", 1500, "ns")],
    ),
    "Google Benchmark's aggregates": (
        "BM_a_mean   20 ns   20 ns   3\nBM_a_median   19 ns   19 ns   3\nBM_a_stddev   1 ns   1 ns   3",
        [("BM_a", 20, "ns")],
    ),
    "Google Benchmark JSON": (
        json.dumps({"benchmarks": [{"name": "BM_max", "real_time": 2, "time_unit": "ms"}]}, indent=1),
        [("BM_max", 2e6, "ns")],
    ),
    "hyperfine": ("Benchmark 1: ./a 3\n  Time (mean ± σ):   250.0 ms ±   2.0 ms", [("./a 3", 0.25, "s")]),
    "hyperfine JSON": (json.dumps({"results": [{"command": "./a", "mean": 0.5}]}), [("./a", 0.5, "s")]),
    "libomptarget": (
        json.dumps({"traceEvents": [launch(7, 30), launch(9, 5), launch(7, 40)]}),
        [("solve:7", 70, "us"), ("solve:9", 5, "us")],
    ),
    "perf stat": (
        " Performance counter stats for './a' (5 runs):\n\n  1,250 +- 0,002 seconds time elapsed",
        [("./a", 1.25, "s")],
    ),
    "bash's time": ("real\t1m3,500s\nuser\t0m1,000s", [("real", 63.5, "s")]),
    "GNU time": ("1.00user 0.10system 1:02:03elapsed 99%CPU", [("real", 3723, "s")]),
    "BabelStream": (
        "Function    GBytes/sec  Min (sec)   Max         Average\nTriad       1.5   0.1     0.2     0.15",
        [("Triad", 1500, "MB/s")],
    ),
    "XSBench": (
        "Runtime:     2.500 seconds\nLookups:     1,000,000\nLookups/s:   400,000",
        [("Runtime", 2.5, "s"), ("Lookups/s", 400000, "lookups/s")],
    ),
    "source code": ("real :: x\nreal 3 times\nFunction f(x) took 3 ms", []),
    "other JSON": ('{"results": [1, {"mean": "high"}], "benchmarks": 3, "traceEvents": null}', []),
    "truncated JSON": ('{"results": [{"command": "./a", "mean": 0.', []),
    "figures that are not finite": ('{"results": [{"command": "a", "mean": NaN}, {"mean": 1e999}]}', []),
}


def figures(text):
    return [(entry.name, pytest.approx(entry.value), entry.unit) for entry in read_profile(text)]


@pytest.mark.parametrize("name", FORMATS)
def test_format(name):
    text, expected = FORMATS[name]
    assert figures(text) == expected


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("name", FORMATS)
def test_two_runs_among_other_output_with_other_line_ends(name, line_end):
    text, expected = FORMATS[name]
    log = f"\ufeff{text}\n==PROF== Connected {{ again\n\x1b[32m{text}\x1b[0m\nDone, at last.\n"
    assert figures(log.replace("\n", line_end)) == expected * 2


def test_cost_grows_as_throughput_falls():
    fast, slow = (read_profile(f"Lookups/s: {rate}")[0] for rate in (900, 600))
    assert (slow.higher_is_better, slow.scope) == (True, "application")
    assert slow.cost / fast.cost == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234", 1234),
        ("1,23", 1.23),
        ("0,125", 0.125),
        ("1.234,5", 1234.5),
        ("2e-3", 0.002),
        ("1.2.3", None),
    ],
)
def test_numbers(text, value):
    assert parse_number(text) == value


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(list(FORMATS)), st.integers(0, 300), st.integers(0, 9), st.text('09e.,;"{[ \n\0²x'))
def test_damaged_output_gives_only_usable_figures(name, position, length, damage):
    text = FORMATS[name][0]
    found = read_profile(text[:position] + damage + text[position + length :])
    assert all(entry.name and 0 < entry.cost < math.inf for entry in found)


@pytest.mark.parametrize(
    ("figure", "unit"),
    [
        *((figure, "ns") for figure in ("1406240", "1,406,240", "1.406.240", "1'406'240", "1 406 240")),
        *((figure, "us") for figure in ("1406.24", "1,406.24", "1.406,24", "1’406.24", "1 406,24")),
    ],
)
def test_nsight_compute_in_any_locale(figure, unit):
    table = f'"Kernel Name","Metric Name","Metric Unit","Metric Value"\n"k","Duration","{unit}","{figure}"'
    text = f"k (1, 1, 1)x(1, 1, 1), Context 1\n  Duration  {unit}  {figure}"
    for form in (table, text):
        assert [entry.value for entry in read_profile(form)] == [pytest.approx(1406240)]


def test_a_point_in_nanoseconds_groups_thousands():
    table = '"Kernel Name","Metric Name","Metric Unit","Metric Value"\n"k","Duration","ns","406.240"'
    assert [entry.value for entry in read_profile(table)] == [406240]
