"""The searches after a verdict. Each has a budget, and none can take the verdict away."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from bot.llvm.source_files import leads
from bot.model.cause import Attachment, Cause
from bot.model.notes import Note, note
from bot.model.plan import is_commit
from bot.model.result import Result
from bot.runner.causes.explaining import Inquiry
from bot.runner.causes.kernels import assembly_of
from bot.runner.causes.suspects import Suspicion, find_suspects
from bot.runner.checks.case import BuildSpec
from bot.runner.obstacle import CannotRunError
from bot.runner.searches.bisecting import Bisection, bisect
from bot.runner.searches.choosing import Builds
from bot.runner.searches.comparing import Comparison

log = logging.getLogger(__name__)

Found = TypeVar("Found")


def follow_up(result: Result, found: Comparison, builds: Builds, seconds_so_far: float) -> Iterator[Result]:
    """The result after each search, so that what is known survives a run that is stopped."""
    yield result
    plan, limits = found.case.plan, found.case.bench.settings.limits
    is_reproduced = found.verdict == "reproduced"
    # Without a GPU a slowdown stays inconclusive, and yet a figure that changed has a cause.
    if not (is_reproduced or (found.verdict == "inconclusive" and found.deciding.changes)):
        return
    inquiry = _inquiry(found, builds)
    yield (result := _with(result, attachments=_assemblies(inquiry)))

    is_quick = is_reproduced and seconds_so_far < limits.quick_explain_seconds
    if plan.explain or (is_quick and (plan.explain_if_quick or plan.bisect)):
        seconds = limits.explain_seconds if plan.explain else limits.quick_explain_seconds
        cause = _within(seconds, inquiry, Inquiry.explain, lambda why: Cause(evidence=(why,)))
        # Nobody asked, so nobody need hear that nothing was found.
        if plan.explain or cause.stage or cause.pass_name:
            yield (result := _with(result, cause=cause))

    suspicion = Suspicion()
    if plan.explain or plan.bisect or (plan.explain_if_quick and found.case.toolchains.upstream.is_copied):
        suspicion = _within(None, inquiry, lambda one: _suspects(one, result.cause), Suspicion)
        yield (result := _with(result, suspects=suspicion.suspects, suspects_note=suspicion.summary))

    if plan.reduce:
        reduced, how = _within(limits.reduce_seconds, inquiry, Inquiry.reduce, lambda why: (None, why))
        yield (result := _with(result, reduced=reduced, reduction=how))

    if plan.bisect and is_reproduced and (good := builds.good):
        bisection = _within(
            None,
            inquiry,
            lambda one: bisect(one.case, good, builds.bad, suspicion.to_try),
            lambda why: Bisection(note("no_bisection", why=why)),
        )
        why = note("both", first=found.reason, second=bisection.summary)
        ends = {"first_bad": bisection.first_bad, "first_good": bisection.first_good}
        yield _with(result, why=why, reason=str(why), trials=bisection.trials, **ends)


def _within(
    seconds: float | None,
    inquiry: Inquiry,
    search: Callable[[Inquiry], Found],
    instead: Callable[[Note], Found],
) -> Found:
    started = time.monotonic()
    inquiry = inquiry.until(started + seconds) if seconds else inquiry
    try:
        return search(inquiry)
    except CannotRunError as obstacle:
        if time.monotonic() >= inquiry.case.bench.deadline:
            return instead(note("out_of_time", seconds=round(time.monotonic() - started)))
        return instead(note("search_was_stopped", why=obstacle.note))
    except Exception as error:
        log.exception("a search after the verdict failed")
        return instead(note("search_failed", error=type(error).__name__))


def _with(result: Result, **fields: object) -> Result:
    """Unlike `model_copy`, this cuts each field to its bound."""
    return Result.model_validate(dict(result) | fields)


def _inquiry(found: Comparison, builds: Builds) -> Inquiry:
    """With no good toolchain named, the problem may have shown only on the newest, or be gone there."""
    showed_on_newest = found.deciding.runs[-1].role == "newest"
    bad = replace(builds.newest, role="bad") if showed_on_newest else builds.bad
    good: BuildSpec | None = builds.good
    if not good and found.persists is False:
        good = replace(builds.newest, role="good")
    return Inquiry(found.pinned, found.deciding, bad, good)


def _assemblies(inquiry: Inquiry) -> list[Attachment]:
    if not (change := inquiry.change):
        return []
    sides = zip(("good.s", "bad.s"), inquiry.answer.assemblies, strict=False)
    return [
        Attachment(name=name, text=text)
        for name, whole in sides
        if (text := assembly_of(change.kernel, whole))
    ]


def _suspects(inquiry: Inquiry, cause: Cause | None) -> Suspicion:
    plan, seen = inquiry.case.plan, inquiry.answer.seen[-1]
    if not inquiry.good:
        return Suspicion()
    good, bad = inquiry.good.toolchain, inquiry.bad.toolchain
    if plan.good and is_commit(plan.good) and is_commit(plan.bad):  # releases may have stood in for them
        good, bad = plan.good, plan.bad
    crash = seen.crash if seen.outcome == "crash" else None
    found = leads(
        cause.pass_name if cause else None, crash.frames if crash else (), seen.log if crash else ""
    )
    return find_suspects(inquiry.case.toolchains.upstream, good, bad, found)
