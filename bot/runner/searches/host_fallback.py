"""Without the reported GPU, an OpenMP program runs on the host plugin, which also counts its transfers."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from bot.model.notes import Note, note
from bot.model.plan import Step
from bot.model.result import Transfers, side_label
from bot.planning.recipes.profilers import without_gpu_profilers
from bot.planning.recipes.statements import purpose_of
from bot.runner.checks.answer import Answer
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.host_plugin import state_on_this_machine
from bot.runner.checks.pace import Pace
from bot.runner.checks.steps import observe
from bot.runner.checks.wrong_result import run_again
from bot.runner.obstacle import CannotRunError
from bot.runner.searches.comparison import Comparison

_OTHER_MODELS = re.compile(r"\.(?:cu|hip|cl)\b|\bhipcc\b|-x ?(?:cuda|hip|cl)\b|\bcd \S*(?:cuda|hip)")
# The runtime logs each copy on standard error. A long run logs more than a step may print.
_COUNTING = """export LIBOMPTARGET_INFO=32
{{ {command}
}} 2>&1 | awk -F 'Size=' '/info: Copying data/ {{ n++; b += $2 }} END {{ printf "%.0f %.0f\\n", n, b }}'
exit "${{PIPESTATUS[0]}}"
"""


def or_on_host(case: Case, run: Callable[[Case], Comparison], device: Case) -> Comparison:
    """The reported failure on the host plugin, or else the comparison of `device`, which runs nothing."""
    if not _may_fall_back(case) or case.expect.type == "slowdown":
        return run(device)
    found = run(_on_host(case))
    is_shown = found.deciding.state == "shows" or found.reason.code == "good_shows_it_too"
    # With its one team, the plugin hangs in a correct program whose teams wait for each other.
    is_control_missing = case.expect.type == "hang" and "absent" not in map(
        state_on_this_machine, found.answers
    )
    if is_shown and not is_control_missing:
        return found
    compared, tried = run(device), found.deciding
    if not (commands := [one for one in tried.disclosures if one.code == "built_for_host"]):
        return compared
    told = [note("host_was_tried", why=found.reason), *commands[-1:], *compared.deciding.disclosures]
    deciding = replace(compared.deciding, disclosures=told, ran_on=tried.ran_on)
    answers = [deciding if one is compared.deciding else one for one in compared.answers]
    return replace(compared, deciding=deciding, answers=answers)


def _may_fall_back(case: Case) -> bool:
    builds = case.plan.builds
    text = "\n".join([*case.attempt.commands, *builds.bad_flags])
    hides_its_flags = "build" in map(purpose_of, case.attempt.commands) and not _OTHER_MODELS.search(text)
    return (
        case.plan.hardware.needs_gpu
        and not case.bench.gpu
        and case.expect.type != "listing"
        and any(step.measured for step in case.steps)
        and ("-fopenmp" in text or hides_its_flags)
    )


def _on_host(case: Case) -> Case:
    """inside/arguments.sh changes the compiler's options, since a build system may hide them."""
    return replace(case, on_host=True, pace=Pace()).with_steps(without_gpu_profilers(case.steps))


def with_transfers(found: Comparison, seconds_so_far: float) -> Comparison:
    """Counts what each of two builds copies to and from the host plugin, and says so if that differs."""
    case = found.case
    if case.expect.type == "kernel_figure":
        case = case.expecting(case.expect.instead_of or case.expect)
    runs = [run for answer in found.answers for run in answer.runs if run.role != "reference"][:2]
    if len(runs) != 2 or not _is_worth_counting(case, found, seconds_so_far):
        return found
    builds, notes, counts = case.plan.builds, list[Note](), dict[str, Transfers]()
    for run in runs:
        spec = BuildSpec(
            run.toolchain, builds.good_flags if run.role == "good" else builds.bad_flags, run.role
        )
        if not (count := _count(_on_host(case), spec, notes)):
            return found
        counts[run.role] = count
    # A program that hides its standard error seems to copy nothing.
    if not any(one.count for one in counts.values()):
        return found
    first, last = (side_label(run.toolchain, run.flags) for run in runs)
    before, after = (
        note("one_transfer" if one.count == 1 else "transfers", count=one.count, size=one.size_bytes)
        for one in counts.values()
    )
    notes = [] if found.deciding.ran_on else notes[-1:]
    if before == after:
        notes.append(note("same_transfers", transfers=before))
    else:
        moved = note("other_transfers", first=first, before=before, last=last, after=after)
        found = replace(found, reason=note("both", first=found.reason, second=moved))

    def counted(answer: Answer) -> Answer:
        runs = [run.model_copy(update={"transfers": counts.get(run.role)}) for run in answer.runs]
        return replace(answer, runs=runs, ran_on="host", disclosures=[*answer.disclosures, *notes])

    return replace(found, deciding=counted(found.deciding), answers=list(map(counted, found.answers)))


def _is_worth_counting(case: Case, found: Comparison, seconds_so_far: float) -> bool:
    """It takes one more build of each side, which a large application gets only on request."""
    is_quick = seconds_so_far < case.bench.settings.limits.quick_explain_seconds
    if case.plan.sources.repository and not (is_quick or case.plan.searches.explain):
        return False
    if case.expect.type == "slowdown" and _may_fall_back(case):
        return True
    never_ends = found.verdict == "reproduced" and case.expect.kind in ("crash", "hang")
    return found.deciding.ran_on == "host" and not never_ends


def _count(case: Case, spec: BuildSpec, notes: list[Note]) -> Transfers | None:
    """None unless the program gets to its end twice, with the same transfers."""
    steps: list[Step] = []
    for is_program, group in groupby(case.steps, key=lambda step: step.measured):
        if is_program:
            programs = "\n".join(step.command for step in group)
            steps.append(Step(command=_COUNTING.format(command=programs), measured=True))
        else:
            steps += group
    case = case.with_steps(steps)
    try:
        with case.open(spec) as side:
            seen = run_again(case, side, observe(side, case))
            notes += [one for one in side.disclosures() if one.code == "built_for_host"]
    except CannotRunError:
        return None
    # A program that checks its result may end with an error, and still have done all its work.
    has_ended = seen.outcome == "ok" or (
        case.expect.type == "output" and seen.built and not seen.program_died
    )
    lines = [line for one in seen.behaviours for line in one.lines]
    found = [match for line in lines if (match := re.fullmatch(r"(\d{1,14}) (\d{1,14})", line or ""))]
    if seen.obstacle or not has_ended or len(found) != len(seen.behaviours):
        return None
    return Transfers(count=sum(int(one[1]) for one in found), size_bytes=sum(int(one[2]) for one in found))
