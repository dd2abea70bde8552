"""The distribution's packages, unpacked. APT checks them against its signed index."""

import logging
import os
import re
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.toolchains.providers.programs import NotOfferedError, run

log = logging.getLogger(__name__)

_WANTED = (
    *("clang-{}", "clang-tools-{}", "clang-format-{}", "clang-tidy-{}", "clangd-{}", "llvm-{}", "lld-{}"),
    *("libclang-rt-{}-dev", "libomp-{}-dev", "liboffload-{}-dev", "libc++-{}-dev", "libc++abi-{}-dev"),
)
_EXTRAS = {"flang": "flang-{}", "mlir": "mlir-{}-tools"}
# These are unpacked even if the machine has them, so that removing them there breaks nothing here.
_OWN_SOURCES = ("llvm-toolchain", "rocm-", "rocr-", "roct-")
_LIBRARIES = r"(?:usr/)?lib/\w+-linux-gnu\w*"


class Distribution:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def install_release(self, release: str, extras: Collection[str], folder: Path) -> str:
        clang, *optional = (name.format(release) for name in (*_WANTED, *(_EXTRAS[one] for one in extras)))
        places = {rf"usr/lib/llvm-{release}": "", rf"{_LIBRARIES}(?=/[^/]+$)": "lib"}
        # A release may share the runtimes of an older one.
        places[r"usr/lib/llvm-\d+/lib(?=/lib(?:omp|c\+\+|c\+\+abi|unwind)\.so\.\d[^/]*$)"] = "lib"
        self.install([clang], folder, places, optional)
        return "the distribution"

    def install_hip(self, folder: Path) -> None:
        places = {
            r"usr/lib/.*amdgcn": "amdgcn",
            r"usr/include(?=/(?:hip|hsa)/)": "include",
            r"usr/share(?=/hip/)": "share",
            _LIBRARIES: "lib",
        }
        # Some distributions name the device libraries after the LLVM that built them.
        libraries = sorted(name for name in self._offered if re.fullmatch(r"rocm-device-libs(-\d+)?", name))
        self.install(["libamdhip64-dev", *(libraries[:1] or ["rocm-device-libs"])], folder, places)

    def install(
        self, needed: Sequence[str], folder: Path, places: dict[str, str], optional: Sequence[str] = ()
    ) -> None:
        """`places` maps patterns of the packages' folders to folders of `folder`; the rest is left out."""
        if absent := [name for name in needed if name not in self._offered]:
            raise NotOfferedError("not_offered", source="the distribution", what=", ".join(absent))
        names = self._with_dependencies([*needed, *(name for name in optional if name in self._offered)])
        with scratch_folder(self._scratch) as work:
            log.info("downloading %d packages of the distribution", len(names))
            run([*self._apt("apt-get"), "download", *names], work, show=True)
            log.info("unpacking them")
            for package in sorted(work.glob("*.deb")):
                run(["dpkg-deb", "--extract", package, work / "tree"])
            _rearrange(work / "tree", folder, places)

    def _apt(self, program: str) -> list[str]:
        """The machine's sources and keys, with lists of our own, as if nothing were installed."""
        options = {
            "Dir::State::Lists": self._scratch / "apt/lists",
            "Dir::State::Status": os.devnull,
            "Dir::Cache": self._scratch / "apt",
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::Cache::srcpkgcache": "srcpkgcache.bin",
            "Debug::NoLocking": "true",
            "Acquire::Languages": "none",
            "Acquire::Retries": "3",
        }
        return [program, *(f"-o{name}={value}" for name, value in options.items())]

    @cached_property
    def _offered(self) -> set[str]:
        if not shutil.which("apt-get"):
            return set()
        log.info("reading the distribution's list of packages")
        (self._scratch / "apt/lists/partial").mkdir(parents=True, exist_ok=True)
        # One broken source of the machine's does not matter while the others answer.
        with suppress(CannotRunError):
            run([*self._apt("apt-get"), "update"], show=True)
        if offered := set(run([*self._apt("apt-cache"), "pkgnames"]).split()):
            return offered
        raise CannotRunError("no_package_list")

    def _with_dependencies(self, names: Sequence[str]) -> list[str]:
        plan = run([*self._apt("apt-get"), "install", "--simulate", "--no-install-recommends", *names])
        listed = run(
            ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${source:Package}\n"]
        )
        present = {
            name
            for name, source in re.findall(r"^installed (\S+) (\S+)", listed, re.MULTILINE)
            if not source.startswith(_OWN_SOURCES)
        }
        return [name for name in re.findall(r"^Inst (\S+)", plan, re.MULTILINE) if name not in present]


def _rearrange(tree: Path, folder: Path, places: dict[str, str]) -> None:
    """Moves files to their places and points links at them anew, so that the folder works anywhere."""
    tree = tree.resolve()

    def place(path: Path) -> Path | None:
        name = os.path.relpath(path, tree)
        for pattern, new in places.items():
            if found := re.match(rf"{pattern}/", name):
                return folder / new / name[found.end() :]
        return None

    paths = sorted(tree.rglob("*"))
    links = {path: path.resolve() for path in paths if path.is_symlink()}
    for path in paths:
        if path not in links and path.is_file() and (new := place(path)):
            new.parent.mkdir(parents=True, exist_ok=True)
            path.rename(new)
    for path, target in links.items():
        new, moved = place(path), place(target)
        if new and moved and moved.exists() and not new.exists():
            new.parent.mkdir(parents=True, exist_ok=True)
            new.symlink_to(os.path.relpath(moved, new.parent))
