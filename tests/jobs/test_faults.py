"""GitHub fails in every way, and nothing is lost or doubled."""

import pytest

from bot.store.health import queue_state
from bot.store.inbox import Job, triage_job
from tests.support.cli import run_cli
from tests.support.harness import BODY, LABELS, TITLE

COMMENT, LABEL = "POST .*/comments", "POST .*/labels"


def assert_triaged_once(github, number):
    assert github.labels_on(number) == ["new issue", *LABELS]
    assert len(github.own_comments(number)) == 1


@pytest.mark.parametrize("request_", [COMMENT, LABEL, r"GET .*/issues/\d+", "POST .*/access_tokens"])
@pytest.mark.parametrize("fault", ["502", "lost", "429"])
def test_a_failed_request_is_made_good(bot, github, request_, fault):
    github.fail(request_, fault)
    number = bot.triaged()
    for _ in range(3):
        bot.wait(seconds=20)
    assert_triaged_once(github, number)
    assert {status for _, _, status in bot.actions()} == {"done"}
    if fault == "lost":
        assert len(github.writes) == 2


def test_a_comment_still_on_its_way_is_waited_for(bot, github):
    github.fail(COMMENT, "502")
    number = bot.triaged()
    bot.wait(seconds=16)
    [sent] = github.sent(COMMENT)

    github.comment(number, sent.json["body"], by="triage[bot]")  # GitHub gets there at last
    bot.wait(seconds=60)
    assert_triaged_once(github, number)


def test_a_strangers_copy_of_the_marker_is_not_taken_for_ours(bot, github):
    github.fail(COMMENT, "502")
    number = bot.triaged()
    forged = github.comment(number, "<!--IGNORE-->\n<!-- llvm-triage -->\nmine", by="stranger")
    bot.wait(seconds=60)
    assert_triaged_once(github, number)
    assert github.comments[forged]["body"].endswith("mine")


def test_retry_after_silences_every_job(bot, github):
    github.retry_after = 300
    github.fail(LABEL, "403")
    first = bot.triaged()
    github.requests.clear()
    second = bot.triaged()
    bot.wait(seconds=290)
    assert github.requests == []

    bot.wait(seconds=15)
    assert_triaged_once(github, first)
    assert_triaged_once(github, second)
    assert bot.failures() == []


def test_writes_keep_within_their_budget(bot, github):
    bot.restart(github={"writes_per_minute": 4})
    bot.triaged()
    second = bot.triaged()
    assert github.labels_on(second) == ["new issue"]
    bot.wait(seconds=61)
    assert_triaged_once(github, second)


def test_a_delivery_sent_twice_acts_once(bot, github):
    number = github.open_issue(TITLE, BODY)
    bot.receive(*github.outbox, *github.outbox)
    bot.settle()
    assert_triaged_once(github, number)
    assert len(github.writes) == 2


@pytest.fixture
def parked(bot, github):
    bot.restart(jobs={"attempts": 2})
    github.fail("POST .*/1/labels", "denied", times=2)
    github.open_issue(TITLE, BODY, number=1)
    [delivery] = github.outbox
    bot.settle()
    bot.wait(seconds=20)
    return delivery


def test_a_job_that_keeps_failing_is_parked_and_blocks_no_other(bot, github, parked):
    [job] = bot.failures()
    assert job.parked and "not accessible by integration" in job.cause
    assert_triaged_once(github, bot.triaged())


def test_redelivering_a_failed_delivery_runs_it_again(bot, github, parked):
    bot.receive(parked)
    bot.settle()
    assert_triaged_once(github, 1)
    assert bot.failures() == []


def test_an_operator_sees_a_parked_job_and_retries_it(bot, github, parked):
    assert f"{parked.guid}  issues #1  parked" in run_cli("jobs").stdout
    assert run_cli("jobs", "--retry", "no-such-id").returncode == 2
    assert run_cli("jobs", "--retry", parked.guid).returncode == 0
    bot.settle()
    assert_triaged_once(github, 1)


def test_an_operator_gives_a_parked_job_up(bot, github, parked):
    assert run_cli("jobs", "--drop", "all").returncode == 0
    assert bot.failures() == []


def test_a_scheduled_job_that_succeeds_clears_its_parked_forerunners(bot, github):
    bot.restart(jobs={"attempts": 1})
    github.fail("GET .*/issues", "502")
    bot.run("catch_up")
    assert len(bot.failures()) == 1
    bot.run("catch_up")
    assert bot.failures() == []


@pytest.mark.parametrize("meanwhile", ["closed", "off topic", "locked"])
def test_a_comment_that_never_arrived_is_not_sent_again_once_it_is_unwanted(bot, github, meanwhile):
    github.fail(COMMENT, "502")
    number = bot.triaged()
    {
        "closed": lambda: github.close_issue(number),
        "off topic": lambda: github.edit_issue(number, title="Filed by mistake", body=""),
        "locked": lambda: github.lock_issue(number),
    }[meanwhile]()
    for _ in range(3):
        bot.wait(seconds=20)
    assert github.own_comments(number) == []
    assert "pending" not in {status for _, _, status in bot.actions()}


def test_a_job_that_nobody_runs_is_shown_but_a_backlog_is_not(bot, github, engine):
    def stuck():
        with engine.connect() as connection:
            return queue_state(connection, 60).stuck

    for _ in range(3):
        github.open_issue("A typo")
    bot.receive(*github.take_deliveries())
    assert stuck() == 0
    bot.clock.shift(100)
    assert stuck() == 3
    assert run_cli("jobs").stdout.count("stuck since") == 3
    bot.attempt_one()
    assert stuck() == 0


def test_a_finished_retry_does_not_make_a_moving_backlog_stuck(bot, engine):
    bot.services.queue.submit(triage_job("retry", 1), 100)
    for number in range(2, 9):
        bot.services.queue.submit(triage_job(f"backlog:{number}", number))
    bot.clock.shift(101)
    bot.attempt_one()
    with engine.connect() as connection:
        assert queue_state(connection, 60).stuck == 0


def test_a_scheduled_job_that_nobody_runs_is_shown(bot):
    bot.services.queue.submit(Job("forgotten", "catch_up"))
    bot.clock.shift(600)
    assert "stuck" not in run_cli("jobs").stdout
    bot.clock.shift(1500)
    assert "forgotten  catch_up  stuck since" in run_cli("jobs").stdout
