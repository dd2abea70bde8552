"""Whether a problem that an earlier rerun reproduced shows with a newer toolchain."""

from dataclasses import replace

from bot.llvm.crash_match import match
from bot.model.notes import Note
from bot.model.plan import NEWEST
from bot.model.result import Offer
from bot.runner.checks.case import Case
from bot.runner.obstacle import CannotRunError
from bot.runner.searches.attempts import try_attempts
from bot.runner.searches.build_choice import ChosenBuilds
from bot.runner.searches.comparison import Comparison, alone
from bot.runner.toolchains.catalog import Toolchains
from bot.runner.toolchains.probes import probe_compiler
from bot.settings.runner import RunnerSettings


def newest_offer(settings: RunnerSettings) -> Offer | None:
    try:
        toolchains = Toolchains(settings)
        with toolchains.open(toolchains.latest, seconds=60) as newest:
            return Offer(toolchain=newest.name, compiler=probe_compiler(newest.folder, settings).banner)
    except (CannotRunError, OSError):
        return None


def recheck(case: Case, builds: ChosenBuilds, toolchain: str, disclosures: list[Note]) -> Comparison:
    """The verdict is about `toolchain`, whose run comes last."""
    newest = replace(builds.bad, toolchain=builds.newest.toolchain if toolchain == NEWEST else toolchain)
    # The runner may have lost the toolchain that showed it, and then the newest stands in.
    case = replace(case, plan=case.plan.changed("builds", bad=builds.bad.toolchain))
    control = try_attempts(case, replace(builds, newest=builds.bad), disclosures)
    if newest == builds.bad:
        return control
    if control.verdict != "reproduced":
        return control.qualified("inconclusive", "control_failed", toolchain=builds.bad.toolchain)
    pinned = control.pinned
    if pinned.baseline and pinned.baseline.toolchain == builds.bad.toolchain:  # it differs by its flags
        pinned = pinned.against(replace(pinned.baseline, toolchain=newest.toolchain))
    found = alone(pinned, newest)
    if found.verdict != "reproduced":
        return found
    # A report with no dump fits any crash, but the control's is known.
    before, after = control.deciding.seen[-1], found.deciding.seen[-1]
    compiled_out = bool(before.assertions and not after.assertions)
    if (
        before.crash
        and after.crash
        and match(before.crash, after.crash, compiled_out=compiled_out) == "different"
    ):
        return found.qualified("inconclusive", "another_crash", toolchain=builds.bad.toolchain)
    return found
