import pytest

from bot.digest.formats import render_digest
from bot.model.decision import Match
from tests.digest.stories import CULPRIT, FIX, SLOWER, settings_with


def tasks(digest):
    return [(task.kind, [issue.number for issue in task.issues]) for task in digest.to_do]


@pytest.fixture
def busy(story):
    story.issue(1, body=f"Bisected to {CULPRIT}.", opened=-20, closed=3)
    story.course(1)
    story.issue(2, opened=-40, closed=-30)
    story.recheck(2, "back", on=2)
    story.issue(3, context={"similar": [Match(number=2, score=1, linked=True, reasons=(), recurrence=True)]})
    story.issue(4, SLOWER, opened=-40)
    story.recheck(4, "gone", on=2)
    story.issue(5, body=f"Bisected to {CULPRIT[:8]}.", opened=-3)
    story.issue(6, body="The regression was introduced by #200000.")
    return story


def test_each_kind_of_task_in_order_for_its_week_and_topic(busy):
    every = [
        ("backport", [1]),
        ("came_back", [2]),
        ("recurrence", [3]),
        ("seems_fixed", [4]),
        ("shared_culprit", [5, 6]),
    ]
    assert tasks(busy.digest()) == every
    assert tasks(busy.digest(topic="openmp")) == [("seems_fixed", [4])]
    assert tasks(busy.digest("2025-W10")) == [("shared_culprit", [1, 5])]
    busy.course(1, backported=True)
    assert tasks(busy.digest()) == every[1:]


@pytest.mark.parametrize("form", ["md", "html", "txt"])
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_it_comes_first_and_its_command_is_real_except_where_github_would_obey_it(busy, form):
    text = render_digest(busy.digest(), form, settings_with())
    assert text.lower().index("to do") < text.lower().index("new regressions")
    assert f"cherry-pick {FIX}" in text and "release/20.x" in text
    assert ("/cherry-pick" in text) == (form != "md")
    backport = text[text.index("Backport") : text.index("milestone")]
    assert "Mind the pressure" in backport and "[AMDGPU] llc crashes" in backport
    to_do = text[: text.lower().index("new regressions")]
    assert "milestone" in to_do and to_do.count("LLVM 22") == 2 and "/issues/4" in to_do


def test_a_new_task_is_a_reason_to_write_and_an_old_one_is_not(story):
    story.issue(1, opened=-60, closed=-50)
    story.course(1)
    assert not story.digest().empty
    assert story.digest("2025-W12").empty and tasks(story.digest("2025-W12")) == [("backport", [1])]
