"""When a rerun is checked again, and what is made of it. The runner's answers are scripted."""

import random
import re

import pytest

from bot.digest.sections import compose
from bot.digest.week import Week
from bot.model.clock import now
from bot.model.formats import decode_plan, encode_result
from bot.model.plan import File, Plan, Sources
from bot.model.result import Offer, Result, Run
from bot.model.suite import CaseChange, KeptCase, Recheck, SuiteResult
from bot.store.cases import cases_of, recheck_findings, rechecked_case
from bot.store.kept_cases import keep_from_a_file
from bot.store.runs import find_runs, latest_reruns
from tests.support.harness import BODY, STEPS

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]

ON = {"enabled": True}


def banner(major):
    return f"clang version {major}.1.0" if isinstance(major, int) else major


def name(major):
    return str(major) if isinstance(major, int) else "newest"


class Runner:
    def __init__(self, bot):
        self.bot, self.github, self.newest = bot, bot.github, 19
        bot.restart(recheck=ON)

    @property
    def queued(self):
        return [run for run in self.github.runs.values() if run["status"] == "queued"]

    def approve(self, number=None, bad=19, good=18, options=""):
        self.number = number or self.bot.triaged(body=BODY + STEPS)
        self.approval = self.command(f"/reproduce {options}")
        self.finish("reproduced", ("good", good), ("bad", bad))
        return self.number

    def command(self, text, by="maintainer"):
        comment = self.github.comment(self.number, text, by=by)
        self.bot.settle()
        return comment

    def finish(self, verdict, *builds):
        runs = [
            Run(toolchain=name(one), compiler=banner(one), role=role, outcome="ok") for role, one in builds
        ]
        newest = Offer(toolchain=name(self.newest), compiler=banner(self.newest))
        result = Result(
            verdict=verdict, kind="slowdown", reason="measured", ratio=1.5, runs=runs, newest=newest
        )
        self.end(result)

    def end(self, result):
        [run] = self.queued
        self.bot.clock.shift(1)
        self.github.finish_run(run["id"], result=encode_result(result))
        self.bot.settle()

    @property
    def plan(self):
        [run] = self.queued
        return decode_plan(run["inputs"]["plan"])

    def answer(self, state="unknown", twice=True, **more):
        """For every case. As a runner does, it runs again what is not the settled answer."""
        cases = [
            CaseChange(
                number=case.number,
                change="same",
                recheck=Recheck(answer=state, is_confirmed=twice and state != case.settled, **more),
            )
            for case in self.plan.cases
        ]
        compilers = banner(18), banner(self.newest)
        self.end(SuiteResult(good="18", bad=name(self.newest), compilers=compilers, cases=cases))

    def gets(self, newest, answers=True):
        """And a day passes, after which the server asks what the runner has."""
        self.newest = newest
        self.bot.wait(hours=25)
        self.bot.run("recheck")
        if answers and self.queued and not self.plan.cases:
            self.answer()

    def ask(self, query, *arguments, **more):
        with self.bot.engine.connect() as connection:
            return query(connection, *arguments, **more)

    @property
    def state(self):
        found = self.ask(recheck_findings, [self.number]).get(self.number)
        return found.state if found else "shows"

    @property
    def notices(self):
        return [body for body in self.github.own_comments(self.number) if "In two runs" in body]

    @property
    def last_reply(self):
        return self.github.own_comments(self.number)[-1]


@pytest.fixture
def runner(bot):
    return Runner(bot)


@pytest.fixture
def kept(runner):
    runner.approve()
    return runner


@pytest.mark.parametrize("how", ["off", "dry run", "too old", "dismissed"])
def test_nothing_starts(kept, bot, github, how):
    if how == "off":
        bot.restart()
    elif how == "dry run":
        env = github.app_env | {"TRIAGE_RUNNER_REPOSITORY": "llvm/triage-runners", "TRIAGE_DRY_RUN": "1"}
        bot.restart(env, recheck=ON)
    elif how == "too old":
        bot.restart(recheck=ON | {"keep_days": 1})
    else:
        github.close_issue(kept.number, reason="not_planned")
    kept.gets(20)
    assert len(github.runs) == 1


def test_the_runners_are_asked_once_a_day_and_that_leaves_no_run(kept, bot, github):
    bot.run("recheck")
    assert kept.queued == []
    kept.gets(19, answers=False)
    assert kept.plan.cases == ()
    kept.answer()
    bot.wait(hours=12)
    bot.run("recheck")
    assert (len(github.runs), len(kept.ask(find_runs))) == (2, 1)


def test_a_runner_too_old_for_rechecks_changes_nothing(kept, github):
    kept.gets(20)
    refusal = '{"verdict": "cannot_run", "kind": "crash", "reason": "upgrade the runner"}'
    github.finish_run(kept.queued[0]["id"], result=refusal)
    kept.bot.settle()
    assert (kept.queued, kept.state) == ([], "shows")


@pytest.mark.parametrize("answer", ["unknown", "shows", "absent"])
def test_one_run_changes_nothing_and_its_build_is_not_tried_again(kept, answer):
    kept.gets(20)
    kept.answer(answer, twice=False)
    kept.gets(20)
    assert (kept.queued, kept.state, kept.notices) == ([], "shows", [])


def test_each_change_is_told_once_and_the_approved_result_stands(kept):
    for newest, answer, state, told in [
        (20, "absent", "gone", 1),
        (21, "absent", "gone", 1),
        (22, "shows", "back", 2),
        (23, "shows", "back", 2),
    ]:
        kept.gets(newest)
        kept.answer(answer)
        assert (kept.queued, kept.state, len(kept.notices)) == ([], state, told)
    kept.gets(24)
    kept.answer("absent")
    assert kept.ask(latest_reruns, [kept.number])[kept.number].verdict == "reproduced"


def test_every_rerun_is_a_case_and_every_build_an_observation(kept):
    kept.gets(20)
    kept.answer("absent", ratio=1.1)
    kept.command("/reproduce good=17 bad=18")
    kept.finish("not_reproduced", ("bad", 18))
    first, second = kept.ask(cases_of, kept.number)
    assert [(one.compiler, one.answer, one.figures.ratio) for one in first.observations] == [
        (banner(18), "absent", None),
        (banner(19), "shows", 1.5),
        (banner(20), "absent", 1.1),
    ]
    assert [(one.toolchain, one.answer) for one in second.observations] == [("18", "absent")]
    assert (first.case.is_rechecked, second.case.is_rechecked) == (True, False)


def test_a_toolchain_from_before_the_problem_clears_nothing(runner):
    runner.approve(bad="clang version 23.0.0git")
    runner.gets(22)
    assert runner.queued == []
    runner.command("/reproduce recheck")
    runner.answer("absent")
    assert runner.state == "shows"


def test_nightly_builds_are_ordered_by_their_commits(runner, github):
    older, bad, newer = (f"clang version 23.0.0git (https://x {github.commit(name)})" for name in "abc")
    runner.approve(bad=bad)
    runner.gets(older)
    assert runner.queued == []
    runner.gets(newer)
    runner.answer("absent")
    assert runner.state == "gone"


def test_a_closed_issue_is_back_only_on_a_toolchain_that_has_its_fix(kept, github):
    github.tags["llvmorg-20.1.0"] = github.commit("Before")
    github.tags["llvmorg-21.1.0"] = fix = github.commit("The fix")
    github.close_issue(kept.number, commit=fix)
    kept.gets(20)
    kept.answer("shows")
    assert (kept.queued, kept.notices) == ([], [])
    kept.gets(21)
    kept.answer("shows")
    [notice] = kept.notices
    assert "in spite of its fix" in notice and fix in notice and kept.state == "back"


def test_what_a_rerun_has_said_is_not_said_again(runner):
    runner.newest = 20
    runner.approve(good=20)
    runner.answer("absent")
    assert (runner.state, runner.notices) == ("gone", [])
    runner.approve(runner.number, good=20)
    assert (runner.queued, runner.state) == ([], "gone")


def test_a_problem_that_the_approved_run_saw_go_can_come_back(runner):
    runner.newest = 21
    runner.approve(good=20)
    runner.answer("shows")
    [notice] = runner.notices
    assert "is back" in notice and "absent with `clang version 20.1.0`" in notice


def test_what_was_found_of_one_reproducer_is_not_said_of_another(kept, github):
    kept.gets(20)
    kept.answer("absent")
    github.edit_issue(kept.number, body=BODY + STEPS.replace("return 0", "return 1"))
    kept.bot.wait(minutes=5)
    kept.approve(kept.number)
    assert kept.state == "shows"
    kept.answer("shows")
    assert (kept.queued, len(kept.notices)) == ([], 1)


def test_of_many_builds_that_agree_only_the_first_and_the_last_are_stored(kept):
    for newest in range(20, 25):
        kept.gets(newest)
        kept.answer("shows")
    [case] = kept.ask(cases_of, kept.number)
    assert [one.toolchain for one in case.observations] == ["18", "19", "20", "24"]


@pytest.mark.parametrize("is_error", [True, False])
def test_the_notice_says_when_an_error_took_the_problems_place(kept, is_error):
    kept.gets(20)
    kept.answer("absent", ends_in_error=is_error)
    assert ("now end in an error" in kept.notices[0]) == is_error


def test_the_offered_bisection_begins_where_it_last_showed_and_keeps_the_flags(runner):
    runner.approve(options='bad-flags="-O3 -g"')
    for newest, answer in [(20, "shows"), (22, "absent")]:
        runner.gets(newest)
        runner.answer(answer)
    runner.command(re.search("`(/reproduce bisect.*?)`", runner.notices[0])[1])
    plan = decode_plan(runner.queued[0]["inputs"]["plan"])
    assert (plan.builds.good, plan.builds.bad, plan.builds.good_flags, plan.builds.bad_flags) == (
        "22",
        "20",
        *[("-O3", "-g")] * 2,
    )


@pytest.mark.parametrize("is_upstream", [True, False])
def test_only_upstream_commits_are_offered_for_bisection(runner, github, is_upstream):
    old = github.commit("Old") if is_upstream else "a1" * 20
    new = github.commit("New")
    runner.approve(bad=f"clang version 19.1.7 (https://packager.example {old})")
    runner.gets(f"clang version 23.0.0git (https://x {new})")
    runner.answer("absent")
    assert (f"bisect good={new} bad={old}`" in runner.notices[0]) == is_upstream


def test_a_failing_look_up_holds_up_no_result(runner, bot, github):
    good, bad = (f"clang version 23.0.0git (https://x {github.commit(name)})" for name in "ab")
    github.fail("GET .*/compare/.*", "502", times=100)
    runner.approve(good=good, bad=bad)
    assert "Reproduced" in runner.last_reply and github.sent("GET .*/compare/.*")


def test_a_commit_that_only_the_result_names_is_never_built(runner, github):
    runner.number = runner.bot.triaged(body=BODY + STEPS)
    runner.command("/reproduce")
    runs = [Run(toolchain=github.commit("Mine", branch=None), compiler=banner(19), role="bad", outcome="ok")]
    result = Result(verdict="reproduced", kind="slowdown", reason="measured", runs=runs)
    github.finish_run(runner.queued[0]["id"], result=encode_result(result))
    runner.gets(20)
    assert (len(github.runs), runner.ask(rechecked_case, runner.number)) == (1, None)


def test_a_recheck_that_runs_out_of_time_uses_up_the_budget(kept, bot, github):
    bot.restart(recheck=ON | {"runs_per_week": 2})
    for _ in range(2):
        kept.gets(20)
        [run] = kept.queued
        github.start_run(run["id"])
        bot.settle()
        github.finish_run(run["id"], "timed_out")
        bot.settle()
    kept.gets(20)
    assert kept.queued == []


def test_a_recheck_yields_to_a_command_for_other_runners(runner, bot):
    pools = [{"name": one, "labels": ["self-hosted", one]} for one in ("amd", "nvidia")]
    bot.restart(recheck=ON, reproduce={"runners": pools})
    runner.approve(options="runner=amd")
    runner.gets(20)
    [recheck] = runner.queued
    runner.number = bot.triaged(body=BODY + STEPS)
    runner.command("/reproduce runner=nvidia")
    assert recheck["conclusion"] == "cancelled"


@pytest.mark.parametrize(
    "request_", ["POST .*/dispatches", "GET .*/issues/.*/comments", "POST .*/issues/.*/comments"]
)
def test_a_rate_limit_only_delays_the_run_and_the_notice(kept, bot, github, request_):
    kept.gets(20, answers=False)
    github.fail(request_, "429")
    for _ in range(2):
        kept.answer("absent")
        bot.restart(recheck=ON)
        bot.wait(minutes=30)
    assert (len(github.runs), len(kept.notices), bot.failures()) == (3, 1, [])


def test_one_run_takes_all_issues_and_the_weekly_budget_holds(runner, bot):
    bot.restart(recheck=ON | {"runs_per_week": 2})
    numbers = {runner.approve() for _ in range(3)}
    for newest in (20, 21):
        runner.gets(newest)
        assert runner.plan.numbers == numbers
        runner.answer("shows")
    runner.gets(22)
    assert runner.queued == []
    bot.wait(days=5)
    runner.gets(22)
    assert (runner.plan.numbers, runner.plan.since) == (numbers, "21")


def keep_large_cases(engine, sizes):
    with engine.begin() as connection:
        for number, size in sizes.items():
            text = File(name="a.ll", text=random.Random(number).randbytes(size).hex())
            plan = Plan(sources=Sources(files=[text]))
            keep_from_a_file(connection, KeptCase(number=number, title="Large", plan=plan), now())


def test_cases_are_split_to_fit_the_workflows_input_and_one_that_never_fits_stops_nothing(runner, engine):
    keep_large_cases(engine, {100: 80_000, 101: 15_000, 102: 15_000, 103: 15_000})
    runner.gets(20)
    batches = []
    while runner.queued:
        batches.append(sorted(runner.plan.numbers))
        runner.answer()
    assert batches == [[101, 102], [103]]


def test_a_build_that_gave_no_answer_is_passed_over_for_three_days(runner, engine):
    keep_large_cases(engine, {101: 10})
    runner.gets(20)
    runner.answer()
    starts = []
    for newest in range(21, 25):
        runner.gets(newest)
        starts.append(runner.plan.since)
        unknown = [CaseChange(number=101, change="unknown")]
        runner.end(SuiteResult(good="20", bad=str(newest), compilers=("", banner(newest)), cases=unknown))
    assert starts == ["20", "20", "20", "23"]


def test_cases_that_the_time_limit_cut_off_come_next_and_from_their_own_last_build(runner, engine):
    keep_large_cases(engine, {101: 10, 102: 10})
    runner.gets(20)
    runner.answer()
    runner.gets(21)
    only = [CaseChange(number=number, change="same") for number in (101, 999)]
    runner.end(SuiteResult(good="20", bad="21", compilers=(banner(20), banner(21)), cases=only))
    assert (runner.plan.numbers, runner.plan.since) == ({102}, "20")


@pytest.mark.parametrize("how", ["cancel", "delete the issue"])
def test_a_withdrawal_stops_a_comparison_and_a_deletion_leaves_no_copy(kept, bot, github, how):
    kept.gets(20)
    [run] = kept.queued
    kept.command("/reproduce cancel") if how == "cancel" else github.remove_issue(kept.number)
    bot.settle()
    assert run["conclusion"] == "cancelled"
    assert ("return 0" in str(kept.ask(find_runs, kind="nightly"))) == (how == "cancel")


def test_a_recheck_yields_to_a_command_and_uses_nobodys_limit(kept, bot):
    bot.restart(recheck=ON, reproduce={"runs_per_issue_per_day": 1, "runs_per_person_per_day": 1})
    kept.gets(20)
    [second] = kept.queued
    asked = kept.command("/reproduce")
    assert second["conclusion"] == "cancelled"
    bot.run("recheck")
    assert [run["inputs"]["request_id"] for run in kept.queued] == [f"{kept.number}-{asked}"]


@pytest.mark.parametrize("hears", [True, False])
@pytest.mark.parametrize(
    "how", ["cancel", "delete the command", "edit it away", "make it a cancel", "delete the issue"]
)
def test_a_withdrawal_ends_it_even_if_its_webhook_is_lost(kept, bot, github, how, hears):
    {
        "cancel": lambda: github.comment(kept.number, "/reproduce cancel", by="maintainer"),
        "delete the command": lambda: github.delete_comment(kept.approval),
        "edit it away": lambda: github.edit_comment(kept.approval, "Never mind."),
        "make it a cancel": lambda: github.edit_comment(kept.approval, "/reproduce cancel"),
        "delete the issue": lambda: github.remove_issue(kept.number),
    }[how]()
    bot.settle(hears=hears)
    kept.gets(20)
    assert not any(decode_plan(run["inputs"]["plan"]).cases for run in list(github.runs.values())[1:])
    left = [one.case.is_rechecked for one in kept.ask(cases_of, kept.number)]
    assert left == ([] if how == "delete the issue" else [False])
    assert not any("Nothing was run" in body for body in github.own_comments(kept.number))


def test_a_cancel_stops_a_recheck_under_way_but_a_strangers_does_not(kept):
    kept.command("/reproduce cancel", by="stranger")
    kept.gets(20)
    assert kept.plan.numbers == {kept.number}
    kept.command("/reproduce cancel")
    kept.gets(21)
    assert (kept.queued, kept.notices) == ([], [])


def test_a_person_can_ask_for_one_while_they_are_off(kept, bot, github):
    bot.restart()
    github.edit_issue(kept.number, body=BODY + STEPS.replace("return 0", "return 1"))
    kept.newest = 20
    kept.command("/reproduce recheck")
    assert "Recheck queued" in kept.last_reply
    assert "return 0" in kept.plan.cases[0].plan.sources.files[0].text
    kept.answer("absent")
    assert "**The problem does not show** in two runs" in github.own_comments(kept.number)[-2]
    assert (kept.state, len(kept.notices)) == ("gone", 1)


def test_a_recheck_needs_a_kept_rerun_and_takes_no_options(runner, bot, github):
    runner.number = bot.triaged(body=BODY + STEPS)
    runner.command("/reproduce recheck")
    assert "there is no rerun to recheck" in runner.last_reply
    runner.command("/reproduce recheck bad=20")
    assert "takes no options" in runner.last_reply and github.runs == {}


def test_a_new_rerun_does_not_move_the_comeback(kept, bot):
    for newest, answer in ((20, "absent"), (21, "shows")):
        kept.gets(newest)
        kept.answer(answer)
    before = kept.ask(recheck_findings, [kept.number])
    bot.wait(days=8)
    kept.approve(kept.number, bad=22, good=20)
    assert kept.ask(recheck_findings, [kept.number]) == before


def test_another_reproducer_gets_its_own_notice(kept, bot, github):
    kept.gets(20)
    kept.answer("absent")
    github.edit_issue(kept.number, body=BODY + STEPS.replace("return 0", "return 1"))
    bot.wait(minutes=5)
    kept.approve(kept.number)
    kept.answer("absent")
    assert len(kept.notices) == 2


def breaks(runner, day):
    """The queued run finds that its cases broke on that day's nightly."""
    cases = [CaseChange(number=number, change="broke") for number in runner.plan.numbers]
    good, bad = (f"nightly-2026010{one}" for one in (day - 1, day))
    runner.end(SuiteResult(good=good, bad=bad, compilers=(banner(23), banner(23)), cases=cases))


def changes_on_main(runner):
    settings = runner.bot.settings.config.digest
    digest = runner.ask(compose, settings, Week.of(now(), settings.zone))
    return [one.bad for one in digest.changed_on_main.items]


def test_a_change_on_main_is_told_once_though_it_is_found_again(kept):
    kept.gets(20)
    breaks(kept, 3)
    kept.command("/reproduce recheck")
    breaks(kept, 3)
    assert changes_on_main(kept) == ["nightly-20260103"]
    kept.newest = 20
    kept.approve(kept.number)
    breaks(kept, 3)
    assert changes_on_main(kept) == ["nightly-20260103"]


def test_a_runner_that_lags_takes_no_case_back_to_an_older_build(kept):
    kept.gets(20)
    breaks(kept, 3)
    kept.command("/reproduce recheck")
    breaks(kept, 2)
    kept.gets(24)
    assert (kept.plan.since, changes_on_main(kept)) == ("nightly-20260103", ["nightly-20260103"])
