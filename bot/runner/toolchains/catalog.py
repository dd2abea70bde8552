"""From a toolchain's name to its folder."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.model.plan import NEWEST, is_commit
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.cache import cached_toolchain
from bot.runner.toolchains.upstream import Upstream
from bot.settings.runner import RunnerSettings

_RELEASE_IN_FOLDER = re.compile(r"(\d+)(?:\.\d+)*$")


@dataclass(frozen=True)
class Toolchain:
    name: str  # as it was asked for
    folder: Path


def installed_releases(settings: RunnerSettings) -> dict[str, Path]:
    """Oldest first. A configured toolchain whose name is a number counts as that release."""
    found = {}
    for pattern in reversed(settings.releases):
        for folder in map(Path, sorted(glob.glob(pattern))):  # noqa: PTH207 (the patterns are absolute)
            if (release := _RELEASE_IN_FOLDER.search(folder.name)) and (folder / "bin/clang").exists():
                found[release[1]] = folder
    found |= {name: folder for name, folder in settings.toolchains.items() if re.fullmatch(r"\d{1,3}", name)}
    return dict(sorted(found.items(), key=lambda item: int(item[0])))


class Toolchains:
    def __init__(self, settings: RunnerSettings) -> None:
        self._settings = settings
        self.releases = installed_releases(settings)
        self.upstream = Upstream(settings)

    def offers(self, name: str) -> bool:
        """Whether it is worth opening; the build of a commit may still fail."""
        return bool(self._installed(name) or (is_commit(name) and self._can_find_commit(name)))

    def require(self, name: str) -> None:
        if not self.offers(name):
            names = ", ".join(self.releases | self._settings.toolchains) or "none"
            hint = ", and no toolchain command to build commits" if is_commit(name) else ""
            raise CannotRunError(f"this runner has no toolchain {name} (it has {names}{hint})")

    @contextmanager
    def open(self, name: str, seconds: float) -> Iterator[Toolchain]:
        self.require(name)
        if folder := self._installed(name) or self._installed(sha := self.upstream.resolve(name)):
            if not (folder / "bin").is_dir():
                raise CannotRunError(f"the folder of the toolchain {name} has no bin folder")
            yield Toolchain(name, folder.resolve())
        elif self._settings.toolchain_command:
            with cached_toolchain(sha, self._settings, seconds) as folder:
                yield Toolchain(name, folder)
        else:
            raise CannotRunError(f"this runner has no toolchain {name}, and no command to build commits")

    def _installed(self, name: str) -> Path | None:
        named = self.releases | self._settings.toolchains
        if name in named:
            return named[name]
        if name == NEWEST and self.releases:
            return list(self.releases.values())[-1]
        return next((folder for key, folder in named.items() if _same_commit(key, name)), None)

    def _can_find_commit(self, name: str) -> bool:
        may_be_a_named_folder = name.endswith("^") and any(map(is_commit, self._settings.toolchains))
        return bool(self._settings.toolchain_command) or may_be_a_named_folder


def _same_commit(one: str, other: str) -> bool:
    if not (is_commit(one) and is_commit(other)) or one.endswith("^") != other.endswith("^"):
        return False
    short, long = sorted((one.rstrip("^"), other.rstrip("^")), key=len)
    return long.startswith(short)
