"""A report's text sorted by what it is, without the lines that tools print for everybody."""

import re
from dataclasses import dataclass

from bot.extract.document import Document
from bot.llvm.line_kinds import kind_of

_MAX_PROSE = 8000
_MAX_CODE = 2500
_MAX_MESSAGES = 2500
_MAX_LINE = 500

# Of no use to a search, though they are messages or source: a driver's last words, `clang -v`'s search
# paths, a build's configuration, a module's preamble, and Alive2's tally.
_SAME_EVERYWHERE = re.compile(
    r"""
      PLEASE | Program\ arguments | Stack\ dump | diagnostic\ msg | command\ failed | Preprocessed\ source
    | Compiler\ returned | Program\ terminated | core\ dumped | unable\ to\ execute | Exception\ Code
    | parser\ at\ end\ of\ file | errors?\ generated | in\ compound\ statement | current\ parser\ token
    | \(in-process\) | search\ (?:starts|list) | ignoring\ (?:nonexistent|duplicate) | ^\ /\S+$
    | -cc1\ (?:-triple|version) | -D(?:CMAKE|LLVM)_ | ^--\ [A-Z]
    | target\ datalayout | ^attributes\ \# | ^! | ^;\ (?:ModuleID|Function\ Attrs) | ^source_filename
    | \d\ (?:\S+\ transformations|Alive2\ errors)
    """,
    re.VERBOSE,
)
_WHEREABOUTS = re.compile(r"https?://\S+|(?:[/\\][\w.+-]+){2,}[/\\]|0x[0-9a-fA-F]+")


@dataclass(frozen=True)
class Sections:
    title: str
    prose: str
    code: str
    messages: str  # commands, diagnostics, failed assertions and the like


def is_boilerplate(line: str) -> bool:
    return kind_of(line[:_MAX_LINE]) == "banner" or bool(_SAME_EVERYWHERE.search(line[:_MAX_LINE]))


def sections_of(document: Document) -> Sections:
    """Replies are left out: they go off topic, and the facts already hold what they add."""
    code: list[str] = []
    messages: list[str] = []
    for block in document.of_kind("code"):
        if block.source != "body":
            continue
        for whole_line in block.text.split("\n"):
            line = whole_line[:_MAX_LINE]
            kind = kind_of(line)
            # Frames are compared as the crash's signature. The dump's numbered lines name the pass.
            if is_boilerplate(line) or (kind == "frame" and line.lstrip()[1:2] != "."):
                continue
            # Everybody's command line has the same shape, so only its words are compared.
            (code if kind in ("source", None) else messages).append(_WHEREABOUTS.sub(" ", line))
    return Sections(
        title=_WHEREABOUTS.sub(" ", document.title.text[:_MAX_LINE]),
        prose=document.prose[:_MAX_PROSE],
        code="\n".join(code)[:_MAX_CODE],
        messages="\n".join(dict.fromkeys(messages))[:_MAX_MESSAGES],
    )
