"""The real model on real reports."""

import json

import pytest

from bot.model.report import Report
from bot.readers.files import read_files
from bot.store.database import open_database
from bot.triage.understand import understand
from tests.support.embedding import history_with, real_model
from tests.support.needs import CASES, shared

# Every eighth report of the history, which keeps the embedding to seconds.
STRIDE = 8


@pytest.fixture(scope="module")
def cases():
    rows = [json.loads(line) for line in CASES.open(encoding="utf-8")]
    return [row for row in rows if row["related"] and {"openmp", "cuda", "amdgpu"} & set(row["topics"])]


@pytest.fixture(scope="module")
def history(tmp_path_factory, cases):
    engine = open_database(f"sqlite:///{tmp_path_factory.mktemp('history')}/triage.sqlite")
    history = history_with(engine, real_model())
    history.add(list(read_files([shared("data/history.jsonl")]))[::STRIDE])
    history.add([*map(filed, cases), seed("issue-53936"), seed("pull-112765")])
    return history


def filed(case):
    return Report(number=case["number"], title=case["title"], body=case["body"])


def seed(name):
    return next(read_files([shared(f"seeds/{name}.txt")]))


def similar(history, report):
    return history.similar(report, understand(report))


def test_gpu_regressions_find_their_related_reports(history, cases):
    stored = {case["number"] for case in cases}
    found, posted = [], []
    for case in cases:
        if older := {number for number in stored & set(case["related"]) if number < case["number"]}:
            right = [match for match in similar(history, filed(case)) if match.number in older]
            found.append(bool(right))
            posted.append(any(match.linked for match in right))
    assert len(found) >= 8
    assert sum(found) >= 0.85 * len(found)
    assert sum(posted) >= 0.6 * len(found)


def test_an_offload_slowdown_finds_the_earlier_one_but_shares_no_cause_with_it(history):
    best = similar(history, seed("issue-60300"))[0]
    assert (best.number, best.linked) == (53936, False)


def test_a_slowdown_finds_the_change_that_touched_the_same_thing(history):
    report = Report(
        title="[AMDGPU] Small kernels are 15% slower since LLVM 19",
        body="On gfx1100 our waveslot limited kernels lose time in VGPR deallocation (MSG_DEALLOC_VGPRS).",
    )
    assert [match.number for match in history.related_changes(report, understand(report))] == [112765]
    other = seed("issue-56063").model_copy(update={"number": None})
    assert history.related_changes(other, understand(other)) == []


def test_a_shared_tag_links_nothing_with_embeddings_either(history):
    report = Report(title="[NVPTX] Document the intrinsics for barriers", body="The guide leaves them out.")
    assert not any(match.linked for match in similar(history, report))
