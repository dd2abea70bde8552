"""GitHub concludes a run that reaches its time limit as "cancelled"."""

import json

import pytest

from tests.support.harness import BODY, STEPS

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

RESULT = json.dumps({"verdict": "reproduced", "kind": "slowdown", "reason": "slower", "ratio": 1.4})


@pytest.fixture
def number(bot, github):
    number = bot.triaged(body=BODY + STEPS)
    github.comment(number, "/reproduce", by="maintainer")
    bot.settle()
    github.start_run(max(github.runs))
    bot.settle()
    return number


@pytest.mark.parametrize(("result", "words"), [(RESULT, "**Reproduced:**"), (None, "workflow's time limit")])
def test_the_workflows_limit_loses_no_verdict(bot, github, number, result, words):
    bot.wait(minutes=360)
    github.finish_run(max(github.runs), "cancelled", result=result)
    bot.settle()
    assert words in github.own_comments(number)[-1]


def test_our_own_limit_loses_none_either(bot, github, number):
    run = max(github.runs)
    github.finish_run(run, result=RESULT)
    github.take_deliveries()
    github.runs[run].update(status="in_progress", conclusion=None)  # it has uploaded, and hangs
    bot.wait(minutes=721)
    assert github.runs[run]["conclusion"] == "cancelled"
    assert "**Reproduced:**" in github.own_comments(number)[-1]
