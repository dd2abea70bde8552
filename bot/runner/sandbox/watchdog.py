"""Adding up what a process tree uses, which no per-process limit of the kernel does."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from bot.runner.sandbox.folders import disk_usage
from bot.settings.runner import MEGABYTE

_LOOK_SECONDS = 0.1
_DISK_SECONDS = 5
_KERNEL_LISTS_CHILDREN = Path("/proc/thread-self/children").exists()
_RESIDENT = re.compile(r"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", re.MULTILINE)
_PROPORTIONAL = re.compile(r"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)
_THREADS = re.compile(r"^Threads:\s+(\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Bounds:
    seconds: float
    output_megabytes: float = 64
    memory_megabytes: float = float("inf")
    processes: float = float("inf")
    disk_megabytes: float = float("inf")
    folder: Path | None = None  # where the disk limit applies


def descendants(pid: int) -> list[psutil.Process]:
    if not _KERNEL_LISTS_CHILDREN:
        with suppress(psutil.Error):
            return psutil.Process(pid).children(recursive=True)
    found, waiting = [], [pid]
    while waiting:
        for child in _children(waiting.pop()):
            with suppress(psutil.Error):
                found.append(psutil.Process(child))
                waiting.append(child)
    return found


def _children(pid: int) -> list[int]:
    """psutil reads every process of the machine for this, and watching then costs a tenth of a core."""
    children = list[int]()
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                children += map(int, (thread / "children").read_bytes().split())
    return children


class Watchdog:
    def __init__(self, pid: int, bounds: Bounds) -> None:
        self._pid, self._bounds = pid, bounds
        self._next_look = time.monotonic() + _LOOK_SECONDS
        self._next_disk_check = time.monotonic() + _DISK_SECONDS
        self._free = self._free_bytes()
        # What may be written before the folder is measured. How full it is at first is unknown.
        self._allowance = bounds.disk_megabytes * MEGABYTE / 4

    def check(self, output_bytes: int) -> str | None:
        if output_bytes > self._bounds.output_megabytes * MEGABYTE:
            return f"it reached the output limit of {self._bounds.output_megabytes:g} MB"
        return self._check_growth() or self._check_processes()

    def _check_processes(self) -> str | None:
        bounds = self._bounds
        if time.monotonic() < self._next_look:
            return None
        self._next_look = time.monotonic() + _LOOK_SECONDS
        threads, resident = 0, {}
        for process in descendants(self._pid):
            status = _read(process, "status")
            threads += _sum(_THREADS, status)
            resident[process] = _sum(_RESIDENT, status)
        limit = bounds.memory_megabytes * 1024
        # Forked processes share pages. Dividing those among them is slow, so it is done only when it matters.
        if sum(resident.values()) > limit and sum(map(_share, resident)) > limit:
            return f"it reached the memory limit of {bounds.memory_megabytes:g} MB"
        if threads > bounds.processes:
            return f"it reached the limit of {bounds.processes:g} processes"
        return None

    def _check_growth(self) -> str | None:
        """Measuring a large folder is slow, so the disk's free space says when it is due."""
        if not self._bounds.folder:
            return None
        free, self._free = self._free, self._free_bytes()
        self._allowance -= max(free - self._free, 0)
        started = time.monotonic()
        if self._allowance < 0:
            with _paused(descendants(self._pid)) as processes:
                return self.check_disk(processes)
        # Some file systems update their free space late.
        if started < self._next_disk_check:
            return None
        breach = self.check_disk(descendants(self._pid))
        # This must not disturb a timed program.
        self._next_disk_check = started + max(_DISK_SECONDS, 30 * (time.monotonic() - started))
        return breach

    def check_disk(self, processes: Sequence[psutil.Process] = ()) -> str | None:
        bounds = self._bounds
        if not bounds.folder:
            return None
        limit = bounds.disk_megabytes * MEGABYTE
        room = limit - disk_usage(bounds.folder) - _unlinked_bytes(processes)
        self._allowance = max(room, limit / 20)
        return f"it reached the disk limit of {bounds.disk_megabytes:g} MB" if room < 0 else None

    def _free_bytes(self) -> int:
        if not self._bounds.folder:
            return 0
        found = os.statvfs(self._bounds.folder)
        return found.f_bfree * found.f_frsize


@contextmanager
def _paused(processes: list[psutil.Process]) -> Iterator[list[psutil.Process]]:
    for process in processes:
        with suppress(psutil.Error):
            process.suspend()
    try:
        yield processes
    finally:
        for process in processes:
            with suppress(psutil.Error):
                process.resume()


def _read(process: psutil.Process, name: str) -> str:
    try:
        return Path(f"/proc/{process.pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def _sum(pattern: re.Pattern[str], text: str) -> int:
    return sum(map(int, pattern.findall(text)))


def _share(process: psutil.Process) -> int:
    """A process's share of memory in kilobytes. If that cannot be read, all its memory counts."""
    return _sum(_PROPORTIONAL, _read(process, "smaps_rollup")) or _sum(_RESIDENT, _read(process, "status"))


def _unlinked_bytes(processes: Sequence[psutil.Process]) -> int:
    """Files that are open but have no name, so that `du` misses them."""
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                if (found := descriptor.stat()).st_nlink == 0:
                    sizes[found.st_dev, found.st_ino] = found.st_blocks * 512
    return sum(sizes.values())
