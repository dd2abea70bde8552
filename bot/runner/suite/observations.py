"""What each case did on each build, kept in the runner's cache so that no comparison asks twice."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import bot
from bot.model.affected_builds import State
from bot.model.notes import Note
from bot.model.record import Record
from bot.model.result import KernelFigures, Outcome
from bot.runner.toolchains.sdks import find_sdks
from bot.settings.runner import RunnerSettings

FOLDER = "observations"
# A withdrawn case leaves its figures and its frozen form behind for no longer than this.
_KEEP_SECONDS = 30 * 24 * 3600


class Observed(Record):
    """One case on one build, or on a pair that had to be run together."""

    answer: State
    why: Note
    outcome: Outcome | None = None  # None if an obstacle stopped it, which may be gone next time
    kernels: tuple[tuple[KernelFigures, ...], ...] = ()  # of each build
    is_makeshift: bool = False  # the build needed a stand-in, so its figures suit only one built likewise


class Observations:
    def __init__(self, settings: RunnerSettings, folder: Path | None = None, *, reuse: bool = True) -> None:
        self._folder, self._reuse = folder or settings.cache / FOLDER, reuse
        self._folder.mkdir(parents=True, exist_ok=True)
        sdks = [sdk.folder for sdk in find_sdks(settings)]
        # Our own code reads the figures, so an upgrade starts afresh too.
        self._setting = fingerprint([*sdks, Path(bot.__file__).parent]), settings.limits, settings.gpus
        for file in self._folder.iterdir():
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - _KEEP_SECONDS:
                    file.unlink()

    def get(self, key: object, observe: Callable[[], Observed], *, afresh: bool = False) -> Observed:
        file = self._folder / hashlib.sha256(repr((self._setting, key)).encode()).hexdigest()
        if self._reuse and not afresh:
            with suppress(OSError, ValueError):
                return Observed.model_validate_json(file.read_bytes())
        observed = observe()
        if observed.outcome:
            write_whole(file, observed)
        return observed


def write_whole(file: Path, record: Record) -> None:
    (draft := file.with_suffix(f".{uuid4()}")).write_text(record.model_dump_json())
    draft.replace(file)


def fingerprint(folders: Iterable[Path]) -> str:
    """Changes with any file below them, since a rebuild can keep both a build's name and its banner."""
    stamps = []
    for folder in folders:
        for parent, children, names in os.walk(folder):
            # These hold only what a build makes on its way.
            children[:] = [name for name in children if name not in ("CMakeFiles", "__pycache__")]
            for path in (f"{parent}/{name}" for name in names):
                with suppress(OSError):  # a broken link
                    stamps.append((path, (found := os.stat(path)).st_ctime_ns, found.st_size))  # noqa: PTH116
    return hashlib.sha256(repr(sorted(stamps)).encode()).hexdigest()
