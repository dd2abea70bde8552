"""From a plan to a case whose files are in place."""

import hashlib
import time
from pathlib import Path

from bot.model.notes import Note, note
from bot.model.plan import Plan
from bot.runner.checks.case import Case
from bot.runner.checks.pace import FACTOR, Pace
from bot.runner.fetch.sources import fetch
from bot.runner.gpus import choose_gpu
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.catalog import Toolchains
from bot.runner.workbench import Supplies, Workbench
from bot.settings.runner import RunnerSettings


def prepare(
    plan: Plan, settings: RunnerSettings, folder: Path, toolchains: Toolchains, disclosures: list[Note]
) -> tuple[Case, dict[str, str | None]]:
    """Also returns what pins the sources, under the keys of a result."""
    sources, deadline = folder / "sources", time.monotonic() + settings.limits.job_seconds
    plan, commit = fetch(plan, sources, settings, disclosures)
    pins = {"repository_commit": commit, "downloads_digest": digest_downloads(plan, sources)}
    hardware = plan.hardware
    gpu = choose_gpu(hardware, settings) if hardware.needs_gpu else None
    if gpu and hardware.target not in (None, gpu.target):
        disclosures.append(note("other_gpu", reported=hardware.target, used=gpu.target))
    bench = Workbench(
        settings,
        sources,
        deadline,
        Supplies(settings, folder),
        gpu,
        hardware.vendor,
        gpu.target if gpu else hardware.target,
    )
    # A reported slowdown must have the time to show.
    pace = Pace(max(FACTOR, 2 * (plan.reported_ratio or 0)), trusts_failures=not plan.sources.repository)
    return Case(plan, plan.attempts[0], bench, toolchains, pace=pace), pins


def digest_downloads(plan: Plan, sources: Path) -> str | None:
    """A hash of the downloaded files. Raises CannotRunError if a recheck's differ from those approved."""
    if not plan.sources.downloads:
        return None
    repository = plan.sources.repository
    checkout = sources / repository.folder if repository else None
    files = (path for path in sources.rglob("*") if checkout not in path.parents and path.is_file())
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in files)
    digest = hashlib.sha256(b"".join(digests)).hexdigest()
    if plan.recheck and plan.recheck.downloads_digest not in (None, digest):
        raise CannotRunError("downloads_changed")
    return digest
