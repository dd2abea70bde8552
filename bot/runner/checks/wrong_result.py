"""Verdicts on what a program prints and returns."""

import re
from dataclasses import replace
from itertools import zip_longest

from bot.runner.checks.finding import Finding, not_reproduced, reproduced
from bot.runner.checks.observation import Behaviour, Observation

# A rounded time often repeats by chance, and then differs on the other side.
_TIMING = re.compile(
    r"\d ?(?:[mnuµ]s|s|secs?|seconds|[MG]B/s|[MGT]FLOP(?:S|/s)?)\b|\b(?:time|elapsed)\b", re.I
)


def without_noise(first: Observation, second: Observation) -> Observation:
    """`first`, less the lines (times, addresses) that another run of the same side changed."""
    if [one.status for one in first.behaviours] != [one.status for one in second.behaviours]:
        return replace(first, obstacle="the program's exit status changes from one run to the next")
    steady = (
        Behaviour(one.status, tuple(_steady(*lines) for lines in zip_longest(one.lines, other.lines)))
        for one, other in zip(first.behaviours, second.behaviours, strict=True)
    )
    return replace(first, behaviours=tuple(steady))


def _steady(line: str | None, again: str | None) -> str | None:
    return line if line == again and not _TIMING.search(line or "") else None


def judge_behaviour(good: Observation | None, bad: Observation) -> Finding:
    for side in filter(None, (bad, good)):
        if not side.built:
            return _unknown(f"{side.label} does not build the program ({side.signature or side.outcome})")
    if not bad.behaviours:
        return _unknown("the code compiles, but the report has no program whose result could be checked")
    if good is None:
        return _unknown("there is no good toolchain to compare the program's behaviour with")
    pairs = list(zip(good.behaviours, bad.behaviours, strict=False))
    if any(expected.died and not seen.died for expected, seen in pairs):
        return Finding(
            "inconclusive", "wrong_result", f"the program dies with {good.label} only", shows=False
        )
    for expected, seen in pairs:
        if difference := _difference(expected, seen):
            wrong, right = difference
            return reproduced(
                "wrong_result", f"the program {wrong} with {bad.label}, and {right} with {good.label}"
            )
    if status := next((seen.status for seen in bad.behaviours if seen.died), None):
        return _unknown(f"the program dies with status {status} with both {good.label} and {bad.label}")
    if any(line is None for pair in pairs for behaviour in pair for line in behaviour.lines):
        reason = "the steady lines of output agree, but others change from one run to the next"
        return Finding("inconclusive", "wrong_result", reason, shows=False)
    return not_reproduced("wrong_result", f"the program behaves the same with {good.label} and {bad.label}")


def _difference(expected: Behaviour, seen: Behaviour) -> tuple[str, str] | None:
    if expected.status != seen.status:
        return f"ends with status {seen.status}", f"with status {expected.status}"
    for right, wrong in zip_longest(expected.lines, seen.lines, fillvalue=""):
        if right is not None and wrong is not None and right != wrong:
            return f"prints {wrong[:100]!r}", repr(right[:100])
    return None


def _unknown(reason: str) -> Finding:
    return Finding("inconclusive", "wrong_result", reason)
