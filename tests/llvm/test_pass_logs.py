"""What LLVM's tools print about their passes."""

import pytest

from bot.llvm.pass_logs import Pass, machine_verifier_blames, may_be_one_pass


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Simple Register Coalescing", "Register Coalescer", True),
        ("SLPVectorizerPass", "slp-vectorizer", True),
        ("PromotePass", "mem2reg", True),
        ("instcombine", "instcombine<max-iterations=1>", True),
        ("AArch64 Instruction Selection", "AArch64 Instruction Selection", True),
        ("AArch64 Assembly Printer", "AArch64 Instruction Selection", False),
        ("loop-vectorize", "Greedy Register Allocator", False),
    ],
)
def test_a_pass_is_known_under_another_releases_name(one, other, expected):
    assert may_be_one_pass(one, other) == expected


@pytest.mark.parametrize(
    "ending",
    [
        "# After splitting live range around region",
        " Executing Pass 'Verify generated machine code' on Function 'f'\n# After Greedy Register Allocator",
    ],
)
def test_the_machine_verifier_blames_a_pass_and_never_a_step_of_one(ending):
    trace = f" Executing Pass 'Greedy Register Allocator' on Function 'f'...\n{ending}"
    assert machine_verifier_blames(trace) == Pass("Greedy Register Allocator", is_legacy=True)
