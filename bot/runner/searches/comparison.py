"""From the answers for a good and a bad build to a verdict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.model.notes import Note, note
from bot.model.result import Verdict
from bot.runner.checks.answer import Answer
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.check import check, recall, set_pace


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    reason: Note
    case: Case  # as it was checked, with its baseline
    deciding: Answer
    answers: Sequence[Answer]  # in the order in which their runs are listed
    persists: bool | None = None

    @property
    def pinned(self) -> Case:
        """After `reproduced`: where every further search starts."""
        return self.case.pinned(self.deciding)

    def qualified(self, verdict: Verdict, code: str, /, **values: object) -> "Comparison":
        """With the reason so far as the value `reason` of a longer one."""
        return replace(self, verdict=verdict, reason=note(code, reason=self.reason, **values))


def compare(case: Case, good: BuildSpec, bad: BuildSpec) -> Comparison:
    if case.against(good).needs_baseline and good == bad:
        return _without_good(case, bad)
    case = case.against(good)
    set_pace(case, good)
    found = alone(case, bad)
    if case.expect.type == "output" and found.verdict == "not_reproduced":
        return _against_no_optimization(found, bad)
    if case.needs_baseline:
        own = found.deciding.of_the_baseline
        if found.verdict == "reproduced" and case.expect.type == "listing" and own and own.state == "shows":
            return found.qualified("inconclusive", "good_shows_it_too", side=found.deciding.seen[0].label)
        return found
    before = recall(found.pinned if found.verdict == "reproduced" else case, good)
    found = replace(found, answers=[before, found.deciding])
    if before.reason.code == "toolchain_damaged":
        return replace(found, verdict="cannot_run", reason=before.reason)
    if found.verdict != "reproduced":
        return found
    if before.state == "shows":
        return found.qualified("inconclusive", "good_shows_it_too", side=before.seen[-1].label)
    if before.state == "absent":
        return replace(found, reason=note("both", first=found.reason, second=before.reason))
    if before.doubt == "untested":
        return found.qualified("reproduced", "good_was_not_tested", why=before.reason)
    return found.qualified("inconclusive", "good_is_unknown", why=before.reason)


def persistence(case: Case, reported: BuildSpec, newest: BuildSpec) -> Comparison:
    """With no good toolchain: does the reported one have the problem, and does the newest?"""
    is_relative = case.needs_baseline and case.expect.type in ("slowdown", "kernel_figure")
    if is_relative and newest.toolchain != reported.toolchain:
        found = alone(case.against(newest), reported)
        if found.verdict == "not_reproduced":
            return found.qualified("inconclusive", "no_good_and_newest_agrees", newest=newest.toolchain)
        if found.verdict == "reproduced":
            found = found.qualified("reproduced", "against_newest", newest=newest.toolchain)
            return replace(found, persists=False)
        return found

    if newest.toolchain != reported.toolchain:
        set_pace(case, newest)
    first = _without_good(case, reported)
    last = first if newest.toolchain == reported.toolchain else _without_good(case, newest)
    persists = {"reproduced": True, "not_reproduced": False}.get(last.verdict)
    if last is first:
        return replace(first, persists=persists)
    code = {True: "it_persists", False: "it_is_gone", None: "newest_is_unknown"}[persists]
    return replace(
        last if persists and first.verdict != "reproduced" else first,
        reason=note(code, reported=first.reason, newest=last.reason),
        answers=[*first.answers, *last.answers],
        persists=persists,
    )


def alone(case: Case, build: BuildSpec) -> Comparison:
    answer = recall(case, build)
    verdict: Verdict = "cannot_run" if answer.doubt == "blocked" else "inconclusive"
    if answer.state != "unknown":
        verdict = "reproduced" if answer.state == "shows" else "not_reproduced"
    return Comparison(verdict, answer.reason, case, answer, [answer])


def _without_good(case: Case, build: BuildSpec) -> Comparison:
    """Check one build. A program's output is compared with that of the same compiler at -O0."""
    if case.expect.type != "output" or not any(step.measured for step in case.steps):
        return alone(case, build)
    found = alone(case.against(_unoptimized(build)), build)
    if found.verdict == "not_reproduced" and not (
        _blames_optimizer(case) and found.deciding.seen[-1].outcome == "ok"
    ):
        return found.qualified("inconclusive", "both_may_be_wrong")
    return found


def _against_no_optimization(agreed: Comparison, bad: BuildSpec) -> Comparison:
    """Compare with -O0 too, since two builds that agree may both be wrong."""
    plan = agreed.case.plan
    if plan.sources.repository or not _blames_optimizer(agreed.case):
        return (
            agreed.qualified("inconclusive", "both_may_be_wrong") if plan.builds.good_is_unproven else agreed
        )
    third = check(agreed.case.against(_unoptimized(bad)), bad)
    if third.state == "absent":
        return agreed
    return agreed.qualified("inconclusive", "unoptimized_disagrees", why=third.reason)


def _unoptimized(build: BuildSpec) -> BuildSpec:
    return BuildSpec(build.toolchain, (*build.flags, "-O0"), "reference")


def _blames_optimizer(case: Case) -> bool:
    plan = case.plan
    script = " ".join(case.attempt.commands)
    named = [*plan.sources.flags, *plan.builds.bad_flags, script if plan.scripted else ""]
    return bool(re.search(r"-O[1-3szf]", " ".join(named))) and "-fopenmp" not in script
