"""Crossing and splicing two toolchains, on real compilers."""

from pathlib import Path

import pytest

from bot.runner.causes.crossing import stage_of_change
from tests.support.reruns import fence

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
        ("", "-mllvm -unroll-count=16 -mllvm -unroll-runtime", "optimizer", None),
    ],
)
def test_a_known_change_comes_out_as_its_stage(reproduce, good_flags, bad_flags, stage, name):
    body = fence(SUMS, "c") + fence("$ clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O3 -S test.c")
    flags = {"good_flags": good_flags, "bad_flags": bad_flags}
    result = reproduce("[AMDGPU] More VGPRs on gfx90a", body, bad="22", explain=True, **flags)
    assert (result.cause.stage, result.cause.pass_name) == (stage, name), result.cause.evidence
