"""A linked image does not say its occupancy. What we compute from its metadata is what llc prints."""

import re
from itertools import product

import pytest

from bot.runner.device.amdgpu import read_amdgpu
from bot.runner.device.occupancy import amd_waves

KERNEL = """@lds{0} = internal addrspace(3) global [{4} x i8] undef
define amdgpu_kernel void @k{0}() "amdgpu-flat-work-group-size"="{1},{1}" {{
  call void asm sideeffect "", "~{{v{2}}},~{{s{3}}}"()
  store volatile i8 0, ptr addrspace(3) @lds{0}
  ret void
}}
"""
GRID = product((64, 128, 320, 1024), (7, 49), (7, 85), (1, 5000, 40000))
MODULE = "".join(KERNEL.format(number, *figures) for number, figures in enumerate(GRID))
OLDER = ["gfx700", "gfx906", "gfx90a", "gfx1010", "gfx1030 -mattr=+cumode", "gfx1100 -mattr=+wavefrontsize64"]


@pytest.mark.parametrize(
    ("number", "processors"), [(19, OLDER), (22, [*OLDER, "gfx950", "gfx1250", "gfx11-generic"])]
)
def test_occupancy_is_llvms(build, number, processors):
    side = build(number, {"k.ll": MODULE})
    for processor in processors:
        assembly = side.run_step(f"llc -mtriple=amdgcn-amd-amdhsa -mcpu={processor} k.ll -o -").stdout
        printed = list(map(int, re.findall(r"; Occupancy: (\d+)", assembly)))
        computed = read_amdgpu(assembly.replace("; Occupancy", ";")).values()
        assert len(printed) == 48
        assert [kernel.occupancy for kernel in computed] == printed, processor


@pytest.mark.parametrize("processor", ["gfx1170", "gfx1310"])
def test_a_processor_that_was_not_compared_with_llc_gets_no_figure(processor):
    assert amd_waves(processor, 8, 20, 0, 256, 32) is None
