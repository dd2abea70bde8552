"""The runner's cache. A folder in it is whole or absent, and stays while a job uses it."""

import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from bot.runner.locks import locked
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import disk_usage, remove
from bot.settings.runner import RunnerSettings

_LOCKS, _PARTIAL = "locks", "partial"


class CacheSection:
    """One kind of folder in the cache."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.partial = folder, folder / _PARTIAL

    def contents(self) -> dict[str, Path]:
        found = sorted(self.folder.glob("*/"))
        return {path.name: path for path in found if path.name not in (_LOCKS, _PARTIAL)}

    def using(self, name: str, seconds: float) -> AbstractContextManager[None]:
        return self._locked(name, seconds, shared=True)

    @contextmanager
    def staging(self, seconds: float) -> Iterator[Path]:
        """An empty folder, for one process at a time. It also clears away what a killed one left."""
        with self._locked("build", seconds):
            remove(self.partial)
            self.partial.mkdir()
            try:
                yield self.partial
            finally:
                remove(self.partial)

    def put(self, name: str, filled: Path, seconds: float) -> None:
        """Move a folder from `staging` into place."""
        # The sandbox's user may be another.
        subprocess.run(["chmod", "-R", "a+rX", filled], check=True)
        if (self.folder / name).exists():
            self.discard(name, seconds)
        self.folder.mkdir(exist_ok=True)
        filled.rename(self.folder / name)

    def discard(self, name: str, seconds: float) -> None:
        """Remove a folder. Call this only inside `staging`."""
        with self._locked(name, seconds):
            # Renamed first, so that an interrupted removal leaves no half of a toolchain.
            discarded = (self.folder / name).rename(self.partial / "discarded")
        remove(discarded)

    def evict(self, limit: float) -> None:
        """Discards the folders that were used longest ago, except those in use."""
        sizes = {folder: disk_usage(folder) for folder in self.contents().values()}
        for folder in sorted(sizes, key=lambda folder: folder.stat().st_mtime):
            if sum(sizes.values()) <= limit:
                return
            with suppress(CannotRunError):
                self.discard(folder.name, seconds=0)
                del sizes[folder]

    def _locked(self, name: str, seconds: float, *, shared: bool = False) -> AbstractContextManager[None]:
        (self.folder / _LOCKS).mkdir(parents=True, exist_ok=True)
        return locked(self.folder / _LOCKS / name, seconds, shared=shared)


class Cache:
    def __init__(self, settings: RunnerSettings) -> None:
        self.commits = CacheSection(settings.cache / "toolchains")  # made on demand, and evicted
        self.releases = CacheSection(settings.cache / "releases")  # changed only by the owner's commands
        self.sdks = CacheSection(settings.cache / "sdks")
        self.pulls = CacheSection(settings.cache / "pulls")  # the warm tree, and a stranger's copy of it
