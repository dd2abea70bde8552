"""An issue that was moved to a private repository: no webhook arrives, and GitHub answers 404."""

import pytest

from bot.store.search import search
from tests.support.embedding import NO_MODEL
from tests.support.harness import MEASURED, TITLE


@pytest.fixture
def body(bot, github):
    bot.restart(similar={"model": NO_MODEL})
    culprit = github.commit("Fold more operands", ["llvm/lib/Target/AMDGPU/SIFoldOperands.cpp"])
    return f"{MEASURED}\n\nBisected to {culprit}."


def catch_up(bot):
    bot.wait(minutes=15)
    bot.run("catch_up")


@pytest.mark.parametrize("catch_ups", [0, 3])
def test_a_new_comment_does_not_quote_it(bot, github, body, catch_ups):
    del github.issues[bot.triaged(f"{TITLE} in Hushed", body)]
    for _ in range(catch_ups):
        catch_up(bot)
    assert "Hushed" not in github.own_comments(bot.triaged(body=body, number=50))[0]


def test_a_comment_that_quotes_it_is_edited(bot, github, engine, body):
    moved, later = bot.triaged(f"{TITLE} in Hushed", body), bot.triaged(body=body)
    assert "Hushed" in github.own_comments(later)[0]
    report = bot.stored(moved).report
    del github.issues[moved]
    catch_up(bot)
    bot.services.analyst.history.add([report])  # an export from before the move
    assert "Hushed" not in github.own_comments(later)[0]
    assert not bot.stored(moved).topics
    with engine.connect() as connection:
        assert later not in search(connection, "Hushed")


@pytest.mark.parametrize("learns_by", ["listing", "webhook"])
def test_nothing_is_lost_when_github_shows_it_again(bot, github, body, learns_by):
    moved = bot.triaged(f"{TITLE} in Hushed", body)
    github.comment(moved, "It is the same on gfx942.")
    bot.settle()
    before, issue = bot.stored(moved), github.issues.pop(moved)
    catch_up(bot)
    assert bot.stored(moved).report.state == "unreadable"
    github.issues[moved] = issue
    if learns_by == "listing":
        catch_up(bot)
    else:
        github.comment(moved, "Thanks.")
        bot.settle()
    assert (bot.stored(moved).report.state, bot.stored(moved).facts) == ("open", before.facts)
    assert len(github.own_comments(moved)) == 1
    assert "Hushed" in github.own_comments(bot.triaged(body=body, number=50))[0]


def test_a_digest_does_not_quote_it(bot, github, body):
    bot.restart(similar={"model": NO_MODEL}, digest={"destinations": [{"kind": "issue"}]})
    bot.run("digest")
    bot.triaged(f"{TITLE} in Spoken", MEASURED)
    del github.issues[bot.triaged(f"{TITLE} in Hushed", body, number=2)]
    bot.wait(days=8)
    bot.run("digest")
    digests = " ".join(one["body"] for one in github.issues.values() if "digest" in one["title"])
    assert "Spoken" in digests and "Hushed" not in digests
