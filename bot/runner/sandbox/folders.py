"""Reading and writing in folders whose contents a stranger chose. No link is ever followed."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path, PurePosixPath

from bot.model.plan import is_inside
from bot.runner.locks import locked
from bot.runner.obstacle import CannotRunError

_PREFIX = "llvm-triage-"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Without O_NONBLOCK, opening a named pipe would wait for ever.
_FILE = os.O_NOFOLLOW | os.O_NONBLOCK


@contextmanager
def _opened(root: Path, parts: tuple[str, ...], *, create: bool = False) -> Iterator[int]:
    folder = os.open(root, _FOLDER)
    try:
        for part in parts:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=folder)
            folder, above = os.open(part, _FOLDER, dir_fd=folder), folder
            os.close(above)
        yield folder
    finally:
        os.close(folder)


def write_file(root: Path, name: str, data: bytes, *, executable: bool = False) -> None:
    if not is_inside(name):
        raise CannotRunError("name_leaves_folder", name=name)
    path = PurePosixPath(name)
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _FILE
    try:
        with _opened(root, path.parent.parts, create=True) as folder:
            descriptor = os.open(path.name, flags, 0o755 if executable else 0o644, dir_fd=folder)
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
    except OSError as error:
        raise CannotRunError("cannot_write", name=name, error=error.strerror) from None


def read_text(root: Path, name: str, limit: int = 1024 * 1024) -> str:
    return read_bytes(root, name, limit).decode(errors="replace")


def read_bytes(root: Path, name: str, limit: int) -> bytes:
    """The start of a regular file; anything else reads as empty."""
    path = PurePosixPath(name)
    try:
        with _opened(root, path.parent.parts) as folder:
            descriptor = os.open(path.name, os.O_RDONLY | _FILE, dir_fd=folder)
    except OSError:
        return b""
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        return b""
    with os.fdopen(descriptor, "rb") as file:
        return file.read(min(limit, os.fstat(descriptor).st_size))


def list_names(root: Path, name: str) -> list[str]:
    try:
        with _opened(root, PurePosixPath(name).parts) as folder:
            return sorted(os.listdir(folder))  # noqa: PTH208 (a descriptor, not a path)
    except OSError:
        return []


def disk_usage(folder: Path) -> float:
    """The size in bytes, or infinity if part of the folder cannot be read."""
    done = subprocess.run(["du", "-sk", folder], capture_output=True, env={"PATH": os.defpath}, check=False)
    if b"Permission denied" in done.stderr:
        return float("inf")
    return int(done.stdout.split()[0]) * 1024 if done.stdout else 0


def remove(folder: Path) -> None:
    # Unlike shutil.rmtree, these cope with any depth and with folders made unreadable.
    for command in (["rm", "-rf"], ["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        if os.path.lexists(folder):
            subprocess.run([*command, folder], capture_output=True, check=False)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    with nullcontext(parent) if parent else _temporary_folder() as above:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=above))
        try:
            yield folder
        finally:
            remove(folder)


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    """Locked while its process lives. One that is marked as ours but not locked was left by a killed job."""
    for left in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError, CannotRunError):
            if left.lstat().st_uid == os.geteuid() and _mark(left).exists():
                with locked(left, seconds=0):
                    _remove_marked(left)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    with locked(folder, seconds=0):
        try:
            _mark(folder).touch()
            yield folder
        finally:
            _remove_marked(folder)


def _mark(folder: Path) -> Path:
    """Named after its folder, so that a copy that someone keeps is not ours."""
    return folder / f"{folder.name}.scratch"


def _remove_marked(folder: Path) -> None:
    """The mark goes last, so that an interrupted removal is taken up again."""
    for inner in folder.glob("*/"):
        remove(inner)
    shutil.rmtree(folder, ignore_errors=True)
