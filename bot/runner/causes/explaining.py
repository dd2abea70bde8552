"""Which search explains or reduces which kind of problem."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from bot.model.cause import Cause, Reduced
from bot.model.notes import Note, note
from bot.model.result import FigureChange
from bot.runner.build import Build
from bot.runner.causes.crossing import Contrast, cross
from bot.runner.causes.failures import explain_failure
from bot.runner.causes.kernels import contrast_kernel, telling_change
from bot.runner.causes.listings import explain_lines
from bot.runner.causes.miscompiles import explain_misbehaviour
from bot.runner.causes.small_crashes import reduce_crash
from bot.runner.causes.small_kernels import reduce_kernel
from bot.runner.causes.tracing import find_failure
from bot.runner.checks.answer import Answer
from bot.runner.checks.case import BuildSpec, Case


@dataclass(frozen=True)
class Inquiry:
    """A problem that showed. Each search opens its own sandboxes."""

    case: Case  # pinned
    answer: Answer  # the one that showed it
    bad: BuildSpec
    good: BuildSpec | None

    def until(self, deadline: float) -> "Inquiry":
        bench = replace(self.case.bench, deadline=min(deadline, self.case.bench.deadline))
        return replace(self, case=replace(self.case, bench=bench))

    @cached_property
    def change(self) -> FigureChange | None:
        return telling_change(self.case.plan, self.answer.changes)

    @property
    def compiler_failed(self) -> bool:
        seen = self.answer.seen[-1]
        return seen.outcome == "crash" or (self.case.method == "failure" and not seen.built)

    def explain(self) -> Cause:
        case = self.case
        if self.compiler_failed:
            with case.open(self.bad) as side:
                failure = find_failure(side, case.plan)
                return (
                    explain_failure(case, side, failure, self.good)
                    if failure
                    else _nothing("did_not_show_again")
                )
        if case.method in ("failure", "behaviour"):
            with case.open(self.bad) as side:
                return explain_misbehaviour(case, side, self.answer)
        if case.method == "lines":
            with self._sides() as (bad, good):
                return explain_lines(case, bad, good, self.answer)
        if case.method == "time" and self.answer.identical_code:
            return Cause(stage="runtime", evidence=(note("kernels_are_cleared"),))
        with self._contrast() as contrast:
            if not contrast:
                return _nothing("kernel_not_isolated" if self.change else "no_figure_to_follow")
            cause = cross(contrast)
        if case.plan.kind == "codegen" or not cause.stage:
            return cause
        return cause.model_copy(update={"evidence": (*cause.evidence, note("only_about_the_figure"))})

    def reduce(self) -> tuple[Reduced | None, Note]:
        if self.answer.seen[-1].outcome == "crash":
            with self._sides() as (bad, good):
                failure = find_failure(bad, self.case.plan)
                return (
                    reduce_crash(self.case, bad, good, failure)
                    if failure
                    else (None, note("crash_not_isolated"))
                )
        if not self.change:
            return None, note("kind_is_not_reducible")
        with self._contrast() as contrast:
            return reduce_kernel(contrast, self.change) if contrast else (None, note("kernel_not_isolated"))

    @contextmanager
    def _sides(self) -> Iterator[tuple[Build, Build | None]]:
        with ExitStack() as stack:
            bad = stack.enter_context(self.case.open(self.bad))
            yield bad, stack.enter_context(self.case.open(self.good)) if self.good else None

    @contextmanager
    def _contrast(self) -> Iterator[Contrast | None]:
        with self._sides() as (bad, good):
            yield contrast_kernel(self.case.plan, good, bad, self.change) if good and self.change else None


def _nothing(code: str) -> Cause:
    return Cause(evidence=(note(code),))
