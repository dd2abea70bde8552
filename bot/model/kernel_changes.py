"""Whether a kernel got better or worse between two builds, and whether it fell off a cliff.

A figure that is unknown on either side counts for nothing.
"""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Literal

from bot.model.notes import Note, note
from bot.model.result import MAX_VARIABLES, FigureChange, KernelFigures, SourceLine

Rating = Literal["worse", "better", "same", "unknown"]

# The namespaces of kernels that are not an application's own.
LIBRARIES = ("cub::", "thrust::", "rocprim::", "hipcub::")
_MODES = ("spmd", "generic-spmd", "generic")  # the fastest first
# What limits occupancy, with the amount up to which it does so on no GPU.
_LIMITS_OF_OCCUPANCY = {"registers": 32, "vgprs": 24, "agprs": 0, "shared_bytes": 1024, "sgprs": 80}
# Without a cliff, the first of these that differs decides. Less is better.
_DECIDING = (
    *("state_machine", "spills_in_loops", "scratch_in_loops", "spill_bytes", "spills", "scratch_bytes"),
    *("registers", "vgprs", "agprs", "shared_bytes", "instructions", "sgprs", "code_bytes"),
)


def pair_up(
    good: Sequence[KernelFigures], bad: Sequence[KernelFigures]
) -> list[tuple[KernelFigures, KernelFigures]]:
    """The kernels that both sides have, in the bad side's order."""
    before = {kernel.name: kernel for kernel in good}
    return [(before[kernel.name], kernel) for kernel in bad if kernel.name in before]


def figure_changes(good: KernelFigures, bad: KernelFigures) -> dict[str, FigureChange]:
    before = good.figures
    return {
        figure: FigureChange(kernel=bad.name, figure=figure, good=before[figure], bad=value)
        for figure, value in bad.figures.items()
        if before.get(figure, value) != value
    }


def is_worse(figure: str, good: int | str, bad: int | str) -> bool:
    """For any field of `KernelFigures` that is a number or the mode."""
    old, new = (_MODES.index(one) if isinstance(one, str) else one for one in (good, bad))
    return new < old if figure == "occupancy" else new > old


def rate(good: KernelFigures, bad: KernelFigures) -> Rating:
    """A cliff outweighs any other figure, and a cliff that is new outweighs one that is gone."""
    if cliffs(good, bad):
        return "worse"
    if cliffs(bad, good):
        return "better"
    changes = figure_changes(good, bad)
    if deciding := next((changes[figure] for figure in _DECIDING if figure in changes), None):
        return "worse" if deciding.is_worse else "better"
    # Equal counts of instructions alone do not show that two kernels use the same resources.
    return "same" if {"registers", "vgprs"} & good.figures.keys() & bad.figures.keys() else "unknown"


def cliffs(good: KernelFigures, bad: KernelFigures) -> list[Note]:
    """The changes that cost far more than their figures suggest, the costliest first."""
    changes = figure_changes(good, bad)
    return [
        *_worse_mode(good, bad),
        *_first_spill(bad, changes),
        *_lost_occupancy(bad, changes),
        *_lost_address_space(good, bad, changes),
        *_newly_globalized(good, bad),
    ]


def may_move_occupancy(figure: str, good: int, bad: int) -> bool:
    return good != bad and max(good, bad) > _LIMITS_OF_OCCUPANCY.get(figure, inf)


def _worse_mode(good: KernelFigures, bad: KernelFigures) -> Iterator[Note]:
    if good.mode and bad.mode and is_worse("mode", good.mode, bad.mode):
        modes = {"good": note(f"mode_{good.mode}"), "bad": note(f"mode_{bad.mode}")}
        fell = note("cliff_mode", kernel=bad.name, **modes)
        yield note("because_of", what=fell, cause=_at(bad.spmd_blockers[0])) if bad.spmd_blockers else fell


def _first_spill(bad: KernelFigures, changes: dict[str, FigureChange]) -> Iterator[Note]:
    for figure in ("spills", "spill_bytes"):
        if figure in changes and changes[figure].good == 0:
            began = note(f"cliff_{figure}", kernel=bad.name, number=changes[figure].bad)
            looped = bad.spills_in_loops
            where = note("spills_in_loops", number=looped) if looped else note("spills_outside_loops")
            yield began if looped is None else note("with_detail", what=began, detail=where)


def _lost_occupancy(bad: KernelFigures, changes: dict[str, FigureChange]) -> Iterator[Note]:
    """It needs a cause, because releases estimate the occupancy of one and the same kernel differently."""
    grown = (
        one for one in changes.values() if one.bad > max(one.good, _LIMITS_OF_OCCUPANCY.get(one.figure, inf))
    )
    cause = min(grown, key=lambda one: (one.figure == "sgprs", one.good / one.bad), default=None)
    if cause and (lost := changes.get("occupancy")) and lost.is_worse:
        figure = note(f"figure_{cause.figure.removesuffix('_bytes')}")
        unit = note("warps" if bad.registers else "waves")
        why = note("its_figure_grew", figure=figure, good=cause.good, bad=cause.bad)
        yield note("cliff_occupancy", kernel=bad.name, good=lost.good, bad=lost.bad, unit=unit, why=why)


def _lost_address_space(
    good: KernelFigures, bad: KernelFigures, changes: dict[str, FigureChange]
) -> Iterator[Note]:
    """Unrolling adds flat accesses too, but it takes none of the others away."""
    before, after = map(_accesses_with_a_space, (good, bad))
    if (flat := changes.get("flat_accesses")) and flat.is_worse and after < before:
        yield note("cliff_address_space", kernel=bad.name, good=flat.good, bad=flat.bad)


def _accesses_with_a_space(kernel: KernelFigures) -> int:
    scratch = (kernel.scratch_in_loops or 0) + (kernel.scratch_outside_loops or 0)
    spills = (kernel.spills_in_loops or 0) + (kernel.spills_outside_loops or 0)
    return (kernel.global_accesses or 0) + kernel.mix.get("shared", 0) + max(scratch - spills, 0)


def _newly_globalized(good: KernelFigures, bad: KernelFigures) -> Iterator[Note]:
    if good.globalized is None or len(good.globalized) == MAX_VARIABLES:  # it may have had more
        return
    if new := [one for one in bad.globalized or () if one not in good.globalized]:
        yield note("cliff_globalized", kernel=bad.name, variable=_at(new[0]))


def _at(source: SourceLine) -> Note:
    line = note("line_of", line=source.line, file=source.file)
    return note("code_on_line", text=source.text, line=line) if source.text else line
