"""Installing and removing releases, with their SDKs. Only the owner's command does this, never a report."""

import logging
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bot.model.errors import InputError
from bot.model.plan import NIGHTLY, is_commit, nightly_day
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.toolchains.cache import Cache
from bot.runner.toolchains.catalog import is_release
from bot.runner.toolchains.nightlies import thin_nightlies
from bot.runner.toolchains.probes import main_programs, probe_compiler, starting_trouble
from bot.runner.toolchains.providers.archive import expected_checksum, install_archive
from bot.runner.toolchains.providers.bucket import Bucket, is_bucket_name
from bot.runner.toolchains.providers.conda import Conda
from bot.runner.toolchains.providers.distribution import Distribution
from bot.runner.toolchains.providers.programs import NotOfferedError
from bot.runner.toolchains.providers.sdks import SDK_RECIPES, SdkRecipe
from bot.runner.toolchains.receipt import OWNERS_ARCHIVE, Receipt, read_receipt
from bot.settings.runner import Archive, RunnerSettings

log = logging.getLogger(__name__)

EXTRAS = ("flang", "mlir")
_NAME = re.compile(r"(?!(?:locks|partial|build)$)[A-Za-z0-9][\w.+-]{0,63}", re.ASCII)


def require_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r}: give a release's major number, such as 19, or a plain name")


def require_installable(name: str, settings: RunnerSettings) -> None:
    require_name(name)
    if is_commit(name):
        raise InputError(f"{name}: a commit is not installed; a rerun gets it when it needs it")
    if not (is_release(name) or is_bucket_name(name) or settings.archives):
        raise InputError(
            f"{name}: give a name such as 19, 19-assertions or nightly, or one in runner.archives"
        )


class Installer:
    def __init__(self, settings: RunnerSettings, scratch: Path) -> None:
        self._settings, self._scratch, self._cache = settings, scratch, Cache(settings)
        self._distribution, self._conda = Distribution(scratch), Conda(settings.conda_channel, scratch)

    def install(self, name: str, extras: Collection[str]) -> str:
        """Returns the name that it is kept as.

        Leaves alone a release that is there already, unless it lacks an extra or its archive changed.
        """
        old = read_receipt(self._cache.releases.folder / name)
        wanted = frozenset(extras) | (old.extras if old else frozenset())
        if old and not old.checksum and wanted == old.extras:
            log.info("%s is installed already", name)
            return name
        log.info("installing %s", name)
        absences = []
        for provide in self._providers(name, wanted, old):
            with scratch_folder(self._scratch) as folder:
                try:
                    receipt = provide(folder)
                except NotOfferedError as absence:
                    absences.append(str(absence))
                    continue
                if receipt == old:
                    log.info("%s is up to date", name)
                else:
                    self._keep(name, folder, receipt)
                return name
        try:
            if is_bucket_name(name):
                return self._install_from_bucket(name)
        except NotOfferedError as absence:
            absences.append(str(absence))
        raise CannotRunError("no_source", release=name, causes="; ".join(dict.fromkeys(absences)))

    def _install_from_bucket(self, name: str) -> str:
        bucket, releases = Bucket(self._settings), self._cache.releases
        build = bucket.newest(name)
        old = read_receipt(releases.folder / build.name)
        # By the file's name, so that a change of mirror fetches nothing.
        if old and old.source.endswith(f"/{build.file}"):
            log.info("%s is up to date", build.name)
        else:
            with scratch_folder(self._scratch) as folder:
                receipt = bucket.install(build, folder)
                self._keep(build.name, folder, receipt)
            bucket.record(build, receipt)
        if name == NIGHTLY and name in releases.contents():  # an archive's, which would hide this one
            releases.discard(name, self._settings.toolchain_seconds)
        if nightly_day(build.name):
            thin_nightlies(self._settings, build.name)
        return build.name

    def _providers(
        self, name: str, extras: frozenset[str], old: Receipt | None
    ) -> Iterator[Callable[[Path], Receipt]]:
        def from_archive(archive: Archive, folder: Path) -> Receipt:
            receipt = Receipt(source=OWNERS_ARCHIVE, checksum=expected_checksum(archive, name))
            if receipt != old:
                install_archive(archive, name, receipt.checksum, folder)
            return receipt

        def from_packages(source: Distribution | Conda, folder: Path) -> Receipt:
            return Receipt(source=source.install_release(name, extras, folder), extras=extras)

        yield from (partial(from_archive, archive) for archive in self._settings.archives)
        if is_release(name):
            yield from (partial(from_packages, source) for source in (self._distribution, self._conda))

    def _keep(self, name: str, folder: Path, receipt: Receipt) -> None:
        program = next(iter(main_programs(folder)), "clang")
        if trouble := starting_trouble(folder, program, self._settings):
            raise CannotRunError("does_not_start", release=name, program=program, error=trouble)
        receipt.write(folder)
        self._cache.releases.put(name, folder, self._settings.toolchain_seconds)

    def install_sdks(self, names: Collection[str]) -> list[CannotRunError]:
        """Return the failures instead of raising, so that the other SDKs are still installed."""
        failures = []
        for recipe in SDK_RECIPES:
            if self._serves(recipe, names) and recipe.name not in self._cache.sdks.contents():
                log.info("installing the SDK %s", recipe.name)
                try:
                    with scratch_folder(self._scratch) as folder:
                        recipe.install(folder, self._distribution, self._conda)
                        self._cache.sdks.put(recipe.name, folder, self._settings.toolchain_seconds)
                except NotOfferedError as absence:
                    log.warning("the SDK %s is left out: %s", recipe.name, absence)
                except CannotRunError as failure:
                    failures.append(CannotRunError("sdk_failed", sdk=recipe.name, error=failure.note))
        return failures

    def remove(self, name: str) -> str | None:
        """Return the name that it was kept as, if any. Also remove the SDKs that no other release uses."""
        releases, sdks, seconds = self._cache.releases, self._cache.sdks, self._settings.toolchain_seconds
        if name == NIGHTLY and name not in releases.contents():
            name = max(filter(nightly_day, releases.contents()), default=name)
        if name not in releases.contents():
            return None
        releases.discard(name, seconds)
        with sdks.staging(seconds):
            for recipe in SDK_RECIPES:
                if recipe.name in sdks.contents() and not self._serves(recipe, releases.contents()):
                    sdks.discard(recipe.name, seconds)
        return name

    def _serves(self, recipe: SdkRecipe, names: Collection[str]) -> bool:
        compilers = (probe_compiler(self._cache.releases.folder / name, self._settings) for name in names)
        return any(compiler.targets and compiler.major in recipe.releases for compiler in compilers)


@contextmanager
def installer(settings: RunnerSettings) -> Iterator[Installer]:
    """Waits for any other installation in this cache."""
    with Cache(settings).releases.staging(settings.toolchain_seconds) as scratch:
        yield Installer(settings, scratch)
