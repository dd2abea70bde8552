"""Packages of conda-forge. Rattler checks each against the hash in the channel's index."""

import asyncio
import logging
import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

import rattler
from rattler import exceptions

from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.providers.programs import NotOfferedError

log = logging.getLogger(__name__)

_NEEDED = ("clang", "llvm-tools")
_OPTIONAL = ("lld", "llvm-openmp", "clang-tools")
# A release uses the machine's C library, C++ headers and linker, as the distribution's releases do.
_HOST_TOOLS = re.compile(r"(sysroot|kernel-headers|binutils|gcc|gxx|ld_impl|lib\w+-devel)(_.*)?")
_FAILURES: tuple[type[Exception], ...] = tuple(
    one for one in vars(exceptions).values() if isinstance(one, type) and issubclass(one, Exception)
)


class Conda:
    def __init__(self, channel: str, scratch: Path) -> None:
        self._channel, self._scratch = channel, scratch

    def install_release(self, release: str, extras: Collection[str], folder: Path) -> str:
        specs = [f"{name} {release}.*" for name in _NEEDED]
        records = self._solve(specs)
        for spec in (f"{name} {release}.*" for name in (*_OPTIONAL, *sorted(extras))):
            try:
                records = self._solve([*specs, spec])
                specs.append(spec)
            except NotOfferedError:
                log.warning("conda-forge has no %s that fits", spec)
        self._link([one for one in records if not _HOST_TOOLS.fullmatch(one.name.normalized)], folder)
        # They name a sysroot and libraries by absolute paths.
        for configuration in folder.glob("bin/*.cfg"):
            configuration.unlink()
        if (folder / "bin/clang").exists() and not (folder / "bin/clang++").exists():
            (folder / "bin/clang++").symlink_to("clang")
        return "conda-forge"

    def install_only(self, specs: Sequence[str], folder: Path) -> None:
        """The newest package for each of `specs`, without what it depends on."""
        records = []
        for spec in specs:
            gateway = rattler.Gateway(cache_dir=self._scratch / "conda")
            query = gateway.query(
                [self._channel], [rattler.Subdir.current(), "noarch"], [spec], recursive=False
            )
            try:
                found = [record for records in asyncio.run(query) for record in records]
            except _FAILURES as error:
                raise _failure(error) from None
            if not found:
                raise NotOfferedError("not_offered", source="conda-forge", what=spec)
            records.append(max(found, key=lambda record: (record.version, record.build_number)))
        self._link(records, folder)

    def _solve(self, specs: Sequence[str]) -> list[rattler.RepoDataRecord]:
        gateway = rattler.Gateway(cache_dir=self._scratch / "conda")
        machine = rattler.VirtualPackage.detect()
        try:
            return asyncio.run(rattler.solve([self._channel], specs, gateway, virtual_packages=machine))
        except exceptions.SolverError:
            raise NotOfferedError("not_offered", source="conda-forge", what=", ".join(specs)) from None
        except _FAILURES as error:
            raise _failure(error) from None

    def _link(self, records: list[rattler.RepoDataRecord], folder: Path) -> None:
        megabytes = sum(record.size or 0 for record in records) / 1e6
        log.info("downloading %d packages of conda-forge (%.0f MB)", len(records), megabytes)
        cache = self._scratch / "conda/packages"
        try:
            asyncio.run(rattler.install(records, folder, cache, show_progress=sys.stderr.isatty()))
        except _FAILURES as error:
            raise _failure(error) from None


def _failure(error: BaseException) -> CannotRunError:
    return CannotRunError("program_failed", program="conda-forge", error=" ".join(str(error).split()))
