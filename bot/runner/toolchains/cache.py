"""Toolchains that the owner's command made from commits, kept within a size."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.model.plan import is_full_hash
from bot.runner.locks import locked
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import disk_usage, remove
from bot.runner.sandbox.process import Bounds, supervise
from bot.settings.runner import MEGABYTE, RunnerSettings

log = logging.getLogger(__name__)


@contextmanager
def cached_toolchain(sha: str, settings: RunnerSettings, seconds: float) -> Iterator[Path]:
    """The commit's folder, which no job evicts until the block ends."""
    if not is_full_hash(sha):
        raise CannotRunError(f"the toolchain command takes only a full hash, not {sha!r}")
    cache = settings.cache / "toolchains"
    (cache / "locks").mkdir(parents=True, exist_ok=True)
    folder = cache / sha
    with locked(cache / "locks" / sha, seconds, shared=True):
        if not folder.is_dir():
            # One build at a time: they may share a source tree, and each wants every core.
            with locked(cache / "locks" / "build", seconds):
                if not folder.is_dir():
                    _build(sha, cache, settings, min(seconds, settings.toolchain_seconds))
                    _evict(cache, settings.cache_megabytes * MEGABYTE)
        folder.touch()
        yield folder


def _build(sha: str, cache: Path, settings: RunnerSettings, seconds: float) -> None:
    log.info("making the toolchain of %s", sha)
    partial = cache / "partial"
    remove(partial)
    partial.mkdir()
    partial.chmod(0o755)
    env = {name: value for name, value in os.environ.items() if not name.startswith("TRIAGE_")}
    bounds = Bounds(seconds, output_megabytes=256, disk_megabytes=settings.cache_megabytes, folder=partial)
    try:
        finished = supervise([*settings.toolchain_command, sha], bounds, env, partial)
        if not finished.ok:
            log.warning("%s", finished.output[-4000:])
            raise CannotRunError(f"the toolchain command failed for {sha[:12]}: {finished.trouble}")
        if not (partial / "bin").is_dir():
            raise CannotRunError(f"the toolchain command left no bin folder for {sha[:12]}")
        partial.rename(cache / sha)
    finally:
        remove(partial)


def _evict(cache: Path, limit: float) -> None:
    """Removes the toolchains that were used longest ago, except those in use."""
    sizes = {folder: disk_usage(folder) for folder in cache.iterdir() if is_full_hash(folder.name)}
    for folder in sorted(sizes, key=lambda folder: folder.stat().st_mtime):
        if sum(sizes.values()) <= limit:
            return
        with suppress(CannotRunError), locked(cache / "locks" / folder.name, seconds=0):
            # Renamed first, so that an interrupted removal leaves no half of a toolchain.
            remove(folder.rename(cache / "partial"))
            del sizes[folder]
