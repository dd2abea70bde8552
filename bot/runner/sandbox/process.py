"""Running a process within limits on time, output, memory, processes and disk."""

import os
import re
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import disk_usage
from bot.settings.runner import MEGABYTE

_WATCH_SECONDS = 0.1
_STATUS_FIELD = re.compile(r"^(RssAnon|RssShmem|VmSwap|Threads):\s+(\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Bounds:
    seconds: float
    output_megabytes: float = 64
    memory_megabytes: float = float("inf")
    processes: float = float("inf")
    disk_megabytes: float = float("inf")
    folder: Path | None = None  # where the disk limit applies


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool = False
    breach: str | None = None  # the other limit that ended it

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out and not self.breach

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    @property
    def trouble(self) -> str:
        """In a few words, why it is not `ok`."""
        if self.timed_out:
            return f"it reached the time limit after {self.seconds:.0f} s"
        last_lines = (self.stderr.strip() or self.stdout.strip()).splitlines()[-1:]
        return self.breach or "".join(last_lines)[:300] or f"exit status {self.status}"


def supervise(
    command: Sequence[str], bounds: Bounds, env: Mapping[str, str], cwd: Path | None = None
) -> Finished:
    started = time.monotonic()
    try:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            cwd=cwd,
            start_new_session=True,
        )
    except OSError as error:
        raise CannotRunError(f"cannot start {command[0]}: {error.strerror}") from None
    stdout, stderr = bytearray(), bytearray()
    watchdog = _Watchdog(child.pid, bounds)
    timed_out, breach = False, None
    with child, selectors.DefaultSelector() as pipes:
        try:
            for pipe, text in ((child.stdout, stdout), (child.stderr, stderr)):
                assert pipe
                pipes.register(pipe, selectors.EVENT_READ, text)
            while not (timed_out or breach) and _pump(child, pipes):
                timed_out = time.monotonic() - started > bounds.seconds
                breach = watchdog.check(len(stdout) + len(stderr))
        finally:
            _kill_all(child)
    return Finished(
        child.returncode,
        stdout.decode(errors="replace"),
        stderr.decode(errors="replace"),
        time.monotonic() - started,
        timed_out,
        breach or watchdog.check_disk([]),
    )


def _pump(child: subprocess.Popen[bytes], pipes: selectors.BaseSelector) -> bool:
    """Collects output for a moment. False once the child has ended and its output is read."""
    if not pipes.get_map():
        with suppress(subprocess.TimeoutExpired):
            child.wait(_WATCH_SECONDS)
        return child.returncode is None
    ended = child.poll() is not None
    ready = pipes.select(0 if ended else _WATCH_SECONDS)
    for key, _ in ready:
        if chunk := os.read(key.fd, 65536):
            key.data.extend(chunk)
        else:
            pipes.unregister(key.fileobj)
    return bool(ready) or not ended


def _descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def _kill_all(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        for process in _descendants(child.pid):
            with suppress(psutil.Error):
                process.kill()
        # Bubblewrap now ends by itself, and only after the last process of its sandbox has.
        with suppress(subprocess.TimeoutExpired):
            child.wait(2)
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


class _Watchdog:
    """Adds up a process tree's use, which no per-process limit of the kernel does."""

    def __init__(self, pid: int, bounds: Bounds) -> None:
        self._pid, self._bounds = pid, bounds
        self._next_check = self._next_disk_check = time.monotonic() + _WATCH_SECONDS

    def check(self, output_bytes: int) -> str | None:
        bounds, now = self._bounds, time.monotonic()
        if output_bytes > bounds.output_megabytes * MEGABYTE:
            return f"it reached the output limit of {bounds.output_megabytes:g} MB"
        if now < self._next_check:
            return None
        self._next_check = now + _WATCH_SECONDS
        folders = [Path(f"/proc/{process.pid}") for process in _descendants(self._pid)]
        threads = kilobytes = 0
        for folder in folders:
            with suppress(OSError):
                fields = dict(_STATUS_FIELD.findall((folder / "status").read_text(errors="replace")))
                threads += int(fields.pop("Threads", 1))
                kilobytes += sum(map(int, fields.values()))
        if kilobytes > bounds.memory_megabytes * 1024:
            return f"it reached the memory limit of {bounds.memory_megabytes:g} MB"
        if threads > bounds.processes:
            return f"it reached the limit of {bounds.processes:g} processes"
        if now < self._next_disk_check:
            return None
        breach = self.check_disk(folders)
        # Measuring a large build tree must not disturb a timed program.
        self._next_disk_check = now + 30 * (time.monotonic() - now)
        return breach

    def check_disk(self, processes: list[Path]) -> str | None:
        bounds = self._bounds
        if bounds.folder and disk_usage(bounds.folder) + _unlinked_bytes(processes) > (
            bounds.disk_megabytes * MEGABYTE
        ):
            return f"it reached the disk limit of {bounds.disk_megabytes:g} MB"
        return None


def _unlinked_bytes(processes: list[Path]) -> int:
    """Files that are open but have no name, so that `du` misses them."""
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                if (found := descriptor.stat()).st_nlink == 0:
                    sizes[found.st_dev, found.st_ino] = found.st_blocks * 512
    return sum(sizes.values())
