"""Find the IR pass of `llc` that changed the code, by stopping the older `llc` and resuming in the newer."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby, takewhile

from bot.llvm.pass_logs import Pass, ir_dumps
from bot.model.affected_builds import State
from bot.model.notes import Note, note
from bot.runner.causes.command import Invocation, produce, run
from bot.runner.causes.routes import IrTools
from bot.runner.searches.bisection import narrow

# Reads a figure from code. None if there is no code, or the figure cannot be read.
Measure = Callable[[bytes | None], int | None]

# Figures stray a little with any change of compiler.
_SLACK = 0.25
# The pass manager adds these for other passes, so llc cannot stop at them.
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
class _Handover:
    """A point in both pipelines where one `llc` can resume the other, and the passes since the last."""

    stop: str
    start: str
    passes: Sequence[Pass]


def accounts_for(before: int | None, after: int | None, first: int, last: int) -> bool:
    """Whether the step from `before` to `after` is nearly the whole way from `first` to `last`."""
    slack = _SLACK * abs(last - first)
    return before is not None and after is not None and max(abs(before - first), abs(after - last)) <= slack


def find_pass(
    old: IrTools, new: IrTools, ir: bytes, measure: Measure, ends: tuple[int, int]
) -> tuple[str | None, Note, list[str]]:
    """The pass if one is found, the evidence, and the commands. `ends` are each side's own figure."""
    old_llc, new_llc = old.llc, new.llc
    assert old_llc and new_llc
    handovers = _handovers(_passes(old, old_llc, ir), _passes(new, new_llc, ir))

    @cache
    def value(at: int) -> int | None:
        stopped = produce(
            old.side, old_llc.plus(handovers[at].stop, old.side.hand_in("input.ll", ir)), "half.mir"
        )
        module = re.match(rb"--- \|\n(.*?)^\.\.\.$", stopped or b"", re.DOTALL | re.MULTILINE)
        if not module:
            return None
        half = new.side.hand_in("half.ll", textwrap.dedent(module[1].decode("latin-1")).encode("latin-1"))
        return measure(produce(new.side, new_llc.plus(handovers[at].start, half), "output"))

    def is_like_the_old(at: int) -> State:
        if accounts_for(value(at), ends[1], *ends):
            return "shows"
        return "absent" if accounts_for(ends[0], value(at), *ends) else "unknown"

    final = is_like_the_old(len(handovers) - 1) if handovers else "unknown"
    if final != "shows" or is_like_the_old(0) != "absent":
        return None, note("in_machine_passes" if final == "absent" else "not_bracketed"), []
    low, high = narrow(len(handovers), is_like_the_old)
    if high - low > 1 or len(handovers[high].passes) != 1:
        return None, note("not_bracketed"), []
    name = handovers[high].passes[0].name
    unwrap = r"sed -n '2,/^\.\.\.$/s/^  //p'"
    commands = [
        f"{old_llc.plus(handover.stop).shown(old.side)} <optimized.ll | {unwrap} | "
        + new_llc.plus(handover.start).shown(new.side)
        for handover in (handovers[low], handovers[high])
    ]
    told = note("bracketed", name=name, old=old.side.label, before=value(low), after=value(high))
    return name, told, commands


def _passes(tools: IrTools, llc: Invocation, ir: bytes) -> list[Pass]:
    """The passes before instruction selection, in order."""
    target = b"\n".join(re.findall(rb"^target .*", ir, re.MULTILINE))
    listing = llc.plus("-print-after-all", tools.side.hand_in("loop.ll", target + _LOOP.encode()))
    log = run(tools.side, listing.writing("output")).stderr.partition("# *** IR Dump")[0]
    on_ir = takewhile(lambda ran: "isel" not in ran.option.split("-")[-1:], (ran for ran, _ in ir_dumps(log)))
    # A pass on regions is logged once for each.
    return [ran for ran, _ in groupby(on_ir) if ran.option and ran.option not in _IMPLIED]


def _handovers(old: Sequence[Pass], new: Sequence[Pass]) -> list[_Handover]:
    """Between two points lies one pass, or a group of passes that the newer release replaced."""

    def handover(i: int, j: int, passes: Sequence[Pass]) -> _Handover:
        return _Handover(f"-stop-{_place(old, i)}", f"-start-{_place(new, j)}", passes)

    if not (old and new):
        return []
    matcher = SequenceMatcher(None, [ran.option for ran in old], [ran.option for ran in new], autojunk=False)
    handovers = [handover(0, 0, ())]
    for tag, i, old_end, j, new_end in matcher.get_opcodes():
        if tag == "replace":
            handovers.append(handover(old_end, new_end, [*old[i:old_end], *new[j:new_end]]))
            continue
        for count, ran in enumerate(new[j:new_end] or old[i:old_end], 1):
            handovers.append(handover(min(i + count, old_end), min(j + count, new_end), [ran]))
    return handovers


def _place(passes: Sequence[Pass], done: int) -> str:
    """The ending of a -stop- or -start- option for the point after `done` passes."""
    if not done:
        return f"before={passes[0].option}"
    *earlier, last = (ran.option for ran in passes[:done])
    return f"after={last}" + (f",{earlier.count(last)}" if last in earlier else "")
