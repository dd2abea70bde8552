"""Imported and synced reports get their decisions in the background."""

from bot.analyst.backlog import Backlog
from bot.model.report import Comment, Report
from bot.store.backlog import add_chores
from bot.store.decisions import load_decision
from bot.store.replies import comments, load_excerpt
from bot.store.search import search
from bot.store.search_texts import search_texts
from tests.support.embedding import NO_MODEL, save_tiny_model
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


def test_a_page_shows_labels_before_the_backlog_has_come_to_the_report(bot):
    imported(bot, 700)
    with serving(bot.engine) as site:
        assert all(label in site.words("/reports/700", "#labels") for label in LABELS)
    assert decision(bot, 700) is None


def test_the_same_job_embeds_what_was_stored_without_the_model(bot, tmp_path):
    bot.restart(similar={"model": NO_MODEL})
    imported(bot, 700, 900)
    bot.run("reread")
    assert bot.services.analyst.history.missing() == [900, 700]
    bot.restart(similar={"model": str(save_tiny_model(tmp_path))})
    bot.wait(seconds=1)
    bot.run("reread")
    assert bot.services.analyst.history.missing() == []


def test_replies_that_an_earlier_release_stored_count_and_become_searchable(bot):
    thread = tuple(Comment(id=at, body=f"Seen on node{at}.") for at in range(1, 101))
    bot.services.analyst.history.add([Report(number=700, title=TITLE, comments=thread)])
    with bot.engine.begin() as connection:  # as the migration leaves them
        connection.execute(comments.update().values(kind=None))
        connection.execute(search_texts.delete().where(search_texts.c.id < 0))
        add_chores(connection, "file", [700])
        assert load_excerpt(connection, 700) == thread
    bot.run("reread")
    with bot.engine.connect() as connection:
        assert (search(connection, "node50"), len(load_excerpt(connection, 700))) == ({700}, 50)
