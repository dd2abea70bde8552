import pytest

PAIRS = [
    ("The run went from 2.1 s to 3.1 s.", 2.1, 3.1, "s"),
    ("The run went from 2.1 to 3.1 seconds.", 2.1, 3.1, "s"),
    ("saxpy: 120us -> 180us", 120, 180, "us"),
    ("saxpy: 120 → 180 µs", 120, 180, "us"),
    ("It rose from 800 ms to 1.2 s.", 800, 1200, "ms"),
    ("What took 2 seconds before now takes a minute.", 2, 60, "s"),
    ("It went from 45s to 2m30s.", 45, 150, "s"),
    ("It went from 50 minutes to 1h 40min.", 3000, 6000, "s"),
    ("It went from 1.5e-3 s to 4.5E-03 s.", 0.0015, 0.0045, "s"),
    ("It went from 0,75 s to 1,250 s.", 0.75, 1.25, "s"),
    ("It went from 950 ms to 1,900 ms.", 950, 1900, "ms"),
    ("It went from 10.0 ± 0.1 ms to 12.0 ± 0.3 ms.", 10, 12, "ms"),
    ("It now takes 9 s instead of 3 s.", 3, 9, "s"),
    ("It now takes 9 s (was 3 s).", 3, 9, "s"),
    ("It increased to 9 s from 3 s.", 3, 9, "s"),
    ("What used to take 3 seconds now takes 9 seconds.", 3, 9, "s"),
    ("It takes 9 s with clang 17 and 3 s with clang 16.", 3, 9, "s"),
    ("Clang needs 9 s, GCC only 3 s.", 3, 9, "s"),
    ("It takes 3 s at -O2 but 9 s at -O3.", 3, 9, "s"),
    ("It takes 9 s, compared to 3 s with nvcc.", 3, 9, "s"),
    ("gcc 2.5 s, clang 15 3 s, clang 16 9 s", 3, 9, "s"),
    ("Reverting it brings the time from 9 s back to 3 s.", 3, 9, "s"),
    ("With LLVM 14 it took 3 s. With LLVM 15 it takes 9 s.", 3, 9, "s"),
    ("With the flag it takes 9 s. Without it, 3 s.", 3, 9, "s"),
    ("It takes 9 s now. Before the change it was 3 s.", 3, 9, "s"),
    ("Clang 16 compiles it in 3 s, while 17 needs 9 minutes.", 3, 540, "s"),
    ("Bandwidth dropped from 1.2 TB/s to 800 GB/s.", 1200, 800, "GB/s"),
    ("We got 14.2 TFLOPS before and get 7100 GFLOP/s now.", 14200, 7100, "GFLOP/s"),
    ("It fell from 60 fps to 40 fps.", 60, 40, "fps"),
    ("It fell from 90 to 45 tokens per second.", 90, 45, "tokens/s"),
    ("It went from 690 us/it to 738 us/it.", 690, 738, "us/it"),
    ("The loop needs 12 cycles vs. 8 cycles for GCC.", 8, 12, "cycles"),
    ("The time went from 1520 to 1900.", 1520, 1900, None),
    ("The score dropped from 250 to 200.", 250, 200, None),
]
NOT_PAIRS = [
    "Initialization takes 1 s and the solve takes 5 s.",
    "Each iteration takes between 3 ms and 9 ms.",
    "The time varies from 3 ms to 9 ms.",
    "It takes 3 to 9 seconds to start.",
    "Performance regressed from 5.3 to 5.4.",
    "Compile time increased from 15 to 16.",
    "Memory went from 2 GB to 30 GB.",
    "With a timeout of 10 s, clang takes 60 s.",
    "It was 3 s slower than the 20 s we saw on another day.",
    "With this patch the time goes from 9 s to 3 s.",
    "Clang takes 3 s and GCC takes 9 s.",
    "It went from 0 ms to 5 ms.",
    "Compiling with clang takes 40 s. With clang the program runs in 2 s.",
]


@pytest.mark.parametrize(("text", "before", "after", "unit"), PAIRS)
def test_a_pair_is_read_in_one_unit_with_the_old_figure_first(read, text, before, after, unit):
    found = read(text)
    timing = found.timings[0]
    assert (timing.before, timing.after, timing.unit) == (before, after, unit)
    assert found.slowdown == pytest.approx(max(before / after, after / before), rel=1e-3)


@pytest.mark.parametrize("text", NOT_PAIRS)
def test_figures_that_are_not_two_builds_give_no_slowdown(read, text):
    assert read(text).slowdown is None


def test_one_sentence_can_hold_two_pairs(read):
    found = read("Copy went from 1 ms to 2 ms and Dot went from 3 ms to 9 ms.")
    assert {timing.ratio for timing in found.timings} == {2, 3}
