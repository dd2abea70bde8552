"""Verdicts on the kernels' figures, when nothing ran on a GPU."""

from collections.abc import Iterator, Sequence

from bot.llvm.kernel_names import is_reported
from bot.model.plan import Complaint, FigureName, Plan
from bot.model.result import FigureChange, KernelFigures
from bot.runner.checks.finding import Finding, not_reproduced, reproduced

# The figures that bear on each complaint, most direct first. AMDGPU's spills go to scratch memory.
_FIGURES: dict[FigureName, tuple[str, ...]] = {
    "vgprs": ("vgprs", "registers"),
    "sgprs": ("sgprs",),
    "agprs": ("agprs",),
    "registers": ("registers", "vgprs"),
    "spills": ("spill_bytes", "scratch_bytes", "spills"),
    "scratch": ("scratch_bytes",),
    "shared": ("shared_bytes",),
    "occupancy": ("occupancy",),
    "code_size": ("code_bytes", "instructions"),
}


def compare_kernels(good: Sequence[KernelFigures], bad: Sequence[KernelFigures]) -> list[FigureChange]:
    before = {kernel.name: _figures(kernel) for kernel in good}
    return [
        FigureChange(kernel=kernel.name, figure=figure, good=old, bad=new)
        for kernel in bad
        for figure, old, new in _differences(before.get(kernel.name, {}), _figures(kernel))
    ]


def _figures(kernel: KernelFigures) -> dict[str, int]:
    mix = {f"{kind} instructions": count for kind, count in kernel.mix.items()}
    return kernel.model_dump(exclude={"name", "mix"}, exclude_none=True) | mix


def _differences(before: dict[str, int], after: dict[str, int]) -> Iterator[tuple[str, int, int]]:
    for figure, new in after.items():
        if before.get(figure, new) != new:
            yield figure, before[figure], new


def judge_codegen(
    plan: Plan, kernels: Sequence[KernelFigures], changes: Sequence[FigureChange], *, identical: bool
) -> Finding:
    """`kernels` are the bad side's."""
    if named := {kernel.name for kernel in kernels if is_reported(kernel.name, plan.kernels)}:
        changes = [change for change in changes if change.kernel in named]
    spilling = {kernel.name for kernel in kernels if kernel.spills or kernel.spill_bytes}
    untimed = {"codegen": None, "slowdown": "the slowdown was not timed, for lack of a GPU or a program"}.get(
        plan.kind, "the program was not run, for lack of a GPU"
    )

    for complaint in plan.complaints if plan.kind in ("codegen", "slowdown") else ():
        if change := _moved(complaint, changes, spilling):
            unit = " bytes" if change.figure.endswith("_bytes") else ""
            reason = (
                f"reported {complaint.figure.replace('_', ' ')} {'grew' if complaint.grew else 'fell'}: "
                f"{change.good} to {change.bad}{unit} in {change.kernel}"
            )
            # In a report of a measured slowdown, a figure in the text is only the supposed cause.
            if plan.reported_ratio and not complaint.in_title:
                return Finding("inconclusive", plan.kind, f"{untimed}; {reason}")
            return reproduced("codegen", f"{reason}; {untimed}" if untimed else reason)

    state = "the device code is identical" if identical else "the device code differs"
    if untimed:
        return Finding("inconclusive", plan.kind, f"{untimed}; {state}", shows=False if identical else None)
    if identical:
        return not_reproduced("codegen", state)
    if not plan.complaints:
        return Finding("inconclusive", "codegen", f"{state}, and the report names no figure to judge it by")
    figures = " or ".join(complaint.figure.replace("_", " ") for complaint in plan.complaints)
    return not_reproduced("codegen", f"{state}, but not as reported in {figures}")


def _moved(complaint: Complaint, changes: Sequence[FigureChange], spilling: set[str]) -> FigureChange | None:
    for figure in _FIGURES[complaint.figure]:
        moved = [
            change
            for change in changes
            if change.figure == figure
            and (change.bad > change.good) == complaint.grew
            # Scratch memory also holds arrays, which are not spills.
            and (complaint.figure != "spills" or not complaint.grew or change.kernel in spilling)
        ]
        if moved:
            return max(moved, key=lambda change: abs(change.bad - change.good))
    return None
