"""Which of `llc`'s passes on IR changed the code: the older `llc` stops midway, and the newer goes on."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby, takewhile

from bot.llvm.pass_logs import Pass, ir_dumps
from bot.model.notes import Note, note
from bot.runner.causes.command import Invocation, produce, run
from bot.runner.causes.routes import Tail
from bot.runner.checks.answer import State
from bot.runner.searches.bisecting import narrow

# A figure of some code. None if there is no code, or the figure cannot be read.
Gauge = Callable[[bytes | None], int | None]

# Figures stray a little with any change of compiler.
_SLACK = 0.25
# Other passes ask for these, so they are no place to stop at.
_IMPLIED = ("loop-simplify", "lcssa", "lcssa-verification", "verify", "DummyCGSCCPass")
# Loop passes show only where there is a loop.
_LOOP = """
define void @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
"""


@dataclass(frozen=True)
class _Seam:
    """A place that both pipelines have, and the passes of either since the seam before."""

    stop: str
    start: str
    passes: Sequence[Pass]


def accounts_for(before: int | None, after: int | None, first: int, last: int) -> bool:
    """Whether the step from `before` to `after` is nearly the whole way from `first` to `last`."""
    slack = _SLACK * abs(last - first)
    return before is not None and after is not None and max(abs(before - first), abs(after - last)) <= slack


def splice(
    old: Tail, new: Tail, ir: bytes, gauge: Gauge, ends: tuple[int, int]
) -> tuple[str | None, Note, list[str]]:
    """The pass if one is bracketed, the evidence, and the commands. `ends` are the two sides' own values."""
    old_llc, new_llc = old.llc, new.llc
    assert old_llc
    assert new_llc
    seams = _seams(_passes(old, old_llc, ir), _passes(new, new_llc, ir))

    @cache
    def value(at: int) -> int | None:
        stopped = produce(
            old.side, old_llc.plus(seams[at].stop, old.side.hand_in("input.ll", ir)), "half.mir"
        )
        module = re.match(rb"--- \|\n(.*?)^\.\.\.$", stopped or b"", re.DOTALL | re.MULTILINE)
        if not module:
            return None
        half = new.side.hand_in("half.ll", textwrap.dedent(module[1].decode("latin-1")).encode("latin-1"))
        return gauge(produce(new.side, new_llc.plus(seams[at].start, half), "output"))

    def is_like_the_old(at: int) -> State:
        if accounts_for(value(at), ends[1], *ends):
            return "shows"
        return "absent" if accounts_for(ends[0], value(at), *ends) else "unknown"

    final = is_like_the_old(len(seams) - 1) if seams else "unknown"
    if final != "shows" or is_like_the_old(0) != "absent":
        return None, note("in_machine_passes" if final == "absent" else "not_bracketed"), []
    low, high = narrow(len(seams), is_like_the_old)
    if high - low > 1 or len(seams[high].passes) != 1:
        return None, note("not_bracketed"), []
    name = seams[high].passes[0].name
    unwrap = r"sed -n '2,/^\.\.\.$/s/^  //p'"
    commands = [
        f"{old_llc.plus(seam.stop).shown(old.side)} <optimized.ll | {unwrap} | "
        + new_llc.plus(seam.start).shown(new.side)
        for seam in (seams[low], seams[high])
    ]
    told = note("bracketed", name=name, old=old.side.label, before=value(low), after=value(high))
    return name, told, commands


def _passes(tail: Tail, llc: Invocation, ir: bytes) -> list[Pass]:
    """Those before instruction selection, in order."""
    target = b"\n".join(re.findall(rb"^target .*", ir, re.MULTILINE))
    listing = llc.plus("-print-after-all", tail.side.hand_in("loop.ll", target + _LOOP.encode()))
    log = run(tail.side, listing.writing("output")).stderr.partition("# *** IR Dump")[0]
    on_ir = takewhile(lambda ran: "isel" not in ran.option.split("-")[-1:], (ran for ran, _ in ir_dumps(log)))
    # A pass on regions is logged once for each.
    return [ran for ran, _ in groupby(on_ir) if ran.option and ran.option not in _IMPLIED]


def _seams(old: Sequence[Pass], new: Sequence[Pass]) -> list[_Seam]:
    """From one seam to the next lies a pass that both have, one that only one has, or a replaced group."""

    def seam(i: int, j: int, passes: Sequence[Pass]) -> _Seam:
        return _Seam(f"-stop-{_place(old, i)}", f"-start-{_place(new, j)}", passes)

    if not (old and new):
        return []
    matcher = SequenceMatcher(None, [ran.option for ran in old], [ran.option for ran in new], autojunk=False)
    seams = [seam(0, 0, ())]
    for tag, i, old_end, j, new_end in matcher.get_opcodes():
        if tag == "replace":
            seams.append(seam(old_end, new_end, [*old[i:old_end], *new[j:new_end]]))
            continue
        for count, ran in enumerate(new[j:new_end] or old[i:old_end], 1):
            seams.append(seam(min(i + count, old_end), min(j + count, new_end), [ran]))
    return seams


def _place(passes: Sequence[Pass], done: int) -> str:
    """Where `done` passes have run, as -stop- and -start- go on."""
    if not done:
        return f"before={passes[0].option}"
    *earlier, last = (ran.option for ran in passes[:done])
    return f"after={last}" + (f",{earlier.count(last)}" if last in earlier else "")
