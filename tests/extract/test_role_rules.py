"""Each rule for roles decides its own example, when the whole reader reads it."""

import pytest

from bot.extract import roles
from bot.extract.performance.build_labels import build_label_of
from bot.model.report import Report
from bot.triage.understand import understand

RULES = (*roles.PAIR_RULES, *roles.CLAUSE_RULES, *roles.SENTENCE_RULES, *roles.FIGURE_RULES)
X, Y = "a1b2c3d4e5f6", "f6e5d4c3b2a1"


@pytest.fixture
def deciders(monkeypatch):
    """The rule that decided each mention, by kind and in the order in which the reader asked."""
    by_kind, first_answer = {}, roles.first_answer

    def recorded(mention):
        answers = by_kind.setdefault(mention.kind, [])
        place = len(answers)  # A rule may ask the judge again, and that answer comes back first.
        rule, claim = first_answer(mention)
        answers.insert(place, rule)
        return rule, claim

    build_label_of.cache_clear()  # A cached label would not reach the judge.
    monkeypatch.setattr(roles, "first_answer", recorded)
    return by_kind


def role_in(facts, kind):
    if kind == "change":
        [commit] = [commit for commit in facts.commits if commit.sha == X]
        return commit.guess or commit.role
    if kind == "release":
        return next(
            (side for side in ("good", "bad") if "19" in getattr(facts.llvm_versions, side)), "mention"
        )
    [timing] = facts.timings
    return "good" if timing.before == 2 else "bad"


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_decides_its_example(rule, deciders):
    text, role = rule.example.split(" => ")
    kind = "change" if "X" in text else "release" if "LLVM 19" in text else "figure"
    facts = understand(Report(title="A report", body=text.replace("X", X).replace("Y", Y))).facts
    comes_second = -1 < text.find("Y") < text.find("X")
    assert deciders[kind][comes_second] is rule
    assert role_in(facts, kind) == role


def test_no_two_rules_have_one_name():
    assert len({rule.name for rule in RULES}) == len(RULES)
