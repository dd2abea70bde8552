"""Nothing is written twice, whatever happens to the database or to a worker."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from bot.github.client import Repository
from bot.store.writes import writes
from tests.support.embedding import NO_MODEL
from tests.support.fake_github.world import RUNNERS
from tests.support.harness import BODY, MEASURED, STEPS

SQLITE = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
RESULT = '{"format": 1, "verdict": "reproduced", "kind": "slowdown", "reason": "slower"}'


@pytest.fixture
def restore(bot, github, engine, tmp_path):
    """Takes a backup now. Calling it restores that, and catches up."""
    with (
        closing(sqlite3.connect(engine.url.database)) as live,
        closing(sqlite3.connect(":memory:")) as backup,
    ):
        live.backup(backup)
        bot.wait(minutes=1)

        def restore(env=None):
            backup.backup(live)
            bot.wait(minutes=1)
            bot.restart(env, similar={"model": NO_MODEL})
            bot.run("catch_up")

        yield restore


def command(bot, number, text, by="maintainer"):
    bot.wait(minutes=1)
    comment = bot.github.comment(number, text, by=by)
    bot.settle()
    return comment


def while_frozen(bot, monkeypatch, meanwhile):
    """Holds the next write just before its request, for as long as another worker needs."""
    write = Repository.write

    def frozen(self, *arguments):
        monkeypatch.setattr(Repository, "write", write)
        bot.clock.shift(timedelta(minutes=5))
        meanwhile()
        return write(self, *arguments)

    monkeypatch.setattr(Repository, "write", frozen)


@SQLITE
@pytest.mark.parametrize("credentials", ["app_env", "token_env"])
@pytest.mark.parametrize("has_ended", [False, True])
def test_a_restored_backup_repeats_nothing(bot, github, restore, credentials, has_ended):
    env = getattr(github, credentials) | {"TRIAGE_RUNNER_REPOSITORY": RUNNERS}
    bot.restart(env, similar={"model": NO_MODEL})
    number = bot.triaged(body=MEASURED + STEPS)
    for text in ("/reproduce plan", "/triage slowdown=fast", "/reproduce"):
        command(bot, number, text)
    command(bot, number, "/reproduce", by="stranger")
    if has_ended:
        github.finish_run(max(github.runs), result=RESULT)
        bot.settle()
    before = github.own_comments(number)
    restore(env)
    assert (github.own_comments(number), len(github.runs)) == (before, 1)
    assert len(github.sent("POST .*/labels")) == 1

    if not has_ended:
        github.finish_run(max(github.runs), result=RESULT)
        bot.settle()
    assert len(github.own_comments(number)) == len(before)
    assert any("**Reproduced" in body for body in github.own_comments(number))


@SQLITE
def test_after_a_restore_a_command_that_was_refused_stays_refused(bot, github, restore):
    bot.restart(similar={"model": NO_MODEL}, reproduce={"runs_per_issue_per_day": 1})
    number = bot.triaged(body=MEASURED + STEPS)
    first = command(bot, number, "/reproduce")
    github.finish_run(max(github.runs), result=RESULT)
    command(bot, number, "/reproduce")
    assert "its limit" in github.own_comments(number)[-1]
    github.delete_comment(first)
    github.take_deliveries()
    restore()
    assert len(github.runs) == 1 and "its limit" in github.own_comments(number)[-1]


def test_a_stranger_cannot_pass_a_comment_off_as_ours(bot, github, engine):
    number = github.open_issue("A question")
    bot.services.publish(number, "triage", "<!--IGNORE-->\n<!-- llvm-triage -->\nHello")
    [ours] = github.comments_on(number)
    github.delete_comment(ours["id"])
    with engine.begin() as connection:
        connection.execute(writes.delete())
    forged = ours["body"][: -len("0123456789abcdef -->")] + "0123456789abcdef -->"
    github.comment(number, forged, by="stranger")
    bot.services.publish(number, "triage", "Hello again")
    assert [one["body"][:11] for one in github.comments_on(number)] == [forged[:11], "Hello again"]


def test_a_worker_that_wakes_removes_its_copy(bot, github, monkeypatch):
    number = github.open_issue("A question")
    while_frozen(bot, monkeypatch, lambda: bot.services.publish(number, "triage", "Hello"))
    bot.services.publish(number, "triage", "Hello")
    bot.services.publish(number, "triage", "Hello again")
    [comment] = github.own_comments(number)
    assert comment.startswith("Hello again")


def test_a_worker_that_wakes_leaves_no_stale_edit(bot, github, monkeypatch):
    number = github.open_issue("A question")
    bot.services.publish(number, "triage", "First")
    while_frozen(bot, monkeypatch, lambda: bot.services.publish(number, "triage", "Third"))
    bot.services.publish(number, "triage", "Second")
    [comment] = github.own_comments(number)
    assert comment.startswith("Third")


@pytest.mark.parametrize("answer", ["lost", None])
def test_a_second_dispatch_is_cancelled_with_its_issue(bot, github, answer):
    number = bot.triaged(body=BODY + STEPS)
    command(bot, number, "/reproduce")
    if answer:
        github.fail("POST .*/dispatches", answer)
    bot.wait(minutes=11)
    github.remove_issue(number)
    bot.settle()
    assert [(run["display_title"].endswith("-any"), run["status"]) for run in github.runs.values()] == [
        (False, "completed"),
        (True, "completed"),
    ]


@SQLITE
def test_a_restore_keeps_a_second_dispatch(bot, github, restore):
    command(bot, bot.triaged(body=BODY + STEPS), "/reproduce")
    bot.wait(minutes=11)
    restore()
    bot.wait(minutes=13)
    assert [run["status"] for run in github.runs.values()] == ["completed", "queued"]
