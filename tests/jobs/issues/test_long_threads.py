"""A reply costs the same however long the thread is, and still takes effect."""

from collections import Counter

import pytest
import sqlalchemy as sa

from bot.extract.document import Document
from bot.model.report import Comment
from bot.model.thread import excerpt
from bot.store.replies import load_excerpt, load_replies, save_replies
from bot.store.search import search
from tests.support.embedding import NO_MODEL
from tests.support.harness import MEASURED

CHATTER = "I tried variant {} on our cluster, and it behaves as described above."
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def _without_a_model(bot):
    bot.restart(similar={"model": NO_MODEL})


def long_thread(bot, length, *middle):
    """Returns the issue's number, and the ids of the maintainer's replies in its middle."""
    number, ids = bot.triaged(body=MEASURED), []
    for at in range(length):
        bot.github.comment(number, CHATTER.format(1000 + at))
        if at == length // 2:
            ids = [bot.github.comment(number, body, by="maintainer") for body in middle]
    bot.github.take_deliveries()
    catch_up(bot)
    return number, ids


def catch_up(bot):
    bot.wait(minutes=1, hears=False)
    bot.run("catch_up")


def found(bot, words):
    with bot.engine.connect() as connection:
        return search(connection, words)


@on_sqlite
@pytest.mark.parametrize("heard", [True, False], ids=["webhook", "catching up"])
@pytest.mark.parametrize("reply", ["Thanks.", "/triage slowdown=2.5"])
def test_the_work_for_a_reply_does_not_grow_with_the_thread(bot, github, monkeypatch, reply, heard):
    work, parse, load = Counter(), Document.of, Comment.__init__

    def counted_parse(report):
        work["characters read"] += sum(len(comment.body) for comment in report.comments)
        return parse(report)

    def counted_load(self, **fields):
        work["replies loaded"] += 1
        load(self, **fields)

    @sa.event.listens_for(bot.engine, "before_cursor_execute")
    def count_statement(_connection, _cursor, _statement, parameters, _context, _many):
        work.update({"statements": 1, "characters sent": len(str(parameters))})

    def cost(length):
        number, _ = long_thread(bot, length)
        bot.wait(hours=1)
        github.comment(number, "An hour later.")
        bot.settle()
        catch_up(bot)
        bot.wait(hours=1)
        work.clear()
        requests = len(github.requests)
        github.comment(number, reply, by="maintainer")
        bot.settle() if heard else catch_up(bot)
        spent = work + Counter(requests=len(github.requests) - requests)
        assert bot.stored(number).report.comments[-1].body == reply
        github.remove_issue(number)
        bot.settle()
        return spent

    monkeypatch.setattr(Document, "of", counted_parse)
    monkeypatch.setattr(Comment, "__init__", counted_load)
    few, many = cost(150), cost(1200)
    assert few["characters read"] and few["replies loaded"]
    assert all(many[kind] <= 1.2 * few[kind] for kind in many), (few, many)


@on_sqlite
@pytest.mark.parametrize("heard", [True, False], ids=["webhook", "catching up"])
@pytest.mark.parametrize("wording", ["/triage culprit={}", "I bisected it to {}."])
def test_a_culprit_in_the_middle_counts_until_it_is_edited_or_deleted(bot, github, wording, heard):
    first, second = github.commit("First"), github.commit("Second")
    number, [reply] = long_thread(bot, 150, wording.format(first))
    assert bot.stored(number).facts.culprits == [first]
    github.edit_comment(reply, wording.format(second))
    bot.settle() if heard else catch_up(bot)
    assert bot.stored(number).facts.culprits == [second]
    github.delete_comment(reply)
    github.comment(number, "Thanks.")
    bot.settle() if heard else catch_up(bot)
    assert bot.stored(number).facts.culprits == []
    assert len(bot.stored(number).report.comments) == 151


@on_sqlite
def test_a_hidden_reply_is_not_quoted(bot, github):
    number, [reply] = long_thread(bot, 150, f"I bisected it to {github.commit('Fold more')}.")
    assert "Fold more" in github.own_comments(number)[0]
    github.hide_comment(reply)
    github.comment(number, "/triage slowdown=2.5", by="maintainer")
    bot.settle()
    assert "Fold more" not in github.own_comments(number)[0]


def test_every_reply_is_searchable_until_it_or_its_issue_is_deleted(bot, github):
    number, [first, _] = long_thread(bot, 110, "Our zeppelin is slow.", "So is the walrus.")
    assert found(bot, "zeppelin walrus stencil") == {number}
    github.delete_comment(first)
    bot.settle()
    assert (found(bot, "zeppelin"), found(bot, "walrus")) == (set(), {number})
    github.remove_issue(number)
    bot.settle()
    assert found(bot, "walrus") == set()


def test_the_database_chooses_the_same_excerpt_as_an_import(engine):
    bodies = ["Same here.", "Bisected to a1b2c3d4e.", "```\ncode\n```", "/triage good=18", "Me too."]
    thread = [Comment(id=at, body=bodies[at % 5], maintainer=at % 2 == 0) for at in range(1, 700)]
    with engine.begin() as connection:
        save_replies(connection, 1, thread)
        assert load_replies(connection, 1) == tuple(thread)
        assert load_excerpt(connection, 1) == excerpt(thread)
    assert len(excerpt(thread)) == 200
    assert excerpt(thread[:50]) == tuple(thread[:50])
