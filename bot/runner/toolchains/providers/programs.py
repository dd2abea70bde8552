"""Running a package manager's client."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bot.runner.obstacle import CannotRunError

_STANDARD_ERROR = 2


class NotOfferedError(CannotRunError):
    """The source has no such thing, so the next source may be asked. Any other failure ends the search."""


def run(command: Sequence[str | Path], cwd: Path | None = None, *, show: bool = False, name: str = "") -> str:
    """Returns the program's output, unless `show` passes it on as progress."""
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=_STANDARD_ERROR if show else subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise CannotRunError("program_failed", program=command[0], error=error.strerror) from None
    if done.returncode:
        first = re.search(r"^(?:E|ERROR): (.+)", done.stderr, re.MULTILINE)
        cause = first[1] if first else done.stderr.strip().rpartition("\n")[2]
        raise CannotRunError("program_failed", program=name or Path(command[0]).name, error=cause)
    return done.stdout or ""
