"""Where a failed step's log gets to the point."""

import re

CRASH_BANNER = re.compile(
    r"^(?:PLEASE submit a bug report|Stack dump:|\S+: error: .{0,40}command failed due to signal)",
    re.MULTILINE,
)
_ERROR = re.compile(
    r"^CMake Error|\b(?:error|ERROR|fatal) *:|undefined reference|cannot find -l|: \*\*\* "
    r"|^(?!-- ).*: (?:command )?not found$"
)
# An assertion's message stands just above the banner, and a header's includer above its error.
_LINES_BEFORE = 2


def from_the_error(log: str, *, crashed: bool) -> str:
    """Without the lines between the first, which is the command, and the crash or first error."""
    command, *lines = log.splitlines()
    pattern = CRASH_BANNER if crashed else _ERROR
    start = next((at for at, line in enumerate(lines) if pattern.search(line)), 0) - _LINES_BEFORE
    return "\n".join([command, "[…]", *lines[start:]]) if start > 1 else log
