"""Which of this runner's toolchains stand for the plan's."""

from dataclasses import dataclass

from bot.model.notes import Note, note
from bot.model.plan import NEWEST, Plan
from bot.runner.checks.case import BuildSpec
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.catalog import Toolchains


@dataclass(frozen=True)
class Builds:
    good: BuildSpec | None
    bad: BuildSpec
    newest: BuildSpec
    disclosure: Note | None = None
    are_around_culprit: bool = False


def choose_builds(plan: Plan, toolchains: Toolchains, *, newest_is_named: bool) -> Builds:
    releases = list(toolchains.releases)
    newest = releases[-1] if releases and not newest_is_named else NEWEST
    bad = next(filter(toolchains.offers, (plan.bad, *plan.stand_ins)), plan.bad)
    bad = newest if bad == NEWEST else bad
    disclosure = note("stand_in", reported=plan.bad, used=bad) if plan.bad not in (bad, NEWEST) else None
    good = plan.good
    if not good and plan.compares_flags:
        good = bad
    elif not good and plan.bisect and releases:
        good = releases[0]
    around = bool(plan.around and good and not (toolchains.offers(good) and toolchains.offers(bad)))
    if plan.around and around:
        good, bad = _releases_around(plan.bad, *plan.around, releases)
        disclosure = note("around_culprit", commit=plan.bad[:12], older=plan.around[0], newer=plan.around[1])
    for name in filter(None, (good, bad)):
        toolchains.require(name)
    return Builds(
        BuildSpec(good, plan.good_flags, "good") if good else None,
        BuildSpec(bad, plan.bad_flags, "bad"),
        BuildSpec(newest if toolchains.offers(newest) else bad, plan.bad_flags, "newest"),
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
