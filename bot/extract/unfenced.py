"""Telling code, commands and dumps from prose where no fence says which is which."""

import re
from collections.abc import Sequence

_CODE_LINE = re.compile(
    r"""
      \#\s?(?:include\s?[<"]|pragma\ |define\ |ifn?def\ |endif\b|if\ [(!\w]+$|else$)
    | \#\d{1,3}\ +0x | \d{1,3}\ +\S+\ +0x[0-9a-f]{6} | 0x[0-9a-f]{6,}\b        # stack frames
    | \d\.\s+(?:Program\ arguments|Running\ pass|<eof>|\S+:\d+:\d+) | Stack\ dump | PLEASE\ (?:submit|ATTACH)
    | (?:[\w.@:~/\[\]()-]{0,60}\$|%|❯|➜)\ +[\w./~]                            # a shell prompt
    | \S{1,200}:\d+(?::\d+)?:\ (?:fatal\ )?(?:error|warning|note|remark)\b
    | [\w.+/-]{1,100}:\ (?:fatal\ )?(?:error|warning|note): | LLVM\ ERROR: | UNREACHABLE\ executed
    | [\w.+/-]{1,200}:\ \S{1,300}:\d+:\ | In\ file\ included\ from\  | Assertion\ failed:
    | \d*\ *\|\ +[\^~] | \d+\ \|\ (?!.*\|)                                    # a diagnostic's excerpt
    | (?:Target|Thread\ model|InstalledDir|Build\ config|Configured\ with|Candidate\ multilib):
    | (?:Found|Selected)\ (?:candidate\ GCC|GCC|CUDA|HIP|multilib)
    | (?:\w+\ ){0,2}(?:clang|flang|flang-new|LLVM)\ version\ \d\S*(?:\ \(.*\))?$
    | (?:define|declare)\ .*@ | [%@][\w.$"-]+\ =\ | target\ (?:triple|datalayout) | attributes\ \#
    | ![\w.]+\ =
    | (?:ret|br|store|call|tail\ call)\ (?:void|label|ptr|i\d|float|double|<) | ;\ \w | [\w.]+:\ +;\ preds
    | -D\w | --?[a-z][\w-]*=\S*(?:\ -|$) | --\ (?:Looking|Performing|Found|Check|The\ C)
    | \[\ ?\d+(?:/\d+|%)\]\  | FAILED:\  | (?:ninja|make(?:\[\d+\])?):\ | (?:real|user|sys)\s+\d
    | (?:[\w.~/-]{0,200}/)?(?:clang|clang\+\+|flang|flang-new|gcc|g\+\+|nvcc|hipcc|opt|llc|cmake|mlir-opt)
      (?:-\d+)?(?:\.exe)?\ +(?:(?:[\w./+-]+\.\w+\ +)*"?-[-\w]|[\w./+-]+\.[a-zA-Z]\w{0,3}$)
    | python3?\ \S+\.py\b | (?:bazel|cargo)\ (?:build|run|test)\b | [A-Z][A-Z_]+=\S+\ +(?:[A-Z_]+=|\./)
    | \S+\ :\ (?:Depends|Breaks|Conflicts): | \#\ ?RUN: | to\ label\ % | \(gdb\)[ ]
    | git\ (?:clone|checkout|log\ -\S+|bisect\ (?:start|good|bad))\b | \./\w | export\ \w+= | cd\ [\w./~-]+$
    | // | /\* | \*/ | [{}] | template\ ?< | !\$(?i:omp|acc)
    | (?i:(?:end\ ?)?(?:program|subroutine|module)\ \w+(?:\(.*\))?$|end(?:\ ?(?:do|if|program))?$
      |implicit\ none)
    | (?i:integer|real|logical|character|complex)\b.{0,80}\ ::\  | (?i:do\ \w+\ ?=|print\ ?\*)
    | diff\ --git\  | @@\ - | index\ [0-9a-f]+\.\. | (?:\+\+\+|---)\ [ab]/
    """,
    re.VERBOSE,
)
_CODE_END = ("{", "}", "};", ");", " \\", "*/")
_CODE_BEFORE_COMMENT = re.compile(r"[;{}] *(?://|/\*)")
_PLAIN_WORD = re.compile(r"(?<!\S)[(\"*]{0,2}[A-Za-z][a-z']*[.,:?!)\"*]{0,3}(?!\S)")
_SENTENCE_WORD = re.compile(
    r"(?<!\S)(?:the|is|are|was|that|with|I|we|it|of|to|this|but|when|on|and|a)(?!\S)", re.IGNORECASE
)
_INLINE_CODE = re.compile(r"`[^`]{1,200}`|https?://\S+")
_SAMPLE = 400


def _is_code(line: str) -> bool | None:
    """None when the line alone does not tell."""
    sample = line[:_SAMPLE]
    if _CODE_LINE.match(sample):
        return True
    if _CODE_BEFORE_COMMENT.search(sample):
        return True
    sample = _INLINE_CODE.sub("it", sample)
    tokens, words = len(sample.split()), len(_PLAIN_WORD.findall(sample))
    wordy = words >= 0.5 * tokens
    sentence = wordy and words >= 3 and bool(_SENTENCE_WORD.search(sample))
    if line.startswith(("- ", "* ")) and line[2:3].isalpha() and not any(mark in sample for mark in "={}"):
        return False if words >= 3 else None
    if line.endswith(_CODE_END) or (line.endswith(";") and not sentence):
        return not (sentence and words >= 8)
    if sentence or (wordy and words >= 2 and line[0].isupper() and line[-1] in ".:?!"):
        return False
    if line.startswith(("##", "**")) or "`" in line:
        return False
    return None


def is_mostly_code(lines: Sequence[str]) -> bool:
    """People indent sentences too, so indentation alone does not make code."""
    looks = [_is_code(line.strip()) for line in lines if line.strip()]
    return looks.count(True) >= max(1, looks.count(False))


def code_lines(lines: Sequence[str], *, presumed: bool = False) -> list[bool]:
    """Which of one paragraph's lines are code. An unclear line goes with its neighbours."""
    looks = [_is_code(line.strip()) if line.strip() else None for line in lines]
    following: list[bool | None] = []
    seen = None
    for look in reversed(looks):
        seen = seen if look is None else look
        following.append(seen)
    result, before = [], None
    for look, after in zip(looks, reversed(following), strict=True):
        if look is not None:
            before = look
        elif before is None:
            look = presumed if after is None else after
        else:
            look = before
        result.append(look)
    return result
