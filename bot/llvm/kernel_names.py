"""Kernels' names, made comparable between builds and with a report's."""

import re

from bot.llvm.symbols import kernel_name

_OPENMP_LINE = re.compile(r"omp_offloading_.*_l(\d+)")


def readable_name(symbol: str) -> str:
    """One function may hold several OpenMP regions, so each keeps its line."""
    region = _OPENMP_LINE.search(symbol)
    return f"{kernel_name(symbol)}:{region[1]}" if region else kernel_name(symbol)


def is_reported(name: str, reported: tuple[str, ...]) -> bool:
    """Whether a readable name is that of one of the report's kernels."""
    return _bare(name) in map(_bare, reported)


def _bare(name: str) -> str:
    return re.sub(r"<.*>|(?::|_l)\d+$| \(\d+\)$", "", name).rpartition("::")[2]
