"""Which search explains or reduces which kind of problem."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from bot.llvm.symbols import readable_name
from bot.model.cause import Cause, Reduced
from bot.model.expectation import ExpectedListing, as_figure
from bot.model.notes import Note, note
from bot.model.result import FigureChange
from bot.runner.build import Build
from bot.runner.causes.failures import explain_failure
from bot.runner.causes.kernels import kernel_difference, telling_change, why_not_built
from bot.runner.causes.listings import explain_lines
from bot.runner.causes.miscompiles import explain_misbehaviour
from bot.runner.causes.small_crashes import reduce_crash
from bot.runner.causes.small_kernels import reduce_kernel
from bot.runner.causes.stage_search import CodeDifference, find_stage
from bot.runner.causes.traces import find_failure
from bot.runner.checks.answer import Answer
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.codegen import check_figures
from bot.runner.obstacle import CannotRunError

_FAILURES = ("crash", "diagnostic", "hang")


@dataclass(frozen=True)
class CauseSearch:
    """Explains or reduces a reproduced problem. Each method opens its own sandboxes."""

    case: Case  # pinned
    answer: Answer  # the one that showed it
    bad: BuildSpec
    good: BuildSpec | None

    def until(self, deadline: float) -> "CauseSearch":
        bench = replace(self.case.bench, deadline=min(deadline, self.case.bench.deadline))
        return replace(self, case=replace(self.case, bench=bench))

    @cached_property
    def change(self) -> FigureChange | None:
        """The kernel's figure to follow. None unless the report is about speed or generated code."""
        expect = as_figure(self.case.expect)
        return telling_change(expect, self.answer) if expect.kind in ("slowdown", "codegen") else None

    @property
    def compiler_failed(self) -> bool:
        seen = self.answer.seen[-1]
        return seen.outcome == "crash" or (self.case.expect.type in _FAILURES and not seen.built)

    def explain(self) -> Cause:
        case = self.case
        if self.compiler_failed:
            with case.open(self.bad) as side:
                if not (failure := find_failure(side, case)):
                    return _nothing("did_not_show_again")
                cause = explain_failure(case, side, failure, self.good)
                link = (failure.link.shown(side),) if failure.link else ()
                return cause.model_copy(update={"commands": (*link, *cause.commands)})
        if case.expect.type in (*_FAILURES, "output"):
            with case.open(self.bad) as side:
                return explain_misbehaviour(case, side, self.answer)
        if isinstance(case.expect, ExpectedListing):
            with self._sides() as (bad, good):
                return explain_lines(case, case.expect, bad, good, self.answer)
        return self._with_device_code()._explain_device_code()

    def _with_device_code(self) -> "CauseSearch":
        """Add a comparison of the kernels, which a timing check does not make."""
        if self.case.expect.type != "slowdown":
            return self
        with self._sides() as (bad, good):
            try:
                return replace(self, answer=check_figures(self.case, [good, bad] if good else [bad]))
            except CannotRunError as obstacle:
                self.case.bench.seconds_left()
                return replace(self, answer=replace(self.answer, reason=obstacle.note))

    def _explain_device_code(self) -> Cause:
        answer, was_timed = self.answer, self.case.expect.type == "slowdown"
        if answer.identical_code is None and was_timed:
            return Cause(evidence=(note("no_device_code_to_compare", why=answer.reason),))
        if why := why_not_built(as_figure(self.case.expect), answer):
            return Cause(evidence=(note("reported_kernel_not_followed", why=why),))
        if answer.identical_code:
            # The device code may have been built without its SDK or OpenMP's runtime.
            if any(getattr(one, "code", None) in ("shim", "not_linked") for one in answer.disclosures):
                return _nothing("stand_in_clears_nothing")
            rest = note("the_rest_remains" if was_timed else "slowdown_was_not_measured")
            return Cause(stage="runtime" if was_timed else None, evidence=(note("kernels_are_cleared"), rest))
        with self._difference() as difference:
            if not self.change and (kernels := self.case.expect.kernels):
                return Cause(
                    evidence=(note("reported_kernel_is_no_worse", kernel=readable_name(kernels[0])),)
                )
            if not difference:
                return _nothing("kernel_not_isolated" if self.change else "no_figure_to_follow")
            cause = find_stage(difference)
        is_the_complaint = self.answer.state == "shows" and self.case.expect.kind == "codegen"
        if is_the_complaint or not cause.stage:
            return cause
        return cause.model_copy(update={"evidence": (*cause.evidence, note("only_about_the_figure"))})

    def reduce(self) -> tuple[Reduced | None, Note]:
        if self.answer.seen[-1].outcome == "crash":
            with self._sides() as (bad, good):
                if failure := find_failure(bad, self.case):
                    return reduce_crash(self.case, bad, good, failure)
                return None, note("crash_not_isolated")
        compared = self._with_device_code()
        if not (change := compared.change):
            return None, note("kind_is_not_reducible")
        with compared._difference() as difference:
            return reduce_kernel(difference, change) if difference else (None, note("kernel_not_isolated"))

    @contextmanager
    def _sides(self) -> Iterator[tuple[Build, Build | None]]:
        with ExitStack() as stack:
            bad = stack.enter_context(self.case.open(self.bad))
            yield bad, stack.enter_context(self.case.open(self.good)) if self.good else None

    @contextmanager
    def _difference(self) -> Iterator[CodeDifference | None]:
        with self._sides() as (bad, good):
            yield kernel_difference(self.case, good, bad, self.change) if good and self.change else None


def _nothing(code: str) -> Cause:
    return Cause(evidence=(note(code),))
