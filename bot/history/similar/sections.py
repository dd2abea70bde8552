"""A report's text sorted by what it is, without the lines that tools print for everybody."""

import re
from dataclasses import dataclass

from bot.extract.document import Document

_MAX_PROSE = 8000
_MAX_CODE = 2500
_MAX_MESSAGES = 2500
_MAX_LINE = 500

# Frames are compared as the crash's signature, not as text.
_FRAME = re.compile(
    r"\s*(?:(?:\* )?(?:frame )?#\d+:? |\d+ +\S+ +0x[0-9a-f]{6}|0x[0-9a-fA-F]{8}|(?:at|from) /)"
)
_BOILERPLATE = re.compile(
    r"""
      PLEASE | Program\ arguments | Stack\ dump | diagnostic\ msg | command\ failed | Preprocessed\ source
    | Compiler\ returned | Program\ terminated | core\ dumped | unable\ to\ execute | Exception\ Code
    | parser\ at\ end\ of\ file | errors?\ generated | in\ compound\ statement | current\ parser\ token
    # `clang -v`
    | InstalledDir | Thread\ model | Build\ config | (?:clang|LLVM)\ version | ^\s*Target: | \(in-process\)
    | (?:Found|Selected)\ (?:candidate|GCC|multilib|CUDA|HIP) | Candidate\ multilib
    | search\ (?:starts|list) | ignoring\ (?:nonexistent|duplicate) | ^\ /\S+$ | -cc1\ (?:-triple|version)
    # a build's configuration, a module's preamble, and Alive2's tally
    | -D(?:CMAKE|LLVM)_ | ^--\ [A-Z]
    | target\ datalayout | ^attributes\ \# | ^! | ^;\ (?:ModuleID|Function\ Attrs) | ^source_filename
    | \d\ (?:\S+\ transformations|Alive2\ errors)
    """,
    re.VERBOSE,
)
_MESSAGE = re.compile(
    r"Assertion|UNREACHABLE|LLVM ERROR|Bad machine code|(?:error|warning|note): |^\d+\.\s",
)
# Everybody's command line has the same shape, so only its words are compared.
_COMMAND = re.compile(
    r"\s*(?:[$%] |(?:\S*/)?(?:clang|flang|gcc|g\+\+|hipcc|nvcc|opt|llc|mlir-opt|cmake)[\w+.-]*(?: \S+)? -)"
)
_WHEREABOUTS = re.compile(r"https?://\S+|(?:[/\\][\w.+-]+){2,}[/\\]|0x[0-9a-fA-F]+")


@dataclass(frozen=True)
class Sections:
    title: str
    prose: str
    code: str
    messages: str  # commands, diagnostics, failed assertions and the like


def is_boilerplate(line: str) -> bool:
    return bool(_BOILERPLATE.search(line[:_MAX_LINE]))


def sections_of(document: Document) -> Sections:
    """Replies are left out: they wander, and the facts already hold what they add."""
    code: list[str] = []
    messages: list[str] = []
    for block in document.of_kind("code"):
        if block.source != "body":
            continue
        for whole_line in block.text.split("\n"):
            line = whole_line[:_MAX_LINE]
            if _FRAME.match(line):
                continue
            if not is_boilerplate(line):
                is_code = not (_MESSAGE.search(line) or _COMMAND.match(line))
                (code if is_code else messages).append(_WHEREABOUTS.sub(" ", line))
    return Sections(
        title=_WHEREABOUTS.sub(" ", document.title.text[:_MAX_LINE]),
        prose=document.prose[:_MAX_PROSE],
        code="\n".join(code)[:_MAX_CODE],
        messages="\n".join(dict.fromkeys(messages))[:_MAX_MESSAGES],
    )
