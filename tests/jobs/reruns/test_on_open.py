"""Rerunning a new issue without a command."""

import json

import pytest

from bot.model.formats import decode_plan
from bot.model.notes import note
from bot.runner.checks.observation import Observation
from bot.store.runs import find_runs
from tests.support.cli import run_cli
from tests.support.crashes import NULL_OPERAND, ir_report, padded
from tests.support.fake_github.world import RUNNERS
from tests.support.reruns import fence, finish_on_real_runner, release

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

TITLE = "[OpenMP] clang crashes on a parallel region"
CODE = fence(
    "#if __clang_major__ > 19\n#pragma clang __debug crash\n#endif\nint main(void) { return 0; }", "c"
)
COMPILES = CODE + fence("$ clang -fopenmp -c a.c")
RUNS = CODE + fence("$ clang -fopenmp a.c\n$ ./a.out")


def plans(github):
    return [decode_plan(run["inputs"]["plan"]) for run in github.runs.values()]


def finish(bot, answers, verdict="reproduced", **more):
    builds = [{"toolchain": name, "answer": answer} for name, answer in answers.items()]
    for build in builds:
        build |= {"day": "2026-12-30"} if build["toolchain"].startswith("nightly") else {}
    result = {"verdict": verdict, "kind": "crash", "reason": "it crashes", "builds": builds, "is_table": True}
    bot.github.finish_run(max(bot.github.runs), result=json.dumps(result | more))
    bot.settle()


@pytest.mark.parametrize(
    ("automatic", "by", "body", "starts"),
    [
        (None, "maintainer", RUNS, True),
        (None, "reporter", COMPILES, False),
        ("everyone", "reporter", COMPILES, True),
        ("everyone", "reporter", RUNS, False),
        ("everyone", "maintainer", RUNS, True),
        ("everyone", "llvmbot", COMPILES, False),
        ("nobody", "maintainer", COMPILES, False),
    ],
)
def test_whose_issues_are_rerun(bot, github, automatic, by, body, starts):
    bot.restart(reproduce={"automatic": automatic} if automatic else {})
    number = bot.triaged(TITLE, body, by=by)
    assert (len(github.runs), github.own_comments(number), bot.failures()) == (starts, [], [])


def test_an_issue_without_a_topic_is_not(bot, github):
    bot.triaged("clang crashes", CODE + fence("$ clang -c a.c"), by="maintainer")
    assert not github.runs


def test_a_strangers_reply_is_no_part_of_it(bot, github):
    number = github.open_issue(TITLE, CODE, by="maintainer")
    github.comment(number, "Run this:" + fence("$ clang a.c -o mine\n$ ./mine"), by="reporter")
    bot.receive(*github.take_deliveries()[::-1])
    bot.settle()
    [plan] = plans(github)
    assert "mine" not in plan.model_dump_json()


def test_from_the_new_issue_through_a_real_runner_to_the_one_comment(bot, github, tmp_path):
    bot.restart(digest={"dashboard_url": "https://triage.example.org"})
    body = ir_report(padded(NULL_OPERAND), "llc -O1 t.ll")
    number = bot.triaged("[NVPTX] llc crashes on a phi of pointers", body, by="maintainer")
    finish_on_real_runner(github, max(github.runs), tmp_path, 19, 22)
    bot.settle()
    [said] = github.own_comments(number)
    assert "- **Rerun of the code as filed:** shows on 22; not on 19\n" in said
    assert "- **Pass:** `Infer address spaces`" in said
    assert f" lines](https://triage.example.org/reports/{number}#reruns) of LLVM IR" in said


@pytest.mark.parametrize(
    ("answers", "verdict", "news"),
    [
        ({"19": "unknown", "22": "unknown"}, "inconclusive", None),
        ({"19": "absent", "22": "shows"}, "reproduced", None),
        ({"16": "absent", "19": "absent", "22": "shows"}, "reproduced", "shows on 22; not on 16 or 19\n"),
        ({"22": "shows", "nightly-20261230": "absent"}, "reproduced", "**no longer shows on the nightly**"),
        (
            {"22": "shows", "nightly-20261229": "absent", "nightly-20261230": "unknown"},
            "reproduced",
            "December\n",
        ),
    ],
)
def test_it_writes_only_what_the_report_does_not_say(bot, github, answers, verdict, news):
    number = bot.triaged(
        TITLE, "This works with clang 19 and crashes with clang 22." + COMPILES, by="maintainer"
    )
    finish(bot, answers, verdict)
    assert [news in said for said in github.own_comments(number)] == ([True] if news else [])


def test_it_tells_what_its_answers_rest_on(bot, github):
    number = bot.triaged(TITLE, COMPILES, by="maintainer")
    builds = [
        {"toolchain": "16", "answer": "absent", "why": {"code": "is_the_baseline"}},
        {"toolchain": "19", "answer": "shows", "why": {"code": "crash_is_unmatched"}},
        {"toolchain": "nightly-20261230", "answer": "absent", "day": "2026-12-30"},
    ]
    finish(bot, {}, builds=builds, notes=[{"code": "put_in_a_function"}])
    [said] = github.own_comments(number)
    assert "code:** shows on 19; not on 16 or the nightly of 30 December, each compared with 16\n" in said
    assert "The crash on 19 may be another" in said and "are put into a function" in said


def test_it_tells_of_a_crash_with_another_message(bot, github):
    number = bot.triaged(TITLE, COMPILES, by="maintainer")
    finish(
        bot, {}, builds=[{"toolchain": "19", "answer": "shows", "why": {"code": "crash_has_other_message"}}]
    )
    assert "The crash on 19 may be another" in github.own_comments(number)[0]


@pytest.mark.parametrize(("later", "used"), [([], "clang -c a.c"), (["changed_command"], "clang -O2 -c a.c")])
def test_it_tells_how_its_steps_differ_from_the_reports(bot, github, later, used):
    number = bot.triaged(TITLE, COMPILES, by="maintainer")
    notes = [
        {"code": "command_left_out", "values": {"typed": "ulimit -s 64"}},
        {"code": "variable_unset", "values": {"name": "$FLAGS"}},
        {"code": "command_adapted", "values": {"typed": "cc --sysroot=x -c a.c", "command": "clang -c a.c"}},
        *({"code": code, "values": {"command": "clang -O2 -c a.c"}} for code in later),
    ]
    finish(bot, {"19": "absent", "22": "shows"}, notes=notes)
    [said] = github.own_comments(number)
    assert "`ulimit -s 64` cannot be run here" in said and "does not set `$FLAGS`" in said
    assert f"The rerun used `{used}`\n" in said


@pytest.mark.parametrize(
    ("words", "is_news"), [("", True), ("It may also say that the type is wrong.", False)]
)
def test_another_failure_is_news_unless_the_report_has_it(bot, github, words, is_news):
    number = bot.triaged(TITLE, words + COMPILES, by="maintainer")
    why = note("another_error", event=Observation("22", "error", errors=("the type is wrong",)).told("fails"))
    runs = [{"toolchain": "22", "outcome": "error", "log": "$ clang -c a.c\nerror: the type is wrong"}]
    finish(bot, {"19": "unknown", "22": "unknown"}, "inconclusive", why=why.model_dump(), runs=runs)
    told = (
        "fails (`the type is wrong`), but not as reported. That may be the same problem, another one, or a "
    )
    told += "correct diagnostic\n- The rerun used `clang -c a.c`\n"
    assert [told in said for said in github.own_comments(number)] == [True] * is_news


@pytest.mark.parametrize(("before", "comments"), [(90, 1), (39, 0)])
def test_a_reduced_test_is_news_only_if_it_is_much_smaller(bot, github, before, comments):
    number = bot.triaged(TITLE, COMPILES, by="maintainer")
    finish(
        bot, {}, reduced={"name": "a.c", "text": "x\n" * 40, "command": "clang a.c", "lines_before": before}
    )
    assert len(github.own_comments(number)) == comments


def test_its_news_outlasts_a_later_rerun_and_it_keeps_no_case(bot, github):
    bot.restart(recheck={"enabled": True})
    number = bot.triaged(TITLE, COMPILES, by="maintainer")
    finish(bot, {"19": "absent", "22": "shows"}, runs=[{"toolchain": "22", "outcome": "crash"}])
    github.comment(number, "/reproduce recheck", by="maintainer")
    github.comment(number, "/reproduce good=15 bad=16", by="maintainer")
    bot.settle()
    finish(bot, {}, "not_reproduced", is_table=False)
    triage, refusal, _ = github.own_comments(number)
    assert "shows on 22; not on 19" in triage and "no rerun to recheck" in refusal


def test_it_has_a_weekly_budget(bot, github):
    bot.restart(reproduce={"automatic_runs_per_week": 1})
    for wait, total in ((0, 1), (1, 1), (7, 2)):
        bot.wait(days=wait)
        bot.triaged(TITLE, COMPILES, by="maintainer")
        assert len(github.runs) == total
        if not wait:
            finish(bot, {})


def test_it_yields_to_a_command_and_then_goes_on(bot, github):
    other = bot.triaged(TITLE, COMPILES)
    number = bot.triaged(TITLE, COMPILES, by="maintainer")
    github.comment(other, "/reproduce", by="maintainer")
    bot.wait(minutes=5)
    with bot.engine.connect() as connection:
        assert [run.status for run in find_runs(connection, number=number)] == ["cancelled"]
    assert len(github.runs) == 2
    finish(bot, {})
    bot.wait(minutes=5)
    assert len(github.runs) == 3 and plans(github)[2] == plans(github)[0]


def test_a_cancel_ends_it_and_a_repeated_or_missed_delivery_starts_one_run(bot, github):
    bot.run("catch_up")
    number = github.open_issue(TITLE, COMPILES, by="maintainer")
    missed = github.take_deliveries()
    bot.wait(minutes=15)
    bot.run("catch_up")
    assert len(github.runs) == 1
    bot.receive(*missed)
    github.comment(number, "/reproduce cancel", by="maintainer")
    bot.wait(minutes=5)
    with bot.engine.connect() as connection:
        assert [run.status for run in find_runs(connection, number=number)] == ["cancelled"]


def test_a_dry_run_starts_nothing_and_records_the_plan(bot, github):
    bot.restart(env=github.app_env | {"TRIAGE_RUNNER_REPOSITORY": RUNNERS, "TRIAGE_DRY_RUN": "1"})
    number = bot.triaged(TITLE, COMPILES, by="maintainer")
    with bot.engine.connect() as connection:
        [run] = find_runs(connection, number=number)
    assert (github.runs, run.status, run.plan.attempts[0].commands) == (
        {},
        "rehearsed",
        ["clang -fopenmp -c a.c"],
    )


def test_evaluate_replays_it_on_stored_reports(bot, github, tmp_path, monkeypatch):
    for body in (COMPILES, RUNS, CODE.replace("> 19", "> 99")):
        bot.triaged(TITLE, body)
    (settings := tmp_path / "replay.toml").write_text(
        f'[runner]\nreleases = {[str(release(number)) for number in (19, 22)]}\ncache = "{tmp_path}/cache"\n'
        f'upstream = "{tmp_path}/upstream"\nallowed_origins = []\n'
    )
    monkeypatch.setenv("TRIAGE_CONFIG", str(settings))
    done = run_cli("evaluate", "--reruns", "10", "--json")
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert [one["outcome"] for one in found] == ["no_news", "not_run", "news"]
    assert "shows on 22; not on 19" in found[2]["comment"] and not github.runs
    assert "Of 3 issues, 2 would have been rerun, and 1 would have got news." in done.stderr
