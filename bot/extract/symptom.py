"""What is wrong, and whether it used to be right."""

import re
from collections.abc import Sequence

from bot.extract.blocks import Block
from bot.extract.lines import line_around
from bot.extract.slowdown_phrases import RUNNING, SLOW_COMPILE, SLOWDOWN, is_aside
from bot.extract.spans import Found
from bot.model.facts import Symptom

_WORDS: dict[Symptom, re.Pattern[str]] = {
    "slow_compile": SLOW_COMPILE,
    "hang": re.compile(
        r"\bhang(?:s|ing|ed)?\b|\bhung\b|infinite(?:ly)? loop|endless loop|deadlock|livelock"
        r"|never (?:finish|terminat|return|complet)|(?:not|n't) terminate"
        r"|(?<!ing )\bfreezes\b|\bstuck\b(?! around)|(?:loops|runs|spins) forever|\btimes? ?out\b"
    ),
    "crash": re.compile(
        r"crash|segfault|seg(?:mentation)? fault|sig(?:segv|abrt|ill|bus)|\bice\b"
        r"|internal (?:compiler )?error|\babort(?:s|ed)\b"
        r"|\bassert(?:s|ion)\b|assert (?:fail|fire)|unreachable executed|cannot select|llvm error"
        r"|stack overflow|memory access fault"
        r"|bad machine code|verifier (?:error|fail)|error in backend|illegal memory access|core dump"
        r"|(?:frontend|compiler) command failed"
    ),
    "wrong_result": re.compile(
        r"mis-?compil|miss?-?optimi|wrong[- ]code|\b(?:wrong|incorrect|different|inconsistent|bad"
        r"|invalid|improper|unexpected|erroneous|bogus|junk|stale|corrupt\w*)(?:ly)? (?:\w+ )?"
        r"(?:results?|sums?|index|indices|offsets?|lanes?|numbers?|outputs?|values?|answers?"
        r"|code ?gen\w*|fold\w*|transform\w*|optimi[sz]\w+)\b"
        r"|(?:results?|outputs?|values?) (?:is |are )?(?:wrong|incorrect|inconsistent|differs?|mismatch)"
        r"|(?<!what )goes wrong|garbage|stale data|off by one|too (?:many|few) times|\bnans\b"
        r"|(?:reads?|writes?) (?:\w+ ){0,2}(?:past|beyond|out of bounds)"
    ),
    "slowdown": SLOWDOWN,
    "build_failure": re.compile(
        r"(?:build|compil\w{1,6}|link\w{0,4}|cmake|configur\w{1,6}) (?:is )?(?:errors?|fail\w*|br[eo]a?k\w*"
        r"|stops)|undefined (?:reference|symbol)"
        r"|(?:fail\w{0,4} to|unable to|cannot|can't|not|n't|no longer) (?:compile|build|link)|\bftbfs"
        r"|rejects[- ]valid|\brejects\b|br(?:eaks|oke) the build"
    ),
}
_REGRESSION = re.compile(
    r"""
      (?<!not\ a\ )(?<!no\ )(?<!n't\ a\ )\bregress(?:ions?|ed|es)\b(?!\ (?:test|suite))
    | \bused\ to\ (?:work|compile|pass|build|be|run|take|get|need|emit)
    | \bno\ longer\ (?:work|compil|build|vectori|link|pass|fold|inlin|optimi|accept) | \bbisect
    | \bstopped\ (?:work|compil|build)ing
    | \b(?:started|began|starts)\ (?:to\ )?(?:fail|crash|happen|hang|with)
    | \bworked\ (?:fine|before|previously|in|with|on)\b | \b(?:after|since)\ (?:the\ )?up(?:grad|dat)
    | \bsince\ (?:clang|llvm|flang|version)[- ]?\d | \bpreviously\ (?:work|compil)
    | (?:\bnot|n't)\ (?:\S+\ ){1,7}any\ ?more\b
    """,
    re.VERBOSE,
)
# These mean a regression only in a title. In the body they often describe an experiment.
_CHANGED = re.compile(
    r"\b(?:no longer|after the (?:\S+ ){0,3}(?:up(?:grad|dat)\w+|change|patch|rewrite)|since|now|worse)\b"
)
# What a tool prints, for a report whose words do not say what is wrong.
_OUTPUT: dict[Symptom, re.Pattern[str]] = {
    "crash": re.compile(r"segmentation fault|core dumped|memory access fault|illegal memory access|sigsegv"),
    "build_failure": re.compile(
        r"undefined (?:reference|symbol)|ptxas fatal|cmake error|ninja: (?:build stopped|error)"
    ),
}


def read_symptom(blocks: Sequence[Block], *, crashed: bool) -> Found[Symptom] | None:
    """From the title if it has one. Otherwise, unless there is a crash dump, from the earliest prose."""
    for block in blocks:
        if block.kind == "code":
            continue
        if crashed and block.source != "title":
            break
        for symptom, pattern in _WORDS.items():
            if (match := pattern.search(block.lower)) and not (
                symptom == "slow_compile" and _is_aside(block, match)
            ):
                found = Found.at(symptom, block, match)
                return (_slow_compile(blocks) or found) if symptom == "slowdown" else found
    return None


def _is_aside(block: Block, match: re.Match[str]) -> bool:
    return block.source != "title" and is_aside(" ".join(line_around(block.lower, *match.span(), reach=40)))


def read_printed_symptom(blocks: Sequence[Block]) -> Found[Symptom] | None:
    for symptom, pattern in _OUTPUT.items():
        for block in blocks:
            if block.kind == "code" and (match := pattern.search(block.lower)):
                return Found.at(symptom, block, match)
    return None


def _slow_compile(blocks: Sequence[Block]) -> Found[Symptom] | None:
    """Reads "Clang is slow" as compile time, if the text mentions compiling before running."""
    for block in blocks:
        if block.kind == "prose":
            running, compiling = RUNNING.search(block.lower), SLOW_COMPILE.search(block.lower)
            if compiling and _is_aside(block, compiling):
                continue
            if compiling and not (running and running.start() < compiling.start()):
                return Found.at("slow_compile", block, compiling)
            if running:
                break
    return None


def read_regression(blocks: Sequence[Block]) -> Found[bool] | None:
    if match := _CHANGED.search(blocks[0].lower):
        return Found.at(True, blocks[0], match)
    for block in blocks:
        if block.kind != "code" and (match := _REGRESSION.search(block.lower)):
            return Found.at(True, block, match)
    return None
