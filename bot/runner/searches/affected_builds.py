"""Trying every build at hand, and the verdict that follows from their answers."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from bot.llvm.diagnostics import is_link_error
from bot.model.affected_builds import BuildAnswer, State
from bot.model.notes import Note, note
from bot.model.plan import NEWEST, Builds
from bot.model.result import Run, RunRole
from bot.runner.checks.answer import Answer, unknown
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.check import recall
from bot.runner.searches.attempts import try_attempts
from bot.runner.searches.build_answers import (
    Finding,
    doubted,
    of_the_baseline,
    of_the_pair,
    row_of,
    with_rows,
)
from bot.runner.searches.build_choice import ChosenBuilds
from bot.runner.searches.comparison import Comparison
from bot.runner.toolchains.catalog import ReadyBuild


def try_every_build(case: Case, first: Finding, seconds: float | None) -> Finding:
    """`first` is for the builds that the report names. Those not reached within `seconds` are left out."""
    ready = case.toolchains.at_hand()
    limit = min(case.bench.deadline, time.monotonic() + seconds) if seconds else case.bench.deadline
    table = _Table(replace(case, bench=replace(case.bench, deadline=limit)), first)
    was_stopped = False
    try:
        table.fill(ready)
    except KeyboardInterrupt:
        was_stopped = True
    rows = [_row(case, one.name, table.answers[one.name]) for one in ready if one.name in table.answers]
    finding = table.conclusion(with_rows(rows, table.first.rows))
    found = replace(finding.found, case=replace(finding.found.case, bench=case.bench))
    left_out = [note("builds_left_out", count=len(ready) - len(rows))] if len(rows) < len(ready) else []
    return replace(
        finding,
        found=found,
        disclosures=[*finding.disclosures, *left_out],
        is_table=len(finding.rows) > 1,
        was_stopped=was_stopped,
    )


def _row(case: Case, name: str, answer: Answer) -> BuildAnswer:
    return row_of(case, answer.runs[-1] if answer.runs else Run(toolchain=name, outcome="error"), answer)


@dataclass
class _Table:
    case: Case
    first: Finding
    answers: dict[str, Answer] = field(default_factory=dict)
    witness: Finding | None = None  # a build that has the problem, with the attempt that showed it
    oldest: str | None = None  # the baseline, where no build is known to be good

    def fill(self, ready: Sequence[ReadyBuild]) -> None:
        self.case.forget_stand_ins(ready)
        if self._lacks_a_baseline():
            self._compare_with_the_oldest(ready)
        newest_nightly = next((one for one in reversed(ready) if one.day), None)
        reported = self.first.builds.bad.toolchain
        # Time may run out, and one nightly tells more than the next.
        order = list(reversed(ready))
        order.sort(key=lambda one: (one.name != reported, bool(one.day) and one != newest_nightly))
        self.witness = self.first if self.first.found.verdict == "reproduced" else None
        good, names = self.first.builds.good, [build.name for build in ready]
        ends = (reported, good.toolchain) if good and good.toolchain in names else names[:1]
        earlier = list(takewhile(lambda name: name not in ends, names))
        for build in order:
            if not self.witness:
                self._keep(build.name, self._alone(build.name, is_before_both=build.name in earlier))
        for build in order if self.witness else ():
            self._keep(build.name, self._like_the_witness(build.name))

    def _lacks_a_baseline(self) -> bool:
        first, is_asked_for = self.first, self.case.plan.searches.all_builds
        is_relative = first.found.case.needs_baseline and self.case.expect.type in (
            "slowdown",
            "kernel_figure",
        )
        return is_asked_for and is_relative and not first.builds.good and first.found.verdict != "reproduced"

    def _compare_with_the_oldest(self, ready: Sequence[ReadyBuild]) -> None:
        """The oldest that can build the code."""
        for name in takewhile(self.first.builds.bad.toolchain.__ne__, (build.name for build in ready)):
            builds = replace(self.first.builds, good=replace(self._spec(name), role="good"))
            disclosures = [note("oldest_is_the_baseline", name=name)]
            found = try_attempts(self.case, builds, disclosures)
            if any(one.outcome == "ok" and not one.obstacle for one in found.deciding.seen[:1]):
                self.oldest = name
                self.first = of_the_pair(self._unless_like_the_oldest(found), builds, disclosures)
                return

    def _unless_like_the_oldest(self, found: Comparison) -> Comparison:
        if self.oldest and found.verdict == "not_reproduced":
            return found.qualified("inconclusive", "oldest_may_have_it", name=self.oldest)
        return found

    def _keep(self, name: str, answer: Answer) -> None:
        if answer.doubt != "blocked" or time.monotonic() < self.case.bench.deadline:
            self.answers[name] = answer

    def _spec(self, name: str) -> BuildSpec:
        return BuildSpec(name, self.first.builds.bad.flags, is_exact=True)

    def _baseline(self, baseline: BuildSpec | None, name: str) -> BuildSpec | None:
        """One that differs only by its flags moves with the toolchain."""
        moves = baseline and (baseline.role == "reference" or self.case.plan.builds.compares_flags)
        return replace(baseline, toolchain=name) if baseline and moves else baseline

    def _alone(self, name: str, *, is_before_both: bool) -> Answer:
        """Every attempt, as if the report had named this build. "Both" are the good and the bad one."""
        first, spec = self.first, self._spec(name)
        baseline = self._baseline(first.builds.good, name) if first.found.case.needs_baseline else None
        if baseline == spec:
            return replace(unknown(note("is_the_baseline")), runs=first.found.deciding.runs[:1])
        builds, disclosures = ChosenBuilds(baseline, spec, spec), list[Note]()
        plan = self.case.plan.changed("builds", bad=name)
        found = self._unless_like_the_oldest(try_attempts(replace(self.case, plan=plan), builds, disclosures))
        if found.verdict != "reproduced":
            is_cleared = found.verdict == "not_reproduced"
            return found.deciding if is_cleared else doubted(found.deciding, found.reason)
        if _fits_any_failure(found.case) and name != first.builds.bad.toolchain:
            why = note("nothing_to_match", event=found.reason)
            return replace(found.deciding, state="unknown", reason=why)
        if is_before_both and baseline and baseline.toolchain != name:
            return replace(
                found.deciding, state="unknown", reason=note("before_the_good", event=found.reason)
            )
        if _has_no_signature(found.case) and name not in (first.builds.bad.toolchain, *plan.builds.said_bad):
            parts = {"alike": note("on_reported_code"), "parts": note("its_unquoted_crash")}
            why = note("crash_is_unmatched", event=found.reason, **parts)
            found = replace(found, reason=why, deciding=replace(found.deciding, reason=why))
        self.witness = Finding(found, builds, disclosures, ())
        return found.deciding

    def _like_the_witness(self, name: str) -> Answer:
        """The steps that showed the problem clear a build, whoever wrote them."""
        assert self.witness
        found, before = self.witness.found, self.answers.get(name)
        runs = found.deciding.runs
        if name == runs[-1].toolchain and self.case.remembers(found.deciding):
            return found.deciding
        pinned = _sharpened(replace(found.pinned, bench=self.case.bench), found.deciding)
        if pinned.needs_baseline and pinned.baseline:
            pinned = pinned.against(self._baseline(pinned.baseline, name))
            if pinned.baseline == self._spec(name):
                return replace(of_the_baseline(found.deciding), runs=runs[:1])
        if before and before.reason.code == "has_no_assertions":
            return before
        answer = recall(pinned, self._spec(name))
        is_output = answer.state == "shows" and pinned.expect.type == "output"
        if is_output and _ending(answer) != _ending(found.deciding):
            why = note("otherwise_wrong", event=answer.reason, name=runs[-1].toolchain)
            return replace(answer, state="unknown", reason=why)
        if answer.state == "shows" or pinned.needs_baseline or _fits_any_failure(self.case):
            return answer
        return self._with_other_attempts(pinned, name, answer)

    def _with_other_attempts(self, pinned: Case, name: str, answer: Answer) -> Answer:
        """The reporter's own command and the completed one must agree before a build is cleared."""
        assert self.witness
        plan, shown_on = self.case.plan, self.witness.found.deciding.runs[-1].toolchain
        only_the_link_failed = answer.seen and any(map(is_link_error, answer.seen[-1].errors))
        for other in (plan.attempts[0], plan.main_attempt):
            if other.steps == pinned.steps:
                continue
            case = replace(pinned, attempt=other)
            again = recall(case, self._spec(name))
            may_clear = again.state == "absent" and answer.state == "unknown" and only_the_link_failed
            if again.state == "shows" or (may_clear and recall(case, self._spec(shown_on)).state == "shows"):
                why = note("with_command", reason=again.reason, command="; ".join(other.commands))
                return again if other is plan.attempts[0] else replace(again, reason=why)
        return answer

    def conclusion(self, rows: Sequence[BuildAnswer]) -> Finding:
        finding = replace(self.witness or self.first, rows=rows)
        found, states = finding.found, {row.toolchain: row.answer for row in rows}
        if self.witness:
            finding = self._with_neighbours(finding, states)
            found = finding.found
        elif found.verdict == "cannot_run" and any(
            one.seen and one.doubt != "blocked" for one in self.answers.values()
        ):
            found = replace(found, verdict="inconclusive")
        for contradiction in _contradictions(self.case.plan.builds, states) if self.witness else ():
            found = replace(found, reason=note("both", first=found.reason, second=contradiction))
        return replace(finding, found=found)

    def _with_neighbours(self, finding: Finding, states: dict[str, State]) -> Finding:
        """The searches that follow get the nearest build without the problem as their good one."""
        found, builds, names = finding.found, finding.builds, list(states)
        shown = found.deciding.runs[-1].toolchain
        at = names.index(shown)
        if builds.good and (found.case.needs_baseline or states.get(builds.good.toolchain) != "shows"):
            return finding
        absent = [name for name in (*reversed(names[:at]), *names[at:]) if states[name] == "absent"]
        good = replace(self._spec(absent[0]), role="good") if absent else None
        builds = replace(builds, good=good, bad=replace(builds.bad, toolchain=shown))
        if self.witness is self.first:
            return replace(finding, builds=builds)
        sides: dict[RunRole, Answer] = {}
        if good and names.index(good.toolchain) < at and good.toolchain in self.answers:
            sides["good"] = self.answers[good.toolchain]
        sides["bad"] = found.deciding
        if names[-1] != shown and names[-1] in self.answers:
            sides["newest"] = self.answers[names[-1]]
            builds = replace(builds, newest=replace(self._spec(names[-1]), role="newest"))
        answers = [answer.in_role(role) for role, answer in sides.items()]
        persists = {"shows": True, "absent": False}.get(states[names[-1]])
        return replace(finding, found=replace(found, answers=answers, persists=persists), builds=builds)


def _fits_any_failure(case: Case) -> bool:
    """An old release may fail on new code for many reasons, and this report gives no way to tell."""
    expect = case.expect
    return (expect.type == "crash" and case.plan.pass_proves_nothing) or (
        expect.type == "diagnostic" and not expect.errors
    )


def _ending(answer: Answer) -> list[tuple[int, tuple[str | None, ...]]]:
    """What the programs returned and printed, less the lines that vary."""
    return [(one.status, one.lines) for one in answer.seen[-1].behaviours]


def _has_no_signature(case: Case) -> bool:
    return case.expect.type == "crash" and not (case.expect.crash or case.expect.errors)


def _sharpened(pinned: Case, shown: Answer) -> Case:
    """Where the report has no signature, the failure that showed gives one."""
    expect, seen = pinned.expect, shown.seen[-1]
    if expect.type == "diagnostic" and not expect.errors:
        return pinned.expecting(expect.model_copy(update={"errors": seen.errors[:1]}))
    if _has_no_signature(pinned) and seen.outcome == "crash":
        return pinned.expecting(expect.model_copy(update={"crash": seen.crash}))
    return pinned


def _contradictions(planned: Builds, states: dict[str, State]) -> list[Note]:
    if not planned.are_the_reports:
        return []
    said = (
        ("said_good_but_shows", "shows", (planned.good, *planned.said_good)),
        ("said_bad_but_absent", "absent", (planned.bad, *planned.said_bad)),
    )
    return [
        note(code, builds=", ".join(name[:12] for name in wrong))
        for code, state, names in said
        if (wrong := [one for one in states if one in names and one != NEWEST and states[one] == state])
    ]
