"""Runs every case in tests/extract/cases/*.toml. docs/development.md describes the format."""

import tomllib

import pytest

from bot.model.report import Report
from bot.triage.topics.weights import HOLDS, weigh_topics
from bot.triage.understand import understand
from tests.support.needs import ROOT


def cases():
    for path in sorted((ROOT / "tests/extract/cases").glob("*.toml")):
        for number, case in enumerate(tomllib.loads(path.read_text(encoding="utf-8"))["case"], start=1):
            yield pytest.param(case, id=f"{path.stem}-{number}")


def result_of(case):
    comments = [{"id": number, **comment} for number, comment in enumerate(case.get("comments", []), start=1)]
    given = {key: value for key, value in case.items() if key not in ("expect", "culprit_paths")}
    report = Report.model_validate({"title": "A report", **given, "comments": comments})
    reading = understand(report)
    facts = reading.facts
    topics = weigh_topics(reading.document, facts, case.get("culprit_paths", ()))
    return facts.model_dump(mode="json") | {
        "topics": [topic.name for topic in topics if topic.confidence >= HOLDS],
        "commits": [f"{commit.sha[:7]} {commit.role}" for commit in facts.commits],
        "pulls": [f"{pull.number} {pull.role}" for pull in facts.pulls],
        "kernels": [kernel.name for kernel in facts.kernels],
        "good": list(facts.llvm_versions.good),
        "bad": list(facts.llvm_versions.bad),
    }


def cut_to(expected, actual):
    """The part of the result that the case speaks of. TOML has no null, so `false` stands for it."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: cut_to(value, actual[key]) for key, value in expected.items()}
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return [cut_to(*pair) for pair in zip(expected, actual, strict=True)]
    if isinstance(expected, float) and actual == pytest.approx(expected, rel=0.005):
        return expected
    return False if actual is None else actual


@pytest.mark.parametrize("case", list(cases()))
def test_case(case):
    assert case["expect"]
    assert cut_to(case["expect"], result_of(case)) == case["expect"], case.get("body") or case["title"]
