"""Five real reports, through the command and through the webhook."""

import json

import pytest

from bot.api import read_files
from tests.support.cli import run_cli
from tests.support.embedding import real_model
from tests.support.needs import shared

GPU_LABELS = {"openmp": "openmp", "cuda": "cuda", "amdgpu": "backend:AMDGPU", "performance": "performance"}
TOPICS = {
    "issue-60300": {"openmp", "amdgpu", "performance"},
    "issue-53936": {"openmp", "performance"},
    "issue-56063": {"cuda", "performance"},
    "issue-110693": {"amdgpu", "performance"},
    "pull-112765": {"amdgpu", "performance"},
}
IN_THE_COMMENT = {
    "issue-60300": ["1.67×", "5d1dc9fa", "gfx906", "einspline_spo_omp<float>::multi_evaluate_vgh"],
    "issue-53936": ["good LLVM 12; bad LLVM 14", "numbers", "a reproducer"],
    "issue-56063": ["1.48×", "0af3e6a2", "sm_70", "V100"],
    "issue-110693": ["1.13×", "PR 93526"],
}


def analyze(seed):
    done = run_cli("analyze", shared(f"seeds/{seed}.txt"), "--json")
    assert done.returncode == 0
    decision = json.loads(done.stdout)
    assert set(decision["topics"]) == TOPICS[seed]
    return decision


def roles(facts):
    return {commit["sha"][:8]: commit["role"] for commit in facts["commits"]}


def test_a_bisected_slowdown_in_an_application():
    facts = analyze("issue-60300")["facts"]
    assert roles(facts) == {"5d1dc9fa": "culprit", "6f526b60": "external"}
    assert facts["targets"] == ["gfx906"]
    assert facts["kernels"][0]["name"] == "qmcplusplus::einspline_spo_omp<float>::multi_evaluate_vgh"
    assert (facts["slowdown"], facts["has_reproducer"]) == (1.668, True)


def test_a_slowdown_without_numbers():
    decision = analyze("issue-53936")
    assert decision["facts"]["llvm_versions"] == {"good": ["12"], "bad": ["14"]}
    assert decision["facts"]["slowdown"] is None
    assert decision["missing"] == ["numbers", "reproducer"]


def test_measured_times_win_over_the_percentage():
    facts = analyze("issue-56063")["facts"]
    assert roles(facts)["0af3e6a2"] == "culprit"
    assert (facts["targets"], facts["gpus"]) == (["sm_70"], ["V100"])
    assert (facts["slowdown"], facts["has_reproducer"]) == (1.476, True)


def test_a_series_with_a_step():
    facts = analyze("issue-110693")["facts"]
    assert {pull["number"]: pull["role"] for pull in facts["pulls"]}[93526] == "culprit"
    assert (roles(facts)["06176293"], roles(facts)["ac0f64f0"]) == ("good", "bad")
    assert facts["slowdown"] == pytest.approx(1.13, abs=0.005)


def test_a_diff_holds_no_commits_or_kernels():
    decision = analyze("pull-112765")
    assert (decision["kind"], decision["facts"]["commits"], decision["facts"]["kernels"]) == ("pull", [], [])


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_through_the_webhook(bot, github):
    real_model()
    bot.triaged("[clang-format] Braces move after a comment", "Formatting this function moves its brace.")
    bot.triaged("LLDB hangs on attach", "Attaching to a stopped process never returns.")
    github.merge_pull("[AMDGPU] Restrict a combine", number=93526)
    for seed in sorted(IN_THE_COMMENT, key=lambda name: int(name.partition("-")[2])):
        [report] = read_files([shared(f"seeds/{seed}.txt")])
        number = bot.triaged(report.title, report.body, number=report.number)

        assert set(github.labels_on(number)) == {"new issue", *(GPU_LABELS[topic] for topic in TOPICS[seed])}
        [comment] = github.own_comments(number)
        assert [text for text in IN_THE_COMMENT[seed] if text not in comment] == []
        assert len(comment.splitlines()) <= 22
    assert "[#53936]" not in github.own_comments(60300)[0]  # alike, but with no cause in common
