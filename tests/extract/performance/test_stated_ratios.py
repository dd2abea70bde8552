import pytest

SLOWDOWNS = [
    ("The solver is 30% slower.", 1.3),
    ("The solver is about 3x slower than before.", 3),
    ("It runs 2,5× slower.", 2.5),
    ("It is x4 slower with trunk.", 4),
    ("It is ~10X slower.", 10),
    ("The test now runs three times as long.", 3),
    ("It takes twice as long now.", 2),
    ("It takes 4x the time it used to.", 4),
    ("Linking takes 40% more time.", 1.4),
    ("We see a slowdown by a factor of 6.", 6),
    ("We see a five-fold slowdown.", 5),
    ("Clang's code is an order of magnitude slower.", 10),
    ("The code is two orders of magnitude slower.", 100),
    ("The run time doubled.", 2),
    ("This change more than triples the compile time.", 3),
    ("Throughput halved.", 2),
    ("We get half the performance of nvcc.", 2),
    ("It reaches only 40% of the bandwidth of the CUDA version.", 2.5),
    ("Performance fell to 80% of the old release.", 1.25),
    ("The new build runs at 0.5x the speed.", 2),
    ("Bandwidth dropped by 20%.", 1.25),
    ("There is a 7 percent performance drop on lbm.", 1.07),
    ("Execution time increased by 12.5 %.", 1.125),
    ("The patch regresses 538.imagick_r by 9%.", 1.09),
    ("The patch slows down 525.x264_r on Neoverse V2 by about 4%.", 1.04),
    ("mcf regressed (+6%) with this commit.", 1.06),
    ("A 10-20% regression on most inputs.", 1.2),
    ("It is between 2x and 3x slower.", 3),
    ("GCC is 25% faster here.", 1.25),
    ("GCC outperforms Clang by 35% on this loop.", 1.35),
    ("Clang is 60% behind GCC.", 1.6),
    ("Reverting the commit gives a 15% speedup.", 1.15),
    ("With -fno-slp-vectorize performance improves by 8%.", 1.08),
    ("It uses 2x more memory and is 50% slower.", 1.5),
    ("The extra loads make the loop 20% slower.", 1.2),
    ("The extra spills cause a 5% regression in povray.", 1.05),
    ("Code size grew by 3%, and run time by 11%.", 1.11),
    (
        "The benchmark that we use to track the quality of the solver is now almost\n40% slower than it was.",
        1.4,
    ),
    ("Slowdown: 1.7x", 1.7),
    ("505.mcf_r: +8% run time", 1.08),
    ("The score moved -20% on mcf.", 1.25),
    ("The branchy form is 7% more efficient than the select.", 1.07),
    ("Clang's code has 1/2 the speed.", 2),
    ("The runtime adds 35% overhead.", 1.35),
]
NOT_SLOWDOWNS = [
    "It needs 8x more memory.",
    "Code size regressed by 12%.",
    "There is a 5% code size regression.",
    "Register usage increased by 30%.",
    "About 40% of the time is spent in malloc, which is slow.",
    "Around 70% of the outputs are wrong.",
    "I am not 100% sure that this is a regression.",
    "The regression shows in 50% of the runs.",
    "The slow path is taken 3 times.",
    "The regression is in <4 x float> shuffles on a 4x4 matrix.",
    "It is slower on 2x Xeon 8380.",
    "The regression is seen on 8x MI250X.",
    "The CPU sits at 100% and the build is slow.",
    "This patch makes the loop 2x faster.",
    "This gives a 10% speedup on x264.",
    "The change reduces compile time by 20%.",
    "It is slower on x86 and on x64.",
    "Results are within 2% noise, so no slowdown.",
    "Using double precision is slower.",
    "Using half is slower than float.",
    "I ran it twice and it is slower.",
    "Occupancy dropped to 50%.",
    "Performance regressed in clang 15.x and 16.x",
]


@pytest.mark.parametrize(("text", "slowdown"), SLOWDOWNS)
def test_a_stated_slowdown_has_a_ratio_and_no_values(read, text, slowdown):
    found = read(text)
    assert found.slowdown == pytest.approx(slowdown, rel=1e-3)
    assert (found.timings[0].before, found.timings[0].after) == (None, None)


@pytest.mark.parametrize("text", NOT_SLOWDOWNS)
def test_other_amounts_are_not_slowdowns(read, text):
    assert read(text).slowdown is None


def test_an_improvement_is_a_timing_below_one(read):
    assert [timing.ratio for timing in read("This patch makes the loop 2x faster.").timings] == [0.5]


def test_a_bare_regression_is_of_what_the_title_is_about(read):
    assert read("We see a 3% regression.", title="Code size grew at -Oz").slowdown is None
    assert read("We see a 3% regression.", title="Worse scheduling at -O3").slowdown == 1.03


def test_a_range_gives_both_ends(read):
    assert [timing.ratio for timing in read("It is 10-20% slower.").timings] == [1.2, 1.1]
