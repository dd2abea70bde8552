"""Which stage changed the code: the older side's parts give way to the newer's, one at a time."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from bot.model.cause import Cause, Stage
from bot.model.notes import Note, note
from bot.runner.causes.pass_search import Gauge, accounts_for, splice
from bot.runner.causes.routes import Route
from bot.runner.obstacle import CannotRunError


@dataclass(frozen=True)
class Contrast:
    """Two sides whose code differs, and how to tell by how much."""

    good: Route
    bad: Route
    gauge: Gauge
    good_value: int
    bad_value: int
    subject: Note  # what is gauged
    worded: Callable[[int], int | Note] = int

    @property
    def in_order(self) -> tuple[tuple[Route, int], tuple[Route, int]]:
        """The older first, since IR is read only by its own release and later ones."""
        good, bad = (self.good, self.good_value), (self.bad, self.bad_value)
        majors = [route.tail.side.compiler.major or 999 for route in (self.good, self.bad)]
        return (bad, good) if majors[0] > majors[1] else (good, bad)

    def told(self, value: int | None) -> int | Note:
        return note("cell_fails") if value is None else self.worded(value)


def cross(contrast: Contrast) -> Cause:
    (old, first), (new, last) = contrast.in_order
    gauge, labels = contrast.gauge, {"old": old.tail.side.label, "new": new.tail.side.label}
    (old_ir, is_from_opt), (new_ir, opt_is_faithful) = faithful(old, first, gauge), faithful(new, last, gauge)
    if not (old_ir and new_ir):
        side = (new if old_ir else old).tail.side.label
        return Cause(evidence=(note("parts_differ_from_the_build", side=side, subject=contrast.subject),))

    ends = {"first": contrast.told(first), "last": contrast.told(last)}
    evidence = [note("uncrossed", subject=contrast.subject, **ends, **labels)]
    with_llc = gauge(new.tail.lower(old_ir)) if new.tail.llc else first
    if new.tail.llc:
        evidence.append(note("with_new_llc", value=contrast.told(with_llc), **labels))
    with_opt = None
    if old.raw and opt_is_faithful:
        with_opt = gauge(new.tail.lower(new.tail.optimize(old.raw)))
        evidence.append(note("with_new_opt", value=contrast.told(with_opt), **labels))

    stage, name = stage_of_change(first, with_llc, with_opt, last), None
    commands = _commands(old, new, is_from_opt=is_from_opt, crosses_opt=bool(old.raw and opt_is_faithful))
    if stage is None:
        is_earlier = with_opt is None and accounts_for(with_llc, last, first, last)
        evidence.append(note("before_the_back_end" if is_earlier else "no_one_stage"))
    elif stage == "frontend" and old.tail.side.sdk != new.tail.side.sdk:
        stage, evidence = None, [*evidence, note("sdks_may_be_the_cause")]
    elif stage == "backend":
        with suppress(CannotRunError):  # the stage stands, even if the time runs out here
            name, told, more = splice(old.tail, new.tail, old_ir, gauge, (first, last))
            evidence, commands = [*evidence, told], [*commands, *more]
    return Cause(stage=stage, pass_name=name, evidence=tuple(evidence), commands=tuple(commands))


def faithful(route: Route, own: int, gauge: Gauge) -> tuple[bytes | None, bool]:
    """Optimized IR from which `llc` gives the build's own value, and whether `opt` made it."""
    by_opt = route.tail.optimize(route.raw)
    if by_opt and gauge(route.tail.lower(by_opt)) == own:
        return by_opt, True
    built = route.built()
    return (built if built and gauge(route.tail.lower(built)) == own else None), False


def stage_of_change(first: int, with_llc: int | None, with_opt: int | None, last: int) -> Stage | None:
    """The one exchange that brings most of the change, while the others bring little."""
    if accounts_for(first, with_llc, first, last):
        return "backend" if with_opt is None or accounts_for(first, with_opt, first, last) else None
    if accounts_for(with_llc, with_opt, first, last):
        return "optimizer"
    is_steady_before = with_llc is None or accounts_for(with_llc, last, first, last)
    return "frontend" if is_steady_before and accounts_for(with_opt, last, first, last) else None


def _commands(old: Route, new: Route, *, is_from_opt: bool, crosses_opt: bool) -> list[str]:
    """The first make the IR. The others print the code of each cell, in the order of the evidence."""
    lines = [f"{old.raw_command} -o input.ll"] if is_from_opt or crosses_opt else []
    optimizing = f"{old.tail.opt.shown(old.tail.side)} input.ll" if is_from_opt else old.built_command
    lines.append(f"{optimizing} -o optimized.ll")
    lines += [f"{tail.llc.shown(tail.side)} <optimized.ll" for tail in (old.tail, new.tail) if tail.llc]
    if crosses_opt:
        opt, *llc = (one.shown(new.tail.side) for one in (new.tail.opt, new.tail.llc) if one)
        lines.append(" | ".join([f"{opt} <input.ll", *llc]))
    return lines
