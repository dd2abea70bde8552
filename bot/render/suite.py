"""A comparison of two builds, summed up as Mesa's shader-db does."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from bot.model.kernel_changes import is_worse, rate
from bot.model.notes import Note
from bot.model.suite import KernelPair, SuiteResult
from bot.render.rerun import FIGURE_HEADINGS

_WORST = 5
# What ranks the kernels that got worse without a cliff.
_COSTS = ("registers", "vgprs", "spills", "spill_bytes", "scratch_bytes", "instructions")


@dataclass(frozen=True)
class Total:
    """One figure, over the kernels that have it on both builds."""

    heading: str
    every: tuple[int, int]
    affected: tuple[int, int]  # in the kernels where it changed
    helped: int
    hurt: int


def totals(result: SuiteResult) -> list[Total]:
    """Only those that changed."""
    figures = [(pair.good.figures, pair.bad.figures) for case in result.cases for pair in case.kernels]
    found = []
    for name, heading in FIGURE_HEADINGS.items():
        every = [(good[name], bad[name]) for good, bad in figures if name in good and name in bad]
        if moved := [pair for pair in every if pair[0] != pair[1]]:
            hurt = sum(is_worse(name, *pair) for pair in moved)
            found.append(Total(heading, _sums(every), _sums(moved), len(moved) - hurt, hurt))
    return found


def _sums(pairs: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)


def command_for(result: SuiteResult) -> str:
    return shlex.join(["llvm-triage", "compare", "--good", result.good, "--bad", result.bad])


def cliffs(result: SuiteResult) -> list[tuple[int, Note]]:
    """With their cases' numbers."""
    return [(case.number, one) for case in result.cases for pair in case.kernels for one in pair.cliffs]


def worst_kernels(result: SuiteResult) -> list[tuple[int, KernelPair]]:
    """With their cases' numbers. Cliffs come first, and then the largest growth."""
    hurt = [
        (case.number, pair)
        for case in result.cases
        for pair in case.kernels
        if rate(pair.good, pair.bad) == "worse"
    ]
    return sorted(hurt, key=lambda one: (not one[1].cliffs, -_growth(one[1])))[:_WORST]


def _growth(pair: KernelPair) -> float:
    good, bad = pair.good.figures, pair.bad.figures
    return max((bad[name] / max(good[name], 1) for name in _COSTS if name in good and name in bad), default=1)


def movements(pair: KernelPair, most: int = 3) -> str:
    """Such as "VGPRs 14 → 45, Occupancy 8 → 5"."""
    good, bad = pair.good.figures, pair.bad.figures
    moved = [name for name in FIGURE_HEADINGS if name in good and good[name] != bad.get(name, good[name])]
    return ", ".join(f"{FIGURE_HEADINGS[name]} {good[name]} → {bad[name]}" for name in moved[:most])


def movement(sums: tuple[int, int]) -> str:
    good, bad = sums
    return f"{good:,} → {bad:,}" + (f" ({(bad - good) / good:+.2%})" if good else "")
