"""The parts of a rerun's reply that a template cannot lay out by itself."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any

from bot.llvm.logs import from_the_error
from bot.model.kernel_changes import LIBRARIES, cliffs, is_worse, may_move_occupancy, pair_up
from bot.model.notes import Note
from bot.model.plan import NEWEST, Plan
from bot.model.result import KernelFigures, Result, side_label
from bot.render.markdown import code

# In order of priority, since a table has few columns.
FIGURE_HEADINGS = {
    "mode": "Mode",
    "registers": "Registers",
    "vgprs": "VGPRs",
    "spills": "Spills",
    "spill_bytes": "Spilled bytes",
    "scratch_bytes": "Scratch bytes",
    "occupancy": "Occupancy",
    "shared_bytes": "Shared bytes",
    "spills_in_loops": "Spills and reloads in loops",
    "scratch_in_loops": "Scratch accesses in loops",
    "flat_accesses": "Flat accesses",
    "state_machine": "State machine",
    "agprs": "AGPRs",
    "instructions": "Instructions",
    "sgprs": "SGPRs",
    "code_bytes": "Code bytes",
    "waits_in_loops": "Waits in loops",
}
_MAX_COLUMNS, _MAX_ROWS, _MAX_CLIFFS = 6, 8, 4
_MAX_SENTENCE = 1500
_LOG_LINES = 10


@dataclass(frozen=True)
class ChangeTable:
    headings: Sequence[str]
    rows: Sequence[tuple[str, Sequence[str]]]
    left_out: int  # kernels that changed, and have no row


@dataclass(frozen=True)
class FailedStep:
    side: str
    lines: Sequence[str]


def worded(note: Note | None, otherwise: str | None = None) -> str:
    """Our words with the values inert; or all of `otherwise` inert, for another release's result."""
    words = note and note.worded(partial(code, limit=300))
    return (
        words
        if words and len(words) <= _MAX_SENTENCE
        else code(note if otherwise is None else otherwise, 600)
    )


def kernel_pairs(result: Result) -> list[tuple[KernelFigures, KernelFigures]]:
    """Each kernel on the baseline and on the bad side, in the runner's order of importance."""
    built = sorted((run for run in result.runs if run.kernels), key=lambda run: run.role == "bad")
    order = [*dict.fromkeys(change.kernel for change in result.changes)]
    pairs = pair_up(built[0].kernels, built[-1].kernels) if built[1:] else []
    return sorted(pairs, key=lambda pair: order.index(pair[1].name) if pair[1].name in order else len(order))


def other_cliffs(result: Result) -> list[Note]:
    """Those that the reason does not tell."""
    found = (cliff for pair in kernel_pairs(result) for cliff in cliffs(*pair))
    return [cliff for cliff in found if str(cliff) not in result.reason][:_MAX_CLIFFS]


def spelled(figure: object) -> str:
    words: dict[object, str] = {None: "unknown", "spmd": "SPMD", "generic-spmd": "generic-SPMD"}
    return ("yes" if figure else "no") if isinstance(figure, bool) else words.get(figure, str(figure))


def change_table(result: Result) -> ChangeTable:
    """The kernels that changed, after the one that the reason is about."""
    values: dict[str, dict[str, tuple[Any, Any]]] = {
        new.name: {figure: (getattr(old, figure), getattr(new, figure)) for figure in FIGURE_HEADINGS}
        for old, new in kernel_pairs(result)
    }
    for change in (change for change in result.changes if change.figure in FIGURE_HEADINGS):
        values.setdefault(change.kernel, {}).setdefault(change.figure, (change.good, change.bad))
    moved = {
        name: [
            one
            for one in FIGURE_HEADINGS
            if None not in (pair := told.get(one, (0, 0))) and pair[0] != pair[1]
        ]
        for name, told in values.items()
    }
    named = {
        name for told in _values_in(result.why, "kernel") for name in values if f", {name}, " in f", {told}, "
    }
    steady = [name for name in values if name in named and not moved[name] and any(moved.values())]
    own = [name for name in values if moved[name] and (name in named or not name.startswith(LIBRARIES))]
    shown = [*steady[: _MAX_ROWS // 2], *(own or filter(moved.get, values))][:_MAX_ROWS]
    # The first kernel's figures get their columns first.
    wanted = [*dict.fromkeys(figure for name in shown for figure in moved[name])][:_MAX_COLUMNS]
    columns = [figure for figure in FIGURE_HEADINGS if figure in wanted]
    shown = [name for name in shown if name in named or {*moved[name]} & {*columns}]
    rows = [(name, [_cell(one, values[name]) for one in columns]) for name in shown]
    changed = max(len({change.kernel for change in result.changes}), result.changed_kernels)
    left_out = max(changed - sum(bool(moved[name]) for name in shown), 0)
    return ChangeTable([FIGURE_HEADINGS[figure] for figure in columns], rows, left_out)


def _cell(figure: str, values: Mapping[str, tuple[Any, Any]]) -> str:
    good, bad = values.get(figure, (None, None))
    if good == bad:
        return "" if good is None else spelled(good)
    if None in (good, bad):
        return f"{spelled(good)} → {spelled(bad)}"
    known = ((name, *pair) for name, pair in values.items() if all(isinstance(one, int) for one in pair))
    # Releases estimate the occupancy of one and the same kernel differently.
    if figure == "occupancy" and not any(starmap(may_move_occupancy, known)):
        return f"{good} → {bad} (estimate)"
    return f"{spelled(good)} → {spelled(bad)} ({'worse' if is_worse(figure, good, bad) else 'better'})"


def failure(result: Result) -> FailedStep | None:
    """The command and the error from the log of the failed side that the reason names first."""
    failed = [run for run in result.runs if run.outcome != "ok" and run.log]
    if not failed:
        return None
    by_label = {side_label(run.toolchain, run.flags): run for run in failed}
    side = next((one for one in _values_in(result.why, "side") if one in by_label), list(by_label)[-1])
    run = by_label[side]
    command, *lines = from_the_error(run.log, crashed=run.outcome == "crash").splitlines()
    return FailedStep(side, [command, *lines[:_LOG_LINES]])


def _values_in(note: Note | None, wanted: str) -> Iterator[str]:
    for name, value in note.values.items() if note else ():
        if isinstance(value, Note):
            yield from _values_in(value, wanted)
        elif name == wanted:
            yield str(value)


def repeat_command(plan: Plan, result: Result, report: Sequence[str]) -> str:
    """`report` is the arguments that name the report. The toolchains are those that really ran."""
    used = {run.role: run.toolchain for run in result.runs}
    good, bad = used.get("good", plan.builds.good), used.get("bad", plan.builds.bad)
    arguments = [*report, *(["--good", good] if good else []), *(["--bad", bad] if bad != NEWEST else [])]
    if result.is_table and plan.builds.are_the_reports:
        arguments = list(report)
    arguments += ["--all"] * result.is_table
    for side, flags in (("good", plan.builds.good_flags), ("bad", plan.builds.bad_flags)):
        arguments += [f"--{side}-flags={shlex.join(flags)}"] if flags else []
    if plan.scripted and "--script" not in report:
        arguments += ["--script", "steps.sh"]
    arguments += [
        f"--{search}" for search in ("explain", "reduce", "bisect") if getattr(plan.searches, search)
    ]
    return shlex.join(["llvm-triage", "reproduce", *arguments])
