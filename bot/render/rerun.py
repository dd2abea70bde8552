"""The parts of a rerun's reply that a template cannot lay out by itself."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from bot.llvm.logs import from_the_error
from bot.model.notes import Note
from bot.model.plan import NEWEST, Plan
from bot.model.result import FigureChange, Result, side_label
from bot.render.markdown import code

# In order of priority, since a table has few columns.
FIGURE_HEADINGS = {
    "registers": "Registers",
    "vgprs": "VGPRs",
    "spills": "Spills",
    "spill_bytes": "Spilled bytes",
    "scratch_bytes": "Scratch bytes",
    "occupancy": "Occupancy",
    "shared_bytes": "Shared bytes",
    "agprs": "AGPRs",
    "instructions": "Instructions",
    "sgprs": "SGPRs",
    "code_bytes": "Code bytes",
}
_MAX_COLUMNS, _MAX_ROWS = 5, 8
_MAX_SENTENCE = 1500
_LOG_LINES = 10


@dataclass(frozen=True)
class ChangeTable:
    headings: Sequence[str]
    rows: Sequence[tuple[str, Sequence[FigureChange | None]]]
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


def change_table(result: Result) -> ChangeTable:
    """Keeps the runner's order, which has the reported kernel first."""
    kernels: dict[str, dict[str, FigureChange]] = {}
    for change in result.changes:
        kernels.setdefault(change.kernel, {})[change.figure] = change
    shown = [name for name, changes in kernels.items() if changes.keys() & FIGURE_HEADINGS][:_MAX_ROWS]
    # The first kernel's figures get their columns first.
    moved = dict.fromkeys(figure for name in shown for figure in FIGURE_HEADINGS if figure in kernels[name])
    columns = [figure for figure in FIGURE_HEADINGS if figure in list(moved)[:_MAX_COLUMNS]]
    rows = [(name, [kernels[name].get(figure) for figure in columns]) for name in shown]
    rows = [row for row in rows if any(row[1])]
    changed = max(len(kernels), result.changed_kernels)
    return ChangeTable([FIGURE_HEADINGS[figure] for figure in columns], rows, changed - len(rows))


def failure(result: Result) -> FailedStep | None:
    """The command and the error from the log of the failed side that the reason names first."""
    failed = [run for run in result.runs if run.outcome != "ok" and run.log]
    if not failed:
        return None
    by_label = {side_label(run.toolchain, run.flags): run for run in failed}
    side = next((one for one in _sides_in(result.why) if one in by_label), list(by_label)[-1])
    run = by_label[side]
    command, *lines = from_the_error(run.log, crashed=run.outcome == "crash").splitlines()
    return FailedStep(side, [command, *lines[:_LOG_LINES]])


def _sides_in(note: Note | None) -> Iterator[str]:
    for name, value in note.values.items() if note else ():
        if isinstance(value, Note):
            yield from _sides_in(value)
        elif name == "side":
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
