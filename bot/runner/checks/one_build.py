"""A figure that the report complains of in itself, and not for having moved. One build is enough."""

from collections.abc import Sequence
from dataclasses import replace

from bot.model.expectation import NEEDLESS_FIGURES, Complaint, ExpectedFigure
from bot.model.notes import note
from bot.model.result import KernelFigures, Run, side_label
from bot.runner.checks.answer import Answer, absent, shows, unknown
from bot.runner.checks.codegen import FIGURES, reported_kernels, symbols_of
from bot.runner.checks.kernels import missing_kernel

# Releases differ by a register or two in code that is otherwise the same.
_NEARLY = 0.9
# Where the report names no good value, a figure must be this far below its bad one.
_FAR_BELOW = 0.5


def judge_alone(expect: ExpectedFigure, compared: Answer) -> Answer:
    """`compared` has each side's kernels, and the changes between them if there are two."""
    seen = compared.seen[-1:]
    if not (expect.stands_alone and seen and seen[0].outcome == "ok" and not seen[0].obstacle):
        return compared
    *others, own = (_judge(expect, run) for run in compared.runs)
    baseline = others[0] if others and compared.seen[0].outcome == "ok" else None
    if compared.state == "shows" and own.state != "absent":  # it has grown too, which says more
        return replace(compared, of_the_baseline=baseline)
    reason = own.reason
    if baseline and baseline.state != "unknown":
        code = "neither_is_a_regression" if baseline.state == own.state == "shows" else "both"
        reason = note(code, first=own.reason, second=baseline.reason)
    return replace(
        compared, state=own.state, reason=reason, doubt=own.doubt, kind=own.kind, of_the_baseline=baseline
    )


def _judge(expect: ExpectedFigure, run: Run) -> Answer:
    named = reported_kernels(expect, run.kernels)
    kernels = [one for one in run.kernels if one.name in named or not expect.kernels]
    missing = missing_kernel(expect.kernels, symbols_of(run.kernels))
    if not kernels:
        return unknown(missing or note("no_kernel"))
    side = side_label(run.toolchain, run.flags)
    answers = [_of_complaint(one, kernels, side) for one in expect.complaints if one.is_judged_alone]
    best = min(answers, key=lambda answer: ("shows", "unknown", "absent").index(answer.state))
    return unknown(missing) if missing and best.state == "absent" else best


def _of_complaint(complaint: Complaint, kernels: Sequence[KernelFigures], side: str) -> Answer:
    # Scratch memory also holds arrays, which are not spills.
    names = [
        one for one in FIGURES[complaint.figure] if (complaint.figure, one) != ("spills", "scratch_bytes")
    ]
    values = {
        kernel.name: next((kernel.figures[name] for name in names if name in kernel.figures), None)
        for kernel in kernels
    }
    figure = note(f"figure_{complaint.figure}")
    known = {kernel: value for kernel, value in values.items() if value is not None}
    unread = unknown(note("figure_is_unknown", figure=figure, side=side))
    if not known:
        return unread
    worst = (max if complaint.grew else min)(known, key=known.__getitem__)
    words = {"side": side, "kernel": worst, "figure": figure, "value": known[worst]}
    has = note({"scratch": "has_bytes", "shared": "has_bytes"}.get(complaint.figure, "has_figure"), **words)
    if complaint.figure == "mode":
        has = note("has_generic_mode" if known[worst] else "has_no_generic_mode", side=side, kernel=worst)
    if _is_as_bad(complaint, known[worst]):
        return shows(has, "codegen")
    if not _is_cured(complaint, known[worst]):
        return unknown(note("short_of_reported", has=has, reported=complaint.value))
    return absent(has) if len(known) == len(values) else unread


def _is_as_bad(complaint: Complaint, value: int) -> bool:
    if complaint.figure in NEEDLESS_FIGURES and not complaint.good_value:
        return value > 0
    assert complaint.value is not None
    if complaint.good_value is not None:
        return abs(value - complaint.value) < abs(value - complaint.good_value) and not _is_cured(
            complaint, value
        )
    return value >= _NEARLY * complaint.value if complaint.grew else value <= complaint.value


def _is_cured(complaint: Complaint, value: int) -> bool:
    bad = complaint.value or 0
    usual = (
        0
        if complaint.figure in NEEDLESS_FIGURES
        else bad * _FAR_BELOW
        if complaint.grew
        else bad / _FAR_BELOW
    )
    good = usual if complaint.good_value is None else complaint.good_value
    return value <= good if complaint.grew else value >= good
