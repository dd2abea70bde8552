"""Crossing and splicing two toolchains, on real compilers."""

import re
import subprocess
from pathlib import Path

import pytest

from bot.runner.causes.command import Invocation
from bot.runner.causes.routes import ir_tools_of
from bot.runner.causes.stage_search import stage_of_change
from tests.support.reruns import fence, release

STENCIL = (Path(__file__).parents[1] / "device/cases/stencil.hip").read_text()
SPILLS = "[AMDGPU] More register spills on gfx90a"
# Without loop strength reduction, or unrolled, it needs more registers.
SUMS = """
typedef __attribute__((address_space(1))) float *array;
__attribute__((amdgpu_kernel)) void sums(array a, array b, array c, int n) {
  float sum = 0;
  for (long i = __builtin_amdgcn_workitem_id_x(); i < n; i += 64) sum += a[i] * b[i] + c[i];
  *a = sum;
}
"""
COMPILE = "clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O3 -S test.c"
SUMS_REPORT = fence(SUMS, "c") + fence(f"$ {COMPILE}")
MORE_VGPRS = "[AMDGPU] More VGPRs on gfx90a"


@pytest.mark.parametrize(
    ("cells", "stage"),
    [
        ((128, 128, 148, 148), "optimizer"),
        ((219, 242, None, 242), "backend"),
        ((100, 101, 99, 140), "frontend"),
        ((140, 138, 101, 100), "optimizer"),
        ((100, 120, 140, 140), None),
        ((100, 140, 100, 140), None),
        ((100, 100, None, 140), None),
        ((100, None, 140, 140), None),
    ],
)
def test_a_stage_is_named_only_when_it_brings_nearly_all_of_the_change(cells, stage):
    assert stage_of_change(*cells) == stage


def test_two_releases_are_crossed_and_the_kernels_assembly_is_kept(reproduce):
    body = fence(STENCIL, "cpp") + fence("$ hipcc --offload-arch=gfx90a -O3 -c stencil.hip")
    result = reproduce(SPILLS, body, good="14", bad="15", explain=True)
    before, after = (run.kernels[0].scratch_bytes for run in result.runs)
    uncrossed = result.cause.evidence[0].values
    assert (uncrossed["first"], uncrossed["last"]) == (before, after)
    assert result.cause.stage == "backend"
    for name in ("good.s", "bad.s"):
        assert "stencil" in result.files[name]
        assert result.files[name].count(".amdhsa_kernel ") == 1


@pytest.mark.parametrize(
    ("good_flags", "bad_flags", "stage", "name"),
    [
        ("", "-mllvm -disable-lsr", "backend", "Loop Strength Reduction"),
        ("", "-mllvm -unroll-count=16 -mllvm -unroll-runtime", "optimizer", "loop-unroll"),
    ],
)
def test_a_known_change_comes_out_as_its_stage(reproduce, tmp_path, good_flags, bad_flags, stage, name):
    flags = {"good_flags": good_flags, "bad_flags": bad_flags}
    result = reproduce(MORE_VGPRS, SUMS_REPORT, bad="22", explain=True, **flags)
    assert (result.cause.stage, result.cause.pass_name) == (stage, name), result.cause.evidence

    (tmp_path / "test.c").write_text(SUMS)
    env = {"GOOD": release(22), "BAD": release(22), "PATH": "/usr/bin:/bin"}
    script = "\n".join(result.cause.commands)
    printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=env, text=True)
    good, bad = (str(run.kernels[0].vgprs) for run in result.runs)
    cells = [good, bad, bad, bad, good] if stage == "backend" else [good, good, bad, good, bad]
    assert re.findall(r"; NumVgprs: (\d+)", printed) == cells


@pytest.mark.parametrize(
    ("arguments", "fuses"),
    [
        ("-x cuda", True),
        ("-ffp-contract=on -x cuda", False),
        ("-x hip", False),
        ("-ffp-contract=fast -x c", True),
    ],
)
def test_llc_fuses_multiplications_where_clang_would(arguments, fuses):
    tools = ir_tools_of(None, Invocation("clang", ("-cc1", "-O3", *arguments.split())))
    assert ("-fp-contract=fast" in tools.llc.arguments) == fuses


def test_a_command_is_shown_with_the_usual_folders_of_the_sdks():
    command = Invocation("clang", ("-I/sdk/rocm/include", "--cuda-path=/triage/cuda", "/job/work/a.hip"))
    assert command.typed == "clang -I/opt/rocm/include --cuda-path=/usr/local/cuda a.hip"


def test_a_kernel_is_reduced_by_itself_and_keeps_its_figure(reproduce, configure):
    other = "__attribute__((amdgpu_kernel)) void other(array a) { *a = 1; }"
    body = SUMS_REPORT.replace("*a = sum;\n}", f"*a = sum;\n}}\n{other}")
    settings = configure(limits={"reduce_seconds": 3})
    result = reproduce(MORE_VGPRS, body, settings, bad="22", bad_flags="-mllvm -disable-lsr", reduce=True)
    run, check, *ir = result.reduced.text.splitlines()
    assert re.fullmatch(r"; RUN: llc .*-disable-lsr.* %s -o - \| FileCheck %s", run)
    llc = [release(22) / "bin/llc", "-O3", "-mcpu=gfx90a"]
    assert check.removeprefix("; CHECK: ") in subprocess.check_output(llc, input="\n".join(ir), text=True)
    assert "@other" not in result.reduced.text


@pytest.mark.parametrize(
    ("flag", "has_gpu", "stage", "last_word"),
    [
        ("-w", True, "runtime", "the_rest_remains"),
        ("-w", False, None, "slowdown_was_not_measured"),
        ("-mllvm -disable-lsr", True, "backend", "only_about_the_figure"),
    ],
)
def test_identical_device_code_clears_the_kernels(reproduce, configure, flag, has_gpu, stage, last_word):
    host = """echo 'int puts(); int main() { puts("Runtime: " TIME " seconds\\nLookups/s: 9"); }' >host.c"""
    script = f"{host}\n{COMPILE.replace('test.c', 'repro.c')}\nclang -w host.c -o host\n./host"
    gpus = [{"target": "gfx90a", "devices": []}] if has_gpu else []
    flags = {"good_flags": """-DTIME='"2"'""", "bad_flags": f"""-DTIME='"3"' {flag}"""}
    settings = configure(gpus=gpus, timing={"max_pairs": 5})
    title = "[AMDGPU] The kernel is 50% slower on gfx90a"
    result = reproduce(title, fence(SUMS, "c"), settings, bad="22", script=script, explain=True, **flags)
    assert result.verdict == ("reproduced" if has_gpu else "inconclusive"), result.reason
    assert (result.cause.stage, result.cause.evidence[-1].code) == (stage, last_word)
    assert result.ran_on == ("gpu" if has_gpu else None)


@pytest.mark.parametrize(
    ("named", "last_word"),
    [
        ("sums", "only_about_the_figure"),
        ("other", "reported_kernel_is_no_worse"),
        ("solve", "reported_kernel_not_followed"),
    ],
)
def test_a_slowdown_that_was_not_timed_follows_only_the_reported_kernel(reproduce, named, last_word):
    source = SUMS + "__attribute__((amdgpu_kernel)) void other(array a) { *a = 1; }"
    body = f"The kernel `{named}` is 50% slower." + fence(source, "c") + fence(f"$ {COMPILE}")
    result = reproduce(
        "[AMDGPU] Slowdown on gfx90a", body, bad="22", bad_flags="-mllvm -disable-lsr", explain=True
    )
    assert result.cause.evidence[-1].code == last_word, result.cause
    assert (result.cause.stage is not None) == (named == "sums")
