"""The stage and pass behind a compiler's crash, hang or error."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from bot.llvm.crashes import crash_message, read_crash
from bot.llvm.pass_logs import Pass, passes_in_dump
from bot.llvm.pipeline import same_pass
from bot.model.cause import Cause, Stage
from bot.model.expectation import Expectation
from bot.model.notes import Note, note
from bot.runner.build import Build
from bot.runner.causes.command import Invocation, name_of, run
from bot.runner.causes.damage import Damage, inspect_dumps, inspect_with_verifiers
from bot.runner.causes.mlir_passes import explain_in_mlir
from bot.runner.causes.traces import Failure, Trace, tracing
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.check import check

STAGE_OF_TOOL: dict[str, Stage] = {"opt": "optimizer", "llc": "backend"}
_PAST_THE_FRONT_END = re.compile(r"^\d+\.\t(?:Optimizer|Code generation|Per-\w+ optimization)", re.MULTILINE)
_ABOUT_THE_TARGET = re.compile(r"subtarget|\b(?:ABI|CPU)\b|processor|architecture", re.IGNORECASE)
_AT_A_PLACE_IN_THE_SOURCE = re.compile(r"^\d+\.\t\S+:\d+:\d+", re.MULTILINE)


def explain_failure(case: Case, side: Build, failure: Failure, good: BuildSpec | None) -> Cause:
    job, trace = failure.job, failure.trace
    if job.tool == "mlir-opt":
        return explain_in_mlir(case, side, failure)
    if not (job.compiles or job.tool in STAGE_OF_TOOL):
        return _in_another_program(side, failure)
    commands = (tracing(failure.call).shown(side),)
    if not trace.last:
        if job.arguments[:1] == ("-fc1",) and (cause := explain_in_mlir(case, side, failure)).pass_name:
            return cause
        reads_source = job.compiles and "ir" not in job.values_of("-x")
        if reads_source and not _PAST_THE_FRONT_END.search(trace.said):
            if case.expect.kind == "crash" and _needs_no_source(side, failure):
                return Cause(evidence=(note("fails_on_an_empty_file"),), commands=commands)
            return Cause(stage="frontend", evidence=(note("fails_before_any_pass"),), commands=commands)
        stage: Stage | None = "backend" if _is_in_the_back_end(side, failure) else None
        return Cause(stage=stage, evidence=(note("fails_outside_any_pass"),), commands=commands)

    inspection = inspect_dumps(side, failure)
    if not inspection.damage:
        verified = inspect_with_verifiers(side, case.expect, failure)
        if verified.damage and good and _good_side_fails_too(case, good, failure, verified.damage):
            verified = replace(verified, damage=None)
        inspection = replace(verified, is_sound=verified.is_sound or inspection.is_sound)
    if inspection.damage:
        return _damaged(side, failure, inspection.damage)

    stage = stage_of_pass(failure.job, trace.last)
    if doubt := _doubt(case, failure, trace.last):
        # A compiler that went on after an error may have reported it in any stage.
        is_sure = job.tool in STAGE_OF_TOOL or (case.expect.kind == "crash" and trace.last.is_legacy)
        if not is_sure:
            stage = "backend" if case.expect.kind == "crash" and _is_in_the_back_end(side, failure) else None
        return Cause(stage=stage, evidence=(doubt,), commands=commands)
    name = name_of(side, trace.last)
    event = note("is_stuck_in" if case.expect.kind == "hang" else "dies_in", name=name)
    if reported := _another_reported_pass(case.expect, trace):
        # The report's own crash may be in another stage, unless the program has only one.
        evidence = (event, note("reported_in_another_pass", name=reported))
        return Cause(stage=STAGE_OF_TOOL.get(job.tool), evidence=evidence, commands=commands)
    if not inspection.is_sound:
        return Cause(stage=stage, evidence=(event, note("input_is_unverified")), commands=commands)
    return Cause(stage=stage, pass_name=name, evidence=(event, note("input_is_valid")), commands=commands)


def _needs_no_source(side: Build, failure: Failure) -> bool:
    """clang sets the back end up before any pass, and its stack dump then looks like the front end's."""
    job = failure.job
    if _AT_A_PLACE_IN_THE_SOURCE.search(failure.trace.said):
        return False
    source = job.input_file or job.arguments[-1]
    empty = side.hand_in(f"empty{PurePosixPath(source).suffix}", b"")
    job = replace(job, arguments=tuple(empty if one == source else one for one in job.arguments))
    return run(side, job.writing("output")).status == failure.trace.status


def _another_reported_pass(expect: Expectation, trace: Trace) -> str | None:
    """The pass of the report's stack dump, if this build dies in another."""
    reported = expect.crash.pass_name if expect.crash else None
    # clang -cc1 prints no dump for a fatal error. A legacy pass has the same title in both places.
    running = passes_in_dump(trace.said) or [one for one in [trace.last] if one and one.is_legacy]
    if not (reported and running) or Pass(reported).is_messenger or running[-1].is_messenger:
        return None
    return None if same_pass(reported, running[-1].name) else reported


def _is_in_the_back_end(side: Build, failure: Failure) -> bool:
    """For a failure outside any pass. If opt can read llc's input, llc failed after reading it."""
    job = failure.job
    if job.tool != "llc":
        return bool(re.search(r"^\d+\.\tCode generation", failure.trace.said, re.MULTILINE))
    reading = ("-passes=verify", "-disable-output", job.input_file or "-")
    return bool(job.input_file or job.stdin) and run(side, replace(job, tool="opt", arguments=reading)).ok


def stage_of_pass(job: Invocation, ran: Pass) -> Stage:
    return STAGE_OF_TOOL.get(job.tool) or ("backend" if ran.is_legacy else "optimizer")


def _doubt(case: Case, failure: Failure, last: Pass) -> Note | None:
    """Why the pass that began last may not be the one that failed."""
    trace = failure.trace
    if case.expect.kind == "hang":
        if not trace.is_stuck:
            return note("no_pass_is_stuck")
    elif trace.status < 128 and not read_crash(trace.said):
        return note("error_does_not_stop")
    message = crash_message(trace.said)
    if last.is_legacy and message and _ABOUT_THE_TARGET.search(message[1]) and not trace.has_machine_code:
        return note("target_is_refused")
    if last.is_legacy and "Stack dump:" in trace.said:
        is_running = last.name in [one.name for one in passes_in_dump(trace.said)]
    elif last.is_legacy:
        is_running = "Executing Pass" in trace.steps.splitlines()[-1]
    else:
        # After LCSSA come the analyses of a whole group of loop passes.
        is_running = "Code generation" not in trace.said and (
            last.name != "LCSSAPass" or "LCSSA" in trace.said
        )
    return None if is_running and not last.is_messenger else note("fails_outside_any_pass")


def _damaged(side: Build, failure: Failure, damage: Damage) -> Cause:
    commands = (damage.shown_by.shown(side),)
    if damage.from_the_start and "ir" in failure.job.values_of("-x"):
        return Cause(evidence=(note("input_is_broken", complaint=damage.complaint),), commands=commands)
    if damage.from_the_start:
        evidence = note("broken_from_the_start", complaint=damage.complaint)
        return Cause(stage="frontend", evidence=(evidence,), commands=commands)
    if not damage.by or damage.by.is_messenger:
        evidence = note("broken_by_an_unknown_pass", complaint=damage.complaint)
        return Cause(stage=STAGE_OF_TOOL.get(failure.job.tool), evidence=(evidence,), commands=commands)
    name, last = name_of(side, damage.by), failure.trace.last
    told = [note("broken_by", name=name, complaint=damage.complaint)]
    if last and last.name != damage.by.name and not last.is_messenger:
        told.append(note("only_the_messenger", name=name_of(side, last)))
    return Cause(
        stage=stage_of_pass(failure.job, damage.by), pass_name=name, evidence=tuple(told), commands=commands
    )


def _good_side_fails_too(case: Case, good: BuildSpec, failure: Failure, damage: Damage) -> bool:
    """Some back ends never satisfy the machine verifier, and it then says the same on the good side."""
    if not damage.complaint.startswith("Bad machine code"):
        return False
    flags = failure.call.plus_llvm("-verify-machineinstrs").arguments[len(failure.call.arguments) :]
    seen = check(case, replace(good, flags=(*good.flags, *flags))).seen
    case.bench.seconds_left()  # a check that ran out of time says nothing
    return any(one.crash and one.crash.assertion == damage.complaint for one in seen)


def _in_another_program(side: Build, failure: Failure) -> Cause:
    """A linker runs the optimizer and the back end too, and only its stack dump tells of them."""
    program = failure.job.typed.split()[0]
    passes, commands = passes_in_dump(failure.trace.said), (failure.call.shown(side),)
    if not passes or passes[-1].is_messenger:
        return Cause(evidence=(note("fails_in_another_program", program=program),), commands=commands)
    evidence = (note("dies_in", name=passes[-1].name), note("input_is_unverified"))
    return Cause(stage=stage_of_pass(failure.job, passes[-1]), evidence=evidence, commands=commands)
