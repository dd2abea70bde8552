"""Small reports that were once misread. Each must give exactly the claims that it makes, and no other."""

import json

import pytest

from bot.model.report import Report
from bot.settings.server import load_settings
from bot.triage.decide import Background, decide
from bot.triage.understand import understand
from tests.support.needs import ROOT

FAULTS = list(map(json.loads, (ROOT / "tests/data/faults.jsonl").read_text(encoding="utf-8").splitlines()))
# Facts that these texts give in words which the reader lacks. It must say nothing in their place.
UNREAD = {910006: {"llvm_versions": {"good": ["17"], "bad": ["18"]}}, 910016: {"slowdown": None}}


def claims(facts):
    return {
        "commits": {(one["sha"][:7], one["role"]) for one in facts["commits"] if one["role"] != "mention"},
        "pulls": {(one["number"], one["role"]) for one in facts["pulls"] if one["role"] != "mention"},
        "hardware": {name.replace(" ", "") for name in (*facts["targets"], *facts["gpus"])},
        "versions": facts["llvm_versions"],
    }


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: f"{fault['number']}-{fault['kind']}")
def test_it_is_read_right(fault):
    report = Report(title=fault["title"], body=fault["body"])
    expected = fault["expect"] | UNREAD.get(fault["number"], {})
    decision = decide(report, understand(report), Background(), load_settings())

    assert claims(decision.facts.model_dump(mode="json")) == claims(expected)
    assert set(decision.topics) == set(fault["topics"])
    assert [kernel.name for kernel in decision.facts.kernels] == expected["kernels"]
    assert (decision.facts.slowdown or 0) == pytest.approx(expected["slowdown"] or 0, rel=0.05)
    assert [
        text for text in fault.get("comment_must_not_contain", ()) if text in (decision.comment or "")
    ] == []
