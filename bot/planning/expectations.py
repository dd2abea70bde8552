"""What a rerun looks for, given what the report says and what it offers to run."""

import re
from collections.abc import Sequence
from typing import Any

from bot.llvm.processors import first_target
from bot.model.expectation import (
    Expectation,
    ExpectedCrash,
    ExpectedDiagnostic,
    ExpectedFigure,
    ExpectedHang,
    ExpectedOutput,
    ExpectedSlowdown,
)
from bot.model.facts import Facts, Source
from bot.model.rerun_facts import RerunFacts
from bot.planning.recipes.languages import has_main
from bot.planning.recipes.statements import purpose_of


def choose_expectation(
    facts: Facts, said: RerunFacts, sources: Sequence[Source], statements: Sequence[str]
) -> Expectation:
    on_gpu = bool(
        first_target([*facts.targets, *facts.inferred_targets])
        or re.search("amdgcn|nvptx", " ".join(facts.triples))
        or any(one.language in ("cuda", "hip") for one in sources)
    )
    shows_a_run = "program" in map(purpose_of, statements)
    complaints = said.complaints if on_gpu else ()
    about_a_figure = any(complaint.in_title for complaint in complaints) and not facts.slowdown
    shared: dict[str, Any] = {"errors": said.errors, "kernels": said.kernels}
    if on_gpu and (said.kind is None or (facts.symptom == "slowdown" and about_a_figure)):
        return ExpectedFigure(**shared, complaints=complaints)
    if said.kind == "crash":
        runs = _program_crashes(facts, said, sources, shows_a_run=shows_a_run, on_gpu=on_gpu)
        needs_assertions = said.is_assertion and not runs
        shared["printed"] = said.printed if runs else None
        return ExpectedCrash(**shared, crash=said.crash, runs_program=runs, needs_assertions=needs_assertions)
    if said.kind == "error":
        return ExpectedDiagnostic(**shared, crash=said.crash)
    if said.kind is None and not shows_a_run:
        return ExpectedCrash(**shared, is_guess=True)
    shared["runs_program"] = facts.symptom != "slow_compile"
    if said.kind == "slowdown":
        return ExpectedSlowdown(**shared, **_ratios(facts), complaints=complaints)
    shared["printed"] = said.printed if on_gpu or shows_a_run else None
    if said.kind != "hang":
        return ExpectedOutput(**shared)
    if sources and not (shows_a_run or facts.reproducer.repositories or any(map(has_main, sources))):
        shared["runs_program"] = False
    return ExpectedHang(**shared)


def _program_crashes(
    facts: Facts, said: RerunFacts, sources: Sequence[Source], *, shows_a_run: bool, on_gpu: bool
) -> bool:
    """Whether it is the compiled program that crashes, and not the compiler."""
    if facts.reproducer.crash_command or (facts.crash and facts.crash.pass_name):
        return False
    is_a_program = any(map(has_main, sources))
    could_run = is_a_program or not sources or facts.reproducer.repositories
    # A title may also say that a pass is "run".
    if shows_a_run or (said.is_at_run_time and could_run):
        return True
    return is_a_program and not (said.is_assertion or said.errors or on_gpu or said.blames_the_compiler)


def _ratios(facts: Facts) -> dict[str, Any]:
    timings = [one for one in facts.timings if one.ratio > 1]
    of_kernels = [one.ratio for one in timings if one.scope == "kernel"]
    of_application = any(one.scope != "kernel" and one.before for one in timings)
    return {
        "ratio": facts.slowdown or None,
        "kernel_ratio": next(iter(of_kernels), None),
        "ratio_is_a_kernels": facts.slowdown in of_kernels and not of_application,
    }
