"""Emitted IR, assembly or PTX, compared with the lines that the report shows as wrong or as expected."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bot.llvm.instructions import operation_of, read_functions
from bot.model.affected_builds import State
from bot.model.expectation import ExpectedListing, Listing
from bot.model.notes import note
from bot.runner.build import Build
from bot.runner.checks.answer import Answer, absent, obstructed, shows, unknown
from bot.runner.checks.case import Case
from bot.runner.checks.observation import Observation
from bot.runner.checks.steps import observe

# Releases differ a little in code that has nothing to do with the report.
_MOST, _FEW, _NEARLY_ALL = 0.75, 0.25, 0.9
# Fewer lines than this, out of their function, occur anywhere.
_LEAST_EXCERPT = 3

Code = Counter[str]


def check_lines(case: Case, expect: ExpectedListing, sides: Sequence[Build]) -> Answer:
    seen = [observe(side, case) for side in sides]
    judge = partial(judge_lines, expect, is_faithful=case.attempt.is_faithful)
    answer = judge(seen[0] if len(seen) > 1 else None, seen[-1], case.shown)
    if len(seen) > 1 and (before := judge(None, seen[0])).state != "unknown":
        answer = replace(answer, of_the_baseline=before)
    return replace(
        answer, runs=[side.describe(one) for side, one in zip(sides, seen, strict=True)], seen=seen
    )


def judge_lines(
    expect: ExpectedListing,
    baseline: Observation | None,
    seen: Observation,
    shown: Observation | None = None,
    *,
    is_faithful: bool = False,
) -> Answer:
    """With only expected lines, longer code counts given a baseline or the reporter's own command."""
    if seen.obstacle:
        return obstructed(seen)
    code = _emitted(expect, seen)
    if seen.outcome != "ok" or not code:
        return unknown(seen.told("emits_nothing"))
    listed = {listing.role: listing for listing in expect.listings}
    wrong, expected, given = listed.get("wrong"), listed.get("expected"), listed.get("input")
    side = {"side": seen.label}
    if wrong is None:
        assert expected
        if _is(expected, code) and not (given and _closer(code, given, expected) != "absent"):
            return absent(note("emits_expected", **side))
        if baseline and _is(expected, before := _emitted(expect, baseline)) and code.total() > before.total():
            return shows(note("lost_expected", good=baseline.label, **side), expect.kind)
        if given and not expect.miscompiles and _closer(code, given, expected) == "shows":
            return shows(note("stays_unoptimized", **side), expect.kind)
        wanted = len(expected.instructions)
        if (
            is_faithful
            and not (given or expect.miscompiles)
            and expected.functions
            and wanted < _MOST * code.total()
        ):
            return shows(note("emits_longer_code", count=code.total(), expected=wanted, **side), expect.kind)
        return unknown(note("emits_neither", **side))
    # A miscompilation is what a pass made of its input. Missed optimizations leave the input as it is.
    contrast = expected or (given if expect.miscompiles else None)
    state = _closer(code, wrong, contrast) if contrast else "shows" if _is(wrong, code) else "unknown"
    if state == "shows":
        return shows(note("emits_wrong", **side), expect.kind)
    if state == "absent" and expected:
        return absent(note("emits_expected", **side))
    # Until a build has shown the lines, their absence may only mean that the command is not the reporter's.
    if shown and (state == "absent" or _is_rid_of(expect, code, wrong, contrast, _emitted(expect, shown))):
        return absent(note("emits_other_code", **side))
    return unknown(note("emits_neither", **side))


def _emitted(expect: ExpectedListing, seen: Observation) -> Code:
    """The functions that the report shows, or all if it shows an excerpt."""
    text = "\n".join(line or "" for behaviour in seen.behaviours for line in behaviour.lines)
    listing = min(expect.listings, key=lambda one: one.role != "wrong")
    functions = read_functions(text, listing.language)
    # A report's names are demangled, and the output's are not.
    parts = [f"{len(part)}{part}" for name in listing.functions for part in [name.rpartition("::")[2]]]
    named = [
        body
        for name, body in functions
        if {name, f"_{name}"} & set(listing.functions) or any(part in name for part in parts)
    ]
    return Counter(one for body in named or [body for _, body in functions] for one in body)


def _share(part: Code, whole: Code) -> float:
    return (part & whole).total() / part.total() if part else 0


def _operations(code: Code) -> Code:
    return Counter(map(operation_of, code.elements()))


def _is(listing: Listing, code: Code) -> bool:
    lines = Counter(listing.instructions)
    if listing.functions:
        return min(_share(lines, code), _share(code, lines)) >= _NEARLY_ALL
    return len(lines) >= _LEAST_EXCERPT and lines <= code


def _closer(code: Code, wrong: Listing, right: Listing) -> State:
    """Which listing the code is closer to, judged by the lines in which the two differ."""
    bad, good = Counter(wrong.instructions), Counter(right.instructions)
    if not wrong.functions and right.functions:  # an excerpt lacks most of the function anyway
        return "shows" if _is(wrong, code) and _share(bad - good, code - good) >= _MOST else "unknown"
    common = bad & good
    only_bad, only_good, rest = bad - good, good - bad, code - common
    has_bad, has_good = _share(only_bad, rest), _share(only_good, rest)
    if bad == good:
        return "unknown"
    if has_good <= _FEW and (has_bad >= _MOST if only_bad else _is(wrong, code)):
        return "shows"
    if has_bad <= _FEW and (has_good >= _MOST if only_good else _is(right, code)):
        return "absent"
    return "unknown"


def _is_rid_of(
    expect: ExpectedListing, code: Code, wrong: Listing, contrast: Listing | None, shown: Code
) -> bool:
    """Whether code that is like neither listing is without the fault, and not just spelled otherwise."""
    if not expect.miscompiles:
        return code.total() < shown.total() and not _is(wrong, code)
    bad = Counter(wrong.instructions)
    if wrong.language == "llvm" and _only_drops_flags(code - shown, shown - code):
        return True
    if contrast and contrast.role == "input":
        made = bad - Counter(contrast.instructions)
        return bool(made) and _share(made, code) <= _FEW
    return _share(_operations(bad), _operations(code)) < _MOST


def _only_drops_flags(new: Code, old: Code) -> bool:
    """Whether the new lines only lack words of the old ones, as after a fix for a wrong `nsw`."""
    pairs = list(zip(sorted(new.elements()), sorted(old.elements()), strict=False))
    return 0 < new.total() == old.total() and all(
        set(one.split()) < set(other.split()) for one, other in pairs
    )
