"""Whole lives of regressions, with a real runner and real compilers, and a restart before every step."""

import pytest

from bot.digest.sections import compose
from bot.digest.week import Week
from bot.model.clock import now
from bot.model.formats import decode_plan, encode_result
from bot.model.suite import SuitePlan
from bot.runner.job import rerun_for_a_server
from bot.runner.suite.job import compare_for_a_server
from bot.settings.runner import RunnerSettings
from bot.store.culprit_histories import missing_backports
from bot.store.runs import find_runs
from tests.support.needs import need_program
from tests.support.reruns import fence, release

RELEASE = "release/21.x"


class Life:
    def __init__(self, bot, tmp_path):
        need_program("bwrap")
        self.bot, self.github, self.tmp_path = bot, bot.github, tmp_path
        self.releases = [14, 15]

    def report(self, broken_if, more=""):
        source = f"#if {broken_if}\n#error it is broken\n#endif\nint x;"
        self.number = self.bot.triaged(
            "[OpenMP] Valid code is rejected since Clang 15",
            f"This compiles with Clang 14 and fails with Clang 15. {more}\n"
            + fence(source, "c")
            + fence("$ clang -fopenmp -c a.c\na.c:2:2: error: it is broken"),
        )
        self.github.comment(self.number, "/reproduce good=14 bad=15", by="maintainer")
        self.a_day_passes()

    def a_day_passes(self):
        self.bot.wait(hours=25)
        for _ in range(10):
            self.bot.restart(recheck={"enabled": True})
            for kind in ("catch_up", "follow_branches", "recheck"):
                self.bot.run(kind)
            self.bot.clock.shift(1)
            queued = [run for run in self.github.runs.values() if run["status"] == "queued"]
            if not queued:
                return
            self.github.finish_run(queued[0]["id"], result=self.run(queued[0]["inputs"]["plan"]))
        raise AssertionError("the runs never end")

    def run(self, plan):
        folders = [str(release(number)) for number in self.releases]
        settings = RunnerSettings(releases=folders, cache=self.tmp_path / "cache", gpus=[])
        plan = decode_plan(plan)
        run = compare_for_a_server if isinstance(plan, SuitePlan) else rerun_for_a_server
        return encode_result(run(plan, settings))

    def ask(self, query, **more):
        with self.bot.engine.connect() as connection:
            return query(connection, **more)

    @property
    def to_do(self):
        settings = self.bot.settings.config.digest
        digest = self.ask(compose, settings=settings, week=Week.of(now(), settings.zone))
        return [task.kind for task in digest.to_do]

    @property
    def notices(self):
        return [body for body in self.github.own_comments(self.number) if "In two runs" in body]


@pytest.fixture
def life(bot, tmp_path):
    return Life(bot, tmp_path)


def test_from_the_report_to_nothing_left_to_do(life, github):
    github.commit("First")
    culprit = github.commit("[OpenMP] Check more")
    github.cut_branch(RELEASE)
    life.report("__clang_major__ == 15", f"I bisected it to {culprit}.")
    assert any("Reproduced" in body for body in github.own_comments(life.number))
    life.a_day_passes()
    assert (life.to_do, life.notices, len(life.ask(find_runs))) == ([], [], 1)

    github.edit_issue(life.number, body=github.issues[life.number]["body"].replace("== 15", ">= 15"))
    fix = github.commit("[OpenMP] Check less")
    life.releases.append(19)
    life.a_day_passes()
    [notice] = life.notices
    assert "This seems fixed" in notice and "version 19." in notice and "bisect good=19 bad=15" in notice
    assert life.to_do == ["seems_fixed"] and github.issues[life.number]["state"] == "open"
    assert [run.kind for run in life.ask(find_runs)] == ["nightly", "rerun"]

    github.close_issue(life.number, commit=fix)
    life.a_day_passes()
    assert life.to_do == ["backport"]
    [backport] = life.ask(missing_backports)
    assert (backport.branch, backport.numbers) == (RELEASE, (life.number,))
    assert [commit.sha for commit in backport.commits] == [fix]

    github.cherry_pick(fix, RELEASE)
    life.releases.append(22)
    life.a_day_passes()
    life.a_day_passes()
    assert (life.to_do, life.notices) == ([], [notice])
    assert not any("cherry-pick" in body for body in github.own_comments(life.number))


def test_a_fixed_regression_comes_back(life, github):
    life.report("__clang_major__ == 15 || __clang_major__ >= 22")
    github.close_issue(life.number, commit=github.commit("[OpenMP] Check less"))
    life.releases.append(19)
    life.a_day_passes()
    assert (life.to_do, life.notices) == ([], [])

    life.releases.append(22)
    github.fail("POST .*/issues/.*/comments", "lost")
    for _ in range(3):
        life.a_day_passes()
    [notice] = life.notices
    assert "The problem is back" in notice and notice.index("version 22.") < notice.index("version 19.")
    assert life.to_do == ["came_back"] and github.issues[life.number]["state"] == "closed"
    assert github.sent(r"PATCH .*/issues/\d+") == []
