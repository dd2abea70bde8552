"""A rerun's device code: each kernel's figures on both sides, and one kernel's assembly as a diff."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from bot.llvm.symbols import readable_name
from bot.model.kernel_changes import Rating, rate
from bot.model.result import KernelFigures, Result, Run, RunRole
from bot.render.rerun import FIGURE_HEADINGS, kernel_pairs
from bot.store.search_index import changed_kernels

_HEADINGS = FIGURE_HEADINGS | {
    "waits_outside_loops": "Waits outside loops",
    "spills_outside_loops": "Spills and reloads outside loops",
    "scratch_outside_loops": "Scratch accesses outside loops",
    "global_accesses": "Global accesses",
}
# The time that difflib takes grows faster than the square of this.
MAX_DIFF_LINES = 3000
_NOT_CODE = re.compile(r"//.*|(?:^|\s);.*|^\s*\.(?!L).*", re.MULTILINE)
# Registers and labels are numbered anew after any change, which would mark nearly every line.
_NUMBERED = re.compile(
    r"(?<=\b[vsa])(?:\d+|\[\d+:\d+\])|(?<=%)([a-z]{1,3})\d+|(?:BB|offloading_)[\da-f]+_[\da-f]+"
)


@dataclass(frozen=True)
class KernelRow:
    name: str
    sides: Mapping[RunRole, KernelFigures]  # by the run's role
    cells: Sequence[Sequence[object]]  # for each figure, its value in each run
    page: str | None  # the name of its page, if this rerun is listed there
    rating: Rating | None

    @property
    def has_changed(self) -> bool:
        return any(len(set(cell)) > 1 for cell in self.cells)

    @property
    def has_remarks(self) -> bool:
        return any(one.spmd_blockers or one.globalized or one.moved_to_shared for one in self.sides.values())


@dataclass(frozen=True)
class KernelTable:
    runs: Sequence[Run]
    headings: Sequence[str]
    rows: Sequence[KernelRow]  # those that changed first

    @property
    def has_gaps(self) -> bool:
        return any(None in cell for row in self.rows for cell in row.cells)


@dataclass(frozen=True)
class AssemblyDiff:
    kernel: str
    hunks: Sequence[Sequence[tuple[str, str]]]  # each line with its sign: "-", "+" or " "
    is_cut: bool


def kernel_table(result: Result) -> KernelTable:
    """A rerun's kernels, with each toolchain's figures side by side."""
    pages, ratings = changed_kernels(result), {new.name: rate(old, new) for old, new in kernel_pairs(result)}
    built = sorted((run for run in result.runs if run.kernels), key=lambda run: run.role == "bad")
    kernels = [kernel for run in built for kernel in run.kernels]
    known = (name for name in _HEADINGS if any(getattr(kernel, name) is not None for kernel in kernels))
    # Most kernels have no spill or scratch access to count, and the table is wide enough.
    figures = [
        name for name in known if not name.endswith("_loops") or any(getattr(one, name) for one in kernels)
    ]
    by_name = [{kernel.name: kernel for kernel in run.kernels} for run in built]
    rows = []
    for name in dict.fromkeys([*ratings, *(kernel.name for kernel in kernels)]):
        sides = {run.role: found[name] for run, found in zip(built, by_name, strict=True) if name in found}
        cells = [[getattr(run.get(name), figure, None) for run in by_name] for figure in figures]
        rows.append(KernelRow(name, sides, cells, pages.get(name), ratings.get(name)))
    rows.sort(key=lambda row: not row.has_changed)
    return KernelTable(built, [_HEADINGS[figure] for figure in figures], rows)


@lru_cache(maxsize=32)
def assembly_diff(good: str, bad: str) -> AssemblyDiff:
    old, new = (
        [one.rstrip() for one in _NOT_CODE.sub("", text).splitlines() if one.strip()] for text in (good, bad)
    )
    masked = ([_NUMBERED.sub(r"\1", line) for line in lines[:MAX_DIFF_LINES]] for lines in (old, new))

    def lines_of(hunk: Sequence[tuple[str, int, int, int, int]]) -> Iterator[tuple[str, str]]:
        for tag, old_start, old_end, start, end in hunk:
            if tag != "equal":
                yield from (("-", line) for line in old[old_start:old_end])
            yield from ((" " if tag == "equal" else "+", line) for line in new[start:end])

    symbol = re.search(r'(?:\.type\s+"?|\.entry\s+)([\w$.]+)', bad)
    kernel = readable_name(symbol[1]) if symbol else ""
    hunks = SequenceMatcher(None, next(masked), next(masked)).get_grouped_opcodes()
    return AssemblyDiff(
        kernel, [[*lines_of(hunk)] for hunk in hunks], max(len(old), len(new)) > MAX_DIFF_LINES
    )
