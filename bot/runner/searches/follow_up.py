"""The searches after a verdict. Each has a time limit, and the verdict stays if one fails."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from bot.llvm.source_files import Lead, leads
from bot.model.cause import Attachment, Cause
from bot.model.notes import Note, note
from bot.model.plan import Builds, Plan, is_commit
from bot.model.result import Result
from bot.runner.causes.kernels import assembly_of
from bot.runner.causes.search import CauseSearch
from bot.runner.causes.suspects import Suspicion, find_suspects
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.obstacle import CannotRunError
from bot.runner.searches.bisection import Bisection, bisect_commits, bisect_ready
from bot.runner.searches.build_answers import with_rows
from bot.runner.searches.build_choice import ChosenBuilds
from bot.runner.searches.comparison import Comparison
from bot.runner.searches.main_line import MainLine
from bot.runner.toolchains.upstream import Upstream

log = logging.getLogger(__name__)

Found = TypeVar("Found")
Range = tuple[str, str]  # a good and a bad toolchain


def follow_up(
    result: Result, found: Comparison, builds: ChosenBuilds, seconds_so_far: float
) -> Iterator[Result]:
    """The result after each search, so that what is known survives a run that is stopped."""
    try:
        yield from _search(result, found, builds, seconds_so_far)
    except Exception:
        log.exception("the searches after the verdict failed")


def _search(
    result: Result, found: Comparison, builds: ChosenBuilds, seconds_so_far: float
) -> Iterator[Result]:
    plan, asked, limits = found.case.plan, found.case.plan.searches, found.case.bench.settings.limits
    if found.deciding.changes:
        yield (result := result.changed(attachments=_assemblies(_cause_search(found, builds))))
    is_reproduced = found.verdict == "reproduced"
    # Without a GPU a slowdown stays inconclusive, and yet its device code has something to tell.
    has_code = plan.expect.kind in ("slowdown", "codegen") and found.deciding.identical_code is not None
    if not (is_reproduced or (has_code and found.verdict == "inconclusive")):
        if asked.explain and found.verdict != "not_reproduced":
            ends = _range(plan.builds, builds.good, builds.bad)
            yield _with_suspicion(result, _suspects(found.case, ends, _reported_leads(plan)))
        return
    search = _cause_search(found, builds)
    is_quick = is_reproduced and seconds_so_far < limits.quick_explain_seconds
    if asked.explain or (is_quick and (asked.explain_if_quick or asked.bisect)):
        seconds = limits.explain_seconds if asked.explain else limits.quick_explain_seconds
        log.info("looking for the cause")
        cause = _within(seconds, search, CauseSearch.explain, lambda why: Cause(evidence=(why,)))
        # Nobody asked, so nobody need hear that nothing was found.
        if asked.explain or cause.stage or cause.pass_name:
            yield (result := result.changed(cause=cause))

    suspicion, ends, clues = (
        Suspicion(),
        _range(plan.builds, search.good, search.bad),
        _leads(search, result.cause),
    )
    if asked.explain or asked.bisect or (asked.explain_if_quick and found.case.toolchains.upstream.is_copied):
        suspicion = _suspects(found.case, ends, clues)
        yield (result := _with_suspicion(result, suspicion))

    if asked.reduce:
        log.info("reducing the test")
        reduced, how = _within(None, search, CauseSearch.reduce, lambda why: (None, why))
        yield (result := result.changed(reduced=reduced, reduction=how))

    if asked.bisect and is_reproduced and builds.good:
        yield from _bisections(result, search, builds, suspicion, clues)


def _bisections(
    result: Result, search: CauseSearch, builds: ChosenBuilds, suspicion: Suspicion, clues: list[Lead]
) -> Iterator[Result]:
    """Over the ready builds, and then over the commits between the closest two."""
    case, good, bad, verdict = search.case, builds.good, builds.bad, result.why
    assert good
    ends = _range(case.plan.builds, good, bad)
    # The suspects of commits that releases only stood in for remain.
    may_narrow = ends == (good.toolchain, bad.toolchain)

    def stages() -> Iterator[Bisection]:
        log.info("bisecting over the ready builds")
        yield (ready := bisect_ready(case, good, bad))
        if ready.commits and case.toolchains.makes_commits:
            log.info("bisecting over commits")
            yield bisect_commits(case, bad, ready, suspicion.to_try)

    for done in stages():
        why = note("both", first=verdict, second=done.summary)
        left = done.commits.oldest_first if done.commits else None
        result = result.changed(
            why=why,
            reason=str(why),
            trials=done.trials,
            first_bad=done.first_bad,
            first_good=done.first_good,
            builds=with_rows(result.builds, done.rows),
            commit_range=left and (left[0], left[-1]),
        )
        yield result
        if done.was_stopped:
            raise KeyboardInterrupt
        # It has cleared the suspects outside what is left of their range.
        if done.closest and may_narrow and ends != done.closest:
            suspicion = _suspects(case, ends := done.closest, clues)
            yield (result := _with_suspicion(result, suspicion))


def _within(
    seconds: float | None,
    search: CauseSearch,
    step: Callable[[CauseSearch], Found],
    instead: Callable[[Note], Found],
) -> Found:
    started = time.monotonic()
    search = search.until(started + seconds) if seconds else search
    try:
        return step(search)
    except CannotRunError as obstacle:
        if time.monotonic() >= search.case.bench.deadline:
            return instead(note("out_of_time", seconds=round(time.monotonic() - started)))
        return instead(note("search_was_stopped", why=obstacle.note))
    except Exception as error:
        log.exception("a search after the verdict failed")
        return instead(note("search_failed", error=type(error).__name__))


def _cause_search(found: Comparison, builds: ChosenBuilds) -> CauseSearch:
    """With no good toolchain named, the problem may have shown only on the newest, or be gone there."""
    showed_on_newest = found.deciding.runs[-1].role == "newest"
    bad = replace(builds.newest, role="bad") if showed_on_newest else builds.bad
    good: BuildSpec | None = builds.good
    if not good and found.persists is False:
        good = replace(builds.newest, role="good")
    return CauseSearch(found.pinned, found.deciding, bad, good)


def _assemblies(search: CauseSearch) -> list[Attachment]:
    """Of the kernel in which the reported figure moved, or else of the table's first."""
    first = next(iter(search.answer.changes), None)
    if not (change := (search.change or first) if search.answer.state == "shows" else first):
        return []
    sides = zip(("good.s", "bad.s"), search.answer.assemblies, strict=False)
    return [
        Attachment(name=name, text=text)
        for name, whole in sides
        if (text := assembly_of(change.kernel, whole))
    ]


def _leads(search: CauseSearch, cause: Cause | None) -> list[Lead]:
    name, seen = cause.pass_name if cause else None, search.answer.seen[-1]
    # The stack of a pass that died of another's damage points to the wrong files.
    is_damage = cause and any(one.code.startswith("broken_") for one in cause.evidence)
    if is_damage or seen.outcome != "crash" or not seen.crash:
        return leads(name, (), "")
    # The reporter's build may have symbols and assertions that ours lacks.
    return list(
        dict.fromkeys([*leads(name, seen.crash.frames, seen.log), *_reported_leads(search.case.plan)])
    )


def _reported_leads(plan: Plan) -> list[Lead]:
    crash = plan.expect.crash
    return leads(crash.pass_name, crash.frames, "") if crash else []


def _range(planned: Builds, good: BuildSpec | None, bad: BuildSpec) -> Range | None:
    if (
        planned.good and is_commit(planned.good) and is_commit(planned.bad)
    ):  # releases may have stood in for them
        return planned.good, planned.bad
    return (good.toolchain, bad.toolchain) if good else None


def _suspects(case: Case, ends: Range | None, clues: list[Lead]) -> Suspicion:
    if not (ends and clues):
        return Suspicion()
    asked, settings = case.plan.searches, case.bench.settings
    is_asked_for = asked.explain or asked.bisect
    if not (
        seconds := settings.limits.explain_seconds if is_asked_for else settings.limits.quick_explain_seconds
    ):
        return Suspicion()
    try:
        good, bad = map(MainLine(case.toolchains).upstream_name, ends)
        return find_suspects(Upstream(settings, min(seconds, case.bench.seconds_left())), good, bad, clues)
    except CannotRunError as obstacle:
        return Suspicion(note("search_was_stopped", why=obstacle.note))


def _with_suspicion(result: Result, suspicion: Suspicion) -> Result:
    return result.changed(suspects=suspicion.suspects, suspects_note=suspicion.summary)
