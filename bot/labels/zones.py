"""The parts of a report in which a word may be evidence of its topic."""

import re
from dataclasses import dataclass

from bot.extract.collect import without_diffs
from bot.extract.document import Document

# Lines that name every component whether or not it is involved.
_INCIDENTAL = re.compile(
    r"""^[ \t>*$-]{0,8}(?:
        .{0,300}?(?:\bcmake\ +["-.]|-d(?:llvm|cmake|libomp|openmp|clang)_|llvm_(?:enable|targets)_|\./configure\ )|d[a-z_]+(?::\w+)?=
      | \#\d+\ +0x | \d+\ +\S+\ +0x[0-9a-f]{6} | frame\ \#\d | \d+\.\s+(?:program\ arguments|running\ pass|\S+:\d+:\d+)
      | (?:found|selected)\ (?:cuda|hip|candidate|gcc) | configured\ with | offload_target_ | installeddir | "\S+"\ "?-cc1
      | registered\ targets | \w+\ +-\ (?:amd|nvidia) | (?:cuda|hip|rocm)[\w()\ ]{0,20}(?:version|available)\b.{0,40}:
      | ii\ +\S | (?:sudo\ )?(?:apt|apt-get|dnf|yum|pacman|pip3?|conda|brew|zypper|emerge)\ | \[(?:pip3?|conda|ebuild)
      | (?:get|hit):\d | (?:unpacking|setting\ up|preparing\ to|selecting\ previously)\  | use=" | (?:looking\ for|performing\ test|building)\ \w+\ 
      | \S{0,60}(?:libomp|openmp|rocm|cuda|hip)\S{0,60}\s+(?:\w+\s+)?(?:\d:)?\d+\.\d+\S*(?:\s+\S+){0,2}$
      | .{0,300}?\blibomp[\w.-]*-dev\b
    ).*""",
    re.VERBOSE | re.MULTILINE,
)
_CHECK_NAME = re.compile(
    r"\b(?:performance|openmp|altera)-(?:\*|(?!critical|sensitive|related|regress)[a-z]+(?:-[a-z]+)+|enum-size)"
)
_LINK_OR_PATH = re.compile(r"https?://\S+|(?<!\S)[`(]?(?:/[\w.+-]+){2,}")
_DENIED = re.compile(
    r"\b(?:no|not|without|unrelated to|nothing to do with|n't)(?: (?:a|an|any|use|using|need|involve))* (?:openmp|cuda|hip|gpu|performance)\b(?: \w+)?"
)
_GPU_LITERALS = (
    "omp",
    "cuda",
    ".cu",
    "ptx",
    "nvvm",
    "__global__",
    "__device__",
    "__host__",
    "amdg",
    "gfx",
    "hip",
    "gpr",
)


@dataclass(frozen=True)
class Zones:
    """In lower case."""

    title: str
    prose: str
    code: str


def zones_of(document: Document) -> Zones:
    title, *blocks = without_diffs(document.blocks)
    prose = "\n".join(block.lower for block in blocks if block.kind != "code")
    lines = (line for block in blocks if block.kind in ("code", "quote") for line in block.lower.split("\n"))
    code = "\n".join(line for line in lines if _may_tell(line))
    return Zones(_spoken(title.lower), _spoken(_INCIDENTAL.sub("", prose)), _INCIDENTAL.sub("", code))


def _may_tell(line: str) -> bool:
    return not line.lstrip().startswith(("#0", "#1", "#2", "#3", "#4", "#5", "#6", "#7", "#8", "#9")) and any(
        literal in line for literal in _GPU_LITERALS
    )


def _spoken(text: str) -> str:
    return _DENIED.sub(" ", _CHECK_NAME.sub(" ", _LINK_OR_PATH.sub(" ", text)))
