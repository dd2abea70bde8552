"""The searches after a verdict: when they run, and that none can take the verdict away."""

import pytest

from bot.render.environment import render
from bot.runner.job import rerun
from tests.support.crashes import LLC_FOR_PTX, VARIABLE_ALLOCA, ir_report
from tests.support.reruns import plan_for


def plan(good="19", bad="15", **searches):
    body = ir_report(VARIABLE_ALLOCA, LLC_FOR_PTX)
    return plan_for("llc crashes", body, good=good, bad=bad).changed("searches", **searches)


@pytest.mark.parametrize(("seconds", "stage"), [(120, "backend"), (0, None)])
def test_a_plain_rerun_is_explained_only_when_that_is_quick(configure, seconds, stage):
    result = rerun(plan(explain_if_quick=True), configure(limits={"quick_explain_seconds": seconds}))
    assert (result.verdict, result.cause and result.cause.stage) == ("reproduced", stage)


def test_searches_that_run_out_of_time_or_fail_leave_the_verdict(configure, monkeypatch):
    monkeypatch.setattr("bot.runner.causes.search.reduce_crash", lambda *_: 1 / 0)
    asked, kept = plan(explain=True, reduce=True), []
    result = rerun(asked, configure(limits={"explain_seconds": 0.001}), kept.append)
    assert (kept[0].verdict, kept[0].cause, kept[-1]) == ("reproduced", None, result)
    reply = render("reproduce/result.md", plan=asked, result=result)
    assert reply.startswith("**Reproduced:**")
    assert "**Cause:** not decided.\n\n- The search ran out of time" in reply
    assert "**No reduced test.** The search failed with `ZeroDivisionError`" in reply


def test_what_was_not_reproduced_is_not_explained(configure):
    asked = plan(good=None, bad="22", explain=True, reduce=True)
    result = rerun(asked, configure())
    assert (result.verdict, result.cause, result.reduced) == ("not_reproduced", None, None)
    assert "Only a problem that was reproduced" in render("reproduce/result.md", plan=asked, result=result)
