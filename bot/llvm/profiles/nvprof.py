"""nvprof's summary, where each cell has its own unit."""

import re
from collections.abc import Iterator, Sequence

from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.profiles.numbers import NUMBER, count, nanoseconds

_TIME = rf"{NUMBER}[mun]?s"
_ROW = re.compile(
    rf"""(?:(?P<section>[A-Za-z][A-Za-z ()]{{1,24}}):\s+)?
    {NUMBER}%\s+ (?P<total>{NUMBER})(?P<unit>[mun]?s)\s+ (?P<calls>\d{{1,12}})\s+
    (?:{_TIME}\s+){{3}} (?P<name>\S.*)""",
    re.VERBOSE,
)


def is_nvprof_row(line: str) -> bool:
    """Also for copies and API calls, which give no figure."""
    return "%" in line and bool(_ROW.match(line.strip()))


def read_nvprof(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    in_kernels = False
    for number, line in enumerate(lines):
        if row := _ROW.match(line.strip()):
            if row["section"]:
                in_kernels = row["section"] == "GPU activities"
            if in_kernels and not row["name"].startswith("[CUDA "):
                total = nanoseconds(row["total"], row["unit"])
                yield ProfileFigure(
                    row["name"], total, "ns", "kernel", "nvprof", number, calls=count(row["calls"])
                )
        # Before CUDA 9, a heading stood above each section.
        elif "Profiling result:" in line:
            in_kernels = True
        elif "API calls:" in line or "NVTX result:" in line:
            in_kernels = False
