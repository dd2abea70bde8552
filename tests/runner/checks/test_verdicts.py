"""Verdicts from given observations, for cases that real compilers do not make on demand."""

import random

import pytest

from bot.model.facts import Crash
from bot.model.plan import Complaint, Plan
from bot.model.result import KernelFigures
from bot.runner.checks.codegen import compare_kernels, judge_codegen
from bot.runner.checks.failure import judge_failure
from bot.runner.checks.observation import Behaviour, Observation
from bot.runner.checks.slowdown import PairedSamples, judge_slowdown, summarize, threshold
from bot.runner.checks.wrong_result import judge_behaviour, without_noise

PASSES = Observation("good", "ok")
IN_SEMA = Crash(frames=[f"clang::Sema::{name}" for name in "abcde"])
IN_CODEGEN = Crash(frames=[f"clang::CodeGen::{name}" for name in "abcde"])
ASSERTION = Crash(assertion='Idx < size() && "out of range"')
FATAL = Crash(assertion="Cannot select: f16 = fpow")


@pytest.mark.parametrize(
    ("reported", "seen", "assertions", "verdict"),
    [
        (None, None, False, "reproduced"),
        (IN_SEMA, IN_SEMA, False, "reproduced"),
        (IN_SEMA, IN_CODEGEN, False, "inconclusive"),
        (Crash(pass_name="gvn"), Crash(pass_name="licm"), False, "inconclusive"),
        (Crash(pass_name="gvn"), IN_SEMA, False, "inconclusive"),
        (ASSERTION, ASSERTION, True, "reproduced"),
        (ASSERTION, FATAL, True, "inconclusive"),
        (ASSERTION, FATAL, False, "reproduced"),
    ],
)
def test_whether_a_crash_is_the_reported_one(reported, seen, assertions, verdict):
    plan = Plan(crash=reported, needs_assertions=reported is ASSERTION)
    bad = Observation("bad", "crash", crash=seen, assertions=assertions)
    assert judge_failure(plan, PASSES, bad).verdict == verdict


@pytest.mark.parametrize(("assertions", "verdict"), [(True, "not_reproduced"), (False, "inconclusive")])
def test_only_a_build_with_assertions_clears_an_assertion(assertions, verdict):
    bad = Observation("bad", "ok", assertions=assertions)
    assert judge_failure(Plan(needs_assertions=True), PASSES, bad).verdict == verdict


@pytest.mark.parametrize(("seconds", "verdict"), [(1, "reproduced"), (50, "inconclusive")])
def test_a_hang_needs_a_good_side_that_is_far_faster(seconds, verdict):
    good = Observation("good", "ok", slowest_seconds=seconds)
    bad = Observation("bad", "timeout", slowest_seconds=60)
    assert judge_failure(Plan(kind="hang"), good, bad).verdict == verdict


@pytest.mark.parametrize(
    ("factor", "noise", "higher_is_better", "verdict"),
    [
        (1.1, 0.02, False, "reproduced"),
        (1 / 1.1, 0.02, True, "reproduced"),
        (1.1, 0.02, True, "not_reproduced"),
        (1.02, 0.01, False, "not_reproduced"),
        (1.0, 0.5, False, "inconclusive"),
    ],
)
def test_timings_against_a_report_of_ten_percent(factor, noise, higher_is_better, verdict):
    draw = random.Random(1).lognormvariate
    series = PairedSamples(
        "k", "s", higher_is_better, [(draw(0, noise), factor * draw(0, noise)) for _ in range(30)]
    )
    assert judge_slowdown(summarize([series]), threshold(1.1, 1.03))[0].verdict == verdict


@pytest.mark.parametrize(
    ("figure", "name", "after", "verdict"),
    [
        ("occupancy", "k", {"occupancy": 4}, "reproduced"),
        ("occupancy", "k", {"vgprs": 70}, "not_reproduced"),
        ("occupancy", "other", {"occupancy": 4}, "not_reproduced"),
        ("spills", "k", {"scratch_bytes": 16, "spills": 4}, "reproduced"),
        ("spills", "k", {"scratch_bytes": 16}, "not_reproduced"),
    ],
)
def test_the_reported_figure_must_move_in_the_reported_kernel(figure, name, after, verdict):
    good = [
        KernelFigures(name=one, vgprs=64, occupancy=8, scratch_bytes=0, spills=0) for one in ("k", "other")
    ]
    bad = [one.model_copy(update=after) if one.name == name else one for one in good]
    plan = Plan(kind="codegen", kernels=["k"], complaints=[Complaint(figure=figure, grew=figure == "spills")])
    assert judge_codegen(plan, bad, compare_kernels(good, bad), identical=False).verdict == verdict


@pytest.mark.parametrize("kind", ["slowdown", "crash", "hang", "wrong_result"])
def test_identical_code_does_not_clear_a_program_that_never_ran(kind):
    finding = judge_codegen(Plan(kind=kind), [KernelFigures(name="k")], [], identical=True)
    assert (finding.verdict, finding.kind) == ("inconclusive", kind)
    assert finding.reason.endswith("the device code is identical")


def test_a_printed_time_is_no_wrong_result_even_when_it_repeats():
    sides = [Observation("", "ok", behaviours=(Behaviour(0, ("sum 42", f"took {n} ms")),)) for n in (12, 15)]
    assert judge_behaviour(*(without_noise(side, side) for side in sides)).verdict == "inconclusive"
