"""`/reproduce explain reduce`, from the comment through the real runner to the reply and the facts."""

import json
import subprocess

import pytest

from bot.model.formats import decode_plan
from tests.support.crashes import NULL_OPERAND, ir_report, padded
from tests.support.reruns import finish_on_real_runner, release

VERDICT = json.dumps({"verdict": "reproduced", "kind": "crash", "reason": "it crashes"})


@pytest.fixture
def issue(bot):
    body = "This works with LLVM 19 and crashes with LLVM 22." + ir_report(
        padded(NULL_OPERAND), "llc -O1 t.ll"
    )
    return bot.triaged("[NVPTX] llc crashes on a phi of pointers", body)


def ask(bot, issue, words):
    """The workflow's run, and its plan."""
    bot.github.comment(issue, f"/reproduce {words}", by="maintainer")
    bot.settle()
    run = max(bot.github.runs)
    return run, bot.github.runs[run]["inputs"]["plan"]


def reply(bot, issue):
    bot.settle()
    return next(body for body in bot.github.own_comments(issue) if "**Reproduced:**" in body)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_from_the_comment_to_the_stage_the_pass_and_a_small_test(bot, github, issue, tmp_path):
    run, _ = ask(bot, issue, "explain reduce")
    artifact = finish_on_real_runner(github, run, tmp_path, 19, 22)

    said, test = reply(bot, issue), (artifact / "reduced.ll").read_text()
    assert {path.name for path in artifact.iterdir()} == {"result.json", "reduced.ll", "good.log", "bad.log"}
    assert "**Cause:** the back end, in the pass `Infer address spaces`." in said
    assert test.startswith("; RUN: llc -O1 %s -o /dev/null\n") and test in said
    assert (padded(NULL_OPERAND).count("\n") >= 250, test.count("\n") <= 30) == (True, True)
    for number, passes in ((19, True), (22, False)):
        llc = [release(number) / "bin/llc", "-O1"]
        assert (subprocess.run(llc, input=test.encode(), capture_output=True).returncode == 0) == passes
    facts = bot.stored(issue).facts
    assert (facts.stage, facts.faulty_pass) == ("backend", "Infer address spaces")


def test_a_plain_command_asks_only_for_a_quick_explanation(bot, issue):
    plan = decode_plan(ask(bot, issue, "")[1])
    assert (plan.searches.explain_if_quick, plan.searches.explain, plan.searches.reduce) == (
        True,
        False,
        False,
    )


def test_a_run_that_times_out_in_a_search_keeps_its_verdict(bot, github, issue):
    run, plan = ask(bot, issue, "explain reduce bisect")
    assert all(getattr(decode_plan(plan).searches, search) for search in ("explain", "reduce", "bisect"))
    github.finish_run(run, "timed_out", result=VERDICT)
    assert "The runner gave the verdict alone" in reply(bot, issue)


def test_a_long_test_is_not_quoted_and_a_suspect_pings_nobody(bot, github, issue):
    said = {"code": "changes_the_path", "values": {"file": "llvm/lib/IR/Value.cpp"}}
    found = {
        "reduced": {"name": "reduced.ll", "text": "  ret void\n" * 41, "command": "llc reduced.ll"},
        "suspects": [{"sha": "a" * 40, "subject": "As @someone asked in #12", "reason": said}],
        "suspects_note": said,
    }
    github.finish_run(ask(bot, issue, "reduce")[0], result=json.dumps(json.loads(VERDICT) | found))
    text = reply(bot, issue)
    assert ("ret void" in text, "in the run's artifact" in text) == (False, True)
    assert "- `aaaaaaaaaaaa` `As @someone asked in #12` changes" in text
