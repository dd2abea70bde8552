"""Real output of each tool, read in place."""

import pytest

from bot.llvm.profiles import read_profile
from tests.support.needs import shared

# The number of measurements, and the start of the first one's name, its value and its unit.
SAMPLES = {
    "babelstream-cuda.txt": (5, "Copy", 433182.244, "MB/s"),
    "babelstream-omp-v100-llvm.txt": (5, "Copy", 727112.671, "MB/s"),
    "google-benchmark-console-counters.txt": (11, "BM_UserCounter/threads:8", 2248, "ns"),
    "google-benchmark-console.txt": (4, "BM_memcpy/32", 11, "ns"),
    "google-benchmark.json": (2, "fib_10", 214.9898, "ns"),
    "hyperfine-one-command.json": (2, "cargo run", 11.614814, "s"),
    "hyperfine-two-commands.json": (2, "sleep 0.1", 0.10753446, "s"),
    "libomptarget-profile.json": (2, "main:5", 1260, "us"),
    "ncu-details.csv.log": (1, "cutlass3x_sm100", 406240, "ns"),
    "nsys-cuda_gpu_kern_sum-table.txt": (1, "vectorAdd(const float *, const", 1831281, "ns"),
    "nsys-cuda_gpu_kern_sum.csv": (4, "void at::native::elementwise_kernel", 12325265, "ns"),
    "nvprof-summary.txt": (6, "integratePosition(Body*, float, int)", 3075200, "ns"),
    "perf-stat.txt": (3, "./target/release/two_sum 300 l", 60.24869, "s"),
    "rocprof-results.stats.csv": (8, "void gunrock::operators", 7603945, "ns"),
    "rocprofv3-hip-kernel_stats.csv": (5, "JacobiIterationKernel(int, double", 517647434, "ns"),
    "rocprofv3-openmp-kernel_stats.csv": (4, "__omp_offloading_32_2f3c6", 87995483, "ns"),
    "rsbench.txt": (2, "Runtime", 82.098, "s"),
    "xsbench.txt": (2, "Runtime", 29.872, "s"),
}


def sample(name):
    return shared(f"profiles/{name}").read_text(encoding="utf-8")


def figures(text):
    return [(entry.name, entry.value, entry.tool) for entry in read_profile(text)]


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(name):
    count, start, value, unit = SAMPLES[name]
    found = read_profile(sample(name))
    assert found[0].name.startswith(start)
    assert (len(found), found[0].value, found[0].unit) == (count, pytest.approx(value), unit)


def test_api_calls_are_not_kernels():
    assert read_profile(sample("rocprofv3-hip_api_stats.csv")) == []


@pytest.mark.parametrize("order", [1, -1])
def test_every_sample_in_one_text_reads_as_it_does_alone(order):
    texts = [sample(name) for name in ["rocprofv3-hip_api_stats.csv", *SAMPLES]][::order]
    assert figures("\nDone, in 1 step.\n".join(texts)) == [entry for text in texts for entry in figures(text)]
