"""No other kernel stands in for the reported one."""

import pytest

from bot.render.environment import render
from tests.support.reruns import fence, plan_for

TITLE = "[AMDGPU] More VGPRs since LLVM 19"
KERNEL = """define amdgpu_kernel void @{name}(ptr addrspace(1) %p) {{
  %x = load volatile float, ptr addrspace(1) %p
  %r = {value}
  store float %r, ptr addrspace(1) %p
  ret void
}}
"""


def report(words, steady, grows):
    """Release 19 needs more registers for a square root than 15."""
    module = KERNEL.format(name=steady, value="fadd float %x, 3.0") if steady else ""
    module += KERNEL.format(name=grows, value="call float @llvm.sqrt.f32(float %x)")
    command = "$ llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 k.ll"
    return words + "\n" + fence(module + "declare float @llvm.sqrt.f32(float)", "llvm") + fence(command)


@pytest.mark.parametrize(
    ("words", "kernels"),
    [
        ("blend needs more VGPRs.", ("blend",)),
        ("The kernel `blend` needs more VGPRs, but `test` is not affected.", ("blend",)),
        ("`test` is in the same file. `blend` went from 2 to 8.", ("blend",)),
        ("`blend` needs more VGPRs. So does `test`, which is slow too.", ("blend", "test")),
        ("This test needs more VGPRs.", ()),
        ("The reduction kernel needs more VGPRs.", ()),
        ("The kernel `solve` needs more VGPRs.", ("solve",)),
        ("The kernel `a::blend<b<int>, 2>` spills.", ("a::blend<b<int>, 2>",)),
        (fence("remark: k.ll:1:0: Function Name: blend\nremark: k.ll:1:0: VGPRs: 8"), ("blend",)),
    ],
)
def test_the_plan_has_the_kernels_that_the_report_complains_of(words, kernels):
    assert plan_for(TITLE, report(words, "blend", "test")).expect.kernels == kernels


@pytest.mark.parametrize(
    ("named", "steady", "grows", "verdict"),
    [
        ("blend", "blend", "decay", "not_reproduced"),
        ("decay", "blend", "decay", "reproduced"),
        ("_Z5scaleIdEvPT_", "_Z5scaleIdEvPT_", "_Z5scaleIfEvPT_", "not_reproduced"),
        ("scale<float>", "_Z5scaleIdEvPT_", "_Z5scaleIfEvPT_", "reproduced"),
        ("a::k", "_ZN1a1kEPf", "_ZN1b1kEPf", "not_reproduced"),
        ("_Z1kPf", "_Z1kPf", "_Z1kPd", "not_reproduced"),
        ("blend", None, "decay", "inconclusive"),
    ],
)
def test_the_figure_must_move_in_the_reported_kernel(reproduce, named, steady, grows, verdict):
    body = report(f"On gfx900, the kernel `{named}` needs more VGPRs.", steady, grows)
    assert reproduce(TITLE, body, good="15", bad="19").verdict == verdict


def test_the_answer_names_the_kernel_that_kept_its_figure_beside_one_that_did_not(reproduce):
    body = report("The kernel `blend` needs more VGPRs.", "blend", "decay")
    result = reproduce(TITLE, body, good="15", bad="19")
    reply = render("reproduce/result.md", plan=plan_for(TITLE, body), result=result)
    assert "the VGPRs of `blend` did not grow" in reply
    assert "| `decay` | 2 → 8 (worse) |" in reply
    assert "| `blend` | 2 |" in reply
    assert "lost occupancy" not in reply  # only the releases' estimates differ


ROCPROF = '"Name","Calls","TotalDurationNs","AverageNs","Percentage"', '"{}",10,{},500,50'
BENCHMARK = "Benchmark Time CPU Iterations", "{}  {} ns  900 ns  10"


@pytest.mark.parametrize(
    ("tool", "steady", "slower", "verdict"),
    [
        (ROCPROF, "void solve<double>(double*)", "void solve<float>(float*)", "not_reproduced"),
        (ROCPROF, "void solve<float>(float*)", "void solve<double>(double*)", "reproduced"),
        (ROCPROF, "init.kd", "void solve<float>(float*)", "inconclusive"),
        (BENCHMARK, "BM_Solve<double>/8", "BM_Init/8", "not_reproduced"),
    ],
)
def test_the_time_must_be_the_reported_kernels(reproduce, configure, tool, steady, slower, verdict):
    heading, row = tool
    printed = "\\n".join([heading, row.format(steady, 4000), row.format(slower, "%d")]).replace('"', '\\"')
    source = (
        f'#include <stdio.h>\nint main(void) {{ printf("{printed}", __clang_major__ > 15 ? 8000 : 4000); }}'
    )
    body = "The GPU kernel `solve<double>` is slower.\n" + fence(source, "c") + fence("$ clang -O2 a.c")
    result = reproduce("50% slower", body, configure(timing={"max_pairs": 5}), good="15", bad="19")
    assert result.verdict == verdict
