"""Splicing two optimizers, on real compilers."""

import re
import subprocess

from tests.support.reruns import INSTALLED, fence, release

# From release 15, instcombine sinks the product below the loop, so its factors stay in registers.
SQUARES = """
#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15)
#define LOAD(i) x = x * a[i];
#define KEEP(i) double v##i = b[i + 32 * k];
#define USE(i) b[i + 32 * k] = v##i * b[i + 16 + n];
__global__ void squares(double *a, double *b, int n) {
  double x = 1;
  EACH(LOAD)
#pragma nounroll
  for (int k = 0; k < n; k++) { EACH(KEEP) EACH(USE) }
  *a = x * x + x;
}
__global__ void other(double *a) { *a = 1; }
"""
REPORT = fence(SQUARES, "cuda") + fence("$ clang++ --offload-arch=sm_70 -O3 -c test.cu")


def test_the_pass_is_named_with_what_it_does_to_the_ir(reproduce, tmp_path):
    result = reproduce("[CUDA] More registers on sm_70", REPORT, good="14", bad="15", explain=True)
    cause = result.cause
    assert (cause.stage, cause.pass_name) == ("optimizer", "instcombine"), cause.evidence
    assert re.search(r"instructions of squares: \d+ moved down \(\d+ fmul", str(cause.evidence[-1]))

    cuda = INSTALLED / "sdks/cuda-11.8"
    (tmp_path / "test.cu").write_text(SQUARES)
    *making, before, after = (line.replace("/usr/local/cuda", str(cuda)) for line in cause.commands)
    ptxas = f"| {cuda}/bin/ptxas -arch=sm_70 -v -e _Z7squaresPdS_i - -o /dev/null 2>&1"
    script = "\n".join([*making, f"{before} {ptxas}", f"{after} {ptxas}"])
    env = {"GOOD": release(14), "BAD": release(15), "PATH": f"{cuda}/bin:/usr/bin:/bin"}
    printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=env, text=True)
    own = [str(kernel.registers) for run in result.runs for kernel in run.kernels if kernel.name == "squares"]
    assert re.findall(r"Used (\d+) registers", printed) == own


def test_a_pass_is_named_when_the_good_side_does_more(reproduce):
    flags = {"bad": "15", "bad_flags": "-mllvm -instcombine-code-sinking=false"}
    table = fence("| | Before | After |\n|---|---|---|\n| Registers | 48 | 30 |").replace("```", "")
    result = reproduce("[CUDA] Register usage fell on sm_70", REPORT + table, explain=True, **flags)
    assert result.cause.pass_name == "instcombine", (result.reason, result.cause)


def test_the_older_optimizer_takes_over_from_one_that_writes_newer_ir(reproduce):
    flags = {"good_flags": "-mllvm -instcombine-code-sinking=false", "good": "19", "bad": "22"}
    result = reproduce("[CUDA] More registers on sm_70", REPORT, explain=True, **flags)
    assert result.cause.pass_name == "instcombine", (result.reason, result.cause)
    assert " | sed -E " in result.cause.commands[-1]
