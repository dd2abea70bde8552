"""The LLVM releases that a report says work and fail."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.extract.blocks import Block
from bot.extract.context import Context, context_of
from bot.extract.found import Found, capped
from bot.extract.sides import output_side, side_of
from bot.extract.version_mentions import Mention, find_version_mentions
from bot.model.facts import Side

_PLANNED = re.compile(
    r"back-?port|cherry|\binto$|milestone|\b(?:fixed|landed?|merged?|done)\b.{0,30} (?:before|for)$|will be"
    r"|in time for"
)
_PLANNED_AFTER = re.compile(r"(?:\S+ ){0,4}back-?port")
_BRANCH_TAG = re.compile(r"release/\d+\.x(?::|\])")
_YARDSTICK = re.compile(
    r"""(?<!\S)(?:
      versus | vs | compar(?:ed|ing|ison)\ (?:to|with) | relative\ to
    | than(?:\ (?:code|builds?|it\ \w+|what|one))?(?:\ from)? | as\ (?:fast|slow|long)\ as | w\.r\.t
    | respect\ to | unlike
    | (?:regress\w+|up(?:grad|dat)\w+|mov\w+|switch\w+|migrat\w+|going|chang\w+)(?:\ \S+){0,3}[ ]
      (?:from|over|against)
    | (?:downgrad|revert|roll|switch|fall)\w+(?:\ back)?\ to | \(\ (?:up\ )?from | (?:level|par)\ with
    | behind
    )(?:\ (?:the|that\ of|with|in|on))?$""",
    re.VERBOSE,
)
_THAN_BETTER = re.compile(r"\b(?:faster|better|quicker|smaller|fewer)\b.* than\b|\bas fast as$")
_ONSET = re.compile(
    r"""\b(?:
      since | start\w*(?:\ \w+ing)?\ (?:with|from|in|at|on) | as\ of | (?:introduced|new)\ in | instead\ of
    | (?:up(?:grad|dat)\w+|mov\w+|switch\w+|bump\w*)(?:\ \S+){0,3}\ to
    | (?:go|goes|going|dates?|way|far)\ back\ (?:to|as)
    )(?:\ at\ least)?$""",
    re.VERBOSE,
)
_EARLIER = re.compile(r"\b(?:before|prior to|older than|earlier than)$")
_REPAIRED = re.compile(r"\b(?:fixed|resolved)(?: \S+){0,2} (?:in|since|with|on|by)$")
_A_CHANGE = re.compile(r"regress|up(?:grad|dat)|mov|switch|bisect|migrat|going|went|slow|chang|bump|perf")
_A_TIME = re.compile(r"\d ?(?:[mnu]?s|sec\w*|min\w*|hours?)\b")
_STEP_JOINTS = ("->", "-->", "=>", "→", "vs", "vs.")


@dataclass(frozen=True)
class Release:
    major: str
    side: Side


@dataclass(frozen=True)
class _Vote:
    number: str
    side: Side
    weight: int  # 0 for a version that is merely named, which is most often the failing one
    timed: bool = False  # its sentence gives a time

    @property
    def parts(self) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", self.number)]


def read_versions(blocks: Sequence[Block], *, is_regression: bool, is_slow: bool) -> list[Found[Release]]:
    """In ascending order. A major is on both sides only when two of its point releases differ."""
    votes: dict[int, list[Found[_Vote]]] = {}
    for found in capped(_votes(blocks)):
        votes.setdefault(found.value.parts[0], []).append(found)
    winners = [found for major in sorted(votes) for found in _winners(votes[major])]
    # A title that names the newest release only is complaining about that one.
    singled_out = [found.block.source == "title" for found in winners] == [False, True]
    if (
        is_regression
        or singled_out
        or (is_slow and any(found.value.weight or found.value.timed for found in winners))
    ):
        winners = _with_yardstick(winners, trust_output=is_slow)
    return [found.to(Release(str(found.value.parts[0]), found.value.side)) for found in winners]


def _with_yardstick(winners: list[Found[_Vote]], *, trust_output: bool) -> list[Found[_Vote]]:
    """Where something got worse, releases that are merely named and older than every failing one worked."""
    if len(winners) < 2 or any(found.value.side == "good" for found in winners):
        return winners
    first_bad = next((index for index, found in enumerate(winners) if found.value.weight), None)
    # With no verdict at all, nothing is known of those between the oldest and the newest.
    older, newer = (
        (winners[:1], winners[-1:]) if first_bad is None else (winners[:first_bad], winners[first_bad:])
    )
    listed_together = older and older[-1].block is newer[0].block and abs(newer[0].start - older[-1].end) < 8
    if listed_together or (not trust_output and any(found.block.kind == "code" for found in older)):
        return winners
    return [*(found.to(replace(found.value, side="good")) for found in older), *newer]


def _winners(votes: list[Found[_Vote]]) -> list[Found[_Vote]]:
    totals: Counter[Side] = Counter()
    best: dict[Side, Found[_Vote]] = {}
    for found in sorted(votes, key=lambda found: -found.value.weight):
        totals[found.value.side] += found.value.weight
        best.setdefault(found.value.side, found)
    if totals["good"] and totals["bad"]:
        numbers = {found.value.number for found in best.values()}
        if len(numbers) == 2 and all(number.count(".") == 2 for number in numbers):
            return list(best.values())
    return [best["good" if totals["good"] > totals["bad"] else "bad"]]


def _votes(blocks: Sequence[Block]) -> Iterator[Found[_Vote]]:
    for mention in find_version_mentions(blocks):
        block = mention.block
        side: Side
        context = context_of(block, mention.start, mention.numbers[-1].end)
        if block.kind == "code":
            side, weight = ("good", 1) if output_side(block, context) == "good" else ("bad", 0)
        elif _is_destination(mention, context):
            continue
        elif block.text[mention.start : mention.numbers[0].start].rstrip().endswith(">"):
            side, weight = "good", 1
        else:
            side, weight = _verdict(context, in_title=block.source == "title")
        timed = bool(_A_TIME.search(f"{context.before} {context.after}"))
        votes = [found.to(_Vote(found.value, side, weight, timed)) for found in mention.numbers]
        yield from _split_at_step(votes, _step(mention, context))


def _is_destination(mention: Mention, context: Context) -> bool:
    """The release that a change is meant for neither works nor fails."""
    if mention.block.source == "title" and _BRANCH_TAG.match(mention.block.lower, mention.start):
        return True
    return bool(_PLANNED.search(context.before) or _PLANNED_AFTER.match(context.after))


def _step(mention: Mention, context: Context) -> int | None:
    """Where "18/19 to 20" changes sides. "Crashes from 14 to 17" is a span and has no step."""
    for index, joint in enumerate(mention.joints, start=1):
        if joint in _STEP_JOINTS or (joint == "and" and context.before.endswith("between")):
            return index
        if joint == "to" and _A_CHANGE.search(context.before + context.after):
            return index
    return None


def _split_at_step(votes: list[Found[_Vote]], step: int | None) -> list[Found[_Vote]]:
    if step is None:
        return votes
    rising = votes[0].value.parts <= votes[-1].value.parts
    return [
        found.to(replace(found.value, side="good" if (index < step) == rising else "bad", weight=3))
        for index, found in enumerate(votes)
    ]


def _verdict(context: Context, *, in_title: bool) -> tuple[Side, int]:
    before = context.before
    if _REPAIRED.search(before):
        return ("bad" if re.search(r"not|n't", before[-30:]) else "good"), 3
    if _YARDSTICK.search(before):
        return ("bad" if _THAN_BETTER.search(before) else "good"), 3
    if _EARLIER.search(before):
        return "bad", 1
    if _ONSET.search(before):
        return "bad", 2
    side = side_of(context)
    # Where each of two releases has its time, "slower" or "regressed" is not said of both.
    if side == "bad" and not in_title and len(_A_TIME.findall(f"{before} {context.after}")) > 1:
        return "bad", 0
    if in_title and side != "good":
        return "bad", 5 if side or not before else 2
    return (side, 2) if side else ("bad", 0)
