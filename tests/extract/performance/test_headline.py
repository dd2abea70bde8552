import pytest

from bot.extract.document import Document
from bot.extract.performance import read_performance
from bot.model.text import normalize
from bot.readers.files import read_files
from tests.support.needs import shared

HEADLINES = {
    "a pair before the words for it": ("It regressed by 33%, from 2 s to 3 s.", 1.5),
    "a pair before a lower bound": ("It is more than 50% slower: 10 s before, 24 s after.", 2.4),
    "the application before a kernel": ("The kernel is 3x slower. Overall the run is 20% slower.", 1.2),
    "the application's pair before a kernel's": (
        "The kernel went from 1 ms to 3 ms. Total time went from 10 s to 12 s.",
        1.2,
    ),
    "the application's words before a routine's pair": (
        "The benchmark is 10% slower. The loss is in one routine. It went from 2 s to 4 s.",
        1.1,
    ),
    "output before its rounded retelling": (
        "It went from about 2 min to 5 min.\n\nBefore:\nreal 1m40.0s\n\nAfter:\nreal 5m12.0s",
        3.12,
    ),
    "an average before any row": (
        "On average it is 10% slower.\n\n| | old | new |\n|-|-|-|\n"
        "| a | 1 s | 1.02 s |\n| b | 1 s | 1.03 s |\n| c | 1 s | 1.25 s |",
        1.1,
    ),
    "the loss before a gain elsewhere": ("Adding the pass made mcf 9% faster. It made lbm 4% slower.", 1.04),
    "words before two figures that may be no pair": ("It is 10% slower.\n\nmcf: 2 s\nlbm: 9 s", 1.1),
    "noise is no slowdown": ("It went from 577 us to 581 us.", None),
}


@pytest.mark.parametrize("name", HEADLINES)
def test_headline(read, name):
    text, slowdown = HEADLINES[name]
    found = read(text)
    assert found.slowdown == slowdown
    assert slowdown is None or found.timings[0].ratio == slowdown


def test_the_title_says_whether_run_or_compile_time_leads(read):
    body = "Compile time grew by 50%. The run time grew by 5%."
    assert read(body, title="Compile time regression").slowdown == 1.5
    found = read(body, title="Run time regression")
    assert [(timing.ratio, timing.phase) for timing in found.timings] == [(1.05, "run"), (1.5, "compile")]


def test_numbers_that_arrive_in_a_reply_count_and_have_their_place(read):
    reply = "Sure.\r\nIt went from 2 s to 3.1 s."
    found = read("It is about 50% slower.", replies=["Do you have numbers?", reply])
    assert found.slowdown == 1.55
    place = found.places[0]
    assert (place.source, normalize(reply)[place.start : place.end]) == ("comment:2", "3.1 s")


def test_the_second_run_may_come_in_a_reply(read):
    found = read("With clang 17:\n```\nsolve: 3 s\n```", replies=["With clang 16:\n```\nsolve: 2 s\n```"])
    assert found.slowdown == 1.5


def test_what_a_reply_quotes_is_not_read_again(read):
    assert read("It is slow.", replies=["> It is 9x slower.\n\nNot for me."]).slowdown is None


@pytest.mark.parametrize(
    "text", ["The intrinsic is 2x faster than a loop.", "With the flag it takes 3 s, and without it 9 s."]
)
def test_a_pull_request_is_no_complaint(read, text):
    assert read(text).slowdown > 1
    assert read(text, is_pull=True).slowdown is None


@pytest.mark.parametrize(
    ("seed", "slowdown"),
    [("issue-60300", 1.668), ("issue-53936", None), ("issue-56063", 1.476), ("issue-110693", 1.128)],
)
def test_real_reports(seed, slowdown):
    (report,) = read_files([shared(f"seeds/{seed}.txt")])
    assert read_performance(Document.of(report)).slowdown == slowdown
