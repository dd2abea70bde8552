"""A slowdown needs evidence of what was measured, and of which way it went."""

import pytest

UNITLESS = "| {} | before | after |\n|-|-|-|\n| a | 30 | 20 |\n| b | {} | 10 |"
IN_A_COMPLAINT = [
    "The statistic is down by 30%.",
    "The statistic is down by 30% on the benchmark.",
    "In the benchmark, the number is down by 30%.",
    "Performance is poor, and the statistic is down by 30%.",
    "We see a 30% drop.",
    "It might be 20% slower.",
    "I expected it to be 2x slower.",
    "Unswitched loops: -30%",
    "That costs us 30%.",
    "Lexing gets 10% faster with SSE4.2.",
    "Clang is 25% faster than GCC here.",
    "Clang 20 is 2x faster than clang 19.",
    "The new lowering is 2x faster than a loop.",
    "GCC is 2x slower than Clang here.",
    "We stay on clang, because the nvcc build is 2x slower.",
    "Performance regressed twice this year.",
    "It takes 2 s, down from 3 s.",
    "It takes 2 s (was 3 s).",
    "It takes 0.1 s on average vs 6 s in total.",
    "With a cold cache it takes 9 s vs 3 s with a warm one.",
    "patched: 2 s\n-O2: 3 s",
    UNITLESS.format("", 11),
    UNITLESS.format("Benchmark", 5),
    "| Test | Change |\n|-|-|\n| a | -30% |\n| b | +2% |",
    "| | -O2 | -O3 |\n|-|-|-|\n| a | 2 s | 3 s |\n| b | 9 s | 4 s |",
    "Before:\n```\n0.50\n```\nAfter:\n```\n1.50\n```",
]
# These measure a slowdown only where the report says that there is one.
WITHOUT_A_COMPLAINT = [
    "CUDA: 53 GB/s vs. SYCL: 22 GB/s",
    "It takes 3 s at -O2 but 9 s at -O3.",
    "With the flag: 3 s\nWithout the flag: 2 s",
    "Adding a cache would make it 20% faster.",
    "After enabling the cache it went from 9 s to 3 s.",
    UNITLESS.format("Benchmark", 11),
]


@pytest.mark.parametrize("text", IN_A_COMPLAINT)
def test_a_complaint_does_not_make_every_figure_a_slowdown(read, text):
    found = read(text)
    assert found.slowdown is None
    assert all(timing.ratio < 1 for timing in found.timings)


@pytest.mark.parametrize("text", WITHOUT_A_COMPLAINT)
def test_figures_of_no_known_order_need_a_complaint(read, text):
    assert read(text, title="The solver is slow").slowdown > 1
    assert read(text, title="Benchmark results").slowdown is None
    assert read(f"There is no slowdown.\n\n{text}", title="Benchmark results").slowdown is None


@pytest.mark.parametrize(
    "text",
    [
        "It takes 3 s, up from 2 s.",
        "GCC is 50% faster.",
        "On a Ryzen 7950x it is 50% slower.",
        "Clang 16 is 50% faster than clang 17.",
        "old: 2 s\nnew: 3 s",
    ],
)
def test_figures_that_tell_their_order_need_no_complaint(read, text):
    assert read(text, title="Benchmark results").slowdown == 1.5
