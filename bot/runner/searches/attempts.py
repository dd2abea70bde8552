"""From a plan's attempts to one verdict."""

from dataclasses import replace

from bot.model.expectation import as_figure
from bot.model.notes import Note, note
from bot.model.plan import NEWEST, Attempt, Step
from bot.runner.checks.case import Case
from bot.runner.searches.build_choice import ChosenBuilds
from bot.runner.searches.comparison import Comparison, compare, persistence
from bot.runner.searches.host_fallback import or_on_host

_DISCLOSURES = {"plain": "plainer_command", "listing": "lines_were_compared"}


def try_attempts(case: Case, builds: ChosenBuilds, disclosures: list[Note]) -> Comparison:
    """A verdict from any attempt but the first is disclosed, with the commands that differ."""

    def run(attempt: Attempt) -> Comparison:
        one = replace(case, attempt=attempt)
        return or_on_host(one, judge, _on_this_machine(one))

    def judge(one: Case) -> Comparison:
        if builds.good:
            return compare(one, builds.good, builds.bad)
        return persistence(one, builds.bad, builds.newest)

    first = best = run(case.plan.attempts[0])
    for attempt in case.plan.attempts[1:]:
        if _is_worth_trying(attempt, best):
            best = _better(best, run(attempt))
    disclosures += case.plan.departures
    if best is not first:
        used = best.case.attempt
        changed = [one for one in used.commands if one not in first.case.attempt.commands] or used.commands
        code = "changed_command" if used.change else _DISCLOSURES.get(used.origin, "changed_command")
        disclosures += [note(used.change)] if used.change else []
        disclosures.append(note(code, command="; ".join(changed), reason=first.reason))
        # An option that the command lacked may get it to work, but must not hide a failure of the compiler.
        died = any(one.outcome in ("crash", "timeout") for one in first.deciding.seen[-1:])
        if best.verdict == "not_reproduced" and (died or first.deciding.state == "shows"):
            best = replace(best.qualified("inconclusive", "not_as_written"), persists=None)
    return _qualified(best, builds)


def _on_this_machine(case: Case) -> Case:
    """For the GPU at hand. Where the program cannot be run or timed, its device code is compared."""
    wanted, gpu, expect = case.plan.hardware, case.bench.gpu, case.expect
    if gpu and wanted.target:
        steps = [(one.command.replace(wanted.target, gpu.target), one.measured) for one in case.steps]
        case = case.with_steps([Step(command=command, measured=measured) for command, measured in steps])
    lacks_gpu = wanted.needs_gpu and not gpu and expect.type != "listing"
    times_nothing = expect.type == "slowdown" and not any(step.measured for step in case.steps)
    return case.expecting(as_figure(expect)) if lacks_gpu or times_nothing else case


def _is_worth_trying(attempt: Attempt, best: Comparison) -> bool:
    match attempt.origin:
        case "retargeted":  # on this machine's target, the code may fail for another reason
            return True
        case "plain":
            return best.verdict != "reproduced" and not (attempt.change and best.deciding.state == "shows")
        case "listing":
            is_cleared = best.verdict == "not_reproduced" and not best.case.plan.pass_proves_nothing
            return best.deciding.state != "shows" and not is_cleared
        case _:  # without -c, for example, the good side may fail to link
            return best.verdict != "reproduced" or _unknowns(best) > 0


def _better(best: Comparison, found: Comparison) -> Comparison:
    plan, origin, answer = best.case.plan, found.case.attempt.origin, found.deciding
    if origin == "retargeted" and answer.seen and answer.seen[-1].outcome != "error":
        return found
    if found.verdict == "reproduced":
        return found if best.verdict != "reproduced" or _unknowns(found) < _unknowns(best) else best
    if origin == "plain":
        # A report with both IR and its source has two reproducers, and a toolchain may lack opt.
        has_ir = any(file.name.endswith(".ll") for file in plan.sources.files)
        if has_ir and not found.case.attempt.change and best.verdict == "cannot_run" != found.verdict:
            return replace(found.qualified("inconclusive", "only_the_source"), persists=None)
        return best
    if origin == "listing":
        told_nothing = best.deciding.doubt in ("blocked", "untested") or plan.pass_proves_nothing
        return found if answer.state != "unknown" or told_nothing else best
    # A changed command never clears a problem that the reporter's own showed.
    return best if best.deciding.state == "shows" else found


def _unknowns(found: Comparison) -> int:
    return sum(answer.state == "unknown" for answer in found.answers)


def _qualified(found: Comparison, builds: ChosenBuilds) -> Comparison:
    """Weaken the verdict where the toolchain, tool or GPU was not the reported one."""
    plan, gpu = found.case.plan, found.case.bench.gpu
    if builds.are_around_culprit and builds.good and found.verdict != "cannot_run":
        verdict = "inconclusive" if found.verdict == "not_reproduced" else found.verdict
        return found.qualified(
            verdict, "weaker_evidence", good=builds.good.toolchain, bad=builds.bad.toolchain
        )
    if (
        found.verdict in ("not_reproduced", "inconclusive")
        and plan.builds.bad != NEWEST
        and builds.bad.toolchain not in (plan.builds.bad, *plan.builds.stand_ins[:-1])
    ):
        return found.qualified("cannot_run", "reported_toolchain_lacking", name=plan.builds.bad)
    if found.verdict != "not_reproduced":
        return found
    if plan.other_tool:
        return found.qualified("inconclusive", "other_tool", tool=plan.other_tool)
    if plan.pass_proves_nothing and found.case.expect.type != "listing":
        return found.qualified("inconclusive", "nothing_to_look_for")
    if not found.case.attempt.is_faithful:
        code = "not_as_written" if plan.departures or plan.main_attempt.is_faithful else "no_command"
        return replace(found.qualified("inconclusive", code), persists=None)
    has_older_good = (
        plan.builds.older_good_will_do and builds.good and builds.good.toolchain != plan.builds.good
    )
    if has_older_good and found.case.needs_baseline:
        return found.qualified("inconclusive", "not_against_that_release", name=plan.builds.good)
    if gpu and plan.hardware.target not in (None, gpu.target):
        return found.qualified("inconclusive", "not_on_that_gpu", target=plan.hardware.target)
    return found
