"""From a toolchain's name to its folder, and to an SDK that it can use."""

import glob
import logging
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from bot.llvm.banners import read_banner
from bot.llvm.tools import TOOLS
from bot.model.notes import Note, note
from bot.model.plan import NEWEST, NIGHTLY, Vendor, is_commit, is_full_hash, nightly_day
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.process import Bounds, supervise
from bot.runner.toolchains.cache import Cache
from bot.runner.toolchains.nightlies import nightly_sizes
from bot.runner.toolchains.probes import main_programs, probe_compiler, probe_sdk
from bot.runner.toolchains.providers.archive import expected_checksum, install_archive
from bot.runner.toolchains.providers.programs import NotOfferedError
from bot.runner.toolchains.receipt import read_receipt
from bot.runner.toolchains.sdks import Sdk, find_sdks
from bot.runner.toolchains.upstream import Upstream
from bot.settings.runner import MEGABYTE, RunnerSettings

log = logging.getLogger(__name__)

_TOOL = re.compile(rf"(?<![\w.-])({'|'.join(map(re.escape, TOOLS))})(?:-\d+)?(?![\w./+-])")
_RELEASE_IN_FOLDER = re.compile(r"(\d+)(?:\.\d+)*$")


@dataclass(frozen=True)
class Toolchain:
    name: str  # as it was asked for
    folder: Path
    tools: frozenset[str] = frozenset()  # those that the steps name

    def lacks(self, tool: str, *, sdk_is_absent: bool = False) -> Note:
        command = install_command(self.name, self.folder, tool)
        if sdk_is_absent and is_release(self.name):  # its installation may have failed
            command = f"llvm-triage toolchains install {self.name}"
        if command:
            return note("tool_not_installed", tool=tool, command=command)
        return note("tool_not_offered", tool=tool)


@dataclass(frozen=True)
class ReadyBuild:
    name: str
    major: int | None
    commit: str | None  # from its banner, so it may be short or a packager's
    day: date | None  # of a nightly
    assertions: bool  # in any of its tools


def tools_in(steps: Sequence[str]) -> frozenset[str]:
    return frozenset(_TOOL.findall("\n".join(steps)))


def is_release(name: str) -> bool:
    return bool(re.fullmatch(r"[1-9][0-9]{0,2}", name))


def _release_named(name: str) -> str | None:
    """19, for 19 itself and for its other builds, such as 19-assertions and 19.1.7+checks."""
    first = re.split(r"[-+.]", name)[0]
    return first if is_release(first) and "/" not in name else None


def install_command(name: str, folder: Path, tool: str) -> str | None:
    """The command that adds `tool` to a toolchain, unless it was run and the source had none."""
    extra = next((extra for extra in ("flang", "mlir") if tool.startswith(extra)), None)
    receipt = read_receipt(folder)
    if tool.startswith("assertions") or not is_release(name):
        return None
    if receipt and (receipt.checksum or not extra or extra in receipt.extras):
        return None
    return f"llvm-triage toolchains install {name}" + (f" --with {extra}" if extra else "")


def _found_releases(settings: RunnerSettings) -> Iterator[tuple[str, Path]]:
    """The folders that `runner.releases` matches, the preferred ones last."""
    for pattern in reversed(settings.releases):
        for folder in map(Path, sorted(glob.glob(pattern))):  # noqa: PTH207 (the patterns are absolute)
            if (release := _RELEASE_IN_FOLDER.search(folder.name)) and (folder / "bin/clang").exists():
                yield release[1], folder


def named_toolchains(settings: RunnerSettings) -> dict[str, Path]:
    """Releases come first, oldest first. Settings override the cache, and the cache the machine."""
    named = dict(_found_releases(settings)) | Cache(settings).releases.contents() | settings.toolchains
    return dict(sorted(named.items(), key=lambda item: int(item[0]) if is_release(item[0]) else 1000))


class Toolchains:
    def __init__(self, settings: RunnerSettings) -> None:
        self._settings, self._cache = settings, Cache(settings)
        self._named = named_toolchains(settings)
        self.releases = {name: folder for name, folder in self._named.items() if is_release(name)}
        self.upstream = Upstream(settings)

    @property
    def makes_commits(self) -> bool:
        return self._settings.makes_commits

    def at_hand(self) -> list[ReadyBuild]:
        """Every toolchain that has a name, oldest first. A folder with several names is given once."""
        ranked: dict[Path, tuple[tuple[float, bool, date, bool, bool], ReadyBuild]] = {}
        for name, folder in self._named.items():
            if (folder := folder.resolve()) in ranked or not (folder / "bin").is_dir():
                continue
            compiler, day = probe_compiler(folder, self._settings), nightly_day(name)
            banner, release = read_banner(compiler.banner), _release_named(name)
            major = int(release) if release else compiler.major
            commit = banner.commit if banner else None
            build = ReadyBuild(name, major, commit, day, any(compiler.assertions.values()))
            # Main calls itself 23 until release 23 branches from it.
            is_main = bool(day or (not release and banner and not banner.tag))
            order = (
                major or math.inf,
                not is_main,
                day or date.max,
                name != release,
                name != f"{release}-assertions",
            )
            ranked[folder] = order, build
        return [build for _, build in sorted(ranked.values(), key=lambda one: (one[0], one[1].name))]

    @property
    def newest(self) -> str:
        """The name of the highest release, unless the owner calls another toolchain the newest."""
        return next(reversed(self.releases), NEWEST) if NEWEST not in self._named else NEWEST

    @property
    def latest(self) -> str:
        """The build that kept cases follow: a nightly where there is one, and otherwise `newest`."""
        return NEWEST if NEWEST in self._named else next(reversed(self._line), NEWEST)

    def before_the_latest(self, preferred: str | None) -> str:
        """The latest itself, if it is the only one."""
        earlier = [name for name in self._line if name != self.latest]
        return preferred if preferred in earlier else next(reversed(earlier), self.latest)

    @cached_property
    def _line(self) -> list[str]:
        """Releases and nightlies, oldest first."""
        names = (build.name for build in self.at_hand())
        return [name for name in names if is_release(name) or name == NIGHTLY or nightly_day(name)]

    def kept_name(self, name: str) -> str:
        """`nightly` stands for the newest one kept, unless a toolchain has that very name."""
        is_alias = name == NIGHTLY and name not in self._named
        return max(filter(nightly_day, self._named), default=name) if is_alias else name

    def is_installed(self, name: str) -> bool:
        return bool(self._installed(name))

    def offers(self, name: str) -> bool:
        """Whether the toolchain is installed or can be made. The build of a commit may still fail."""
        return bool(self._installed(name) or (is_commit(name) and self._can_find_commit(name)))

    def require(self, name: str) -> None:
        if self.offers(name):
            return
        names = ", ".join(self._named) or "none"
        if is_commit(name):
            raise CannotRunError("no_commit_toolchain", name=name, names=names)
        if is_release(name.removesuffix("-assertions")) or name in (NEWEST, NIGHTLY):
            command = f"llvm-triage toolchains install {'RELEASE' if name == NEWEST else name}"
            raise CannotRunError("no_release", name=name, names=names, command=command)
        raise CannotRunError("no_toolchain", name=name, names=names)

    @contextmanager
    def open(
        self, name: str, seconds: float, *, assertions: bool = False, steps: Sequence[str] = ()
    ) -> Iterator[Toolchain]:
        """With `assertions`, a build of the same release is preferred whose tools for `steps` have them."""
        self.require(name)
        tools = tools_in(steps)
        if folder := self._installed(name) or self._installed(sha := self.upstream.resolve(name)):
            folder = (assertions and "/" not in name and self._with_assertions(name, folder, tools)) or folder
            releases = self._cache.releases
            with releases.using(folder.name, seconds) if folder.parent == releases.folder else nullcontext():
                if not (folder / "bin").is_dir():
                    raise CannotRunError("no_bin_folder", name=name)
                yield Toolchain(name, folder.resolve(), tools)
        else:
            with self._commit(sha, seconds) as folder:
                yield Toolchain(name, folder, tools)

    def _installed(self, name: str) -> Path | None:
        if (name := self.kept_name(name)) in self._named:
            return self._named[name]
        if name == NEWEST and self.releases:
            return list(self.releases.values())[-1]
        return next((folder for key, folder in self._named.items() if _same_commit(key, name)), None)

    def _with_assertions(self, name: str, usual: Path, tools: frozenset[str]) -> Path | None:
        """Other builds of 19 have names such as 19-assertions, or are hidden by the usual one."""
        release = next((number for number, folder in self.releases.items() if folder == usual), name)
        tools = tools or frozenset(main_programs(usual)[:1])
        known = [
            *self._named.items(),
            *self._cache.releases.contents().items(),
            *_found_releases(self._settings),
        ]
        builds = [usual, *(folder for key, folder in known if _release_named(key) == release)]
        return next(
            (one for one in builds if probe_compiler(one, self._settings).all_have_assertions(tools)), None
        )

    def _can_find_commit(self, name: str) -> bool:
        may_be_a_named_folder = name.endswith("^") and any(map(is_commit, self._settings.toolchains))
        return self.makes_commits or may_be_a_named_folder

    @contextmanager
    def _commit(self, sha: str, seconds: float) -> Iterator[Path]:
        """The commit's folder, which no job evicts until the block ends."""
        assert is_full_hash(sha)
        section = self._cache.commits
        with section.using(sha, seconds):
            if sha not in section.contents():
                # One build at a time: they may share a source tree, and each wants every core.
                with section.staging(seconds) as staging:
                    if sha not in section.contents():
                        (staging / sha).mkdir()
                        self._provide(sha, staging / sha, seconds)
                        section.put(sha, staging / sha, seconds)
                        nightlies = sum(nightly_sizes(self._cache).values())
                        section.evict(self._settings.cache_megabytes * MEGABYTE - nightlies)
            (section.folder / sha).touch()
            yield section.folder / sha

    def _provide(self, sha: str, folder: Path, seconds: float) -> None:
        for archive in self._settings.archives:
            with suppress(NotOfferedError):
                return install_archive(archive, sha, expected_checksum(archive, sha), folder)
        if not self._settings.toolchain_command:
            raise CannotRunError("no_commit_toolchain", name=sha[:12], names=", ".join(self._named) or "none")
        return _build_commit(sha, folder, self._settings, seconds)


def _same_commit(one: str, other: str) -> bool:
    if not (is_commit(one) and is_commit(other)) or one.endswith("^") != other.endswith("^"):
        return False
    short, long = sorted((one.rstrip("^"), other.rstrip("^")), key=len)
    return long.startswith(short)


def choose_sdks(
    toolchains: Sequence[Path],
    vendor: Vendor | None,
    target: str | None,
    settings: RunnerSettings,
    *,
    on_gpu: bool,
) -> list[Sdk | None]:
    """For each toolchain an SDK that it can use, or None. All get the same one where that is possible."""
    sdks = [sdk for sdk in find_sdks(settings) if sdk.vendor == vendor]
    # The machine's own SDK is the one that suits its driver.
    sdks.sort(key=lambda sdk: sdk.is_owners != on_gpu)

    def choose(folders: Sequence[Path], wanted: str | None) -> Sdk | None:
        def suits(folder: Path, sdk: Sdk) -> bool:
            ability = probe_sdk(folder, sdk, settings)
            return not ability.trouble and (not wanted or wanted in ability.targets)

        return next((sdk for sdk in sdks if all(suits(folder, sdk) for folder in folders)), None)

    shared = choose(toolchains, target)
    each = [shared or choose([folder], target) for folder in toolchains]
    if all(each):
        return each
    # Another GPU will have to stand in.
    shared = choose(toolchains, None)
    return [shared or sdk or choose([folder], None) for folder, sdk in zip(toolchains, each, strict=True)]


def _build_commit(sha: str, folder: Path, settings: RunnerSettings, seconds: float) -> None:
    """Run the owner's `toolchain_command`, which builds or unpacks a commit."""
    log.info("making the toolchain of %s", sha)
    env = {name: value for name, value in os.environ.items() if not name.startswith("TRIAGE_")}
    seconds = min(seconds, settings.toolchain_seconds)
    bounds = Bounds(seconds, output_megabytes=256, disk_megabytes=settings.cache_megabytes, folder=folder)
    finished = supervise([*settings.toolchain_command, sha], bounds, env, folder)
    if not finished.ok:
        log.warning("%s", finished.output[-4000:])
        raise CannotRunError("toolchain_command_failed", commit=sha[:12], error=finished.trouble)
    if not (folder / "bin").is_dir():
        raise CannotRunError("toolchain_command_left_nothing", commit=sha[:12])
