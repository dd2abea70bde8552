"""The LLVM releases that a report says work and fail."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.extract.blocks import Block
from bot.extract.context import Context, context_of, line_around
from bot.extract.found import Found, capped
from bot.extract.sides import Side, introduced_side, side_of

_NUMBER = r"(?:[12]\d|3\d(?=\.[01]\.|\b(?!\.))|[3-9])(?:\.(?:\d{1,2}|x)){0,2}(?:git|svn|-?rc\d?)?(?![\d%×]|\.\d|x\b|-?bit)"
_TOOL = r"""
    (?:llvm|[cf]lang)(?:\+\+|org|-project|-new|-cl|-tidy|-format|-toolchain(?:-snapshot)?|d|/llvm|/clang)?
  | lldb?|llc|opt(?=-\d)|mlir|libc\+\+|libomp(?:target)?(?:\.so)?|release(?=/)
"""
_NAMED = re.compile(
    rf"(?:{_TOOL})(?:\*\*|`)?(?:\ (?:versions?|releases?|trunk|main|nightly))?(?:\*\*)?(?:[-_/@.]|:?\*{{0,2}}\ {{0,3}}[(`]?(?:[<>]=?\ ?)?)v?(?P<number>{_NUMBER})",
    re.VERBOSE,
)
# With no tool's name, only LLVM's own ways of numbering count: 17.x, 18.1.8, 16.0.6, 21.0.0git.
_BARE = re.compile(
    r"(?<![\w./+@:=-])v?(?P<number>(?:[12]\d\.x|1[0-7]\.0\.[0-7]|(?:1[189]|2\d)\.(?:1\.\d|0\.0))(?:git|-?rc\d)?)(?!\w|\.\d)"
)
_BARE_MAJOR = re.compile(
    r"\b(?:in|on|with|since|version|from|until|than|not) v?(?P<number>[12]\d(?:\.[01])?)(?=[,;)]|\.?$|\. | (?:and|but|or|to|it|is|works|\())",
    re.MULTILINE,
)
_TRACKER_FIELD = re.compile(r"\| version \| (?P<number>[12]?\d\.\d) \|")
_NEXT = re.compile(
    rf"[`*]{{0,2}}(?P<joint>,?\ (?:and|or|&|to|through|vs\.?)\ |\ ?(?:[,/–]|-+>|=>|→|\.\.)\ ?|-|\ -\ )[`*]{{0,2}}(?:(?:{_TOOL})[-\ ]?)?v?(?P<number>{_NUMBER})(?!\w|\ (?:times|sec|ms|min|[kmg]b))",
    re.VERBOSE,
)
_OTHER_PRODUCT = re.compile(
    r"(?:apple|xcode|gcc|g\+\+|gfortran|gnu|cuda|rocm|hip|aomp|ubuntu|debian|fedora|macos|os ?x|darwin|freebsd|windows|android|ndk|ios"
    r"|msvc|studio|vs|sdk|python|node|mesa|nvcc|nvhpc|driver|toolkit|gdb|glibc|zig|swift|icx|ifx|oneapi|cce|xl\w*|qt|kernel|sonoma)"
    r"(?:'s)?[ -]?(?:versions?)?[ :(`*v-]*$"
)
_PLANNED = re.compile(
    r"back-?port|cherry|\binto$|milestone|\b(?:fixed|softened|landed?|merged?|done) (?:before|for)$|will be|deprecated"
)
_YARDSTICK = re.compile(
    r"\b(?:versus|vs|compared (?:to|with)|relative to|against|than|(?:regress\w+|up(?:grad|dat)\w+|mov\w+|switch\w+|migrat\w+)(?: \S+){0,3} (?:from|over)|downgrad\w+ to|back to|level with|on par with|unlike)(?: the)?$"
)
_THAN_BETTER = re.compile(r"\b(?:faster|better|quicker|smaller|fewer)\b")
_ONSET = re.compile(
    r"\b(?:since|starting (?:with|from|in|at)|as of|(?:up(?:grad|dat)\w+|mov\w+|switch\w+)(?: \S+){0,3} to|introduced in|new in)$"
)
_EARLIER = re.compile(r"\b(?:before|prior to|older than|earlier than)$")
_REPAIRED = re.compile(r"\b(?:fixed|resolved)(?: \S+){0,2} (?:in|since|with|on|by)$")
_STEP_JOINTS = ("to", "->", "-->", "=>", "→", "vs", "vs.", "..")


@dataclass(frozen=True)
class Release:
    major: str
    side: Side


@dataclass(frozen=True)
class _Vote:
    number: str
    side: Side
    weight: int  # 0 for a version that is merely named, which is most often the failing one


def read_versions(blocks: Sequence[Block], *, is_regression: bool) -> list[Found[Release]]:
    """In ascending order. A major is on both sides only when two of its point releases differ."""
    votes: dict[int, list[Found[_Vote]]] = {}
    for found in capped(_votes(blocks)):
        votes.setdefault(int(re.split(r"\D", found.value.number)[0]), []).append(found)
    winners = [(major, found) for major in sorted(votes) for found in _winners(votes[major])]
    releases = [Found(Release(str(major), v.value.side), v.block, v.start, v.end) for major, v in winners]
    if is_regression and _oldest_is_the_yardstick([found for _, found in winners]):
        oldest = releases[0]
        releases[0] = Found(Release(oldest.value.major, "good"), oldest.block, oldest.start, oldest.end)
    return releases


def _oldest_is_the_yardstick(winners: list[Found[_Vote]]) -> bool:
    if len(winners) < 2 or any(found.value.side == "good" for found in winners):
        return False
    return winners[0].value.weight == 0 and winners[0].block.kind != "code"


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
    named = False
    for block in blocks:
        seen: set[str] = set()
        done = 0
        for match in _first_numbers(block, bare_majors=named):
            # A dump repeats one path on every line.
            if match.start("number") < done or (block.kind == "code" and match[0] in seen):
                continue
            seen.add(match[0])
            listed = _list_from(block.lower, match)
            done = listed[-1].end()
            if _OTHER_PRODUCT.search(line_around(block.lower, *match.span(), reach=24)[0]):
                continue
            named = True
            yield from _list_votes(block, listed)


def _first_numbers(block: Block, *, bare_majors: bool) -> list[re.Match[str]]:
    text = block.lower
    matches = list(capped(_NAMED.finditer(text)))
    if block.kind != "code":
        matches += capped(_BARE.finditer(text))
        if matches or bare_majors:
            matches += capped(_BARE_MAJOR.finditer(text))
    if block.kind == "table":
        matches += capped(_TRACKER_FIELD.finditer(text))
    return sorted(matches, key=lambda match: match.start("number"))


def _list_from(text: str, first: re.Match[str]) -> list[re.Match[str]]:
    """ "clang 15, 16 and 17" is one mention of three releases."""
    listed = [first]
    while len(listed) < 12 and (following := _NEXT.match(text, listed[-1].end())):
        is_package_revision = following["joint"] == "-" and "." in first["number"]
        if is_package_revision or len(following["number"].split(".")[0]) < len(first["number"].split(".")[0]):
            break
        listed.append(following)
    return listed


def _list_votes(block: Block, listed: list[re.Match[str]]) -> Iterator[Found[_Vote]]:
    start = listed[0].start("number") if listed[0].re is _BARE_MAJOR else listed[0].start()
    context = context_of(block, start, listed[-1].end())
    if (
        block.kind != "code"
        and _PLANNED.search(context.before)
        or re.match(r"(?:\S+ ){0,4}back-?port", context.after)
    ):
        return
    side, weight = _code_verdict(block, context) if block.kind == "code" else _verdict(context)
    is_step = len(listed) == 2 and _is_step(context, listed[1]["joint"].strip())
    oldest = min(listed, key=lambda match: [int(part) for part in re.findall(r"\d+", match["number"])])
    for match in listed:
        if is_step:
            side, weight = "good" if match is oldest else "bad", 3
        yield Found.at(_Vote(match["number"], side, weight), block, match, "number")


def _is_step(context: Context, joint: str) -> bool:
    """ "from 14 to 15" is a change, where "crashes from 14 to 17" is a span."""
    if joint == "and":
        return context.before.endswith("between")
    if joint == "to":
        return bool(
            re.search(
                r"regress|up(?:grad|dat)|mov|switch|bisect|migrat|going|went|slow|chang|bump",
                context.before + context.after,
            )
        )
    return joint in _STEP_JOINTS


def _verdict(context: Context) -> tuple[Side, int]:
    before = context.before
    if _REPAIRED.search(before):
        return ("bad" if re.search(r"not|n't", before[-30:]) else "good"), 3
    if _YARDSTICK.search(before):
        return ("bad" if before.endswith("than") and _THAN_BETTER.search(before) else "good"), 3
    if _EARLIER.search(before):
        return "bad", 1
    if _ONSET.search(before):
        return "bad", 2
    side = side_of(context)
    return (side, 2) if side else ("bad", 0)


def _code_verdict(block: Block, context: Context) -> tuple[Side, int]:
    """Output is the failing compiler's, unless a remark beside or above it says otherwise."""
    if (
        re.search(r"\b(?:ok|good|works|fine|passes)(?: \))?$", context.after)
        or introduced_side(context.lead) == "good"
    ):
        return "good", 1
    return "bad", 0
