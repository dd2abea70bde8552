"""`/reproduce`, from the comment to the reply."""

import json
import os
import random
import subprocess
import sys

import pytest

from bot.model.formats import MAX_RESULT_BYTES, decode_plan
from tests.releases.checkout import runner_settings_in
from tests.support.cli import run_cli
from tests.support.harness import BODY, STEPS, TITLE
from tests.support.needs import need_program
from tests.support.reruns import release

pytestmark = pytest.mark.slow

DISPATCH = "POST .*/dispatches"
RESULT = json.dumps({"verdict": "reproduced", "kind": "slowdown", "reason": "slower", "ratio": 1.4})


@pytest.fixture
def issue(bot):
    return bot.triaged(body=BODY + STEPS)


def command(bot, number, text="/reproduce", by="maintainer"):
    comment_id = bot.github.comment(number, text, by=by)
    bot.settle()
    return comment_id


def replies(github, number):
    return [body for body in github.own_comments(number) if "Automatic triage" not in body]


def last_run(github):
    return max(github.runs)


def plan_sent(github):
    return decode_plan(github.runs[last_run(github)]["inputs"]["plan"])


def test_one_comment_follows_the_run_and_its_result_feeds_the_facts(bot, github, issue):
    comment_id = command(bot, issue)
    assert github.reactions[comment_id] == ["eyes"]
    assert (plan_sent(github).builds.good, plan_sent(github).builds.bad) == ("18", "19")
    assert json.loads(github.runs[last_run(github)]["inputs"]["runner_labels"]) == ["self-hosted", "gfx90a"]
    assert "Rerun queued" in replies(github, issue)[0]

    github.start_run(last_run(github))
    bot.settle()
    assert "Rerun running" in replies(github, issue)[0]

    github.finish_run(last_run(github), result=RESULT)
    bot.settle()
    [status] = github.own_comments(issue)
    assert "**Reproduced:**" in status
    assert bot.services.analyst.analyze(bot.stored(issue).report).rerun.ratio == 1.4


def test_from_comment_to_verdict_on_a_real_compiler(bot, github, tmp_path):
    need_program("bwrap")
    release(15), release(19)
    number = bot.triaged(
        "[OpenMP] Valid code is rejected since Clang 19",
        "This compiles with Clang 15 and fails with Clang 19.\n\n"
        "```c\nint main(void) { return helper(); }\n```\n\n"
        "```\n$ /home/me/llvm/bin/clang -fopenmp -c test.c\n"
        "test.c:1:25: error: call to undeclared function 'helper'; "
        "ISO C99 and later do not support implicit function declarations\n```\n",
    )
    command(bot, number)

    plan = github.runs[last_run(github)]["inputs"]["plan"]
    env = os.environ | {"TRIAGE_PLAN": plan, "TRIAGE_CONFIG": str(runner_settings_in(tmp_path))}
    subprocess.run([sys.executable, "-m", "bot.runner", "--output", tmp_path], env=env, check=True)
    github.finish_run(last_run(github), result=(tmp_path / "result.json").read_text())
    bot.settle()

    [status] = replies(github, number)
    assert "**Reproduced:**" in status
    assert "clang version 15" in status and "clang version 19" in status


def test_a_lost_event_is_made_good_by_polling(bot, github, issue):
    command(bot, issue)
    github.finish_run(last_run(github), result=RESULT)
    bot.wait(seconds=61, hears=False)
    assert "**Reproduced:**" in replies(github, issue)[0]


def test_a_run_that_we_did_not_start_is_not_collected(bot, github, issue):
    github.finish_run(github.queue_run({"request_id": f"{issue}-1"}), result=RESULT)
    bot.settle()
    assert not github.sent("GET .*/actions/.*")


@pytest.mark.parametrize("login", ["reporter", "triager"])
def test_a_person_below_write_is_told_once(bot, github, issue, login):
    for _ in range(2):
        command(bot, issue, by=login)
    [reply] = replies(github, issue)
    assert "need the write role" in reply
    assert not github.runs


def test_the_role_is_a_setting(bot, github, issue):
    bot.restart(reproduce={"least_role": "triage"})
    command(bot, issue, by="triager")
    assert len(github.runs) == 1


def test_only_a_new_comments_first_line_by_a_person_commands(bot, github, issue):
    github.roles["llvmbot"] = "write"
    command(bot, issue, by="llvmbot")
    command(bot, issue, "> /reproduce")
    github.edit_comment(command(bot, issue, "Could someone\n/reproduce"), "/reproduce")
    bot.settle()
    assert not github.runs and not replies(github, issue)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("/reproduce plan", "Nothing was run."),
        ("/reproduce help", "Usage"),
        ("/reproduce bisetc", "unknown word: bisetc"),
        ("/reproduce runner=mi300", "no runner is named mi300"),
        ("/reproduce cancel", "no run on this issue"),
    ],
)
def test_what_starts_nothing_gets_an_answer(bot, github, issue, text, answer):
    command(bot, issue, text)
    [reply] = replies(github, issue)
    assert answer in reply
    assert not github.runs


def test_a_report_without_a_reproducer_is_told_what_is_missing(bot, github):
    number = bot.triaged()
    command(bot, number)
    assert "The report lacks" in replies(github, number)[0]
    assert not github.runs


def test_without_a_runner_repository_it_only_plans(bot, github, issue):
    bot.restart(env=github.app_env)
    command(bot, issue)
    assert "no runners set up" in replies(github, issue)[0]


def test_a_maintainers_script_replaces_the_steps(bot, github, issue):
    command(bot, issue, "/reproduce good=16 bad=22\n```sh\nclang -O3 test.c && ./a.out\n```")
    plan = plan_sent(github)
    assert (plan.builds.good, plan.builds.bad, plan.scripted) == ("16", "22", True)
    assert "-O3" in plan.main_attempt.steps[0].command


@pytest.mark.parametrize("what", ["issue", "reply"])
def test_text_that_changed_after_the_command_is_not_run(bot, github, issue, what):
    reply = github.comment(issue, "Also on trunk.")
    bot.wait(seconds=5)
    github.comment(issue, "/reproduce", by="maintainer")
    if what == "issue":
        github.edit_issue(issue, body=BODY + STEPS.replace("return 0", "return 1"))
    else:
        github.edit_comment(reply, STEPS)
    bot.settle()
    assert "changed after the command" in replies(github, issue)[0]
    assert not github.runs


def test_a_reply_after_the_command_is_no_part_of_the_plan(bot, github, issue):
    github.comment(issue, "/reproduce", by="maintainer")
    github.comment(issue, STEPS.replace("return 0", "return 41"))
    bot.settle()
    assert "return 41" not in plan_sent(github).model_dump_json()


def test_a_culprit_is_sent_as_two_full_upstream_hashes(bot, github):
    parent, culprit = github.commit("First"), github.commit("Second")
    number = bot.triaged(TITLE, f"It takes 3.0 s instead of 2.0 s. I bisected it to {culprit[:10]}." + STEPS)
    command(bot, number)
    assert (plan_sent(github).builds.good, plan_sent(github).builds.bad) == (parent, culprit)


def test_a_forks_commit_is_never_built(bot, github, issue):
    github.commit("First")
    command(bot, issue, f"/reproduce bad={github.commit('Unreviewed', branch=None)}")
    assert "not on an upstream branch" in replies(github, issue)[0]
    assert not github.runs


def test_a_plan_that_does_not_fit_is_refused(bot, github):
    table = ",\n".join(str(random.Random(row).getrandbits(60)) for row in range(8000))
    number = bot.triaged(body=BODY + STEPS.replace("int main", f"long table[] = {{{table}}};\nint main"))
    command(bot, number)
    assert "does not fit" in replies(github, number)[0]
    assert not github.sent(DISPATCH)


@pytest.mark.parametrize("fault", ["lost", "429"])
def test_a_dispatch_that_failed_runs_once_across_a_restart(bot, github, issue, fault):
    github.fail(DISPATCH, fault)
    github.comment(issue, "/reproduce", by="maintainer")
    deliveries = list(github.outbox)
    bot.settle()
    bot.restart()
    bot.receive(*deliveries)
    bot.wait(seconds=61)
    assert len(github.runs) == 1
    assert ["Rerun queued" in reply for reply in replies(github, issue)] == [True]


@pytest.mark.parametrize(("fault", "answer"), [("502", "repeat the command"), ("denied", "refused to start")])
def test_a_dispatch_that_never_arrived_ends_in_a_reply(bot, github, issue, fault, answer):
    github.fail(DISPATCH, fault)
    command(bot, issue)
    bot.wait(minutes=6)
    assert answer in replies(github, issue)[0]
    assert len(github.sent(DISPATCH)) == 1


@pytest.mark.parametrize(("started", "answer"), [(False, "no runner with the labels"), (True, "time limit")])
def test_a_run_that_takes_too_long_is_cancelled(bot, github, issue, started, answer):
    command(bot, issue)
    if started:
        github.start_run(last_run(github))
        bot.settle()
    bot.wait(minutes=11)
    bot.wait(hours=13)
    assert answer in replies(github, issue)[0]
    assert github.runs[last_run(github)]["conclusion"] == "cancelled"


@pytest.mark.parametrize(
    ("ending", "answer"),
    [
        ({"conclusion": "cancelled"}, "was cancelled"),
        ({"conclusion": "timed_out"}, "time limit"),
        ({"conclusion": "failure"}, "left no result"),
        ({"archive": b"not a zip"}, "corrupt"),
        ({"result": '{"verdict": "splendid"}'}, "corrupt"),
        ({"result": " " * (MAX_RESULT_BYTES + 1)}, "too large"),
    ],
    ids=["cancelled", "timed out", "no artifact", "no zip", "no result", "too large"],
)
def test_every_bad_ending_gets_a_clear_reply(bot, github, issue, ending, answer):
    command(bot, issue)
    github.finish_run(last_run(github), **ending)
    bot.settle()
    assert answer in replies(github, issue)[0]


def test_a_result_is_quoted(bot, github, issue):
    command(bot, issue)
    github.finish_run(last_run(github), result=RESULT.replace("slower", "`\\n@everyone /cherry-pick abc"))
    bot.settle()
    assert "`' @everyone \u2215cherry-pick abc`" in replies(github, issue)[0]


def test_cancel_stops_the_run(bot, github, issue):
    command(bot, issue)
    command(bot, issue, "/reproduce cancel")
    [status] = replies(github, issue)
    assert "was cancelled" in status
    assert github.runs[last_run(github)]["conclusion"] == "cancelled"


def test_runs_are_limited_for_each_issue_and_person(bot, github, issue):
    bot.restart(reproduce={"runs_per_issue_per_day": 1, "runs_per_person_per_day": 2})
    second, third = (bot.triaged(body=BODY + STEPS) for _ in range(2))
    command(bot, issue)
    command(bot, issue)
    assert "has not ended" in replies(github, issue)[-1]
    github.finish_run(last_run(github), result=RESULT)
    bot.settle()
    command(bot, issue)
    assert "this issue has had its limit" in replies(github, issue)[-1]
    command(bot, second)
    command(bot, third)
    assert "you have had your limit" in replies(github, third)[-1]

    github.finish_run(last_run(github), result=RESULT)
    bot.wait(hours=25)
    command(bot, third)
    assert len(github.runs) == 3


def test_code_that_github_hides_is_not_run(bot, github):
    number = bot.triaged(body=f"{BODY}\n\n<!--{STEPS.replace('return 0', 'return 41')}-->{STEPS}")
    command(bot, number)
    assert [file.text.strip() for file in plan_sent(github).sources.files] == ["int main(void) { return 0; }"]


def test_a_hidden_reply_feeds_no_plan(bot, github):
    number = bot.triaged(body=BODY)
    github.hide_comment(github.comment(number, STEPS.replace("return 0", "return 41")))
    github.comment(number, STEPS)
    command(bot, number)
    assert [file.text.strip() for file in plan_sent(github).sources.files] == ["int main(void) { return 0; }"]


def test_code_that_reads_in_another_order_is_refused(bot, github):
    number = bot.triaged(body=BODY + STEPS.replace("return 0;", "/* \u202e */ return 0;"))
    command(bot, number)
    assert "direction overrides" in replies(github, number)[0]
    assert not github.runs


def test_a_change_since_the_plan_was_shown_takes_a_second_command(bot, github, issue):
    command(bot, issue, "/reproduce plan")
    github.edit_issue(issue, body=BODY + STEPS.replace("return 0", "return 1"))
    command(bot, issue)
    assert "changed after the last plan" in replies(github, issue)[-1]
    assert not github.runs
    command(bot, issue)
    assert len(github.runs) == 1


def test_a_plan_says_when_replies_are_part_of_it(bot, github):
    number = bot.triaged()
    github.comment(number, STEPS, by="passer-by")
    command(bot, number, "/reproduce plan")
    assert "come from replies" in replies(github, number)[0]


@pytest.mark.parametrize("how", ["cancelled", "deleted"])
def test_a_command_withdrawn_while_it_waits_for_a_retry_starts_nothing(bot, github, issue, how):
    github.fail("GET .*/permission", "502")
    comment_id = command(bot, issue)
    if how == "cancelled":
        command(bot, issue, "/reproduce cancel")
    else:
        github.delete_comment(comment_id)
        bot.settle()
    bot.wait(seconds=20)
    assert not github.runs


def test_a_cancel_that_is_retried_spares_a_later_run(bot, github, issue):
    github.fail("GET .*/permission", "502")
    command(bot, issue, "/reproduce cancel")
    command(bot, issue)
    bot.wait(seconds=20)
    assert github.runs[last_run(github)]["status"] == "queued"


def test_a_cancel_that_comes_too_late_keeps_the_verdict(bot, github, issue):
    command(bot, issue)
    github.finish_run(last_run(github), result=RESULT)
    github.take_deliveries()
    command(bot, issue, "/reproduce cancel")
    assert "**Reproduced:**" in replies(github, issue)[0]


def test_failures_between_good_polls_do_not_add_up(bot, github, issue):
    bot.restart(jobs={"attempts": 2})
    command(bot, issue)
    for _ in range(3):
        github.fail(r"GET .*/runs/\d+", "502")
        bot.wait(seconds=61)
        bot.wait(seconds=16)
    assert bot.failures() == []


def test_a_stranger_gets_one_answer_a_day(bot, github, issue):
    other = bot.triaged()
    for number in (issue, other):
        command(bot, number, by="reporter")
    assert (len(replies(github, issue)), len(replies(github, other))) == (1, 0)


def test_sync_keeps_what_a_rerun_measured(bot, github):
    number = bot.triaged(body="It is slower with LLVM 19 than with LLVM 18." + STEPS)
    command(bot, number)
    github.finish_run(last_run(github), result=RESULT)
    bot.settle()
    run_cli("sync")
    assert bot.stored(number).facts.slowdown == 1.4


def labels_sent(github):
    return [json.loads(run["inputs"]["runner_labels"]) for run in github.runs.values()]


@pytest.mark.parametrize("lost", [False, True])
def test_a_run_that_waits_for_a_gpu_goes_to_any_runner(bot, github, issue, lost):
    command(bot, issue)
    first = last_run(github)
    if lost:
        github.fail(DISPATCH, "lost")
    bot.wait(minutes=11)
    bot.wait(minutes=11)
    assert labels_sent(github) == [["self-hosted", "gfx90a"], ["self-hosted"]]
    assert github.runs[first]["conclusion"] == "cancelled"
    assert ["any runner may" in reply for reply in replies(github, issue)] == [True]
    github.finish_run(last_run(github), result=RESULT)
    bot.settle()
    assert "**Reproduced:**" in replies(github, issue)[0]


def test_a_run_stays_with_the_pool_that_was_asked_for(bot, github, issue):
    bot.restart(reproduce={"runners": [{"name": "amd", "labels": ["mi210"], "targets": ["gfx90a"]}]})
    command(bot, issue, "/reproduce runner=amd")
    bot.wait(minutes=30)
    assert labels_sent(github) == [["mi210"]]


def test_all_needs_none_of_the_reported_commits(bot, github):
    fork = github.commit("Unreviewed", branch=None)
    number = bot.triaged(TITLE, f"It takes 3.0 s instead of 2.0 s. I bisected it to {fork[:10]}." + STEPS)
    command(bot, number, "/reproduce all")
    assert (plan_sent(github).searches.all_builds, plan_sent(github).builds.only_ready) == (True, True)
