"""Reads the output of profilers and benchmarks."""

import re
from collections.abc import Callable, Iterator, Sequence

from bot.llvm.profiles.benchmarks import (
    read_babelstream,
    read_google_benchmark_console,
    read_google_benchmark_json,
    read_lookup_benchmarks,
)
from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.profiles.json_objects import json_objects
from bot.llvm.profiles.libomptarget import read_libomptarget
from bot.llvm.profiles.nvidia import read_ncu_csv, read_ncu_text, read_nsys, read_nvprof
from bot.llvm.profiles.rocprof import read_rocprof, read_rocprof_rows
from bot.llvm.profiles.wall_time import read_hyperfine_console, read_hyperfine_json, read_perf_stat, read_time

__all__ = ["ProfileFigure", "read_profile"]

# A reader runs only on a text that holds one of its marks.
_LINE_READERS: dict[Callable[[Sequence[str]], Iterator[ProfileFigure]], tuple[str, ...]] = {
    read_rocprof: ("TotalDurationNs",),
    read_rocprof_rows: ('",',),
    read_nvprof: ("GPU activities:", "Profiling result:"),
    read_nsys: ("Instances",),
    read_ncu_csv: ("Metric Value",),
    read_ncu_text: (", Context ",),
    read_google_benchmark_console: (" ns", " us", " ms", "Iterations"),
    read_hyperfine_console: ("Time (mean", "Time (abs"),
    read_perf_stat: ("seconds time elapsed",),
    read_time: ("real", "elapsed", "Elapsed", "% cpu"),
    read_babelstream: ("Function",),
    read_lookup_benchmarks: ("Lookups/s:",),
}
_JSON_READERS = {
    "benchmarks": read_google_benchmark_json,
    "results": read_hyperfine_json,
    "traceEvents": read_libomptarget,
}
_COLOURS = re.compile(r"\x1b\[[\d;]{0,20}m|\ufeff")
# Wide enough for any real figure, and narrow enough that ratios and reciprocals stay finite.
_SMALLEST, _LARGEST = 1e-30, 1e30


def read_profile(text: str) -> list[ProfileFigure]:
    """Every measurement in the text, in order. A name comes once for each run that the text holds."""
    text = _COLOURS.sub("", text).replace("\xa0", " ").replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    found: list[ProfileFigure] = []
    for read_lines, marks in _LINE_READERS.items():
        if any(mark in text for mark in marks):
            found += read_lines(lines)
    if any(f'"{key}"' in text for key in _JSON_READERS):
        for document, line in json_objects(text):
            for read_json in _JSON_READERS.values():
                found += read_json(document, line)
    usable = [entry for entry in found if entry.name and _SMALLEST < entry.value < _LARGEST]
    return sorted(usable, key=lambda entry: entry.line)
