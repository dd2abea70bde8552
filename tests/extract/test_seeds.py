"""Five real reports, as LLVM's mailing lists carried them."""

import pytest

from bot.reading import read_report
from bot.reports.files import read_files
from tests.support.needs import shared


def read(name):
    [report] = read_files([shared(f"seeds/{name}.txt")])
    reading = read_report(report)
    return {topic.name: topic.confidence for topic in reading.topics}, reading.facts


def roles(facts):
    return {commit.sha[:8]: commit.role for commit in facts.commits}


def test_an_openmp_kernel_that_slowed_down_on_amdgpu():
    topics, facts = read("issue-60300")
    assert list(topics) == ["openmp", "amdgpu", "performance"]
    assert roles(facts) == {"5d1dc9fa": "culprit", "6f526b60": "external"}
    assert facts.commits[1].repository == "ye-luo/miniqmc"
    assert facts.targets == ("gfx906",)
    assert [kernel.name for kernel in facts.kernels] == [
        "qmcplusplus::einspline_spo_omp<float>::multi_evaluate_vgh"
    ]
    assert facts.slowdown == pytest.approx(1.668, abs=0.001)
    assert facts.has_reproducer


def test_a_regression_without_numbers_that_compares_with_cuda():
    topics, facts = read("issue-53936")
    assert list(topics) == ["openmp", "performance"]
    assert (facts.llvm_versions.good, facts.llvm_versions.bad) == (("12",), ("14",))
    assert (facts.symptom, facts.slowdown, facts.has_reproducer) == ("slowdown", None, False)


def test_measured_times_win_over_the_percentage_given_for_them():
    topics, facts = read("issue-56063")
    assert list(topics) == ["cuda", "performance"]
    assert roles(facts) == {"0af3e6a2": "culprit"}
    assert (facts.targets, facts.gpus) == (("sm_70",), ("V100",))
    assert facts.slowdown == pytest.approx(1.476, abs=0.001)
    assert facts.has_reproducer


def test_a_series_of_commits_and_a_blamed_pull_request():
    topics, facts = read("issue-110693")
    assert list(topics) == ["amdgpu", "performance"]
    assert facts.pull_numbers("culprit") == [93526]
    assert roles(facts) == {"06176293": "good", "ac0f64f0": "bad"}
    assert facts.slowdown == pytest.approx(1.13, abs=0.005)


def test_a_pull_request_whose_diff_holds_no_facts():
    topics, facts = read("pull-112765")
    assert list(topics) == ["amdgpu", "performance"]
    assert topics["performance"] >= 0.8
    assert (facts.commits, facts.kernels) == ((), ())
