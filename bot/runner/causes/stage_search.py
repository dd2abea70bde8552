"""Find the stage that changed the code, by swapping in the newer `llc` and then the newer `opt`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.model.cause import Cause, Stage
from bot.model.notes import Note, note
from bot.runner.causes.command import Invocation
from bot.runner.causes.optimizer_search import PassFinding, Splice, find_optimizer_pass
from bot.runner.causes.pass_search import Measure, accounts_for, find_pass
from bot.runner.causes.routes import Route, isolated, isolating
from bot.runner.obstacle import CannotRunError


@dataclass(frozen=True)
class CodeDifference:
    """Two sides whose code differs, and the function that measures the difference."""

    good: Route
    bad: Route
    measure: Measure
    good_value: int
    bad_value: int
    subject: Note  # what is measured
    worded: Callable[[int], int | Note] = int
    symbol_in: Callable[[bytes], str | None] = lambda _: None  # the one function that is measured

    @property
    def in_order(self) -> tuple[tuple[Route, int], tuple[Route, int]]:
        """The older first, since IR is read only by its own release and later ones."""
        good, bad = (self.good, self.good_value), (self.bad, self.bad_value)
        majors = [route.tools.side.compiler.major or 999 for route in (self.good, self.bad)]
        return (bad, good) if majors[0] > majors[1] else (good, bad)

    def told(self, value: int | None) -> int | Note:
        return note("cell_fails") if value is None else self.worded(value)


def find_stage(difference: CodeDifference) -> Cause:
    (old, first), (new, last) = difference.in_order
    measure, labels = difference.measure, {"old": old.tools.side.label, "new": new.tools.side.label}
    old_ir, is_from_opt = faithful(old, first, measure)
    new_ir, opt_is_faithful = faithful(new, last, measure)
    if not (old_ir and new_ir):
        side = (new if old_ir else old).tools.side.label
        return Cause(evidence=(note("parts_differ_from_the_build", side=side, subject=difference.subject),))

    ends = {"first": difference.told(first), "last": difference.told(last)}
    evidence = [note("uncrossed", subject=difference.subject, **ends, **labels)]
    with_llc = measure(new.tools.lower(old_ir)) if new.tools.llc else first
    if new.tools.llc:
        evidence.append(note("with_new_llc", value=difference.told(with_llc), **labels))
    with_opt = None
    if old.raw and opt_is_faithful:
        with_opt = measure(new.tools.lower(new.tools.optimize(old.raw)))
        evidence.append(note("with_new_opt", value=difference.told(with_opt), **labels))

    stage, name = stage_of_change(first, with_llc, with_opt, last), None
    commands = _commands(old, new, is_from_opt=is_from_opt, swaps_opt=bool(old.raw and opt_is_faithful))
    if stage is None:
        is_earlier = with_opt is None and accounts_for(with_llc, last, first, last)
        evidence.append(note("before_the_back_end" if is_earlier else "no_one_stage"))
    elif stage == "frontend" and old.tools.side.sdk != new.tools.side.sdk:
        stage, evidence = None, [*evidence, note("sdks_may_be_the_cause")]
    elif stage == "backend":
        with suppress(CannotRunError):  # the stage stands, even if the time runs out here
            name, told, more = find_pass(old.tools, new.tools, old_ir, measure, (first, last))
            evidence, commands = [*evidence, told], [*commands, *more]
    elif stage == "optimizer":
        with suppress(CannotRunError):
            found = _in_the_optimizer(difference)
            name, evidence, commands = found.name, [*evidence, *found.evidence], [*commands, *found.commands]
    return Cause(stage=stage, pass_name=name, evidence=tuple(evidence), commands=tuple(commands))


def _in_the_optimizer(difference: CodeDifference) -> PassFinding:
    """On the kernel by itself where that keeps the difference, since a module may hold hundreds."""
    (old, first), (new, last) = difference.in_order
    assert old.raw
    splice = Splice(new.tools, old.tools, new.tools, old.raw, "input.ll", difference.measure, (first, last))
    symbol = difference.symbol_in(old.raw)
    if symbol and (ir := isolated(old.tools.side, old.raw, symbol)):
        own = (difference.measure(new.tools.lower(tools.optimize(ir))) for tools in (old.tools, new.tools))
        if accounts_for(next(own), next(own), first, last):
            found = find_optimizer_pass(replace(splice, ir=ir, file="kernel.ll"), difference.told)
            command = isolating(Invocation("opt", ()).shown(old.tools.side), symbol, "input.ll", "kernel.ll")
            return replace(found, commands=[command, *found.commands] if found.commands else [])
    return find_optimizer_pass(splice, difference.told)


def faithful(route: Route, own: int, measure: Measure) -> tuple[bytes | None, bool]:
    """Optimized IR from which `llc` gives the build's own value, and whether `opt` made it."""
    by_opt = route.tools.optimize(route.raw)
    if by_opt and measure(route.tools.lower(by_opt)) == own:
        return by_opt, True
    built = route.built()
    return (built if built and measure(route.tools.lower(built)) == own else None), False


def stage_of_change(first: int, with_llc: int | None, with_opt: int | None, last: int) -> Stage | None:
    """The stage whose swap causes most of the change, if the other swaps cause little."""
    if accounts_for(first, with_llc, first, last):
        return "backend" if with_opt is None or accounts_for(first, with_opt, first, last) else None
    if accounts_for(with_llc, with_opt, first, last):
        return "optimizer"
    is_steady_before = with_llc is None or accounts_for(with_llc, last, first, last)
    return "frontend" if is_steady_before and accounts_for(with_opt, last, first, last) else None


def _commands(old: Route, new: Route, *, is_from_opt: bool, swaps_opt: bool) -> list[str]:
    """Commands that make the IR, and then print the code for each figure in the evidence."""
    lines = [f"{old.raw_command} -o input.ll"] if is_from_opt or swaps_opt else []
    optimizing = f"{old.tools.opt.shown(old.tools.side)} input.ll" if is_from_opt else old.built_command
    lines.append(f"{optimizing} -o optimized.ll")
    lines += [f"{tools.llc.shown(tools.side)} <optimized.ll" for tools in (old.tools, new.tools) if tools.llc]
    if swaps_opt:
        opt, *llc = (one.shown(new.tools.side) for one in (new.tools.opt, new.tools.llc) if one)
        lines.append(" | ".join([f"{opt} <input.ll", *llc]))
    return lines
