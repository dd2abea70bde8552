"""Running a process within limits on time, output, memory, processes and disk."""

import os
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
from bot.runner.sandbox.watchdog import Bounds as Bounds
from bot.runner.sandbox.watchdog import Watchdog, descendants

_WATCH_SECONDS = 0.02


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
    command: Sequence[str],
    bounds: Bounds,
    env: Mapping[str, str],
    cwd: Path | None = None,
    stdin: int = subprocess.DEVNULL,
) -> Finished:
    started = time.monotonic()
    try:
        child = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            cwd=cwd,
            start_new_session=True,
        )
    except OSError as error:
        raise CannotRunError("cannot_start", program=command[0], error=error.strerror) from None
    stdout, stderr = bytearray(), bytearray()
    watchdog = Watchdog(child.pid, bounds)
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
        breach or watchdog.check_disk(),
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


def _kill_all(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        for process in descendants(child.pid):
            with suppress(psutil.Error):
                process.kill()
        # Bubblewrap now ends by itself, and only after the last process of its sandbox has.
        with suppress(subprocess.TimeoutExpired):
            child.wait(2)
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
