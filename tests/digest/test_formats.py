import json

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from bot.digest.formats import render_digest
from bot.outbox.comments import MOST_CHARACTERS
from tests.digest.stories import CULPRIT, SLOWER, WEEK, reply, settings_with, took
from tests.support.cli import run_cli

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

HOSTILE = (
    "[AMDGPU] crash ` @team #12 <script>x</script> [a](javascript:b)\r\nBcc: x@example.org /cherry-pick 1"
)


@pytest.mark.parametrize("form", ["md", "html", "txt"])
def test_every_format_tells_the_same(story, form):
    story.issue(1, SLOWER, f"{took(25)} On gfx942, bisected to {CULPRIT}.")
    story.issue(2, SLOWER, f"{took(15)} Bisected to {CULPRIT}.")
    story.issue(3, SLOWER, took(11))
    story.rerun(1, on=2, ratio=2.4)
    done = run_cli("digest", "--week", WEEK, "--format", form)
    assert done.returncode == 0
    wanted = [
        WEEK,
        "10 Mar to 16 Mar 2025",
        "One culprit",
        CULPRIT[:10],
        "2.50×",
        "gfx942",
        "reproduced at 2.40×",
    ]
    places = [done.stdout.index(words) for words in [*wanted, "1.50×", "1.10×", "reply in 6 days", "+3"]]
    assert places == sorted(places)


def test_json_and_one_topic(story):
    story.issue(1, SLOWER, took(25))
    story.issue(2)
    digest = json.loads(run_cli("digest", "--week", WEEK, "--format", "json", "--topic", "openmp").stdout)
    assert [(item["number"], item["ratio"]) for item in digest["regressions"]["items"]] == [(1, 2.5)]
    assert digest["open_counts"] == [{"topic": "openmp", "open": 1, "week_before": 0}]


def test_markdown_pings_no_one_and_leaves_no_back_link(story):
    story.issue(1, HOSTILE, "The regression was introduced by #77777.")
    markdown = render_digest(story.digest(), "md", settings_with())
    page = BeautifulSoup(MarkdownIt().enable("table").render(markdown), "html.parser")
    assert {link["href"] for link in page("a")} == {
        "https://redirect.github.com/llvm/llvm-project/issues/1",
        "https://redirect.github.com/llvm/llvm-project/pull/77777",
    }
    assert "@team" in page.code.text and "/cherry-pick" not in markdown and not page("script")
    for inert in page(["code", "a"]):
        inert.extract()
    assert not set("@#") & set(page.text)


def test_html_keeps_a_title_as_text(story):
    story.issue(1, HOSTILE)
    page = BeautifulSoup(render_digest(story.digest(), "html", settings_with()), "html.parser")
    assert "<script>x</script>" in page.select_one(".title").text and not page("script")
    assert {link["href"] for link in page("a")} == {"https://github.com/llvm/llvm-project/issues/1"}


def test_the_fullest_digest_fits_in_a_comment_and_links_to_the_rest(story):
    tail = " and so on" * 25
    for number in range(100000, 100021):
        blame = f"Bisected to {number:x}{CULPRIT[5:]}. On gfx90a, gfx942, gfx1100 and gfx1200."
        story.issue(number, SLOWER + tail, f"{took(20)} {blame}", comments=(reply(2, "Why?"),))
        story.issue(number + 100, "[AMDGPU] Compile time regression" + tail, blame, closed=3)
        story.issue(number + 200, "[OpenMP] Document the defaults" + tail)
        story.pull(number + 300, "[AMDGPU] Improve performance" + tail, f"Fixes #{number + 100}.", merged=3)
    settings = settings_with(dashboard_url="https://triage.example.org/llvm/")
    markdown = render_digest(story.digest(section_size=20), "md", settings)
    assert markdown.count(f" more](https://triage.example.org/llvm/digests/{WEEK}/") == 6
    assert len(markdown) < MOST_CHARACTERS


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--week", "March"], "--week: expected an ISO week"),
        (["--week", "2025-W53"], "--week: 2025 has no week 53"),
        (["--week", "2999-W01"], "--week: 2999-W01 has not begun"),
        (["--week", "this", "--post"], "has not ended"),
        (["--post"], "no [[digest.destinations]]"),
    ],
)
def test_bad_options(database_url, arguments, cause):
    done = run_cli("digest", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and done.stderr.count("\n") == 1
