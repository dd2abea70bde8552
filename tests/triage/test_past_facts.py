"""A past week's facts come from the stored ones, and agree with what the shorter thread said."""

import pytest

from bot.model.decision import Rerun
from bot.model.report import Comment, Report
from bot.triage.missing import missing_facts
from bot.triage.past_facts import facts_before
from bot.triage.understand import Known, understand

SHA = "5d1dc9fa043f8ee239cbc16347025a4f0831e132"


def shown(facts):
    named = (facts.culprits, facts.targets, facts.inferred_targets, facts.llvm_versions)
    return *named, facts.symptom, facts.slowdown, facts.is_regression, facts.has_reproducer


@pytest.mark.parametrize("title", ["[OpenMP] The stencil is slow", "[OpenMP] Regression: a slower stencil"])
@pytest.mark.parametrize(
    "reply",
    [
        f"I bisected it to {SHA}.",
        "This is caused by #91234.",
        f"/triage culprit={SHA} slowdown=2",
        "It took 2.0 s with LLVM 18 and takes 3.0 s with LLVM 19.",
        "Also on gfx90a and on an MI300X.",
        "```c\nint main(void) { return 0; }\n```\n\n```\nclang -fopenmp test.c\n./a.out\n```",
    ],
)
def test_a_later_reply_is_taken_out(title, reply):
    then = Report(title=title, body="See the title.")
    today = then.model_copy(update={"comments": (Comment(id=7, body=reply, maintainer=True),)})
    stored = understand(today).facts
    assert shown(stored) != shown(understand(then).facts)
    before, expected = facts_before(stored, [7], None, None), understand(then).facts
    assert shown(before) == shown(expected)
    # `may_offer` has no places, so a past week may ask for less than it did, but never for more.
    assert set(missing_facts(before, None)) <= set(missing_facts(expected, None))


def test_a_later_rerun_gives_way_to_the_one_before_it():
    report = Report(title="[OpenMP] The stencil is slow")
    first, second = (
        Rerun(verdict="reproduced", ratio=1.2),
        Rerun(verdict="reproduced", ratio=2, first_bad=SHA),
    )
    stored = understand(report, Known(rerun=second)).facts
    assert facts_before(stored, [], second, first) == understand(report, Known(rerun=first)).facts
