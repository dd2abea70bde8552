"""Accesses by address space, and what happens inside loops, on real compilers."""

import pytest

from bot.render.environment import render
from bot.runner.device.amdgpu import read_amdgpu
from bot.runner.device.images import linked_modules
from bot.runner.device.loops import split_at_loops
from bot.runner.device.nvptx import read_nvptx
from tests.support.reruns import fence, plan_for

COPY = """__global__ void copy(float *x, int n) {
#ifdef HIDDEN
  asm("" : "+%s"(x));
#endif
  x[threadIdx.x] = x[n];
}"""
# The loop needs more registers than REGISTERS allows.
HUNGRY = """__global__ void __attribute__((amdgpu_num_vgpr(REGISTERS))) hungry(volatile float *x, int n) {
#pragma nounroll
  for (int round = 0; round < ROUNDS; ++round) {
    float held[40];
#pragma unroll
    for (int i = 0; i < 40; ++i) held[i] = x[i];
#pragma unroll
    for (int i = 0; i < 40; ++i) x[i] = held[39 - i];
  }
}"""
TABLE = """__device__ __attribute__((noinline)) float pick(int i) {
  float table[256];
  table[i & 255] = i;
  return table[i * i & 255];
}
__global__ void sum(float *x, int n) {
#pragma nounroll
  for (int i = 0; i < ROUNDS; ++i) x[i] = pick(i + n);
}"""


@pytest.mark.parametrize(("language", "target", "register"), [("hip", "gfx90a", "v"), ("cuda", "sm_70", "l")])
def test_a_lost_address_space_leads_the_answer(reproduce, language, target, register):
    title = f"[{language.upper()}] Flat loads instead of global ones on {target}"
    result = reproduce(
        title, fence(COPY % register, language), bad="19", good_flags="-DSEEN", bad_flags="-DHIDDEN"
    )
    good, bad = (run.kernels[0] for run in result.runs)
    assert (good.flat_accesses, bad.flat_accesses, bad.global_accesses, bad.mode) == (0, 2, 0, None)
    assert good.global_accesses > 0
    assert result.verdict == "reproduced"
    assert result.reason == "copy lost an address space, so that its flat memory accesses grew from 0 to 2"


@pytest.mark.parametrize(("target", "rounds"), [("gfx900", "n"), ("gfx900", "1"), ("gfx1100", "n")])
def test_a_first_spill_leads_the_answer_and_says_whether_it_is_in_a_loop(reproduce, target, rounds):
    title, body = f"[HIP] 30% slower on {target}", fence(HUNGRY.replace("ROUNDS", rounds), "hip")
    result = reproduce(title, body, bad="19", good_flags="-DREGISTERS=128", bad_flags="-DREGISTERS=32")
    good, bad = (run.kernels[0] for run in result.runs)
    assert (good.spills_in_loops, good.spills_outside_loops, good.scratch_in_loops) == (0, 0, 0)
    counts = [
        (bad.spills_in_loops, bad.spills_outside_loops),
        (bad.scratch_in_loops, bad.scratch_outside_loops),
    ]
    # Each spilled register is stored once and loaded once.
    assert counts == [(2 * bad.spills, 0) if rounds == "n" else (0, 2 * bad.spills)] * 2
    assert (bad.waits_in_loops > 0, bad.waits_outside_loops > 0) == (rounds == "n", True)
    reply = render("reproduce/result.md", plan=plan_for(title, body), result=result)
    where = f"spills and reloads inside loops: {2 * bad.spills}" if rounds == "n" else "only outside loops"
    assert reply.startswith(
        f"**Inconclusive:** `hungry` began to spill registers, {bad.spills} of them ({where})"
    )


@pytest.mark.parametrize(("language", "target"), [("hip", "gfx90a"), ("cuda", "sm_70")])
def test_a_function_that_a_loop_calls_is_inside_it(reproduce, language, target):
    title = f"[{language.upper()}] 30% slower on {target}"
    result = reproduce(
        title, fence(TABLE, language), bad="19", good_flags="-DROUNDS=1", bad_flags="-DROUNDS=n"
    )
    good, bad = (run.kernels[0] for run in result.runs)
    assert (good.scratch_in_loops, good.scratch_outside_loops) == (0, 2)
    assert (bad.scratch_in_loops, bad.scratch_outside_loops, bad.spills_in_loops) == (2, 0, 0)
    assert (bad.waits_in_loops is None) == (language == "cuda")


def test_a_loop_with_long_branches_is_found_in_the_image_and_in_the_assembly(build):
    source = "#include <hip/hip_runtime.h>\n" + HUNGRY
    side = build(19, {"k.hip": source}, vendor="amdgpu", target="gfx900")
    command = "clang -O3 --cuda-device-only -DROUNDS=n -DREGISTERS=32 -mllvm -amdgpu-s-branch-bits=5 k.hip"
    side.run_step(f"{command} -c -o k.o")
    (module,) = linked_modules(side, side.calls())
    (linked,), (printed,) = (
        module.kernels.values(),
        read_amdgpu(side.run_step(f"{command} -S -o -").stdout).values(),
    )
    assert "s_setpc_b64" in module.assembly
    assert linked.spills_in_loops == printed.spills_in_loops == 2 * linked.spills > 0


def test_a_rare_block_that_jumps_back_is_no_loop():
    code = "\ts_cbranch_scc1 .LBB0_3\n.LBB0_1:\n\tbefore\n.LBB0_2:\n\tlooped\n\ts_cbranch_scc1 .LBB0_2\n"
    code += "\tafter\n\ts_endpgm\n.LBB0_3:\n\trare\n\ts_branch .LBB0_1\n"
    assert split_at_loops(code)[0].split() == ["looped", "s_cbranch_scc1", ".LBB0_2"]


def test_where_ptxas_put_its_spills_is_unknown():
    said = "Function properties for k\n8 bytes stack frame, 8 bytes spill stores\nUsed 32 registers"
    (found,) = read_nvptx(".visible .entry k()\n{\n\tret;\n}\n", said).values()
    assert (found.spill_bytes, found.spills_in_loops, found.spills_outside_loops) == (8, None, None)
