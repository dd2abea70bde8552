"""What LLVM's tools print about their passes."""

import pytest

from bot.llvm.pass_logs import Pass, machine_verifier_blames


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
