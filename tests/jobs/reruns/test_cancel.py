"""A withdrawn rerun does not run."""

import pytest

from tests.support.harness import BODY, STEPS

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]


@pytest.fixture
def issue(bot):
    return bot.triaged(body=BODY + STEPS)


def command(bot, number, text="/reproduce"):
    comment_id = bot.github.comment(number, text, by="maintainer")
    bot.settle()
    return comment_id


def withdraw(github, how, number, comment_id):
    if how in ("deleted", "transferred"):
        github.remove_issue(number, how)
    elif how == "comment deleted":
        github.delete_comment(comment_id)
    else:
        github.edit_comment(comment_id, how)


@pytest.mark.parametrize("hears", [True, False])
@pytest.mark.parametrize(
    "how",
    ["deleted", "transferred", "comment deleted", "Never mind.", "/reproduce cancel", "/reproduce plan"],
)
def test_a_run_that_has_started_is_cancelled(bot, github, issue, how, hears):
    withdraw(github, how, issue, command(bot, issue))
    bot.wait(minutes=1, hears=hears)
    bot.run("catch_up")
    assert [run["conclusion"] for run in github.runs.values()] == ["cancelled"]


@pytest.mark.parametrize("hears", [True, False])
@pytest.mark.parametrize("how", ["deleted", "comment deleted", "Never mind.", "/reproduce plan"])
def test_a_command_that_waits_for_a_retry_starts_nothing(bot, github, issue, how, hears):
    github.fail("GET .*/permission", "502")
    withdraw(github, how, issue, command(bot, issue))
    bot.settle(hears=hears)
    bot.wait(seconds=20)
    assert not github.runs


def test_a_deleted_issues_run_is_found_even_if_its_dispatch_got_no_answer(bot, github, issue):
    github.fail("POST .*/dispatches", "lost")
    command(bot, issue)
    github.remove_issue(issue)
    bot.settle()
    assert [run["conclusion"] for run in github.runs.values()] == ["cancelled"]


def test_a_cancel_whose_answer_was_lost_does_not_say_that_there_was_no_run(bot, github, issue):
    command(bot, issue)
    github.fail("POST .*/cancel", "lost")
    command(bot, issue, "/reproduce cancel")
    bot.wait(seconds=20)
    assert "was cancelled" in github.own_comments(issue)[-1]
    assert not any("no run" in body for body in github.own_comments(issue))


@pytest.mark.parametrize("how", ["hidden", "edited"])
def test_a_command_may_go_without_moving_the_issues_date(bot, github, issue, how):
    comment_id = command(bot, issue)
    for _ in range(2):
        bot.wait(minutes=15)
        bot.run("catch_up")
    if how == "hidden":
        github.hide_comment(comment_id)
    else:
        github.comments[comment_id]["body"] = "Never mind."
    assert github.runs[max(github.runs)]["conclusion"] is None
    bot.wait(minutes=15)
    bot.run("catch_up")
    assert github.runs[max(github.runs)]["conclusion"] == "cancelled"
