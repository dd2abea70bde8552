"""What a report says that its OpenMP program printed, and what it should have printed."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.extract.blocks import Block
from bot.extract.document import Document
from bot.extract.rerun.listings import role_of
from bot.llvm.program_output import SEGMENTATION_FAULT, telling_messages
from bot.model.expectation import ReportedOutput
from bot.model.facts import Facts

_VALUE = r"""(?:`([^`\n]{1,200})`|"([^"\n]{1,200})"|(-?\d+(?:\.\d+)?)\b)"""
_PRINTS = re.compile(
    rf"\b(?:prints?|printed|outputs?|gives?|gets?|got|returns?|(?:result|output) is):? {_VALUE}"
)
_SHOULD_PRINT = re.compile(
    rf"\b(?:instead of|rather than|should (?:be|print|give|return)|expect(?:ed|s)?(?: \w+ is)?):? {_VALUE}",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""[`"']((?:[^`"'\s]{1,80} ){2,30}[^`"'\s]{1,80})[`"']""")
_FAILURE = re.compile(r"omptarget|error|fail|assert|fault|illegal|invalid|corrupt|free\(\)|terminate", re.I)
_CALLED_WRONG = re.compile(r"\b(?:wrong|incorrect|actual|mismatch|fail(?:ed|ure)?)\b", re.IGNORECASE)
_CALLED_RIGHT = re.compile(r"\b(?:host|cpu|ok|okay|fine|right|pass(?:es)?)\b", re.IGNORECASE)
_SEGFAULT = re.compile(r"seg(?:mentation)? ?fault|sigsegv", re.IGNORECASE)
_GPU_FRAME = re.compile(r"amdgpu|cuda|hsa|rocr|\bcu[A-Z]", re.IGNORECASE)
_PROMPT = re.compile(r"[$>%] |\S+[$#] ")
# A plan travels as one input of a workflow.
_MAX_PIECES, _MAX_CHARACTERS = 6, 400


def read_program_output(document: Document, facts: Facts) -> ReportedOutput | None:
    if not re.search(r"omp", f"{document.texts['title']} {document.texts['body']}", re.IGNORECASE):
        return None
    prose = "\n".join(one.text for one in document.of_kind("prose") if one.source in ("title", "body"))
    pieces = [*_blocks(document, facts), *_inline(document.title, prose)]
    right = [one.text for one in pieces if _is_right(one, facts)]
    right += ["".join(found) for found in _SHOULD_PRINT.findall(prose)]
    wrong = [one for one in pieces if one.text not in right]
    lines = [line for one in wrong for line in one.text.splitlines() if _FAILURE.search(line)]
    messages = telling_messages(lines)
    is_on_gpu = any(map(_GPU_FRAME.search, facts.crash.frames if facts.crash else ()))
    if not (messages or is_on_gpu) and _SEGFAULT.search("\n".join([prose, *lines])):
        messages = [SEGMENTATION_FAULT]
    messages += telling_messages(_QUOTED.findall(prose))
    return ReportedOutput(
        messages=_few(messages),
        wrong=_few([one.text for one in wrong]),
        right=_few(right),
        # Of several outputs, one may be that of a build which works.
        is_surely_wrong=len({one.text for one in wrong}) == 1
        and bool(right or _CALLED_WRONG.search(f"{wrong[0].lead} {wrong[0].text}")),
    )


def _blocks(document: Document, facts: Facts) -> Iterator[Block]:
    """The code blocks that are not source, without their commands."""
    typed = [*facts.reproducer.commands, *(source.text for source in facts.reproducer.sources)]
    known = {line.strip() for text in typed for line in text.splitlines()}
    for block in document.of_kind("code"):
        lines = [line.strip() for line in block.text.splitlines() if block.source == "body"]
        if printed := [line for line in lines if line and line not in known and not _PROMPT.match(line)]:
            yield replace(block, text="\n".join(printed))


def _inline(like: Block, prose: str) -> Iterator[Block]:
    for found in _PRINTS.finditer(prose):
        lead = re.split(r"\. |\n", prose[max(0, found.start() - 200) : found.start()])[-1]
        yield replace(like, text="".join(found.groups("")), lead=lead)


def _is_right(piece: Block, facts: Facts) -> bool:
    clause = re.split(r"\. |\bbut\b", piece.lead)[-1]
    return role_of(piece, facts.llvm_versions) == "expected" or bool(_CALLED_RIGHT.search(clause))


def _few(texts: list[str]) -> tuple[str, ...]:
    return tuple(text for text in dict.fromkeys(texts) if len(text) <= _MAX_CHARACTERS)[:_MAX_PIECES]
