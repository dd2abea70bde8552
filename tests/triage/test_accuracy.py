"""The reader's scores on real reports. Raise a floor when a change earns it."""

import json
import re

import pytest

from bot.model.facts import READER_VERSION
from bot.model.report import Report
from bot.triage.understand import understand
from tests.releases.facts import digests
from tests.releases.release import FOLDER
from tests.support.needs import CASES

# Precision and recall.
FLOORS = {
    "topics": (0.99, 0.98),
    "commits": (0.99, 0.99),
    "roles": (0.93, 0.93),
    "hardware": (0.98, 0.97),
    "kernels": (0.94, 0.94),
    "releases": (0.94, 0.92),
    "slowdown": (0.97, 0.97),
}


@pytest.fixture(scope="module")
def read_cases():
    cases = [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()]
    readings = [understand(Report(title=case["title"], body=case["body"])) for case in cases]
    return [
        (
            case["expect"] | {"topics": case["topics"]},
            reading.facts.model_dump(mode="json") | {"topics": reading.topic_names},
        )
        for case, reading in zip(cases, readings, strict=True)
    ]


def claims(facts, kind):
    return {
        "topics": facts["topics"],
        "commits": [commit["sha"][:7].lower() for commit in facts["commits"]],
        "roles": [(commit["sha"][:7].lower(), commit["role"]) for commit in facts["commits"]],
        "hardware": [re.sub(r"\W", "", name).lower() for name in facts["targets"]],
        "kernels": facts["kernels"],
        "releases": [(side, name) for side in ("good", "bad") for name in facts["llvm_versions"][side]],
        "slowdown": [facts["slowdown"]] if facts["slowdown"] else [],
    }[kind]


def agrees(kind, expected, found):
    if kind == "kernels":
        return any(expected in name or name in expected for name in found.values())
    if kind == "slowdown":
        return found == pytest.approx(expected, rel=0.05)
    return expected == found


@pytest.mark.parametrize("kind", FLOORS)
def test_precision_and_recall_do_not_drop(read_cases, kind):
    is_right, is_found = [], []
    for wanted, read in read_cases:
        expected, found = claims(wanted, kind), claims(read, kind)
        is_right += [any(agrees(kind, one, other) for one in expected) for other in found]
        is_found += [any(agrees(kind, one, other) for other in found) for one in expected]
    precision, recall = sum(is_right) / len(is_right), sum(is_found) / len(is_found)
    print(f"{kind}: precision {precision:.3f}, recall {recall:.3f}")
    assert precision >= FLOORS[kind][0]
    assert recall >= FLOORS[kind][1]


def test_facts_differ_from_a_releases_only_under_a_higher_reader_version():
    """Otherwise an upgrade would not read the stored reports again."""
    recorded = {path.parent.name: json.loads(path.read_text()) for path in FOLDER.glob("*/facts.json")}
    assert recorded
    today = digests(CASES)
    for commit, then in recorded.items():
        common = today.keys() & then["digests"].keys()
        assert common
        changed = sorted(case for case in common if today[case] != then["digests"][case])
        lowest = then["reader_version"] + bool(changed)
        assert lowest <= READER_VERSION, (
            f"raise READER_VERSION to {lowest}: {commit} read {changed} otherwise"
        )
