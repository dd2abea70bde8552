"""Whether a problem that an earlier rerun reproduced shows with this runner's newest toolchain."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bot.llvm.crash_match import match
from bot.model.plan import NEWEST, Plan
from bot.model.result import Offer
from bot.runner.checks.case import Case
from bot.runner.obstacle import CannotRunError
from bot.runner.searches.choosing import Builds
from bot.runner.searches.comparing import Comparison, alone
from bot.runner.toolchains.catalog import Toolchains
from bot.runner.toolchains.probes import probe_compiler
from bot.settings.runner import RunnerSettings


def newest_offer(settings: RunnerSettings) -> Offer | None:
    try:
        toolchains = Toolchains(settings)
        with toolchains.open(NEWEST, seconds=60) as newest:
            name = NEWEST if NEWEST in settings.toolchains else list(toolchains.releases)[-1]
            return Offer(toolchain=name, compiler=probe_compiler(newest.folder, settings).banner)
    except (CannotRunError, OSError):
        return None


def digest_downloads(plan: Plan, sources: Path) -> str | None:
    """Of the files' contents. Raises CannotRunError when a recheck finds others than were approved."""
    if not plan.downloads:
        return None
    checkout = sources / plan.repository.folder if plan.repository else None
    files = (path for path in sources.rglob("*") if checkout not in path.parents and path.is_file())
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in files)
    digest = hashlib.sha256(b"".join(digests)).hexdigest()
    if plan.recheck and plan.recheck.downloads_digest not in (None, digest):
        raise CannotRunError("downloads_changed")
    return digest


def recheck(case: Case, builds: Builds, investigate: Callable[[Case, Builds], Comparison]) -> Comparison:
    """The verdict is about the newest toolchain, whose run comes last."""
    newest = replace(builds.bad, toolchain=builds.newest.toolchain)
    # The runner may have lost the toolchain that showed it, and then the newest stands in.
    case = replace(case, plan=case.plan.model_copy(update={"bad": builds.bad.toolchain}))
    control = investigate(case, replace(builds, newest=builds.bad))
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
