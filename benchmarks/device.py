"""The CPU time of a device comparison, over that of the same two builds by hand.

Each program has many instances of one kernel, so that a build takes about as long as a small application's.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.settings.runner import RunnerSettings

LIMIT = 1.2
# The time of an OpenMP link grows much faster than the number of its kernels.
KERNELS = {"HIP": 300, "CUDA": 300, "OpenMP": 40}
STENCIL = """
template <int N> DEVICE double relax(const double *x, int i, int n) {
  double held[12], sum = 0;
  for (int k = 0; k < 12; ++k) held[k] = x[(i + k * N) % n];
  for (int round = 0; round < n; ++round)
    for (int k = 0; k < 12; ++k) sum += held[k] = held[(k + N) % 12] / (sum + x[round + k]);
  return sum;
}"""
GPU_KERNEL = """
template <int N> __global__ void step(const double *x, double *y, int n) {
  y[threadIdx.x] = relax<N>(x, threadIdx.x, n);
}"""
REGION = """
template <int N> void step(const double *x, double *y, int n) {
#pragma omp target teams distribute parallel for map(to : x[:n]) map(from : y[:n])
  for (int i = 0; i < n; ++i) y[i] = relax<N>(x, i, n);
}
int main() {}"""
# The file, its first lines, its kernel, the GPU, more options, and the installed SDK that the rerun uses.
PROGRAMS = {
    "HIP": (
        "a.hip",
        "#include <hip/hip_runtime.h>\n#define DEVICE __device__",
        GPU_KERNEL,
        "gfx90a",
        "-c",
        "hip",
    ),
    "CUDA": ("a.cu", "#define DEVICE __device__", GPU_KERNEL, "sm_70", "-c", "cuda-11.8"),
    "OpenMP": ("a.cpp", "#define DEVICE", REGION, "gfx90a", "-fopenmp", "hip"),
}


def cpu_seconds(command: list[str], folder: Path, env: dict[str, str]) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    finished = subprocess.run(
        command, cwd=folder, env=os.environ | env, capture_output=True, text=True, check=False
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if finished.returncode:
        sys.exit(finished.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, finished.stdout


def measure(name: str, kernels: int, releases: list[str], folder: Path) -> dict[str, float]:
    file, start, kernel, target, options, sdk = PROGRAMS[name]
    instances = ", ".join(f"step<{number}>" for number in range(1, kernels + 1))
    source = f"{start}{STENCIL}{kernel}\nvoid (*steps[])(const double *, double *, int) = {{{instances}}};"
    command = f"clang++ -O3 --offload-arch={target} {options} {file}"
    (folder / file).write_text(source)
    (folder / "report.md").write_text(
        f"[{name}] More registers on {target}\n\n`{file}`:\n```cpp\n{source}\n```\n```\n$ {command}\n```\n"
    )
    cache, by_hand = RunnerSettings().cache, 0.0
    for release in (cache / "releases" / number for number in releases):
        path = f"{release}/bin:{cache}/sdks/{sdk}/bin:{os.environ['PATH']}"
        env = {"PATH": path, "LIBRARY_PATH": f"{release}/lib", "ROCM_PATH": f"{cache}/sdks/{sdk}"}
        by_hand += cpu_seconds(command.split(), folder, env)[0]
    program = str(Path(sys.executable).with_name("llvm-triage"))
    rerun = [program, "reproduce", "report.md", "--good", releases[0], "--bad", releases[1], "--json"]
    seconds, printed = cpu_seconds(rerun, folder, {})
    result = json.loads(printed)
    if [len(run["kernels"]) for run in result["runs"]] != [min(kernels, 100)] * 2:
        sys.exit(f"{name} was not compared: {result['reason']}")
    return {"by_hand": round(by_hand, 1), "rerun": round(seconds, 1), "ratio": round(seconds / by_hand, 2)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=list(PROGRAMS), help=", ".join(PROGRAMS))
    parser.add_argument("--kernels", type=int, help="for every program")
    parser.add_argument("--releases", nargs=2, default=["16", "19"])
    arguments = parser.parse_args()
    ratios = []
    for name in arguments.programs:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(name, arguments.kernels or KERNELS[name], arguments.releases, Path(folder))
        print(json.dumps({"program": name} | figures), flush=True)
        ratios.append(figures["ratio"])
    return int(max(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
