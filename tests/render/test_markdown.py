"""Whatever a report says, in a comment it stays text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.model.decision import Match
from bot.model.facts import Kernel
from bot.model.report import Report
from bot.render.figures import quantity, times
from bot.render.markdown import code, fenced
from bot.settings.server import load_settings
from bot.triage.decide import Background, decide
from bot.triage.understand import understand
from tests.support.harness import BODY, TITLE

MARKDOWN = MarkdownIt("commonmark").enable("table")
SHARP = [
    "`",
    "```",
    "~~~",
    "|",
    "\\",
    "\n",
    "\r",
    "\u2028",
    "\u202e",
    " ",
    "<!--",
    "-->",
    "<img src=x>",
    "\0",
]
BAIT = ["@bait", "[bait](https://bait.example)", "https://bait.example", "/cherry-pick bait", "\n/reproduce"]
hostile = st.lists(st.sampled_from(SHARP + BAIT) | st.text(max_size=5), max_size=12).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def tokens(markdown):
    return [inner for token in MARKDOWN.parse(markdown) for inner in token.children or [token]]


def shape(markdown):
    return [token.type for token in tokens(markdown)]


@seeded
@given(hostile)
def test_code_stays_one_span_in_one_cell(text):
    table = "| a | b |\n|---|---|\n| {} | end |"
    assert shape(table.format(code(text))) == shape(table.format("`x`"))
    assert "/cherry-pick" not in code(text)


@seeded
@given(hostile)
def test_a_fence_cannot_be_closed_from_inside(text):
    assert shape(f"{fenced(text)}\n\nend") == shape("```\nx\n```\n\nend")
    assert "/cherry-pick" not in fenced(text)


@seeded
@given(hostile)
@pytest.mark.slow
def test_no_text_escapes_its_quoting_in_the_comment(text):
    report = Report(title=f"{text} {TITLE}", body=f"{BODY} {text}", number=9)
    reading = understand(Report(title=TITLE, body=BODY))
    facts = reading.facts.model_copy(update={"kernels": (Kernel(symbol="k", name=text),), "gpus": (text,)})
    topics = understand(report).topics or reading.topics
    match = Match(number=1, title=text, score=1, linked=True, reasons=(text,))

    comment = decide(
        report,
        type(reading)(**vars(reading) | {"facts": facts, "weighed": topics}),
        Background(similar=[match], related_changes=[match]),
        load_settings(),
    ).comment

    assert comment.startswith("<!--IGNORE-->\n")
    assert len(comment.splitlines()) <= 20
    assert not re.search(r"/cherry-pick|^/", comment, re.MULTILINE)
    for token in tokens(comment):
        assert token.type == "code_inline" or "bait" not in token.content + str(token.attrs)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (times(1.668), "1.67×"),
        (quantity(192408385, "ns"), "192.4 ms"),
        (quantity(1250, "GB/s"), "1,250 GB/s"),
    ],
)
def test_figures_are_rounded_for_reading(shown, expected):
    assert shown == expected
