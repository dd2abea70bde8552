"""The trace that `LIBOMPTARGET_PROFILE` writes."""

import re
from collections.abc import Iterator
from typing import Any

from bot.llvm.profiles.figure import ProfileFigure, summed
from bot.llvm.profiles.json_objects import number_in, objects_in

_LOCATION = re.compile(r";[^;]*;(?P<function>[^;]+);(?P<line>\d+);")


def read_libomptarget(document: dict[str, Any], line: int) -> Iterator[ProfileFigure]:
    events = objects_in(document, "traceEvents")
    # A GPU launch returns at once, so only the enclosing event includes the wait for the kernel.
    for event_name in ("Runtime: target exe", "Kernel Target"):
        launches = [
            ProfileFigure(_region(event), number_in(event, "dur"), "us", "kernel", "libomptarget", line)
            for event in events
            if event.get("name") == event_name
        ]
        if launches:
            yield from summed(launches)
            return


def _region(event: dict[str, Any]) -> str:
    """`main:7`, as `readable_name` has the kernel's symbol. The trace has only the source location."""
    arguments = event.get("args")
    detail = arguments.get("detail", "") if isinstance(arguments, dict) else ""
    location = _LOCATION.match(str(detail))
    return f"{location['function']}:{location['line']}" if location else "unknown"
