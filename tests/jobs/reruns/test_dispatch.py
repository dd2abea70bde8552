"""Starting and cancelling a run while GitHub fails."""

import pytest

from bot.store.runs import find_runs
from tests.outbox.test_outbox import RESULT, command
from tests.support.fake_github.world import RUNNERS
from tests.support.harness import BODY, STEPS

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def statuses(bot):
    with bot.engine.connect() as connection:
        return [run.status for run in find_runs(connection)]


@pytest.fixture
def number(bot):
    return bot.triaged(body=BODY + STEPS)


@pytest.mark.parametrize("fault", ["404", "denied"])
def test_a_missing_workflow_is_told(bot, github, number, fault):
    github.fail(".* .*/actions/workflows/.*", fault, times=10)
    command(bot, number, "/reproduce")
    assert "GitHub refused" in github.own_comments(number)[-1]


def test_a_cancel_that_github_declined_can_be_repeated(bot, github, number):
    command(bot, number, "/reproduce")
    github.fail("POST .*/cancel", "404", times=2)
    for status in ("queued", "completed"):
        command(bot, number, "/reproduce cancel")
        assert [run["status"] for run in github.runs.values()] == [status]


def test_a_rate_limit_does_not_use_up_the_wait_for_a_gpu(bot, github, number):
    github.retry_after = 900
    github.fail("POST .*/dispatches", "429")
    command(bot, number, "/reproduce")
    bot.wait(seconds=910)
    assert [run["status"] for run in github.runs.values()] == ["queued"]


def test_a_failed_listing_is_no_refusal(bot, github, number):
    github.retry_after = 30
    github.fail("POST .*/dispatches", "429")
    command(bot, number, "/reproduce")
    github.fail("GET .*/workflows/.*/runs", "502")
    for _ in range(4):
        bot.wait(seconds=40)
    assert statuses(bot) == ["queued"] and len(github.runs) == 1


def test_a_spell_of_dry_run_loses_no_live_run(bot, github, number):
    github.fail("POST .*/dispatches", "lost")
    command(bot, number, "/reproduce")
    bot.restart(github.app_env | {"TRIAGE_RUNNER_REPOSITORY": RUNNERS, "TRIAGE_DRY_RUN": "1"})
    bot.wait(minutes=7)
    bot.restart()
    github.finish_run(max(github.runs), result=RESULT)
    bot.wait(minutes=61)
    assert statuses(bot) == ["done"]
