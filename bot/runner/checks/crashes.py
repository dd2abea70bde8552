"""Whether a crash is the one that is looked for."""

import re
from difflib import SequenceMatcher

from bot.model.facts import Crash
from bot.model.notes import Note, note

# A release build's stack names only exported functions, so a short one proves nothing.
_ENOUGH_FRAMES = 5
_RUNS_PASSES = re.compile(r"Pass(?:Manager|Model|Adaptor)")
_IN_THE_PARSER = re.compile(r"clang::(?:Parser|Preprocessor|Sema)::")
# A compiler stops with these on purpose, for input that it does not support.
_REFUSAL = re.compile(
    r"requires?\b|not (?:yet )?(?:support|implement|recognized|available)|unsupported|unimplemented"
    r"|unknown|unrecognized|invalid (?:\w+ )?(?:cpu|abi|target|feature|arch)|doesn't support|only support",
    re.IGNORECASE,
)
# What is left of a failed assertion when a later check catches the damage.
_DAMAGE = re.compile(r"broken (?:module|function)|bad machine code|machine code errors|out of memory", re.I)


def is_refusal(crash: Crash | None) -> bool:
    return bool(crash and crash.assertion and _REFUSAL.search(crash.assertion))


def is_out_of_memory(crash: Crash | None) -> bool:
    return bool(crash and "out of memory" in (crash.assertion or "").lower())


def same_message(one: Crash | None, other: Crash | None) -> bool:
    if not (one and other and one.assertion and other.assertion):
        return False
    if is_out_of_memory(one) and is_out_of_memory(other):
        return True
    return SequenceMatcher(None, _shape(one.assertion), _shape(other.assertion)).ratio() >= 0.6


def same_place(one: Crash | None, other: Crash | None) -> bool:
    """For two runs of one compiler, whose stacks can be compared exactly."""
    if not (one and other):
        return True
    places = [(crash.pass_name, crash.frames[:1]) for crash in (one, other)]
    # An offload compilation's fatal error has no stack, and llc's has one.
    return places[0] == places[1] or ((None, ()) in places and same_message(one, other))


def plain_difference(wanted: Crash | None, seen: Crash | None, *, compiled_out: bool) -> Note | None:
    """None when it may be the same crash. `compiled_out`: `wanted` is an assertion that the build lacks."""
    if not (wanted and seen) or same_message(wanted, seen):
        return None
    if wanted.pass_name and not seen.pass_name and any(map(_IN_THE_PARSER.match, seen.frames)):
        return note("crash_while_parsing", name=wanted.pass_name)
    if compiled_out:
        # The same fault can now strike anywhere, but a deliberate stop elsewhere is another matter.
        is_deliberate = seen.assertion and not _DAMAGE.search(seen.assertion)
        elsewhere = is_deliberate and not _same_pass(wanted, seen)
        return note("crash_with_message") if elsewhere else None
    if wanted.assertion and seen.assertion:
        return note("crash_with_message")
    if set(map(_shape, wanted.frames)) & set(map(_shape, seen.frames)):
        return None
    if wanted.pass_name and seen.pass_name:
        return None if _same_pass(wanted, seen) else note("crash_in_pass", name=seen.pass_name)
    if all(
        sum(not _RUNS_PASSES.search(one) for one in side.frames) >= _ENOUGH_FRAMES for side in (wanted, seen)
    ):
        return note("crash_in_frame", name=seen.frames[0])
    return None


def _same_pass(one: Crash, other: Crash) -> bool:
    """A pass is `SLPVectorizerPass` in one release and `slp-vectorizer` in another."""
    return bool(one.pass_name and other.pass_name) and (
        _shape(one.pass_name or "")[:5] == _shape(other.pass_name or "")[:5]
    )


def _shape(text: str) -> str:
    return re.sub(r"0x[0-9a-f]+|<.*>|[^a-z]", "", text.lower())[:80]
