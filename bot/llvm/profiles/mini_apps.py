"""What BabelStream, XSBench and RSBench print."""

import re
from collections.abc import Iterator, Sequence

from bot.llvm.profiles.figure import ProfileFigure
from bot.llvm.profiles.numbers import NUMBER, parse_number

_BANDWIDTH_HEADER = re.compile(r"Function\s+(?:Best Rate |Max )?(?P<prefix>[KMGT]i?)B(?:ytes)?/s")
_BANDWIDTH_ROW = re.compile(rf"(?P<name>[A-Za-z]\w*):?\s+(?P<rate>{NUMBER})(?:\s+{NUMBER}){{3}}")
_BYTES_IN = {"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}

_RUNTIME = re.compile(rf"Runtime:\s+({NUMBER}) seconds")
_LOOKUP_RATE = re.compile(rf"(?:Total )?Lookups/s:\s+({NUMBER})")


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
