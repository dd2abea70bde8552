"""What Google Benchmark, BabelStream, XSBench and RSBench print."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.profiles.json_objects import number_in, objects_in, text_in
from bot.llvm.profiles.numbers import NUMBER, nanoseconds, parse_number

_FIGURES = re.compile(rf"\s(?P<time>{NUMBER}) (?P<unit>[mun]?s)\s+{NUMBER} [mun]?s\s+\d+(?:\s|$)")
_AGGREGATE = re.compile(r"_(mean|median|stddev|cv|min|max|BigO|RMS)$")
_BANDWIDTH_HEADER = re.compile(r"Function\s+(?:Best Rate |Max )?(?P<prefix>[KMGT]i?)B(?:ytes)?/s")
_BANDWIDTH_ROW = re.compile(rf"(?P<name>[A-Za-z]\w*):?\s+(?P<rate>{NUMBER})(?:\s+{NUMBER}){{3}}")
_BYTES_IN = {"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}

_RUNTIME = re.compile(rf"Runtime:\s+({NUMBER}) seconds")
_LOOKUP_RATE = re.compile(rf"(?:Total )?Lookups/s:\s+({NUMBER})")


def read_google_benchmark_console(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    """The header is not required, because people paste single rows."""
    return _without_aggregates(
        [
            (line[: row.start()].strip(), nanoseconds(row["time"], row["unit"]), number)
            for number, line in enumerate(lines)
            if (row := _FIGURES.search(line))
        ]
    )


def read_google_benchmark_json(document: dict[str, Any], line: int) -> Iterator[ProfileFigure]:
    rows = []
    for entry in objects_in(document, "benchmarks"):
        if not entry.get("error_occurred"):
            unit = nanoseconds("1", text_in(entry, "time_unit") or "ns")
            rows.append((text_in(entry, "name"), number_in(entry, "real_time") * unit, line))
    return _without_aggregates(rows)


def _without_aggregates(rows: list[tuple[str, float, int]]) -> Iterator[ProfileFigure]:
    """The wall time of an iteration in each repetition, or their mean if only statistics were printed."""
    names = {name for name, _, _ in rows}
    for name, time, line in rows:
        base = _AGGREGATE.sub("", name)
        # `BM_max` is a benchmark of its own unless a standard deviation was printed beside it.
        if base == name or not (f"{base}_stddev" in names or f"{base}_BigO" in names):
            yield ProfileFigure(name, time, "ns", "kernel", "google-benchmark", line)
        elif base not in names and name.endswith("_mean"):
            yield ProfileFigure(base, time, "ns", "kernel", "google-benchmark", line)


def read_babelstream(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    megabytes = None
    for number, line in enumerate(lines):
        if header := _BANDWIDTH_HEADER.match(line.strip()):
            megabytes = _BYTES_IN[header["prefix"]] / 1e6
        elif megabytes and (row := _BANDWIDTH_ROW.fullmatch(line.strip())):
            rate = (parse_number(row["rate"]) or 0) * megabytes
            yield ProfileFigure(
                row["name"], rate, "MB/s", "kernel", "babelstream", number, higher_is_better=True
            )
        elif line.strip():
            megabytes = None


def read_lookup_benchmarks(lines: Sequence[str]) -> Iterator[ProfileFigure]:
    """XSBench and RSBench print the same results, and only RSBench has resonance poles."""
    tool = "xsbench"
    for number, line in enumerate(lines):
        if "Poles per Nuclide" in line:
            tool = "rsbench"
        elif "Gridpoints" in line:
            tool = "xsbench"
        elif runtime := _RUNTIME.match(line.strip()):
            yield ProfileFigure("Runtime", parse_number(runtime[1]) or 0, "s", "application", tool, number)
        elif lookups := _LOOKUP_RATE.match(line.strip()):
            rate = parse_number(lookups[1]) or 0
            yield ProfileFigure(
                "Lookups/s", rate, "lookups/s", "application", tool, number, higher_is_better=True
            )
