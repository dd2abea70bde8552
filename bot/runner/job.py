"""A whole rerun: from a plan to a result, whatever happens."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from bot.model.plan import NEWEST, Plan, Step
from bot.model.result import Result, RunRole
from bot.runner.build import Build, Workbench
from bot.runner.checks.finding import Finding
from bot.runner.fetch.sources import fetch
from bot.runner.gpus import choose_gpu, describe_hardware
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import require_sandbox
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.searches.bisecting import Bisection, bisect, candidates
from bot.runner.searches.comparing import Comparison, compare, needs_two_sides
from bot.runner.toolchains.catalog import Toolchains
from bot.settings.runner import RunnerSettings

log = logging.getLogger(__name__)


def rerun(plan: Plan, settings: RunnerSettings) -> Result:
    try:
        if plan.missing:
            raise CannotRunError(f"the report lacks {'; '.join(plan.missing)}")
        with scratch_folder() as folder:
            return _Job(plan, settings, folder).run()
    except (CannotRunError, OSError) as obstacle:
        return Result(
            verdict="cannot_run", kind=plan.kind, reason=str(obstacle), reported_ratio=plan.reported_ratio
        )


class _Job:
    def __init__(self, plan: Plan, settings: RunnerSettings, folder: Path) -> None:
        self.plan, self.folder = plan, folder
        self.toolchains = Toolchains(settings)
        self.disclosures = list(plan.notes)
        self.bench = Workbench(settings, folder / "sources", time.monotonic() + settings.limits.job_seconds)

    def run(self) -> Result:
        good, bad = self._choose_toolchains()
        require_sandbox(self.bench.settings)
        self.plan, commit = fetch(self.plan, self.bench.sources, self.bench.settings)
        self._choose_gpu()
        comparison = self._investigate(good, bad)
        finding, bisection = comparison.finding, Bisection("")
        if good and self.plan.bisect and finding.verdict == "reproduced":
            bisection = self._bisect(good, bad)
        deciding = next(iter(comparison.measurements), None)
        finding = self._qualified(finding, bad)
        return Result(
            verdict=finding.verdict,
            kind=finding.kind,
            reason="; ".join(filter(None, (finding.reason, bisection.summary))),
            ratio=deciding.ratio if deciding else None,
            interval=deciding.interval if deciding else None,
            reported_ratio=self.plan.reported_ratio,
            first_bad=bisection.first_bad,
            runs=tuple(comparison.runs),
            persists=comparison.persists,
            pairs=comparison.pairs,
            measurements=tuple(comparison.measurements),
            identical_code=comparison.identical_code,
            changes=tuple(comparison.changes),
            trials=tuple(bisection.trials),
            hardware=describe_hardware(self.bench.gpu),
            repository_commit=commit,
            disclosures=tuple(dict.fromkeys(self.disclosures + comparison.disclosures)),
        )

    def _investigate(self, good: str | None, bad: str) -> Comparison:
        def attempt() -> Comparison:
            return self._compare(good, bad) if good else self._persistence(bad)

        first, plan = attempt(), self.plan
        if first.finding.verdict == "reproduced" or not plan.plain_steps:
            return first
        self.plan = plan.model_copy(update={"steps": plan.plain_steps})
        second = attempt()
        if second.finding.verdict != "reproduced":
            # A report with both IR and its source has two reproducers, and many releases come without opt.
            has_ir = any(file.name.endswith(".ll") for file in plan.files)
            if not (has_ir and first.finding.verdict == "cannot_run" != second.finding.verdict):
                return first
            reason = f"only the report's source was tried, not its IR: {second.finding.reason}"
            second = replace(second, finding=Finding("inconclusive", plan.kind, reason), persists=None)
        self.disclosures.append(
            f"The verdict is for a plainer command, {plan.plain_steps[0].command}. "
            f"With the report's own steps, {first.finding.reason}."
        )
        return second

    def _choose_toolchains(self) -> tuple[str | None, str]:
        plan, releases = self.plan, list(self.toolchains.releases)
        bad = next(filter(self.toolchains.offers, (plan.bad, *plan.stand_ins)), plan.bad)
        if bad == NEWEST and releases and NEWEST not in self.bench.settings.toolchains:
            bad = releases[-1]
        if plan.bad not in (bad, NEWEST):
            self.disclosures.append(
                f"This runner lacks the reported toolchain, {plan.bad}, so {bad} stood in."
            )
        good = plan.good
        if not good and plan.compares_flags:
            good = bad
        elif not good and plan.bisect and releases:
            good = releases[0]
        for name in filter(None, (good, bad)):
            self.toolchains.require(name)
        return good, bad

    def _choose_gpu(self) -> None:
        plan = self.plan
        gpu = choose_gpu(plan, self.bench.settings) if plan.needs_gpu else None
        self.bench = replace(self.bench, gpu=gpu)
        if gpu and plan.target and gpu.target != plan.target:
            self.disclosures.append(
                f"This runner has no {plan.target}, so the code was built and run for {gpu.target}."
            )
            steps = (
                Step(command=step.command.replace(plan.target, gpu.target), measured=step.measured)
                for step in plan.steps
            )
            self.plan = plan.model_copy(update={"steps": tuple(steps)})

    def _qualified(self, finding: Finding, bad: str) -> Finding:
        """A pass says little about a toolchain or a GPU other than the one that was reported."""
        plan, gpu = self.plan, self.bench.gpu
        if (
            finding.verdict in ("not_reproduced", "inconclusive")
            and plan.bad != NEWEST
            and bad not in (plan.bad, *plan.stand_ins[:-1])
        ):
            reason = f"this runner has no toolchain {plan.bad}, the reported one; {finding.reason}"
            return replace(finding, verdict="cannot_run", reason=reason)
        if finding.verdict == "not_reproduced" and not plan.kind_is_known:
            reason = f"{finding.reason}, but the report names no crash, error or figure to look for"
            return replace(finding, verdict="inconclusive", reason=reason)
        if finding.verdict == "not_reproduced" and gpu and plan.target not in (None, gpu.target):
            return replace(
                finding, verdict="inconclusive", reason=f"{finding.reason}, but not on a {plan.target}"
            )
        return finding

    @contextmanager
    def _side(self, name: str, flags: tuple[str, ...], role: RunRole) -> Iterator[Build]:
        with (
            self.toolchains.open(name, self.bench.seconds_left()) as toolchain,
            scratch_folder(self.folder) as folder,
        ):
            yield Build(toolchain, flags, role, folder, self.bench)

    def _compare(
        self, good: str | None, bad: str, roles: tuple[RunRole, RunRole] = ("good", "bad")
    ) -> Comparison:
        log.info("running %s", f"{good} against {bad}" if good else bad)
        plan = self.plan
        good_flags = (*plan.bad_flags, "-O0") if roles[0] == "reference" else plan.good_flags
        with ExitStack() as stack:
            before = stack.enter_context(self._side(good, good_flags, roles[0])) if good else None
            return compare(plan, before, stack.enter_context(self._side(bad, plan.bad_flags, roles[1])))

    def _persistence(self, reported: str) -> Comparison:
        """With no good toolchain: does the reported one have the problem, and does the newest?"""
        named = NEWEST in self.bench.settings.toolchains
        newest = NEWEST if named else next(reversed(self.toolchains.releases), reported)
        if needs_two_sides(self.plan, self.bench):
            comparison = self._compare(newest, reported, ("newest", "bad"))
            finding = comparison.finding
            if finding.verdict == "not_reproduced":
                reason = f"no good toolchain was named, and against the newest, {newest}, {finding.reason}"
                comparison.finding = replace(finding, verdict="inconclusive", reason=reason)
            elif finding.verdict == "reproduced":
                comparison.finding = replace(
                    finding, reason=f"against the newest, {newest}: {finding.reason}"
                )
            return replace(comparison, persists=False if finding.shows else None)

        first = self._alone(reported, "bad")
        last = first if newest == reported else self._alone(newest, "newest")
        persists = {"reproduced": True, "not_reproduced": False}.get(last.finding.verdict)
        if last is first:
            return replace(first, persists=persists)
        finding = (last if persists and not first.finding.shows else first).finding
        outlook = {True: "it persists", False: "it is gone", None: "there is no telling"}[persists]
        reason = f"{first.finding.reason}; on the newest release {outlook}: {last.finding.reason}"
        runs, disclosures = first.runs + last.runs, first.disclosures + last.disclosures
        return Comparison(replace(finding, reason=reason), runs, disclosures, persists=persists)

    def _alone(self, name: str, role: RunRole) -> Comparison:
        """Only the same compiler without optimization can say what a program should have done."""
        has_output = self.plan.kind == "wrong_result" and any(step.measured for step in self.plan.steps)
        comparison = self._compare(name if has_output else None, name, ("reference", role))
        if has_output and comparison.finding.verdict == "not_reproduced":
            script = " ".join([*(step.command for step in self.plan.steps), *self.plan.bad_flags])
            blames_optimizer = re.search(r" -O[1-3szf]", script) and "-fopenmp" not in script
            if not blames_optimizer or comparison.runs[-1].outcome != "ok":
                reason = f"{comparison.finding.reason}, but both may be wrong: name a good toolchain"
                comparison.finding = Finding("inconclusive", "wrong_result", reason)
        return comparison

    def _bisect(self, good: str, bad: str) -> Bisection:
        def probe(before: str, after: str) -> Finding:
            try:
                return self._compare(before, after).finding
            except CannotRunError as obstacle:
                log.warning("skipping %s", after)
                return Finding("cannot_run", self.plan.kind, str(obstacle))

        try:
            return bisect(candidates(good, bad, self.toolchains), probe)
        except CannotRunError as obstacle:
            return Bisection(f"no bisection: {obstacle}")
