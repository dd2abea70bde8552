"""Emitted IR, assembly and PTX, held against a report's lines on real compilers."""

import pytest

from tests.support.needs import need
from tests.support.reruns import fence, plan_for, release

# From release 19 on, the stores are merged.
STORES = """
#if __clang_major__ < 19
volatile
#endif
int cell;
void fill(void) { cell = 1; cell = 2; }"""
MERGED = "fill:\n        mov     dword ptr [rip + cell], 2\n        ret"
KEPT = (
    "fill:\n        mov     dword ptr [rip + cell], 1\n        mov     dword ptr [rip + cell], 2\n        ret"
)
ALIVE = """
----------------------------------------
define <2 x i8> @src(<2 x i8> noundef %x) {
#0:
  %#1 = add <2 x i8> noundef %x, { 255, 255 }
  %#2 = add <2 x i8> %#1, { 255, 255 }
  %r = smin <2 x i8> %#2, %x
  ret <2 x i8> %r
}
=>
define <2 x i8> @src(<2 x i8> noundef %x) {
#0:
  %#2 = add <2 x i8> noundef %x, { 254, 254 }
  %r = smin <2 x i8> %#2, %x
  ret <2 x i8> %r
}
Transformation doesn't verify!
ERROR: Value mismatch"""
DIVIDES = """target triple = "nvptx64-nvidia-cuda"
define float @ratio(float %a, float %b) {
  %r = fdiv float %a, %b
  ret float %r
}"""


def shown(*leads_and_code):
    pairs = zip(leads_and_code[::2], leads_and_code[1::2], strict=True)
    return fence(STORES, "c") + "".join(f"\n{lead}{fence(code, 'asm')}" for lead, code in pairs)


@pytest.mark.parametrize(
    ("body", "good", "bad", "verdict"),
    [
        (shown("Expected:", KEPT, "Clang produces:", MERGED), "15", "19", "reproduced"),
        (shown("Expected:", KEPT, "Clang produces:", MERGED), "19", "22", "inconclusive"),
        (shown("Expected:", KEPT, "Clang produces:", MERGED), "19", "15", "inconclusive"),
        (
            shown("Expected:", KEPT, "Clang produces:", MERGED) + fence("$ clang -O2 -S a.c"),
            "19",
            "15",
            "not_reproduced",
        ),
        (shown("It should be:", MERGED), "19", "15", "reproduced"),
        (shown("It gives:", KEPT), "19", "15", "reproduced"),
        (shown("It gives:", MERGED.replace("2", "7")), "15", "19", "inconclusive"),
    ],
    ids=["regression", "both", "no command", "other way round", "only expected", "only wrong", "other code"],
)
def test_assembly_is_held_against_the_reports(reproduce, body, good, bad, verdict):
    assert reproduce("Stores to a global", body, good=good, bad=bad).verdict == verdict


def test_listings_whose_roles_are_open_are_not_used():
    plan = plan_for("Stores to a global", shown("One:", KEPT, "Two:", MERGED))
    assert "listing" not in [attempt.origin for attempt in plan.attempts]


def test_alive2s_transcript_gives_the_input_and_the_wrong_lines(reproduce):
    need((release(19) / "bin/opt").exists(), "needs Debian's llvm-19")
    result = reproduce("[InstCombine] Miscompilation of add", fence(ALIVE), bad="19")
    assert (result.verdict, result.kind) == ("reproduced", "wrong_result")
    assert "opt -passes=instcombine" in result.disclosures[-1]


def test_ptx_is_told_apart_by_the_one_line_that_differs(reproduce):
    need((release(19) / "bin/llc").exists(), "needs Debian's llvm-19")
    body = (
        fence(DIVIDES, "llvm")
        + "\nIt gives:"
        + fence("div.approx.f32 %f3, %f1, %f2;\nst.param.f32 [r], %f3;")
    )
    body += "\nIt should be:" + fence("div.rn.f32 %f3, %f1, %f2;\nst.param.f32 [r], %f3;")
    result = reproduce("Wrong code for a division", body, bad="19", bad_flags="-nvptx-prec-divf32=0")
    assert (result.verdict, result.why.values["second"].code) == ("reproduced", "emits_expected")


@pytest.mark.parametrize(
    ("listing", "triple"),
    [
        ("lghi %r2, 0\nbr %r14", "s390x-linux-gnu"),
        ("li 3, 0\nblr", "powerpc64le-linux-gnu"),
        ("move $a0, $zero\nret", "loongarch64-linux-gnu"),
    ],
)
def test_a_listing_tells_its_target(listing, triple):
    body = fence("define i64 @f() {\n  ret i64 0\n}", "llvm") + "\nIt gives:" + fence(f"f:\n{listing}", "asm")
    assert f"-mtriple={triple}" in plan_for("Wrong code", body).attempts[-1].commands[0]
