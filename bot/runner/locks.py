"""Locks between the jobs of one machine. The kernel frees them when a job dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.runner.obstacle import CannotRunError


@contextmanager
def locked(path: Path, seconds: float, *, shared: bool = False) -> Iterator[None]:
    """Raises CannotRunError when another job holds the lock for longer than `seconds`."""
    # Another user may own the file, and in /tmp even O_CREAT on such a file is refused.
    with suppress(FileExistsError):
        path.touch(0o644, exist_ok=False)
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    deadline = time.monotonic() + seconds
    try:
        while True:
            try:
                fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise CannotRunError("lock_not_released", name=path.name) from None
                time.sleep(0.1)
        yield
    finally:
        os.close(descriptor)
