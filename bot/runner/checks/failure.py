"""Verdicts on crashes, errors and hangs."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

from bot.llvm.diagnostics import is_set_up_error, same_error
from bot.model.facts import Crash
from bot.model.plan import Plan
from bot.runner.checks.finding import Finding, not_reproduced, reproduced
from bot.runner.checks.observation import Observation
from bot.runner.checks.wrong_result import judge_behaviour

# A release build's stack names only exported functions, so a short one proves nothing.
_ENOUGH_FRAMES = 5
_IN_THE_PARSER = re.compile(r"clang::(?:Parser|Preprocessor|Sema)::")
# A good side that needs this share of the time allowed to a hang is merely a little faster.
_NEARLY_HUNG = 0.25


def judge_failure(plan: Plan, good: Observation | None, bad: Observation) -> Finding:
    """Without `good`, whether `bad` alone does what was reported."""
    for side in filter(None, (bad, good)):
        if side.obstacle:
            return Finding("cannot_run", plan.kind, f"on {side.label}, {side.obstacle}")
    if bad.outcome == "crash" and plan.kind != "crash":
        if good and good.outcome != "crash":
            return reproduced("crash", f"{bad.label} crashes{_colon(bad)}; {_summary(good)}")
        return Finding("inconclusive", plan.kind, f"{bad.label} crashes, which is not what was reported")
    if plan.kind == "wrong_result":
        return judge_behaviour(good, bad)

    finding = _judge_alone(plan, bad)
    if not (good and finding.shows):
        return finding
    if _judge_alone(plan, good).shows:
        return replace(finding, verdict="inconclusive", reason=f"{finding.reason}; but so does {good.label}")
    if plan.kind == "hang" and good.slowest_seconds > _NEARLY_HUNG * bad.slowest_seconds:
        reason = f"{finding.reason}; but {good.label} needs {good.slowest_seconds:.0f} s itself"
        return Finding("inconclusive", "hang", reason)
    tested = not any(map(is_set_up_error, good.errors))
    return replace(finding, reason=f"{finding.reason}; {_summary(good)}", good_was_tested=tested)


def _judge_alone(plan: Plan, side: Observation) -> Finding:
    if plan.kind == "error" and side.outcome == "error":
        return _judge_error(plan, side)
    if plan.kind == "hang" and side.outcome == "timeout":
        return reproduced("hang", f"{side.label} is still running after {side.slowest_seconds:.0f} s")
    may_be_the_program = plan.runs_program or not plan.crash
    if plan.kind == "crash" and (side.outcome == "crash" or (may_be_the_program and side.program_died)):
        event = f"{side.label} crashes" if side.outcome == "crash" else f"the program dies with {side.label}"
        compiled_out = plan.needs_assertions and not side.assertions
        if difference := _plain_difference(plan.crash, side.crash, compiled_out=compiled_out):
            return Finding("inconclusive", "crash", f"{event}, but not as reported: {difference}")
        return reproduced("crash", f"{event}{_colon(side)}")

    if side.outcome == "crash" or any(map(is_set_up_error, side.errors)):
        return Finding("inconclusive", plan.kind, _summary(side))
    if plan.needs_assertions and not side.assertions:
        reason = f"{_summary(side)}, but the report is of an assertion and this build has none"
        return Finding("inconclusive", plan.kind, reason, shows=False)
    if not side.built and not _has_reported_error(plan, side):
        return Finding("inconclusive", plan.kind, _summary(side), shows=False)
    return not_reproduced(plan.kind, _summary(side))


def _judge_error(plan: Plan, side: Observation) -> Finding:
    unquoted = not plan.errors and not any(map(is_set_up_error, side.errors))
    if unquoted or _has_reported_error(plan, side):
        return reproduced("error", f"{side.label} fails{_colon(side)}")
    return Finding("inconclusive", "error", f"{side.label} fails, but not as reported{_colon(side)}")


def _has_reported_error(plan: Plan, side: Observation) -> bool:
    return any(same_error(reported, seen) for reported in plan.errors for seen in side.errors)


def _plain_difference(reported: Crash | None, seen: Crash | None, *, compiled_out: bool) -> str | None:
    if not (reported and seen):
        return None
    if reported.pass_name and not seen.pass_name and any(map(_IN_THE_PARSER.match, seen.frames)):
        return f"while parsing, before the pass {reported.pass_name} has run"
    # Past an assertion that is compiled out, the same fault can strike anywhere and with any message.
    if compiled_out:
        return None
    if reported.assertion and seen.assertion:
        alike = SequenceMatcher(None, _shape(reported.assertion), _shape(seen.assertion)).ratio() >= 0.6
        return None if alike else seen.assertion
    if set(map(_shape, reported.frames)) & set(map(_shape, seen.frames)):
        return None
    if reported.pass_name and seen.pass_name:
        alike = _shape(reported.pass_name)[:5] == _shape(seen.pass_name)[:5]
        return None if alike else f"in the pass {seen.pass_name}"
    if min(len(reported.frames), len(seen.frames)) >= _ENOUGH_FRAMES:
        return f"in {seen.frames[0]}, with no frame in common"
    return None


def _shape(text: str) -> str:
    return re.sub(r"0x[0-9a-f]+|<.*>|[^a-z]", "", text.lower())[:80]


def _colon(side: Observation) -> str:
    return f" ({side.signature[:160]})" if side.signature else ""


def _summary(side: Observation) -> str:
    verbs = {"ok": "passes", "error": "fails without crashing", "crash": "crashes", "timeout": "hangs"}
    return f"{side.label} {verbs[side.outcome]}{_colon(side)}"
