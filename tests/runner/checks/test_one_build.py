"""Complaints that are no regressions, on one build and on several."""

import pytest

from bot.render.environment import render
from tests.support.reruns import fence, plan_for

# An array with an unknown index stays in scratch memory.
ARRAY = """
define amdgpu_kernel void @pick(ptr addrspace(1) %p, i32 %i) {
  %a = alloca [64 x i32], addrspace(5)
  %at = getelementptr [64 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store volatile i32 1, ptr addrspace(5) %at
  ret void
}
define amdgpu_kernel void @plain(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  ret void
}"""
BODY = fence(ARRAY, "llvm") + fence("$ llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 k.ll")
FOLD = """define i32 @f(i32 %x) {
  %a = mul i32 %x, %x
  %b = xor i32 %a, 5
  %c = urem i32 %b, %x
  ret i32 %c
}"""


@pytest.mark.parametrize(
    ("title", "words", "verdict", "reason"),
    [
        ("needless scratch memory", "The kernel `pick` should need none.", "reproduced", "pick uses 2"),
        ("needless scratch memory", "The kernel `plain` should need none.", "not_reproduced", "uses 0 bytes"),
        ("needless spills", "The kernel `pick` should have none.", "not_reproduced", "0 for its spills"),
        ("too many VGPRs", "The kernel `pick` uses 2 VGPRs.", "reproduced", "2 for its VGPRs"),
        ("too many VGPRs", "The kernel `pick` uses 3 VGPRs.", "inconclusive", "the report has 3"),
        ("too many VGPRs", "The kernel `pick` uses 90 VGPRs.", "not_reproduced", "2 for its VGPRs"),
        ("needless scratch memory", "The kernel `gone` should need none.", "inconclusive", "no kernel named"),
    ],
)
def test_one_build_judges_a_figure_that_is_bad_in_itself(reproduce, title, words, verdict, reason):
    result = reproduce(f"[AMDGPU] {title}", words + BODY)
    assert (result.verdict, reason in result.reason, len(result.runs)) == (verdict, True, 1), result.reason


def test_the_table_calls_the_newest_build_no_good_one(reproduce):
    title = "[AMDGPU] needless scratch memory"
    result = reproduce(title, BODY, bad="15")
    reply = render("reproduce/result.md", plan=plan_for(title, BODY), result=result)
    assert [run.role for run in result.runs] == ["bad", "newest"]
    assert "| Kernel, newest → bad |" in reply


@pytest.mark.parametrize("what", ["generic addressing", "generic address space", "generic-SPMD mode"])
def test_only_generic_mode_is_a_complaint_about_the_mode(what):
    expect = plan_for(f"[AMDGPU] The kernel falls back to {what}", BODY).expect
    assert "mode" not in [one.figure for one in getattr(expect, "complaints", ())]


def test_code_that_differs_has_both_sides_assembly_whatever_the_verdict(reproduce):
    result = reproduce("[AMDGPU] More scratch memory", BODY, good="15", bad="19")
    assert result.verdict == "not_reproduced"
    assert [one.name for one in result.attachments] == ["good.s", "bad.s"]


def test_with_two_builds_it_says_on_which_it_shows(reproduce):
    result = reproduce("[AMDGPU] needless scratch memory", BODY, good="19", bad="22")
    assert (result.verdict, [one.answer for one in result.builds]) == ("reproduced", ["shows", "shows"])
    assert "no regression between them" in result.reason


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("More scratch memory", ""),
        ("Scratch memory", "This is a regression."),
        ("Too many VGPRs", "No figure is given."),
        ("Scratch store could use an SGPR as its offset", ""),
        ("Missed fold of a shift", "That would help kernels that spill."),
        ("Use s_load for a uniform address", "This could avoid scratch memory in large kernels."),
    ],
)
def test_a_figure_that_has_moved_or_has_no_value_needs_a_good_version(title, words):
    assert plan_for(f"[AMDGPU] {title}", words + BODY).missing == (
        "a good version or commit to compare with",
    )


def test_with_no_good_version_all_builds_are_compared_with_the_oldest_that_works(reproduce):
    root = """define amdgpu_kernel void @root(ptr addrspace(1) %p) {
  %x = load volatile float, ptr addrspace(1) %p
  %r = call float @llvm.sqrt.f32(float %x)
  store float %r, ptr addrspace(1) %p
  ret void
}
declare float @llvm.sqrt.f32(float)"""
    result = reproduce("[AMDGPU] More VGPRs", BODY.replace(ARRAY.strip(), root), all_builds=True)
    assert [one.answer for one in result.builds] == ["unknown", "absent", "shows", "shows"]
    assert "each build was compared with 15" in " ".join(result.disclosures)


def test_a_missed_fold_shows_where_the_input_stays(reproduce):
    expected = "define i32 @f(i32 %x) {\n  %c = urem i32 5, %x\n  ret i32 %c\n}"
    body = (
        fence(FOLD, "llvm")
        + fence("$ opt -passes=instcombine -S a.ll")
        + "Expected:"
        + fence(expected, "llvm")
    )
    result = reproduce("[InstCombine] Missed optimization for a remainder", body)
    assert (result.verdict, result.why.code) == ("reproduced", "stays_unoptimized")


def test_a_compiler_that_crashes_instead_is_said_to_crash(reproduce):
    body = fence("#pragma clang __debug crash\n__global__ void k(int *p) { *p = 1; }", "cuda")
    result = reproduce("[NVPTX] More registers", body, good="19", bad="22")
    assert "the compiler crashes on both sides" in result.reason


def test_steps_that_fail_on_every_build_could_not_be_run(reproduce):
    body = "It was fine with LLVM 15." + fence(
        "#include <blas.h>\n__global__ void k(int *p) { *p = 1; }", "cuda"
    )
    assert reproduce("[NVPTX] More registers", body, all_builds=True).verdict == "cannot_run"
