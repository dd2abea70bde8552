"""How two versions of a function's IR differ, in a sentence."""

import re
from collections import Counter
from functools import reduce
from statistics import mean

from bot.llvm.symbols import readable_name
from bot.model.notes import Note, note
from bot.runner.build import Build
from bot.runner.causes.command import bash

_FUNCTION = re.compile(r'^define [^@\n]*@"?([^("\n]+).*?\n(.*?)^\}', re.MULTILINE | re.DOTALL)
# Values are renumbered after any change, and releases mark the same instruction differently.
_INCIDENTAL = re.compile(r'%(?:[-\w.$]+|"[^"]*")|, ![\w.]+ !\d+| #\d+|\b(?:tail|noundef) ')
_MOST_KINDS = 3


def describe_change(
    side: Build, step: tuple[bytes | None, bytes | None], first: bytes | None, second: bytes | None
) -> Note | None:
    """From `first` to `second`, in the function that changed most in one `step` of a pipeline."""
    before, after, old, new = map(_functions, (*step, first, second))
    changed = [name for name in after if before.get(name) != after[name] and old.get(name) != new.get(name)]
    if not changed:
        return note("ir_same_instructions") if before == after else None
    name = max(changed, key=lambda name: abs(len(new.get(name, ())) - len(old.get(name, ()))))
    files = [
        side.hand_in(file, "\n".join([*functions.get(name, ()), ""]).encode())
        for file, functions in (("first.ll", old), ("second.ll", new))
    ]
    lines = bash(side, f"diff {' '.join(files)} | grep '^[<>]'").stdout.splitlines()
    gone, come = (Counter(line[2:] for line in lines if line[0] == mark) for mark in "<>")
    moved = gone & come
    places = [[at for at, line in enumerate(lines) if line[0] == mark and line[2:] in moved] for mark in "<>"]
    removed, added = _operations(gone - moved), _operations(come - moved)
    kinds = {
        "ir_moved_down" if moved and mean(places[1]) > mean(places[0]) else "ir_moved_up": _operations(moved),
        "ir_added": added - removed,
        "ir_removed": removed - added,
        "ir_rewritten": added & removed,
    }
    parts = [
        note(code, count=counts.total(), operations=_listed(counts))
        for code, counts in sorted(kinds.items(), key=lambda kind: -kind[1].total())
        if counts
    ]
    if not parts:
        return None
    joined = reduce(lambda first, second: note("both", first=first, second=second), parts)
    return note("ir_instructions", function=readable_name(name), changes=joined)


def _functions(ir: bytes | None) -> dict[str, list[str]]:
    """Each function's instructions."""
    return {
        name: [_INCIDENTAL.sub("", line).strip() for line in body.splitlines() if re.match(r"  [%\w]", line)]
        for name, body in _FUNCTION.findall((ir or b"").decode(errors="replace"))
    }


def _operations(lines: Counter[str]) -> Counter[str]:
    found = (
        re.search(r"\bcall [^@]*@(llvm\.[\w.]+)", line) or re.search(r"(\w+)", line)
        for line in lines.elements()
    )
    return Counter(one[1] for one in found if one)


def _listed(counts: Counter[str]) -> str:
    most = [f"{count} {name}" for name, count in counts.most_common(_MOST_KINDS)]
    return ", ".join([*most, "…"] if len(counts) > _MOST_KINDS else most)
