import random

import pytest

from bot.extract.performance.series import change_point

SHAS = ["3fa91c07", "b72e0d4a", "06176211", "e90c55b1", "4d18a6fe", "a0c3f992"]
STEP = [2.01, 1.99, 2.0, 3.0, 3.02, 2.98]


def listing(row, values=STEP, order=1):
    rows = [
        row.format(day=day, sha=sha, value=value)
        for day, (sha, value) in enumerate(zip(SHAS, values, strict=True), 1)
    ]
    return "\n".join(rows[::order])


@pytest.mark.parametrize(
    "text",
    [
        listing("2025-03-0{day} 12:00:00,{sha},{value}"),
        listing("2025-03-0{day} {sha} {value}", order=-1),
        listing("- {sha}: {value} s"),
        "Newest first:\n" + listing("{sha} Fix 3 things in the 2nd pass  {value} ms", order=-1),
        "| Commit | Time (s) |\n|-|-|\n" + listing("| `{sha}` | {value} |"),
        listing("{sha},{value}").upper(),
    ],
)
def test_a_series_is_oldest_first_and_steps_at_the_first_bad_commit(read, text):
    found = read(text)
    assert [(point.sha, point.value) for point in found.series.points] == list(zip(SHAS, STEP, strict=True))
    assert (found.series.step, found.slowdown) == (3, 1.5)


def test_an_undated_list_that_ends_better_blames_no_commit(read):
    found = read(listing("{sha}: {value} s", order=-1))
    assert (found.series.step, found.slowdown) == (None, None)


def test_an_undated_list_needs_a_complaint(read):
    found = read(listing("{sha}: {value} s"), title="Timings of last week")
    assert (found.series, found.slowdown) == (None, None)


def test_a_fall_in_throughput_is_a_slowdown(read):
    found = read("commit,GB/s\n" + listing("{sha},{value}", [900, 901, 899, 900, 600, 600]))
    assert (found.series.step, found.series.unit, found.slowdown) == (4, "GB/s", 1.5)


def test_a_noisy_series_has_no_step(read):
    found = read(listing("{sha},{value}", [2.0, 2.3, 1.9, 2.4, 2.1, 2.2]))
    assert (len(found.series.points), found.series.step, found.slowdown) == (6, None, None)


@pytest.mark.parametrize(
    "text",
    [
        listing("{sha} Bump the version to {day}.0 again"),
        "Binary size:\n" + listing("{sha},{value}"),
        listing("0040a{day}f0  {value}"),
    ],
)
def test_other_columns_of_hex_are_no_series(read, text):
    assert read(text).series is None


def test_a_spike_is_no_change_point():
    assert change_point([1, 1, 1, 9, 1, 1, 1]) is None


@pytest.mark.parametrize("count", [4, 5, 6, 8, 12])
def test_noise_is_seldom_taken_for_a_step(count):
    noise = random.Random(count)
    steps = sum(change_point([noise.gauss(1, 0.05) for _ in range(count)]) is not None for _ in range(2000))
    assert steps / 2000 < 0.02
