"""The kernels' figures, compared with the baseline's. Nothing runs on a GPU."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.llvm.kernel_names import meant_by
from bot.model.expectation import Complaint, ExpectedFigure, FigureName, as_figure
from bot.model.kernel_changes import LIBRARIES, cliffs, figure_changes, pair_up, rate
from bot.model.notes import Note, note
from bot.model.plan import Plan
from bot.model.result import MAX_KERNELS, FigureChange, KernelFigures, Run
from bot.runner.build import Build
from bot.runner.checks.answer import Answer, absent, shows, unknown
from bot.runner.checks.case import Case
from bot.runner.checks.failure import judge_failure
from bot.runner.checks.kernels import missing_kernel, namesakes
from bot.runner.checks.steps import why_not_comparable
from bot.runner.device.device_code import DeviceCode, build_device_code

# The figures that bear on each complaint, most direct first. AMDGPU's spills go to scratch memory.
FIGURES: dict[FigureName, tuple[str, ...]] = {
    "vgprs": ("vgprs", "registers"),
    "sgprs": ("sgprs",),
    "agprs": ("agprs",),
    "registers": ("registers", "vgprs"),
    "spills": ("spill_bytes", "scratch_bytes", "spills"),
    "scratch": ("scratch_bytes",),
    "shared": ("shared_bytes",),
    "occupancy": ("occupancy",),
    "code_size": ("code_bytes", "instructions"),
    "mode": ("generic_mode",),
    "flat": ("flat_accesses",),
}
# Those that can explain a slowdown, and so belong in its answer.
_RESOURCES = ("registers", "vgprs", "spills", "occupancy")
_DETAILS = (" instructions", "_accesses", "_loops")
_UNITS = {
    **dict.fromkeys(("spill_bytes", "shared_bytes", "code_bytes"), "in_bytes"),
    "scratch_bytes": "in_scratch_bytes",
    "instructions": "in_instructions",
}


def check_figures(case: Case, sides: Sequence[Build]) -> Answer:
    expect, disclosures = as_figure(case.expect), list[Note]()
    codes = build_device_code(case.expecting(expect), sides, disclosures)
    seen = [code.observation for code in codes]
    order = _ranks(expect, codes[0].kernels, codes[-1].kernels)
    if expect.kind in ("crash", "error") and [one.outcome == "crash" for one in seen] == [False, True]:
        answer = judge_failure(expect, seen[-1], case.shown)
    else:
        answer = why_not_comparable(seen) or _compare(case.plan, expect, codes, order)
    runs = [_with_kernels(expect, side, code, order) for side, code in zip(sides, codes, strict=True)]
    assemblies = [code.assembly for code in codes]
    return replace(answer, runs=runs, seen=seen, disclosures=disclosures, assemblies=assemblies)


def _compare(
    plan: Plan, expect: ExpectedFigure, codes: Sequence[DeviceCode], order: Mapping[str, int]
) -> Answer:
    if len(codes) == 1:
        return unknown(_after(_not_run(plan, expect), note("no_baseline")), "untested")
    before, after = codes
    if not after.kernels:
        return unknown(note("no_kernel"), "blocked")
    changes = compare_kernels(before.kernels, after.kernels)
    changes.sort(key=lambda one: (one.figure.endswith(_DETAILS), order[one.kernel], _importance(one)))
    old, new = ({kernel.name for kernel in code.kernels} for code in codes)
    identical = not changes and bool(essence := after.essence) and essence == before.essence
    answer = judge_codegen(plan, expect, before.kernels, after.kernels, identical=identical)
    return replace(
        answer,
        identical_code=identical,
        changes=changes,
        unchanged_kernels=len((old & new) - {change.kernel for change in changes}),
        unpaired_kernels=len(old ^ new),
    )


def reported_kernels(expect: ExpectedFigure, kernels: Sequence[KernelFigures]) -> set[str]:
    """The names of those that the report complains of."""
    symbols = {symbol for one in expect.kernels for symbol in meant_by(one, symbols_of(kernels))}
    return {kernel.name for kernel in kernels if (kernel.symbol or kernel.name) in symbols}


def symbols_of(kernels: Sequence[KernelFigures]) -> list[str]:
    return [kernel.symbol or kernel.name for kernel in kernels]


def _ranks(
    expect: ExpectedFigure, good: Sequence[KernelFigures], bad: Sequence[KernelFigures]
) -> dict[str, int]:
    """By name. The reported kernel leads, then its namesakes, then the application's own, worst first."""
    reported = reported_kernels(expect, bad)
    alike = namesakes(expect.kernels, [kernel.name for kernel in bad])
    before = {kernel.name: kernel for kernel in good}

    def rank(kernel: KernelFigures) -> tuple[object, ...]:
        old = before.get(kernel.name, kernel)
        changes = figure_changes(old, kernel).values()
        is_worse = rate(old, kernel) == "worse"
        return (
            kernel.name not in reported,
            kernel.name not in alike,
            not changes,
            kernel.name.startswith(LIBRARIES),
            not any(one.figure == "generic_mode" and one.is_worse for one in changes),
            not (is_worse and cliffs(old, kernel)),
            not is_worse,
            min(map(_importance, changes), default=()),
        )

    return {kernel.name: at for at, kernel in enumerate(sorted(bad, key=rank))}


def _importance(change: FigureChange) -> tuple[float, ...]:
    share = min(change.bad, change.good) / max(change.bad, change.good)
    return change.figure not in _RESOURCES, not change.is_worse, share


def _with_kernels(expect: ExpectedFigure, side: Build, code: DeviceCode, order: Mapping[str, int]) -> Run:
    """Where a result cannot hold all kernels, it keeps the same ones of each side."""
    ranked = sorted((kernel.name for kernel in code.kernels), key=lambda name: order.get(name, len(order)))
    kept, reported = set(ranked[:MAX_KERNELS]), reported_kernels(expect, code.kernels)
    kernels = sorted(
        (one for one in code.kernels if one.name in kept), key=lambda one: one.name not in reported
    )
    return Run.model_validate(dict(side.describe(code.observation)) | {"kernels": kernels})


def compare_kernels(good: Sequence[KernelFigures], bad: Sequence[KernelFigures]) -> list[FigureChange]:
    return [change for pair in pair_up(good, bad) for change in figure_changes(*pair).values()]


def judge_codegen(
    plan: Plan,
    expect: ExpectedFigure,
    good: Sequence[KernelFigures],
    bad: Sequence[KernelFigures],
    *,
    identical: bool,
) -> Answer:
    named, missing = reported_kernels(expect, bad), missing_kernel(expect.kernels, symbols_of(bad))
    # Between two compilers, some kernel of an application changes for the worse in any figure.
    kernels = [kernel for kernel in bad if kernel.name in named or not expect.kernels]
    changes = compare_kernels(good, kernels)
    spilling = {kernel.name for kernel in kernels if kernel.spills or kernel.spill_bytes}
    not_run, order = _not_run(plan, expect), _ranks(expect, good, bad)
    pairs = pair_up(good, sorted(kernels, key=lambda kernel: order[kernel.name]))
    fallen = [(new.name, one) for old, new in pairs for one in cliffs(old, new)]

    caused = [one for one in changes if one.figure != "occupancy" or _has_a_cause(one, changes)]
    at_the_cliff = [one for one in caused if fallen and one.kernel == fallen[0][0]]
    for complaint in expect.complaints:
        candidates = (_moved(complaint, among, spilling) for among in (at_the_cliff, caused, changes))
        if change := next(filter(None, candidates), None):
            moved = _told(complaint, change)
            # Releases estimate the occupancy of one and the same kernel differently.
            if change not in caused and not plan.builds.compares_flags:
                return unknown(_after(not_run, note("only_the_estimate_moved", change=moved)))
            if cliff := next((one for kernel, one in fallen if kernel == change.kernel), None):
                tells_it = complaint.figure == "mode" or f" from {change.good} to {change.bad}" in str(cliff)
                moved = cliff if tells_it else _after(cliff, moved)
            # In a report of a measured slowdown, a figure in the text is only the supposed cause.
            if not_run and plan.reported_ratio and not complaint.in_title:
                return unknown(_after(moved, not_run) if cliff else _after(not_run, moved))
            return shows(_after(moved, not_run) if not_run else moved, "codegen")

    if missing and not named:
        return unknown(_after(missing, not_run) if not_run else missing)
    if fallen and (not_run or not expect.complaints):
        return unknown(_after(fallen[0][1], not_run or note("no_figure_to_judge")))
    state = note("code_is_identical" if identical else "code_differs")
    if not_run:
        if telling := [change for change in changes if change.figure in _RESOURCES]:
            most = min(
                telling, key=lambda one: (one.figure == "occupancy", order[one.kernel], _importance(one))
            )
            figure = note(f"figure_{most.figure}")
            moved = note("figure_moved", figure=figure, good=most.good, bad=most.bad, kernel=most.kernel)
            state = _rated(moved, most)
        return unknown(_after(not_run, state))
    if missing:
        return unknown(missing)
    if identical and plan.builds.good_is_unproven and not expect.complaints:
        return unknown(note("both_may_be_wrong", reason=state))
    if identical:
        return absent(state)
    if not expect.complaints:
        return unknown(note("no_figure_named"))
    for complaint in expect.complaints:
        if kernel := _unreadable(complaint, good, kernels):
            return unknown(note("figure_unreadable", figure=_words(complaint), kernel=kernel))
    # Reports also call generic-SPMD mode generic.
    worse_modes = [one for _, one in fallen if one.code == "cliff_mode"]
    if worse_modes and any(one.figure == "mode" for one in expect.complaints):
        return unknown(worse_modes[0])
    complaint = expect.complaints[0]
    code = "figure_did_not_grow" if complaint.grew else "figure_did_not_fall"
    code = "mode_did_not_worsen" if complaint.figure == "mode" else code
    where = ", ".join(sorted(named)) or note("any_kernel")
    return absent(note(code, figure=_words(complaint), kernel=where))


def _not_run(plan: Plan, expect: ExpectedFigure) -> Note | None:
    """Why the device code is compared, if the report is about something else."""
    if expect.kind == "slowdown":
        return note("not_timed_without_gpu" if plan.hardware.needs_gpu else "not_timed")
    return None if expect.kind == "codegen" else note("not_run")


def _after(first: Note | None, second: Note) -> Note:
    return note("both", first=first, second=second) if first else second


def _words(complaint: Complaint) -> Note:
    return note(f"figure_{complaint.figure}")


def _rated(moved: Note, change: FigureChange) -> Note:
    return note("which_is_worse" if change.is_worse else "which_is_better", change=moved)


def _told(complaint: Complaint, change: FigureChange) -> Note:
    """With a unit where the figure could be taken for another column of the reply's table."""
    unit = _UNITS.get(change.figure)
    moved = note(
        "figure_grew" if complaint.grew else "figure_fell",
        figure=_words(complaint),
        good=change.good,
        bad=note(unit, number=change.bad) if unit else change.bad,
        kernel=change.kernel,
    )
    return _rated(moved, change)


def _has_a_cause(occupancy: FigureChange, changes: Sequence[FigureChange]) -> bool:
    limits = ("vgprs", "sgprs", "agprs", "registers", "shared_bytes")
    return any(one.kernel == occupancy.kernel and one.figure in limits for one in changes)


def _unreadable(
    complaint: Complaint, good: Sequence[KernelFigures], bad: Sequence[KernelFigures]
) -> str | None:
    """A kernel whose figure is not known on both sides, and so cannot be called unchanged."""
    before = {kernel.name: kernel.figures for kernel in good}
    for kernel in bad:
        if not set(FIGURES[complaint.figure]) & kernel.figures.keys() & before.get(kernel.name, {}).keys():
            return kernel.name
    return None


def _moved(complaint: Complaint, changes: Sequence[FigureChange], spilling: set[str]) -> FigureChange | None:
    for figure in FIGURES[complaint.figure]:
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
