"""The releases around a culprit that the runner cannot build."""

import pytest

from bot.model.report import Report
from bot.model.rerun_options import Options
from bot.planning.planner import make_plan
from bot.triage.understand import understand
from tests.support.reruns import fence, plan_for

CULPRIT = "A regression caused by 0af3e6a22da2."


def body(release):
    return CULPRIT + fence(f"#if __clang_major__ >= {release}\n#error no\n#endif\nint x;", "c")


@pytest.mark.parametrize(("release", "verdict"), [(19, "reproduced"), (99, "inconclusive")])
def test_the_nearest_releases_stand_in_as_weaker_evidence(reproduce, release, verdict):
    """The report was filed between the branches of 18 and 19."""
    result = reproduce("Fails to compile", body(release))
    assert (result.verdict, [run.toolchain for run in result.runs]) == (verdict, ["15", "19"])
    assert "weaker evidence" in result.reason


def test_without_those_releases_the_reply_names_them(reproduce, configure):
    result = reproduce("Fails to compile", body(19), configure(releases=[]))
    assert (result.verdict, "toolchains install 18 19" in result.reason) == ("cannot_run", True)


def test_commits_that_a_maintainer_names_have_no_stand_ins():
    assert plan_for("Fails to compile", body(19), good="abcdef0", bad="abcdef1").builds.around is None


@pytest.mark.parametrize(("number", "around"), [(55000, (14, 15)), (110000, (19, 20)), (7, None)])
def test_a_mail_without_a_date_is_dated_by_its_number(number, around):
    report = Report(title="Fails to compile", body=body(19), number=number)
    assert make_plan(report, understand(report).facts, Options()).builds.around == around
