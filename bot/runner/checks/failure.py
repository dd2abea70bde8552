"""Crashes, errors and hangs. One build is enough to look for them."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from bot.llvm.crash_match import (
    is_out_of_memory,
    is_repeat,
    is_telling,
    match,
    message_of,
    same_message,
    shared_frames,
)
from bot.llvm.diagnostics import is_internal_error, is_set_up_error, same_error
from bot.llvm.pipeline import runs_before, stage_of
from bot.model.expectation import Expectation
from bot.model.facts import Crash
from bot.model.notes import Note, note
from bot.runner.build import Build
from bot.runner.checks.answer import Answer, absent, obstructed, shows, unknown
from bot.runner.checks.case import Case
from bot.runner.checks.observation import Observation
from bot.runner.checks.steps import gpu_turn, observe
from bot.runner.device.device_code import build_device_code

_NO_USABLE_SDK = re.compile(
    r"""cannot\ find\ (?:ROCm|HIP|CUDA|libdevice) | no\ library\ 'libomptarget-
      | '(?:hip/\w+|cuda\w*|omp)\.h'\ file\ not\ found
      | __clang_(?:cuda|hip)_\w+\.h:\d+:\d+:\ (?:fatal\ )?error
      | is\ supported\ by\ CUDA\ versions | ptxas\ fatal.*gpu-name
      | cannot\ determine\ \w+\ architecture""",
    re.VERBOSE,
)
# A compiler stops with these on purpose, for input that it does not support.
_REFUSAL = re.compile(
    r"requires?\b|not (?:yet )?(?:support|implement|recognized|available)|unsupported|unimplemented"
    r"|unknown|unrecognized|invalid (?:\w+ )?(?:cpu|abi|target|feature|arch)|doesn't support|only support",
    re.IGNORECASE,
)
_UNREADABLE_IR = re.compile(r"(?:\.ll|(?:opt|llc): <stdin>):\d+:\d+: error:")
# A report that cuts this message short leaves the node open.
_ANY_NODE = re.compile(r"Cannot select\W*(?:[\w,]+ =\W*)?")
# A crash that depends on where memory happens to lie strikes only now and then.
_CRASH_TRIES, _CRASH_SECONDS = 12, 5
# Crashes that are this many ahead of clean runs, or behind them, settle which is usual. A crash that
# strikes in one run of three gets this far ahead less than once in a hundred reruns.
_CLEAR_LEAD = 7
# A build with damaged memory may spin in this many runs, and crash in the next.
_SPINS = 3
# A close count gets this many times the tries and the time.
_PATIENCE = 4
# A build that needs this share of the time allowed to a hang is merely a little faster.
_NEARLY_HUNG = 0.25
# Two messages that are this much alike may be one error, as two releases word it.
_AKIN = 0.5


def check_failure(case: Case, sides: Sequence[Build]) -> Answer:
    expect, gpu, side, disclosures = case.expect, case.plan.hardware, sides[-1], list[Note]()
    # Past an assertion that is compiled out, a build may crash by luck, which is too little.
    must_be_usual = expect.needs_assertions and not side.assertions and not case.shown
    with gpu_turn(side.bench):
        tries = _tries(case, side, must_be_usual)
    seen = min(tries, key=lambda one: (not _dies(one), not one.outlasted))
    number = tries.index(seen) + 1
    if _dies(seen) and (spin := next((one for one in tries if one.outlasted), None)):
        disclosures.append(note("crashes_or_spins", spin=spin.blockage))
    elif _dies(seen) and number > 1:
        disclosures.append(note("crash_comes_and_goes", side=side.label, tries=number))
    # When time runs out first, crashes must outnumber clean runs by half.
    is_luck = must_be_usual and _dies(seen) and _lead(tries) < min(len(tries) / 5, _CLEAR_LEAD)
    if gpu.vendor and not gpu.needs_gpu and seen.outcome == "error" and _NO_USABLE_SDK.search(seen.log):
        seen = build_device_code(case, [side], disclosures)[0].observation
    answer = judge_failure(expect, seen, case.shown, side.bench.settings.limits.hang_seconds)
    if is_luck and answer.state == "shows":
        answer = unknown(note("crash_is_luck", event=answer.reason))
    return replace(answer, runs=[side.describe(seen)], seen=[seen], disclosures=disclosures)


def _tries(case: Case, side: Build, must_be_usual: bool) -> list[Observation]:
    """One run of the steps. A crash gets more, until it is settled, for as long as they are cheap."""
    patience = _PATIENCE if must_be_usual else 1
    tries, deadline = [], time.monotonic() + _CRASH_SECONDS * patience
    for _ in range(_CRASH_TRIES * patience):
        tries.append(seen := observe(side, case))
        is_settled = abs(_lead(tries)) >= _CLEAR_LEAD if must_be_usual else _dies(seen)
        # A plan has many guesses, so one that passes at once is given up.
        is_bad_guess = (case.attempt.change or case.tries_once) and not case.shown and not _dies(tries[0])
        is_over = seen.obstacle or is_bad_guess or time.monotonic() > deadline
        if not case.shown and len(tries) <= _SPINS and all(one.outlasted for one in tries):
            is_over = False
        if is_settled or is_over or case.expect.kind != "crash":
            break
        side.reset()
    return tries


def _lead(tries: Sequence[Observation]) -> int:
    """The number of crashes minus the number of clean runs."""
    return sum(1 if _dies(one) else -1 for one in tries if not one.outlasted)


def _dies(seen: Observation) -> bool:
    return seen.outcome == "crash" or seen.program_died


def judge_failure(
    expect: Expectation, seen: Observation, shown: Observation | None = None, hang_seconds: float = 60
) -> Answer:
    """`shown` is what a build that has the problem did, if one is known."""
    if seen.obstacle:
        return obstructed(seen)
    may_be_the_program = expect.kind == "crash" and (expect.runs_program or not expect.crash)
    if seen.outcome == "crash" or (may_be_the_program and seen.program_died):
        return _judge_crash(expect, seen, shown)
    if expect.kind == "hang" and seen.outcome == "timeout":
        return shows(note("still_running", side=seen.label, seconds=seen.slowest_seconds))
    if seen.outcome == "error" and (answer := _judge_error(expect, seen, shown)):
        return answer
    if expect.kind == "hang" and seen.slowest_seconds > _NEARLY_HUNG * hang_seconds:
        return unknown(note("nearly_hangs", side=seen.label, seconds=seen.slowest_seconds))
    if expect.needs_assertions and not seen.assertions and (shown is None or shown.assertions):
        return unknown(note("has_no_assertions", outcome=seen.summary), "untested")
    return absent(seen.summary)


def _judge_crash(expect: Expectation, seen: Observation, shown: Observation | None) -> Answer:
    event = seen.summary if seen.outcome == "crash" else seen.told("program_dies")
    wanted, crash = expect.crash or Crash(), seen.crash or Crash()
    if _ANY_NODE.fullmatch(wanted.assertion or "") and _ANY_NODE.match(crash.assertion or ""):
        wanted = wanted.model_copy(update={"assertion": crash.assertion})
    # A fatal error is printed as an error too, but errors are compared more loosely than crashes.
    has_messages = message_of(wanted) and message_of(crash)
    has_error = not has_messages and _has_reported_error(expect, seen, internal=True)
    if not (has_error or _has_message(wanted, crash)):
        if seen.outcome == "crash" and (seen.unknown_processor or _REFUSAL.search(crash.assertion or "")):
            return unknown(seen.told("cannot_take_input"), "untested")
        if expect.kind not in ("crash", "error"):
            return unknown(note("crash_is_not_the_problem", event=event))
    compiled_out = expect.needs_assertions and not seen.assertions
    likeness = "same" if has_error else match(wanted, crash, compiled_out=compiled_out)
    if likeness == "different":
        # Where the report's message was seen word for word, another message is surely another fault.
        is_another = crash.assertion and shown and shown.crash and _has_message(wanted, shown.crash)
        why = note("not_as_reported", event=event, how=_difference(wanted, crash))
        return unknown(why, "untested" if is_another else "unclear")
    is_rerun = shown and shown.compiler == seen.compiler
    if is_rerun and shown and shown.crash and seen.crash and not is_repeat(shown.crash, seen.crash):
        return unknown(note("crash_moved", event=event))
    if likeness == "same":
        is_as_quoted = has_error or not message_of(crash) or _has_message(wanted, crash)
        return shows(event if is_as_quoted else note("crash_has_other_message", event=event), "crash")
    if not (lacking := _unmatched(wanted, crash, compiled_out=compiled_out)):
        if any(map(is_internal_error, expect.errors)):  # then that is the report's signature
            return unknown(note("not_as_reported", event=event, how=note("crash_lacks_message")))
        return shows(event, "crash")
    if not compiled_out and (how := _speaks_against(wanted, crash)):
        return unknown(note("not_as_reported", event=event, how=how))
    return shows(
        note("crash_is_unmatched", event=event, alike=_in_common(wanted, crash), parts=lacking), "crash"
    )


def _unmatched(wanted: Crash, seen: Crash, *, compiled_out: bool) -> Note | None:
    """The parts of the report's signature, for a crash that has none of them."""
    parts = {
        "its_assertion" if compiled_out else "its_message": message_of(wanted),
        "its_pass": wanted.pass_name,
        "its_top_frames" if shared_frames(wanted, seen) else "its_stack": wanted.frames,
    }
    notes = [note(code) for code, part in parts.items() if part]
    return reduce(lambda first, second: note("either", first=first, second=second), notes) if notes else None


def _in_common(wanted: Crash, seen: Crash) -> Note:
    if shared_frames(wanted, seen):
        return note("below_reported_frames")
    is_one_stage = stage_of(wanted) and stage_of(wanted) == stage_of(seen)
    return note("in_reported_stage" if is_one_stage else "on_reported_code")


def _speaks_against(wanted: Crash, seen: Crash) -> Note | None:
    """For a build that would print the reported message, and a crash that `match` cannot place."""
    # Where memory runs out is chance.
    if message_of(wanted) and not (message_of(seen) or is_out_of_memory(wanted)):
        return note("crash_lacks_message")
    if shared_frames(wanted, seen):
        return None
    if message_of(seen):
        return note("crash_with_message")
    is_later = runs_before(wanted, seen) and stage_of(wanted) != stage_of(seen)
    if is_later and stage_of(wanted) == "ir_generation":  # invalid IR crashes whatever reads it first
        return None
    return note("crash_in_later_stage" if is_later else "crash_shares_nothing")


def _has_message(wanted: Crash, seen: Crash) -> bool:
    return bool(wanted.assertion and seen.assertion and same_message(wanted.assertion, seen.assertion))


def _difference(wanted: Crash, seen: Crash) -> Note:
    """For two crashes that `match` calls different."""
    if message_of(seen) and message_of(wanted) and not _has_message(wanted, seen):
        return note("crash_with_message")
    if seen.pass_name:
        return note("crash_in_pass", name=seen.pass_name)
    if runs_before(seen, wanted):
        return note("crash_in_earlier_stage")
    return note("crash_in_frame", name=seen.frames[0]) if seen.frames else note("crash_elsewhere")


def _judge_error(expect: Expectation, seen: Observation, shown: Observation | None) -> Answer | None:
    """None when the error is one that a build without the problem gives too."""
    is_quoted = _has_reported_error(expect, seen)
    if expect.kind == "error" and is_quoted:
        return shows(seen.told("fails"))
    if seen.unknown_processor or any(map(is_set_up_error, seen.errors)):
        return unknown(seen.told("cannot_take_input"), "untested")
    if expect.kind == "error":
        if not expect.errors:
            return shows(seen.told("fails"))
        may_be_reworded = any(same_error(one, other, _AKIN) for one in expect.errors for other in seen.errors)
        if may_be_reworded:
            return unknown(seen.told("fails_otherwise"), "unclear")
        return unknown(_another_error(expect, seen) or seen.told("fails_otherwise"), "untested")
    if expect.kind == "crash" and _has_reported_error(expect, seen, internal=True):
        return shows(seen.told("fails_as_quoted"), "error")
    if seen.built:
        return unknown(seen.told("program_fails"))
    if any(map(is_internal_error, seen.errors)):
        return unknown(_another_error(expect, seen) or seen.summary, "untested")
    died_after_it = shown and shown.outcome == "crash" and _has_reported_error(expect, shown)
    if is_quoted and (expect.crash or died_after_it):  # the diagnostics that came before the crash
        return None
    if is_quoted:  # with no dump in the report, this error may be what it calls a crash
        return unknown(seen.told("fails_as_quoted"))
    return None if shown and _rightly_rejects(seen, shown) else unknown(seen.summary, "untested")


def _another_error(expect: Expectation, seen: Observation) -> Note | None:
    """Where it or the reported failure is the compiler's own. An ordinary one may be due to our set-up."""
    is_internal = any(map(is_internal_error, (*expect.errors, *seen.errors)))
    is_too_old = re.search(r"not yet implemented|Could not parse", seen.signature)
    if not (expect.crash or expect.errors) or not is_internal or is_too_old:
        return None
    return note("another_error", event=seen.told("fails"))


def _rightly_rejects(seen: Observation, shown: Observation) -> bool:
    """Whether the code is invalid, rather than too new for this build. Then a diagnostic is the cure."""
    if shown.errors and any(same_error(one, other) for one in shown.errors for other in seen.errors):
        return True
    # Newer releases also reject code that was valid, and a hang or a crash of opt may name no pass.
    may_be_valid = (
        shown.outcome == "timeout"
        or (shown.crash and shown.crash.pass_name)
        or _UNREADABLE_IR.search(seen.log)
    )
    return not may_be_valid and 0 < shown.release < seen.release


def _has_reported_error(expect: Expectation, seen: Observation, *, internal: bool = False) -> bool:
    errors = [error for error in seen.errors if not internal or is_internal_error(error)]
    # A verifier ends with the same line whatever it found.
    quoted = [*filter(is_telling, expect.errors)] or expect.errors
    return any(same_error(reported, error) for reported in quoted for error in errors)
