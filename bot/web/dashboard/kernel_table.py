"""The kernels of a rerun, with each toolchain's figures side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.model.result import Result, Run
from bot.store.search_index import changed_kernels

_HEADINGS = {
    "vgprs": "VGPRs",
    "sgprs": "SGPRs",
    "agprs": "AGPRs",
    "registers": "Registers",
    "spills": "Spills",
    "spill_bytes": "Spill bytes",
    "scratch_bytes": "Scratch bytes",
    "shared_bytes": "Shared bytes",
    "occupancy": "Occupancy",
    "code_bytes": "Code bytes",
    "instructions": "Instructions",
}


@dataclass(frozen=True)
class KernelRow:
    name: str
    cells: Sequence[Sequence[int | None]]  # for each figure, its value in each run
    page: str | None  # the name of its page, if this rerun is listed there

    @property
    def has_changed(self) -> bool:
        return any(len(set(cell)) > 1 for cell in self.cells)


@dataclass(frozen=True)
class KernelTable:
    runs: Sequence[Run]
    headings: Sequence[str]
    rows: Sequence[KernelRow]  # those that changed first


def kernel_table(result: Result) -> KernelTable:
    pages = changed_kernels(result)
    built = sorted((run for run in result.runs if run.kernels), key=lambda run: run.role != "good")
    kernels = [kernel for run in built for kernel in run.kernels]
    figures = [name for name in _HEADINGS if any(getattr(kernel, name) is not None for kernel in kernels)]
    by_name = [{kernel.name: kernel for kernel in run.kernels} for run in built]
    rows = [
        KernelRow(
            name,
            [[getattr(run.get(name), figure, None) for run in by_name] for figure in figures],
            pages.get(name),
        )
        for name in dict.fromkeys(kernel.name for kernel in kernels)
    ]
    rows.sort(key=lambda row: not row.has_changed)
    return KernelTable(built, [_HEADINGS[figure] for figure in figures], rows)
