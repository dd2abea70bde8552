"""Instructions of AMDGPU assembly and PTX."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import TypeVar

Node = TypeVar("Node")

_COMMENT = re.compile(r"//.*|;(?<!\S;).*")
_INSTRUCTION = re.compile(r"^[ \t]+(?:@!?%?\w+\s+)?([a-z][\w.:]*)(?:[ \t;].*)?$", re.MULTILINE)
_INSTRUCTION_OR_LABEL = re.compile(rf"{_INSTRUCTION.pattern}|^[.$]?L_*BB\w+:", re.MULTILINE)
_VARYING_NAME = re.compile(
    r"__omp_offloading_[0-9a-f]+_[0-9a-f]+|[.$]?L_*BB\d+|__(?:static|intern)__[0-9a-f]+"
)


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def opcodes(code: str) -> Counter[str]:
    """`code` has no comments."""
    return Counter(_INSTRUCTION.findall(code))


def count_of(pattern: str, counts: Counter[str]) -> int:
    """The instructions whose opcode begins with the pattern."""
    return sum(counts[opcode] for opcode in filter(re.compile(pattern).match, counts))


def instruction_mix(counts: Counter[str], kinds: Mapping[str, str]) -> dict[str, int]:
    """Count instructions by kind. An opcode belongs to the first kind whose pattern it begins with."""
    mix = dict.fromkeys(kinds, 0)
    match = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())).match
    for opcode, count in counts.items():
        if (found := match(opcode)) and found.lastgroup:
            mix[found.lastgroup] += count
    return mix


def steady(text: str) -> str:
    """Remove the parts of names that differ between two builds of the same code."""
    return _VARYING_NAME.sub("", text)


def essence(text: str) -> str:
    """The instructions and their labels, without what differs between two builds of the same code."""
    lines = (
        found[0]
        for found in _INSTRUCTION_OR_LABEL.finditer(_COMMENT.sub("", text.partition(".amdgpu_metadata")[0]))
    )
    return "\n".join(" ".join(steady(line).split()) for line in lines)


def reached_from(symbol: Node, calls: Mapping[Node, Collection[Node]]) -> set[Node]:
    """A function and all that it calls, directly or not, whether `calls` knows them or not."""
    reached, waiting = {symbol}, [symbol]
    while waiting:
        new = set(calls.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached
