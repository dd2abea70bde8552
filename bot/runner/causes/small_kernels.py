"""A small test for a kernel's figure, cut from the IR of that kernel alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.model.cause import Reduced
from bot.model.notes import Note, note
from bot.model.result import FigureChange
from bot.runner.build import Build
from bot.runner.causes.command import Invocation, produce
from bot.runner.causes.kernels import as_text, defined_in, symbol_of
from bot.runner.causes.reducer import Reducer, ReducerInput, as_test
from bot.runner.causes.routes import isolated
from bot.runner.causes.stage_search import CodeDifference

_IR = "reduced.ll"
# How AMDGPU's assembly or ptxas gives each figure, with the number left open.
_SPELLINGS = {
    "vgprs": "; NumVgprs: {}",
    "sgprs": "NumSgprs: {}",
    "agprs": "; NumAgprs: {}",
    "spills": ".vgpr_spill_count: {}",
    "scratch_bytes": "; ScratchSize: {}",
    "shared_bytes": "; LDSByteSize: {}",
    "occupancy": "; Occupancy: {}",
    "code_bytes": "; codeLenInByte = {}",
}
_PTXAS_SPELLINGS = {
    "registers": "Used {} registers",
    "spill_bytes": " {} bytes spill stores",
    "scratch_bytes": " {} bytes stack frame",
    "shared_bytes": " {} bytes smem",
}


def reduce_kernel(difference: CodeDifference, change: FigureChange) -> tuple[Reduced | None, Note]:
    """At least half of the difference must stay, or the test drifts to one register's worth of noise."""
    good, bad = difference.good.tools.side, difference.bad.tools.side
    reducer, gap = Reducer(bad, good), change.bad - change.good
    least, sign = (abs(gap) + 1) // 2, 1 if gap > 0 else -1
    for whole in _samples(difference, change.kernel):
        is_ptx = b'triple = "nvptx' in whole.text
        if not (spelling := (_PTXAS_SPELLINGS if is_ptx else _SPELLINGS).get(change.figure)):
            return None, note("figure_is_not_reducible", figure=change.figure)
        pick = rf"'s/.*{spelling.format('([0-9]+)')}.*/\1/p'"
        condition = (
            f"b=$(figure on_bad {pick}) && g=$(figure on_good {pick}) && (({sign} * (b - g) >= {least}))"
        )
        if not reducer.is_interesting(replace(whole, condition=condition)):
            continue
        small, finished = reducer.reduce(whole)
        text = as_test(small, whole, "").text.encode()
        before, after = (
            difference.measure(_piped(*one, text)) for one in ((good, small.good), (bad, small.bad))
        )
        if before is None or after is None or sign * (after - before) < least:
            return None, note("reduction_unconfirmed", why=note("figure_is_lost"))
        ptxas = f"| ptxas -arch={bad.target} -v - -o /dev/null 2>&1 " if is_ptx else ""
        ending = f"{ptxas}| FileCheck %s"
        test = as_test(small, whole, ending, [f"CHECK: {spelling.format(before).strip()}"])
        values = {"good": good.label, "before": before, "bad": bad.label, "after": after}
        why = note("still_differs", subject=difference.subject, **values)
        return test, why if finished else note("cut_short", checked=why)
    return None, note("kernel_not_isolated")


def _samples(difference: CodeDifference, kernel: str) -> Iterator[ReducerInput]:
    """The older side's IR, for `llc` alone and then for `opt` and `llc`."""
    (old, _), _ = difference.in_order
    good, bad = difference.good.tools, difference.bad.tools
    if not (good.llc and bad.llc):
        return
    if alone := _alone(old.tools.side, as_text(old.tools.side, old.built()), kernel):
        yield ReducerInput(_IR, alone, [bad.llc.plus(_IR, "-o", "-")], [good.llc.plus(_IR, "-o", "-")])
    if alone := _alone(old.tools.side, old.raw, kernel):
        yield ReducerInput(_IR, alone, [bad.opt.plus(_IR), bad.llc], [good.opt.plus(_IR), good.llc])


def _alone(side: Build, ir: bytes | None, kernel: str) -> bytes | None:
    return isolated(side, ir, symbol) if ir and (symbol := symbol_of(kernel, defined_in(ir))) else None


def _piped(side: Build, commands: Sequence[Invocation], text: bytes) -> bytes | None:
    """From a fresh start."""
    side.reset()
    data: bytes | None = text
    for command in commands:
        data = data and produce(side, command.without(_IR).plus(side.hand_in(_IR, data)), "output")
    return data
