"""People's comments update the facts; bots' never do."""

from datetime import timedelta

import pytest

from bot.model.clock import now
from tests.support.harness import BODY, LABELS, TITLE

CULPRIT = "4f1c9a7be02d5c3868aa41d7f09b3e5c6d7a8b90"
BISECTED = f"I bisected this to {CULPRIT}."


def test_a_reply_updates_the_comment_and_what_is_missing(bot, github):
    number = bot.triaged(
        "[OpenMP] Offloading performance regression", "Our solver is much slower than it was."
    )
    assert "numbers" in github.own_comments(number)[0]

    reply = github.comment(number, f"{BISECTED} The run time went from 10 s to 25 s.")
    bot.settle()
    [comment] = github.own_comments(number)
    assert CULPRIT[:10] in comment and "2.50×" in comment and "numbers" not in comment

    github.delete_comment(reply)
    bot.settle()
    assert CULPRIT[:10] not in github.own_comments(number)[0]


@pytest.mark.parametrize("login", ["llvmbot", "LLVMBot", "helper[bot]"])
def test_bots_give_neither_facts_nor_commands(bot, github, login):
    github.roles[login] = "write"
    number = bot.triaged()
    github.requests.clear()
    github.comment(number, f"/reproduce\n\n{BISECTED}", by=login)
    bot.settle()
    assert github.requests == []
    assert bot.stored(number).facts.commits == ()


def test_a_maintainers_correction_wins_from_then_on(bot, github):
    number = bot.triaged()
    github.comment(number, "/triage slowdown=1.2", by="triager", association="CONTRIBUTOR")
    github.comment(number, "Here it went from 1.0 s to 9.0 s.")
    bot.settle()
    assert bot.stored(number).facts.slowdown == 1.2
    assert "1.20× (set by a maintainer)" in github.own_comments(number)[0]


def test_a_member_without_a_role_corrects_nothing(bot, github):
    number = bot.triaged()
    github.comment(number, "/triage slowdown=9", by="stranger", association="MEMBER")
    github.comment(number, "/triage nonsense", by="stranger", association="MEMBER")
    bot.settle()
    assert bot.stored(number).facts.slowdown == 1.5
    assert len(github.own_comments(number)) == 1


def test_a_mistyped_correction_gets_the_usage(bot, github):
    number = bot.triaged()
    github.comment(number, "/triage slowdwn=2", by="maintainer")
    bot.settle()
    assert "Nothing was corrected" in github.own_comments(number)[1]


def test_a_deletion_that_overtakes_its_comment_still_holds(bot, github):
    number = bot.triaged()
    github.delete_comment(github.comment(number, BISECTED))
    bot.receive(*reversed(github.take_deliveries()))
    bot.settle()
    assert bot.stored(number).report.comments == ()


@pytest.mark.parametrize("is_from_before_going_live", [True, False])
def test_a_bare_triage_calls_the_bot_in_on_an_old_issue(bot, github, is_from_before_going_live):
    number = github.open_issue("A typo", at=now() - timedelta(days=is_from_before_going_live))
    bot.wait(days=20, hears=not is_from_before_going_live)
    github.edit_issue(number, title=TITLE, body=BODY)
    github.comment(number, "/triage", by="passer-by")
    bot.settle()
    assert github.writes == []

    github.comment(number, "/triage", by="triager")
    bot.settle()
    assert (github.labels_on(number), len(github.own_comments(number))) == (["new issue", *LABELS], 1)


def test_a_reply_that_was_hidden_meanwhile_gives_no_facts(bot, github):
    number = bot.triaged()
    github.hide_comment(github.comment(number, f"I bisected this to {github.commit('Innocent')}."))
    bot.settle()
    assert bot.stored(number).facts.commits == ()
    assert "Innocent" not in github.own_comments(number)[0]
