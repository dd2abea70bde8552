"""What `compare` costs, against the same compiles under `xargs -P`.

Half of the cases are stencils of different widths, whose complaint is a figure, and half are crashes.
Needs the releases 16, 19 and 22.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.reruns import INSTALLED, fence, release
from tests.support.service import COMMAND

STENCIL = """kernel void stencil(const global double *in, global double *out, int n) {{
  double sums[{width}];
#pragma unroll
  for (int t = 0; t < {width}; ++t) sums[t] = in[t * n + {number}];
  for (int r = 0; r < n; ++r)
#pragma unroll
    for (int t = 0; t < {width}; ++t) sums[t] = sums[t] * in[(r + t) * n] + sums[(t + 1) % {width}];
#pragma unroll
  for (int t = 0; t < {width}; ++t) out[t * n] = sums[t];
}}"""
REGION = """#include <vector>
int sum(const std::vector<int> &all) {{
  int total = {number};
#pragma omp parallel for reduction(+ : total)
  for (int one : all) total += one;
  return total;
}}"""
KINDS = (
    (
        "[AMDGPU] More VGPRs",
        STENCIL,
        "opencl",
        "clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O3 -S k.cl",
    ),
    ("[OpenMP] clang crashes", REGION, "cpp", "clang++ -fopenmp -O2 -c k.cpp"),
)


class Bench:
    def __init__(self, folder: Path, count: int) -> None:
        self.folder, self.commands, reports = folder, [], []
        for number in range(1, count + 1):
            title, source, language, command = KINDS[number % 2]
            source = source.format(number=number, width=16 + number % 64)
            (own := folder / str(number)).mkdir(parents=True)
            (own / command.split()[-1]).write_text(source)
            self.commands.append((own, command))
            reports.append(
                {"number": number, "title": title, "body": fence(source, language) + fence(f"$ {command}")}
            )
        (folder / "reports.json").write_text(json.dumps(reports))
        (folder / "cache").mkdir()
        for name in ("releases", "sdks", "probes"):
            (folder / "cache" / name).symlink_to(INSTALLED / name)
        (folder / "triage.toml").write_text(f'[runner]\ncache = "{folder}/cache"\nallowed_origins = []\n')
        self.run("cases", "add", f"{folder}/reports.json")

    def run(self, *arguments: str) -> tuple[float, str]:
        own = {"TRIAGE_CONFIG": f"{self.folder}/triage.toml", "DATABASE_URL": f"sqlite:///{self.folder}/db"}
        started = time.perf_counter()
        done = subprocess.run(
            [COMMAND, *arguments], env=os.environ | own, check=True, capture_output=True, text=True
        )
        return time.perf_counter() - started, done.stdout

    def compare(self, good: int, bad: int | Path, *options: str) -> tuple[float, list[dict[str, object]]]:
        seconds, output = self.run("compare", "--good", str(good), "--bad", str(bad), "--json", *options)
        return seconds, json.loads(output)["cases"]

    def by_hand(self, *numbers: int) -> float:
        lines = [
            f"cd {own} && {release(number)}/bin/{command} -o {number}.out"
            for number in numbers
            for own, command in self.commands
        ]
        xargs = ["xargs", "-d", "\n", "-n1", f"-P{len(os.sched_getaffinity(0))}", "sh", "-c"]
        started = time.perf_counter()
        subprocess.run(xargs, input="\n".join(lines), text=True, check=True)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--more", type=int, default=0, help="also measure the cost of each of this many")
    arguments = parser.parse_args()
    with TemporaryDirectory() as path:
        bench = Bench(Path(path) / "few", arguments.cases)
        by_hand = bench.by_hand(16, 19)
        first, cases = bench.compare(16, 19)
        # Under a folder's name, 19 is a new build that is as fast as the one that it replaces.
        repeat, _ = bench.compare(16, release(19))
        with_22, _ = bench.compare(19, 22)
        _, again = bench.compare(16, 19, "--fresh")
        figures = {
            "first_seconds": first,
            "over_xargs": first / by_hand,
            "repeat_over_first": repeat / first,
            "repeat_with_22_over_first": with_22 / first,
            "xargs_with_22_over_first": bench.by_hand(22) / by_hand,
            "unknown": sum(case["change"] == "unknown" for case in cases),
            "differ_in_a_second_run": sum(one != other for one, other in zip(cases, again, strict=True)),
        }
        if arguments.more:
            many, _ = Bench(Path(path) / "many", arguments.more).compare(16, 19)
            figures["each_of_many_over_each_of_few"] = many / arguments.more / (first / arguments.cases)
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
