"""LLVM's demangler, in a process of its own with limits on memory and time.

Back-references can double a name at every level, and the native code aborts when memory runs out.
"""

import atexit
import os
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache

import pycxxfilt

MOST_CHARACTERS = 65_536
_MOST_BYTES = 32 * 2**20
_CPU_SECONDS = 0.2


class _Child:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, symbol: str) -> str:
        """Empty if the symbol is malformed or passes a limit."""
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
            )
        assert self._process.stdin and self._process.stdout
        answer = b""
        with suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), f"{symbol}\n".encode())
            answer = self._process.stdout.readline()
        if not answer.endswith(b"\n"):
            self.close()
            return ""
        return answer.decode().strip()

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = None


@lru_cache(maxsize=1)
def _child_of(_pid: int) -> _Child:
    """By process id, because a forked process must not share its parent's pipes."""
    child = _Child()
    atexit.register(child.close)
    return child


@lru_cache(maxsize=1024)
def demangle(symbol: str) -> str:
    """The symbol itself if it cannot be demangled within the limits. It must be ASCII, on one line."""
    child = _child_of(os.getpid())
    with child.lock:
        return child.ask(symbol) or symbol


def _serve() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    for line in sys.stdin:
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)  # its signal ends the process
        name = ""
        with suppress(ValueError):
            name = pycxxfilt.demangle(line.strip()) or ""
        print(name if len(name) <= MOST_CHARACTERS else "", flush=True)


if __name__ == "__main__":
    _serve()
