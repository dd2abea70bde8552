"""Which instructions of AMDGPU assembly or PTX are inside a loop."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from bot.runner.device.assembly import reached_from

_LABEL = r"L_*BB\d+_\d+"
_NEVER_FALLS_THROUGH = r"(?:s_branch|s_set_?pc\w*|s_endpgm|bra|brx|ret|exit)\b"
_BLOCK_EDGE = re.compile(
    rf"\n(?:[.$]?(?P<label>{_LABEL}):|[ \t]+(?P<leaves>{_NEVER_FALLS_THROUGH}).*|.*{_LABEL}.*)"
)


@dataclass(frozen=True)
class Function:
    """Its opcodes and the functions that it calls."""

    inside: Counter[str]
    outside: Counter[str]
    calls: set[str]
    calls_in_loops: set[str]


def split_at_loops(code: str) -> tuple[str, str]:
    """A function's text inside loops, and outside. `code` has no comments.

    A backward branch alone proves no loop, since the compiler also moves rare blocks to the end.
    """
    blocks, labels, jumps, falls_through, start = [], {}, [], [], 0
    code = f"\n{code}"
    for edge in _BLOCK_EDGE.finditer(code):
        blocks.append(code[start : edge.end()])
        start = edge.end()
        falls_through.append(not edge["leaves"])
        jumps.append([] if edge["label"] else re.findall(_LABEL, edge[0]))
        if edge["label"]:
            labels[edge["label"]] = len(blocks)
    blocks.append(code[start:])
    successors = {
        at: [labels[one] for one in targets if one in labels] + [at + 1] * falls_through[at]
        for at, targets in enumerate(jumps)
    }
    looped = _on_cycles(successors)
    inside = "\n".join(block for at, block in enumerate(blocks) if at in looped)
    return inside, "\n".join(block for at, block in enumerate(blocks) if at not in looped)


def _on_cycles(successors: Mapping[int, list[int]]) -> set[int]:
    predecessors = defaultdict(list)
    for block, targets in successors.items():
        for target in targets:
            predecessors[target].append(block)
    looped = set[int]()
    # Every cycle has a block that is jumped back to.
    for head in sorted(block for block, sources in predecessors.items() if max(sources) >= block):
        if head in looped:
            continue
        before = reached_from(head, predecessors)
        cycle = reached_from(head, {block: successors.get(block, ()) for block in before}) & before
        if len(cycle) > 1 or head in successors.get(head, ()):
            looped |= cycle
            for block in cycle:  # so that later searches end here
                del predecessors[block]
    return looped


def with_callees(symbol: str, functions: Mapping[str, Function]) -> tuple[Counter[str], Counter[str]]:
    """The opcodes inside and outside loops. All of a function that is called from a loop is inside."""
    calls = {name: function.calls for name, function in functions.items()}
    reached = {name: functions[name] for name in reached_from(symbol, calls) if name in functions}
    called = {name for function in reached.values() for name in function.calls_in_loops}
    looped = {name for one in called for name in reached_from(one, calls)}
    inside, outside = Counter[str](), Counter[str]()
    for name, function in reached.items():
        inside.update(function.inside)
        (inside if name in looped else outside).update(function.outside)
    return inside, outside
