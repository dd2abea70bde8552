"""Which of this runner's toolchains stand for the plan's."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.model.notes import Note, note
from bot.model.plan import NEWEST, Plan
from bot.runner.checks.case import BuildSpec
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.catalog import Toolchains


@dataclass(frozen=True)
class ChosenBuilds:
    good: BuildSpec | None
    bad: BuildSpec
    newest: BuildSpec
    disclosure: Note | None = None
    are_around_culprit: bool = False


def choose_builds(plan: Plan, toolchains: Toolchains, *, tries_all: bool) -> ChosenBuilds:
    """`tries_all`: other builds may be tried too, so a reported one that is missing stops nothing."""
    wanted = plan.builds
    offers = toolchains.is_installed if wanted.only_ready else toolchains.offers
    try:
        return _as_planned(plan, toolchains, offers)
    except CannotRunError:
        ready = [build.name for build in toolchains.at_hand()]
        if not (tries_all and wanted.are_the_reports and ready):
            raise
        lacking = next(name for name in (wanted.bad, wanted.good) if name and not offers(name))
        bad = BuildSpec(wanted.bad if wanted.bad in ready else ready[-1], wanted.bad_flags)
        good = bad.toolchain if wanted.compares_flags else wanted.good
        return ChosenBuilds(
            BuildSpec(good, wanted.good_flags, "good") if good and offers(good) else None,
            bad,
            BuildSpec(ready[-1], wanted.bad_flags, "newest"),
            note("reported_build_missing", name=lacking[:12]) if lacking != NEWEST else None,
        )


def _as_planned(plan: Plan, toolchains: Toolchains, offers: Callable[[str], bool]) -> ChosenBuilds:
    wanted, releases, newest = plan.builds, list(toolchains.releases), toolchains.newest
    bad = next(filter(offers, (wanted.bad, *wanted.stand_ins)), wanted.bad)
    bad = newest if bad == NEWEST else bad
    disclosure = note("stand_in", reported=wanted.bad, used=bad) if wanted.bad not in (bad, NEWEST) else None
    good = wanted.good
    if not good and wanted.compares_flags:
        good = bad
    elif not good and plan.searches.bisect and releases:
        good = releases[0]
    elif good and good.isdigit() and wanted.older_good_will_do and not offers(good):
        good = next((name for name in reversed(releases) if int(name) < int(good) and name != bad), good)
        disclosure = note("stand_in", reported=wanted.good, used=good)
    around = bool(wanted.around and good and not (offers(good) and offers(bad)))
    if wanted.around and around:
        good, bad = _releases_around(wanted.bad, *wanted.around, releases)
        disclosure = note(
            "around_culprit", commit=wanted.bad[:12], older=wanted.around[0], newer=wanted.around[1]
        )
    for name in filter(None, (good, bad)):
        toolchains.require(name)
        if not offers(name):
            raise CannotRunError("not_installed", name=name)
    return ChosenBuilds(
        BuildSpec(good, wanted.good_flags, "good") if good else None,
        BuildSpec(bad, wanted.bad_flags, "bad"),
        BuildSpec(newest if offers(newest) else bad, wanted.bad_flags, "newest"),
        disclosure,
        around,
    )


def _releases_around(commit: str, older: int, newer: int, releases: list[str]) -> tuple[str, str]:
    """The nearest installed ones."""
    before = [name for name in releases if int(name) <= older]
    after = [name for name in releases if int(name) >= newer]
    if not (before and after):
        command = f"llvm-triage toolchains install {older} {newer}"
        raise CannotRunError("nothing_around_culprit", commit=commit[:12], command=command)
    return before[-1], after[0]
