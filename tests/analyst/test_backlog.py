"""Imported and synced reports get their decisions in the background."""

from bot.analyst.backlog import Backlog
from bot.model.report import Report
from bot.store.decisions import load_decision
from tests.support.harness import BODY, LABELS, TITLE
from tests.web.dashboard.site import serving

BLAMED = BODY + " I bisected it to 5d1dc9fa043f8ee239cbc16347025a4f0831e132."


def imported(bot, *numbers, title=TITLE):
    bot.services.analyst.history.add(
        Report(number=one, title=title, body=BLAMED, state="open") for one in numbers
    )


def decision(bot, number):
    with bot.engine.connect() as connection:
        return load_decision(connection, number)


def test_they_get_labels_and_links_both_ways_and_github_is_not_asked(bot, github):
    imported(bot, 700, 900)
    assert decision(bot, 900) is None
    bot.run("reread")
    assert sorted(label.name for label in decision(bot, 900).labels) == sorted(LABELS)
    assert (decision(bot, 900).comment, github.sent(".*"), bot.actions()) == (None, [], [])
    with serving(bot.engine) as site:
        assert "#700" in site.words("/reports/900", "#similar")
        assert "#900" in site.words("/reports/700", "#later")

    imported(bot, 800)  # an older report that arrives later
    bot.wait(seconds=1)
    bot.run("reread")
    assert {match.number for match in decision(bot, 900).similar} == {700, 800}
    assert Backlog(bot.engine, bot.services.analyst).left() == 0


def test_the_decision_behind_a_comment_is_left_alone(bot):
    number = bot.triaged(body=BLAMED)
    before = decision(bot, number)
    bot.services.analyst.history.add([bot.stored(number).report.model_copy(update={"assignees": ("one",)})])
    bot.run("reread")
    assert before.comment and decision(bot, number) == before


def test_a_deleted_reports_title_leaves_the_imported_ones_decisions(bot, github):
    older = bot.triaged(f"Confidential {TITLE}", BLAMED)
    imported(bot, older + 100, title="A stencil is slow")
    bot.run("reread")
    assert "Confidential" in decision(bot, older + 100).model_dump_json()
    github.remove_issue(older)
    bot.settle()
    assert "Confidential" not in decision(bot, older + 100).model_dump_json()
