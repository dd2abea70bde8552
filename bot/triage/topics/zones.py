"""The parts of a report in which a word may be evidence of its topic."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bot.extract.blocks import Block

# Lines that name a component whether or not it is involved.
_INCIDENTAL = re.compile(
    r"""[ \t>*$+`-]{0,8}(?:
    # cmake and configure
        .{0,300}?(?:\bcmake\ +["\-.]|-d(?:llvm|cmake|libomp|openmp|clang)_|llvm_(?:enable|targets)_\w+["=:]
        |\./configure\ )
      | (?<=-)d[a-z_]+(?::\w+)?= | (?<=--\ )\w | \[\ ?\d+(?:/\d+|%)\]
    # a stack dump
      | \#\d+\ +\S | \d+\ +\S+\ +0x[0-9a-f]{6} | frame\ \#\d | \d+\.\s+(?:program\ arguments|running\ pass
        |\S+:\d+:\d+)
    # clang -v, llc --version and environment reports
      | (?:found|selected)\ (?:cuda|hip|candidate|gcc) | configured\ with | offload_target_ | installeddir
      | "[^"]{1,300}"\ "?-cc1 | registered\ targets | \w+\ +-\ (?:amd|nvidia)
      | (?:is\ )?(?:cuda|hip|rocm|miopen|nvidia|cudnn)[\w()\ ]{0,24}(?:version|available|build
        |set\ to)\b.{0,40}:
    # package lists
      | ii\ +\S | (?:sudo\ )?(?:apt|apt-get|dnf|yum|pacman|pip3?|conda|brew|zypper|emerge)[ ]
      | \[(?:pip3?|conda|ebuild)
      | (?:get|hit):\d | (?:unpacking|preparing\ to\ unpack|selecting\ previously)\  | use="
      | .{0,600}?\blibomp[\w.-]*-dev\b
      | \S{0,40}(?:lib|-)\S{0,40}[\s=]+(?:\w+\s+)?(?:\d:)?\d+\.\d+\S*(?:\s+\S+){0,3}\s*$
      | (?:libomp|openmp|rocm|cuda|hip|nvidia)[\w.+-]{0,60}-\d+\.\d+\S*\s*$
    )""",
    re.VERBOSE,
)
_CHECK_NAME = re.compile(
    r"\b(?:performance|openmp)-(?:\*|(?!critical|sensitive|related|regress)[a-z]+(?:-[a-z]+)+|enum-size)"
)
_LINK_OR_PATH = re.compile(r"https?://\S+|(?<!\S)[`(]?(?:/[\w.+-]+){2,}")
_DENIED = re.compile(
    r"(?:\b(?:no|not|without|unrelated to|nothing to do with)|n't)(?: (?:a|an|any|use|using|need|involve"
    r"|affect|real))*"
    r" (?:openmp|cuda|hip|performance|slowdown|slower)\b(?: \w+)?"
)
# A line of code without any of these holds no clue.
_CODE_WORDS = re.compile(r"omp|cu|ptx|nvvm|__[gdhs]|amdg|gfx|hip|gpr|plugininterface|threadidx|[vs]_[a-z]")


@dataclass(frozen=True)
class Zones:
    """In lower case."""

    title: str
    prose: str
    code: str


def zones_of(blocks: Iterable[Block]) -> Zones:
    title, *rest = blocks
    prose = (line for block in rest if block.kind != "code" for line in block.lower.split("\n"))
    code = (line for block in rest if block.kind in ("code", "quote") for line in block.lower.split("\n"))
    return Zones(
        _spoken(title.lower),
        _spoken("\n".join(line for line in prose if not _INCIDENTAL.match(line))),
        "\n".join(line for line in code if " 0x0000" not in line and _may_tell(line)),
    )


def _may_tell(line: str) -> bool:
    return bool(_CODE_WORDS.search(line.replace("comp", ""))) and not _INCIDENTAL.match(line)


def _spoken(text: str) -> str:
    return _DENIED.sub(" ", _CHECK_NAME.sub(" ", _LINK_OR_PATH.sub(" ", text)))
