"""What a line is: source, a command, or one of the things that compilers and their tools print."""

import re
from functools import lru_cache
from typing import Literal, cast

from bot.llvm.tools import OTHER_COMPILERS, TOOLS

# An inventory lists packages, settings or devices, and so names components that are not involved.
LineKind = Literal["prose", "source", "command", "frame", "banner", "diagnostic", "log", "inventory"]

_COMPILER = "|".join(map(re.escape, (*TOOLS, *OTHER_COMPILERS, "cmake")))
_KINDS = re.compile(
    rf"""
    (?P<frame>
        (?:\*\ )?(?:frame\ )?\#\d{{1,3}}:?\ +(?:0x|[\w:~]+\ ?[(<]) | \d{{1,3}}\ +\S+\ +0x[0-9a-f]{{6}}
          | 0x[0-9a-fA-F]{{6,}}\b
      | \d\.\s+(?:Program\ arguments|Running\ pass|<eof>|\S+:\d+:\d+) | Stack\ dump
      | PLEASE\ (?:submit|ATTACH) )
  | (?P<banner>
        (?:Target|Thread\ model|InstalledDir|Build\ config|Configured\ with|Candidate\ multilib):
      | (?:Found|Selected)\ (?:candidate\ GCC|GCC|CUDA|HIP|multilib)
      | (?:\w+\ ){{0,2}}(?:clang|flang|flang-new|LLVM)\ version\ \d\S*(?:\ \(.*\))?$ )
  | (?P<diagnostic>
        (?:\S{{1,200}}:\d+(?::\d+)?|[\w.+/-]{{1,100}}):\ (?:fatal\ )?(?:error|warning|note|remark)\b
      | LLVM\ ERROR: | UNREACHABLE\ executed | [\w.+/-]{{1,200}}:\ \S{{1,300}}:\d+:[ ]
      | In\ file\ included\ from[ ] | (?:fatal\ (?:internal\ )?)?error:[ ] | CMake\ Error\ at[ ]
      | \*\*\*\ Bad\ machine\ code | Transformation\ (?:doesn't\ verify|seems\ to\ be)
      | Assertion\ (?:failed:|failure\ at|`) | \d*\ *\|\ +[\^~] | \d+\ \|\ (?!.*\|)
      | \S+\ :\ (?:Depends|Breaks|Conflicts): )
  | (?P<command>
        (?:[\w.@:~/\[\]()-]{{0,60}}\$|%|❯|➜)\ +[\w./~] | -D\w | --?[a-z][\w-]*=\S*(?:\ -|$)
      | \((?:gdb|lldb)\)[ ]
      | (?:[\w.~/-]{{0,200}}/)?(?:{_COMPILER})(?:-\d+)?(?:\.exe)?
        \ +(?:(?:[\w./+-]+\.\w+\ +)*"?-[-\w]|[\w./+-]+\.[a-zA-Z]\w{{0,3}}$)
      | python3?\ \S+\.py\b | (?:bazel|cargo)\ (?:build|run|test)\b | [A-Z][A-Z_]+=\S+\ +(?:[A-Z_]+=|\./)
      | git\ (?:clone|checkout|log\ -\S+|bisect\ (?:start|good|bad))\b | \./\w | export\ \w+=
      | cd\ [\w./~-]+$ )
  | (?P<log>
        --\ (?:Looking|Performing|Found|Check|The\ C) | \[\ ?\d+(?:/\d+|%)\][ ] | FAILED:[ ]
      | (?:ninja|make(?:\[\d+\])?):[ ] | (?:real|user|sys)\s+\d )
  | (?P<source>
        \#\s?(?:include\s?[<"]|pragma\ |define\ |ifn?def\ |endif\b|if\ [(!\w]+$|else$|RUN:)
      | (?:define|declare)\ .*@ | [%@][\w.$"-]+\ =[ ] | target\ (?:triple|datalayout) | attributes\ \#
      | ![\w.]+\ =
      | (?:ret|br|store|call|tail\ call)\ (?:void|label|ptr|i\d|float|double|<) | ;\ \w | [\w.]+:\ +;\ preds
      | to\ label\ % | // | /\* | \*/ | [{{}}] | template\ ?< | !\$(?i:omp|acc)
      | (?i:(?:end\ ?)?(?:program|subroutine|module)\ \w+(?:\(.*\))?$ | end(?:\ ?(?:do|if|program))?$
          | implicit\ none | (?:integer|real|logical|character|complex)\b.{{0,80}}\ ::[ ] | do\ \w+\ ?=
          | print\ ?\*)
      | diff\ --git[ ] | @@\ - | index\ [0-9a-f]+\.\. | (?:\+\+\+|---)\ [ab]/ )
    """,
    re.VERBOSE,
)
_INVENTORY = re.compile(
    r"""[>*$+`\ -]{0,8}(?:
        .{0,300}?(?:-d(?:llvm|libomp|openmp|clang)_|llvm_(?:enable|targets)_\w+["=:]
                   |\./configure\ (?!.*flags=))
      | offload_target_ | "[^"]{1,300}"\ "?-cc1 | registered\ targets | \w+\ +-\ (?:amd|nvidia)
      | (?:is\ )?(?:cuda|hip|rocm|miopen|nvidia|cudnn)[\w()\ ]{0,24}(?:version|available|build
        |set\ to)\b.{0,40}:
      | ii\ +\S | (?:sudo\ )?(?:apt|apt-get|dnf|yum|pacman|pip3?|conda|brew|zypper|emerge)[ ]
      | \[(?:pip3?|conda|ebuild) | (?:get|hit):\d
      | (?:unpacking|preparing\ to\ unpack|selecting\ previously)[ ]
      | use=" | .{0,600}?\blibomp[\w.-]*-dev\b
      | \S{0,40}(?:lib|-)\S{0,40}[\s=]+(?:\w+\s+)?(?:\d:)?\d+\.\d+\S*(?:\s+\S+){0,3}\s*$
      | (?:libomp|openmp|rocm|cuda|hip|nvidia)[\w.+-]{0,60}-\d+\.\d+\S*\s*$
    )""",
    re.VERBOSE,
)
_SAMPLE = 400


@lru_cache(maxsize=4096)
def kind_of(line: str) -> LineKind | None:
    """None if the line could be either code or prose."""
    match = _KINDS.match(line.strip()[:_SAMPLE])
    kind = cast(LineKind, match.lastgroup) if match else None
    return "inventory" if kind != "frame" and _INVENTORY.match(line.strip().lower()) else kind


def is_code(line: str) -> bool:
    """An inventory does not count, because people also write one as prose."""
    return bool(_KINDS.match(line.strip()[:_SAMPLE]))
