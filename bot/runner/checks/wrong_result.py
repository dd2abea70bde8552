"""What a program prints and returns, compared with the baseline's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from bot.model.notes import Note, note
from bot.runner.build import Build
from bot.runner.checks.answer import Answer, absent, obstructed, shows, unknown
from bot.runner.checks.case import Case
from bot.runner.checks.observation import Behaviour, Observation
from bot.runner.checks.steps import gpu_turn, observe

# A rounded time often repeats by chance, and then differs on the other side.
_TIMING = re.compile(
    r"\d ?(?:[mnuµ]s|s|secs?|seconds|[MG]B/s|[MGT]FLOP(?:S|/s)?)\b|\b(?:time|elapsed)\b", re.I
)
# Threads print in any order, so a difference counts only if it outlasts this many more runs of each side.
_CONFIRMATIONS = 3


def check_behaviour(case: Case, sides: Sequence[Build]) -> Answer:
    trusted = sides[0].role == "reference" or not case.plan.builds.good_is_unproven
    with gpu_turn(case.bench):
        seen = [run_again(case, side, observe(side, case)) for side in sides]
        for confirmed in range(_CONFIRMATIONS + 1):
            baseline = seen[0] if len(seen) > 1 else None
            answer = judge_behaviour(baseline, seen[-1], pinned=case.shown is not None, trusted=trusted)
            if answer.state != "shows" or confirmed == _CONFIRMATIONS:
                break
            seen = [run_again(case, side, one) for side, one in zip(sides, seen, strict=True)]
    return replace(
        answer, runs=[side.describe(one) for side, one in zip(sides, seen, strict=True)], seen=seen
    )


def run_again(case: Case, side: Build, seen: Observation) -> Observation:
    if seen.obstacle or not (seen.built and seen.behaviours):
        return seen
    first = next(at for at, step in enumerate(case.steps) if step.measured)
    programs = case.steps[first:]
    if not all(step.measured for step in programs):
        side.reset()
        programs = case.steps
    again = observe(side, case.with_steps(programs))
    return replace(seen, obstacle=again.obstacle) if again.obstacle else without_noise(seen, again)


def without_noise(first: Observation, second: Observation) -> Observation:
    """`first`, less what another run of the same side changed, such as times and addresses."""
    steady = []
    for one, other in zip(first.behaviours, second.behaviours, strict=False):
        pairs = list(zip_longest(one.lines, other.lines))
        changed = {
            at for at, (line, again) in enumerate(pairs) if None not in (line, again) and line != again
        }
        steady.append(
            Behaviour(
                one.status,
                tuple(
                    line if line == again and not _TIMING.search(line or "") else None
                    for line, again in pairs
                ),
                erratic_lines=one.erratic_lines | changed,
                erratic_status=one.erratic_status or one.status != other.status,
            )
        )
    return replace(first, behaviours=tuple(steady))


def judge_behaviour(
    baseline: Observation | None, seen: Observation, *, pinned: bool = False, trusted: bool = True
) -> Answer:
    """`pinned`: the problem is known to show in the steady lines. `trusted`: the baseline is right."""
    for side in filter(None, (seen, baseline)):
        if side.obstacle:
            return obstructed(side)
    for side in filter(None, (seen, baseline)):
        if not side.built:
            return unknown(side.told("no_program_built"), "untested")
    if not seen.behaviours:
        return unknown(note("no_program"), "untested")
    if baseline is None:
        return unknown(note("no_baseline"), "untested")
    sides = {"good": baseline.label, "bad": seen.label}
    pairs = list(zip(baseline.behaviours, seen.behaviours, strict=False))
    if any(expected.erratic_status for expected, _ in pairs):
        return unknown(note("erratic_baseline", side=baseline.label))
    if any(expected.died and not got.died for expected, got in pairs):
        return unknown(note("only_baseline_dies", side=baseline.label))
    if any(expected.died for expected, _ in pairs):
        return unknown(note("both_die", **sides))
    if not trusted and any(expected.status and not got.status for expected, got in pairs):
        return unknown(note("only_baseline_fails", side=baseline.label))
    for expected, got in pairs:
        if difference := _difference(expected, got, sides):
            return shows(difference)
    if not pinned and any(None in behaviour.lines for pair in pairs for behaviour in pair):
        return unknown(note("steady_lines_agree"))
    return absent(note("same_behaviour", **sides))


def _difference(expected: Behaviour, got: Behaviour, sides: dict[str, str]) -> Note | None:
    if got.erratic_status:
        return note("erratic_status", status=expected.status, **sides)
    if expected.status != got.status:
        return note("other_status", wrong=got.status, right=expected.status, **sides)
    for at, (right, wrong) in enumerate(zip_longest(expected.lines, got.lines, fillvalue="")):
        if right and at in got.erratic_lines and not expected.erratic_lines:
            return note("erratic_output", right=repr(right[:100]), **sides)
        if right is not None and wrong is not None and right != wrong:
            return note("other_output", wrong=repr(wrong[:100]), right=repr(right[:100]), **sides)
    return None
