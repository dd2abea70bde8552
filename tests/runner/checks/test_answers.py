"""Answers from given observations, for cases that real compilers do not make on demand."""

import random

import pytest

from bot.model.expectation import (
    Complaint,
    ExpectedCrash,
    ExpectedDiagnostic,
    ExpectedFigure,
    ExpectedHang,
    ExpectedOutput,
    ExpectedSlowdown,
    ReportedOutput,
    as_figure,
)
from bot.model.facts import Crash
from bot.model.plan import Plan
from bot.model.result import KernelFigures
from bot.runner.checks.codegen import judge_codegen
from bot.runner.checks.failure import judge_failure
from bot.runner.checks.host_plugin import as_reported
from bot.runner.checks.observation import Behaviour, Observation
from bot.runner.checks.slowdown import PairedSamples, judge_slowdown, summarize, threshold
from bot.runner.checks.wrong_result import judge_behaviour, without_noise

IN_SEMA = Crash(frames=[f"clang::Sema::{name}" for name in "abcde"])
IN_CODEGEN = Crash(frames=[f"clang::CodeGen::{name}" for name in "abcde"])
ASSERTION = Crash(assertion='Idx < size() && "out of range"')
IN_A_PASS = Crash(assertion=ASSERTION.assertion, pass_name="gvn", stage="optimizer")
BROKEN = Crash(assertion="Broken module found, compilation aborted!")
FATAL = Crash(assertion="Cannot select: f16 = fpow")


@pytest.mark.parametrize(
    ("reported", "seen", "assertions", "state"),
    [
        (None, None, False, "shows"),
        (IN_SEMA, IN_SEMA, False, "shows"),
        (IN_SEMA, IN_CODEGEN, False, "unknown"),
        (Crash(pass_name="gvn"), Crash(pass_name="licm"), False, "unknown"),
        (Crash(pass_name="gvn", stage="optimizer"), IN_SEMA, False, "unknown"),
        (ASSERTION, ASSERTION, True, "shows"),
        (ASSERTION, FATAL, True, "unknown"),
        (ASSERTION, IN_SEMA, False, "shows"),
        (IN_A_PASS, BROKEN, False, "shows"),
        (ASSERTION, BROKEN, False, "unknown"),
        (ASSERTION, FATAL, False, "unknown"),
        (None, Crash(assertion="RV64 target requires an RV64 CPU"), False, "unknown"),
        (Crash(assertion="Out of memory, on a huge array"), Crash(assertion="out of memory"), False, "shows"),
    ],
)
def test_whether_a_crash_is_the_reported_one(reported, seen, assertions, state):
    expect = ExpectedCrash(crash=reported, needs_assertions=reported in (ASSERTION, IN_A_PASS))
    bad = Observation("bad", "crash", crash=seen, assertions=assertions)
    assert judge_failure(expect, bad).state == state


@pytest.mark.parametrize(("assertions", "state"), [(True, "absent"), (False, "unknown")])
def test_only_a_build_with_assertions_clears_an_assertion(assertions, state):
    bad = Observation("bad", "ok", assertions=assertions)
    assert judge_failure(ExpectedCrash(needs_assertions=True), bad).state == state


def test_a_crash_without_assertions_lets_another_such_build_be_cleared():
    expect, passes = ExpectedCrash(needs_assertions=True), Observation("good", "ok", assertions=False)
    for assertions, state in ((False, "absent"), (True, "unknown")):
        assert (
            judge_failure(expect, passes, Observation("bad", "crash", assertions=assertions)).state == state
        )


@pytest.mark.parametrize(
    ("outcome", "log", "state"),
    [
        ("crash", "a.c:1:1: error: invalid", "absent"),
        ("timeout", "a.c:1:1: error: call to undeclared function", "unknown"),
        ("crash", "opt: a.ll:2:17: error: mul constexprs are no longer supported", "unknown"),
    ],
)
def test_a_newer_release_that_rejects_valid_old_code_is_not_cleared(outcome, log, state):
    shown = Observation("15", outcome, compiler="LLVM version 15.0.6")
    seen = Observation("22", "error", compiler="LLVM version 22.1.0", built=False, errors=(log,), log=log)
    expect = ExpectedCrash() if outcome == "crash" else ExpectedHang()
    assert judge_failure(expect, seen, shown).state == state


@pytest.mark.parametrize(("seconds", "state"), [(1, "absent"), (50, "unknown")])
def test_a_hang_is_absent_only_from_a_build_that_is_far_faster(seconds, state):
    seen = Observation("good", "ok", slowest_seconds=seconds)
    assert judge_failure(ExpectedHang(), seen, hang_seconds=60).state == state


@pytest.mark.parametrize(
    ("error", "crash", "state"),
    [
        ("failed to create the LLVM module", Crash(assertion="aborting"), "shows"),
        ("use of undeclared identifier 'x'", None, "unknown"),
        ("use of undeclared identifier 'x'", IN_SEMA, "absent"),
    ],
)
def test_a_quoted_error_clears_a_crash_only_if_it_came_before_the_dump(error, crash, state):
    seen = Observation("bad", "error", built=False, errors=(error,))
    assert judge_failure(ExpectedCrash(crash=crash, errors=[error]), seen).state == state


@pytest.mark.parametrize(("release", "state"), [(15, "unknown"), (22, "absent")])
def test_only_a_newer_release_cures_a_front_end_crash_by_rejecting_the_code(release, state):
    shown = Observation("19", "crash", compiler="clang version 19.1.7", crash=IN_SEMA)
    seen = Observation("", "error", compiler=f"clang version {release}.0.1", built=False, errors=("no",))
    assert judge_failure(ExpectedCrash(), seen, shown).state == state


@pytest.mark.parametrize(("before", "after"), [(None, None), (None, 70), (64, None)])
def test_an_unreadable_figure_is_not_an_unchanged_one(before, after):
    good, bad = ([KernelFigures(name="k", vgprs=count, instructions=9)] for count in (before, after))
    expect = ExpectedFigure(complaints=[Complaint(figure="vgprs")])
    answer = judge_codegen(Plan(), expect, good, bad, identical=False)
    assert (answer.state, answer.reason.code) == ("unknown", "figure_unreadable")


@pytest.mark.parametrize(
    ("factor", "noise", "higher_is_better", "state"),
    [
        (1.1, 0.02, False, "shows"),
        (1 / 1.1, 0.02, True, "shows"),
        (1.1, 0.02, True, "absent"),
        (1.02, 0.01, False, "absent"),
        (1.0, 0.5, False, "unknown"),
    ],
)
def test_timings_against_a_report_of_ten_percent(factor, noise, higher_is_better, state):
    draw = random.Random(1).lognormvariate
    series = PairedSamples(
        "k", "s", higher_is_better, [(draw(0, noise), factor * draw(0, noise)) for _ in range(30)]
    )
    assert judge_slowdown(summarize([series]), threshold(1.1, 1.03))[0].state == state


@pytest.mark.parametrize(
    ("figure", "name", "after", "state"),
    [
        ("occupancy", "k", {"occupancy": 4, "vgprs": 128}, "shows"),
        ("occupancy", "k", {"occupancy": 4}, "unknown"),
        ("occupancy", "k", {"vgprs": 70}, "absent"),
        ("occupancy", "other", {"occupancy": 4}, "absent"),
        ("spills", "k", {"scratch_bytes": 16, "spills": 4}, "shows"),
        ("spills", "k", {"scratch_bytes": 16}, "absent"),
    ],
)
def test_the_reported_figure_must_move_in_the_reported_kernel(figure, name, after, state):
    good = [
        KernelFigures(name=one, vgprs=64, occupancy=8, scratch_bytes=0, spills=0) for one in ("k", "other")
    ]
    bad = [one.model_copy(update=after) if one.name == name else one for one in good]
    expect = ExpectedFigure(kernels=["k"], complaints=[Complaint(figure=figure, grew=figure == "spills")])
    assert judge_codegen(Plan(), expect, good, bad, identical=False).state == state


@pytest.mark.parametrize("expect", [ExpectedSlowdown(), ExpectedCrash(), ExpectedHang(), ExpectedOutput()])
def test_identical_code_does_not_clear_a_program_that_never_ran(expect):
    answer = judge_codegen(
        Plan(), as_figure(expect), [KernelFigures(name="k")], [KernelFigures(name="k")], identical=True
    )
    assert answer.state == "unknown"
    assert str(answer.reason).endswith("the device code is identical")


@pytest.mark.parametrize(("unproven", "state"), [(False, "absent"), (True, "unknown")])
def test_identical_code_clears_a_report_without_a_figure_only_against_a_good_toolchain(unproven, state):
    plan, kernels = Plan(builds={"good_is_unproven": unproven}), [KernelFigures(name="k")]
    assert judge_codegen(plan, ExpectedFigure(), kernels, kernels, identical=True).state == state


def test_a_printed_time_is_no_wrong_result_even_when_it_repeats():
    sides = [Observation("", "ok", behaviours=(Behaviour(0, ("sum 42", f"took {n} ms")),)) for n in (12, 15)]
    assert judge_behaviour(*(without_noise(side, side) for side in sides)).state == "unknown"


@pytest.mark.parametrize(
    ("error", "doubt"), [("cannot convert the first argument", "unclear"), ("bad pragma", "untested")]
)
def test_an_error_that_may_be_the_quoted_one_reworded_is_unclear(error, doubt):
    expect = ExpectedDiagnostic(errors=["no known conversion for the first argument of the call"])
    assert judge_failure(expect, Observation("good", "error", built=False, errors=(error,))).doubt == doubt


def test_another_kernel_does_not_stand_in_for_the_reported_one():
    good, bad = ([KernelFigures(name=name, vgprs=count) for name in "ab"] for count in (60, 70))
    expect = ExpectedFigure(kernels=["k"], complaints=[Complaint(figure="vgprs")])
    for size in (1, 2):
        answer = judge_codegen(Plan(), expect, good[:size], bad[:size], identical=False)
        assert (answer.state, answer.reason.code) == ("unknown", "kernel_not_found")


def test_an_untimed_slowdown_is_told_by_the_applications_kernel_that_got_worse():
    counts = {"cub::Sort<int>": (20, 60), "setup": (54, 20), "lookup": (128, 148)}
    good, bad = ([KernelFigures(name=name, registers=counts[name][at]) for name in counts] for at in (0, 1))
    answer = judge_codegen(
        Plan(hardware={"needs_gpu": True}), as_figure(ExpectedSlowdown()), good, bad, identical=False
    )
    assert str(answer.reason).endswith(
        "lack of a GPU; the registers of lookup went from 128 to 148, which is worse"
    )


def test_a_mode_that_got_worse_short_of_generic_clears_no_report_about_the_mode():
    good, bad = ([KernelFigures(name="k", mode=mode)] for mode in ("spmd", "generic-spmd"))
    expect = ExpectedFigure(complaints=[Complaint(figure="mode")])
    answer = judge_codegen(Plan(), expect, good, bad, identical=False)
    assert (answer.state, str(answer.reason)) == ("unknown", "k fell back from SPMD to generic-SPMD mode")


@pytest.mark.parametrize(
    ("wrong", "right", "printed", "counts"),
    [
        ("0", [], "sum = 0", True),
        ("0", [], "on host: 0\nsum = 42", False),
        ("0", ["4"], "on host: 0\nteams = 1", False),
        ("0", ["42"], "start\nsum = 0", True),
        ("start\ndone", [], "start\n\ndone", True),
        ("start\ndone", [], "start\nin the region\ndone", False),  # the report misses a line
        ("sum = 0", ["sum = 42"], "start\nsum = 0", True),
    ],
)
def test_one_build_on_the_host_plugin_shows_no_output_by_a_part_that_may_be_right(
    wrong, right, printed, counts
):
    said = ReportedOutput(wrong=[wrong], right=right, is_surely_wrong=True)
    seen = Observation("19", "ok", behaviours=(Behaviour(0, tuple(printed.splitlines())),))
    assert bool(as_reported(said, seen, [], is_output=True)) == counts
