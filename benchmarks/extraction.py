"""Is reading linear? For each hostile shape, the time for a 256 KiB body over that for one of 25 KiB.

Usage: python benchmarks/extraction.py [PART OF A SHAPE'S NAME]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

from bot.model.report import Report
from bot.triage.understand import understand

SMALL, LARGE, LIMIT = 25 * 1024, 256 * 1024, 15
# A title about speed and GPUs turns every extractor on.
TITLE = "[OpenMP] GPU kernel performance regression, 2x slower"
REPEATED = {
    "letters": "a",
    "digits": "1",
    "hexadecimal": "a1",
    "spaces": " ",
    "blank lines": "\n",
    "words": "the kernel is slow and ",
    "short paragraphs": "It is slow.\n\n",
    "short lines": "a\n",
    "hashes": "a1b2c3d4 ",
    "hash lines": "caused by a1b2c3d4e5f6\n",
    "rejected hashes": "x-a1b2c3d4.",
    "pull numbers": "#123456 ",
    "versions": "clang 15, 16, ",
    "Apple versions": "Apple clang 15\n\n",
    "dotted numbers": "1.",
    "targets": "gfx90a sm_80 MI250 ",
    "flags": "-mcpu=",
    "links": "https://github.com/a/b/commit/",
    "link openings": "[a](",
    "brackets": "[",
    "parentheses": "(",
    "angle brackets": "<",
    "backticks": "` `",
    "one run of backticks": "`",
    "one word": "link",
    "fences": "```\n",
    "quotation marks": '"a ',
    "nested quotes": "> ",
    "quote lines": "> a\n",
    "lazy quote lines": "> a\nb\n",
    "nested lists": "- ",
    "list items": "- a\n",
    "table cells": "| 1 s ",
    "table rows": "| a | 1.5 ms | 2.5 ms |\n|---|---|---|\n",
    "HTML": "<details><pre><code ",
    "HTML comments": "<!--\n",
    "entities": "&amp;",
    "continued lines": "clang -O2 \\\n",
    "backslashes": "\\",
    "paths": "/a",
    "dashes": "a-",
    "underscores": "a_",
    "assignments": "A=1 ",
    "prompts": "$ cat a.c\nint a;\n",
    "frames": " #1 0x0000561 llvm::f(int) (/bin/opt+0x1)\n",
    "assertions": "Assertion `",
    "passes": "Running pass '",
    "offload symbols": "__omp_offloading_1_1_",
    "mangled names": "_ZN1aIN1a",
    "kernel definitions": "__global__ static ",
    "kernel words": "kernel `a_b",
    "launches": "a<<<",
    "timings": "from 2.1 s to 3.1 s, ",
    "percentages": "10% slower ",
    "series": "a1b2c3d4,0.0194\n",
    "register figures": "NumVgprs: 32\n",
    "time output": "real 0m1.5s\n",
    "commands to the bot": "/triage culprit=",
}
Shape = Callable[[int], str]


def repeated(unit: str, opening: str = "", closing: str = "") -> Shape:
    return lambda size: opening + unit * (size // len(unit)) + closing


def shapes() -> dict[str, Shape]:
    all_shapes = {name: repeated(unit, "It is ", " x") for name, unit in REPEATED.items()}
    all_shapes |= {f"{name}, at the start": repeated(unit, "", "x") for name, unit in REPEATED.items()}
    all_shapes |= {f"{name}, fenced": repeated(unit, "~~~\nx", "x\n~~~") for name, unit in REPEATED.items()}
    all_shapes["all together"] = repeated("\n\n".join(unit * 4 for unit in REPEATED.values()))
    return all_shapes


def seconds(body: str, repeats: int) -> float:
    report, times = Report(title=TITLE, body=body), []
    for _ in range(repeats):
        start = time.process_time()
        understand(report)
        times.append(time.process_time() - start)
    return min(times)


def measure(shape: Shape) -> tuple[float, float]:
    """The ratio and the longer time."""
    small, large = seconds(shape(SMALL), 2), seconds(shape(LARGE), 1)
    if large / small < 0.85 * LIMIT or large > 20:
        return large / small, large
    # A short run slips between bursts of other work and a long one cannot, so compare equally long stretches.
    rounds = [(mean(seconds(shape(SMALL), 1) for _ in range(10)), seconds(shape(LARGE), 1)) for _ in range(5)]
    return median(large / small for small, large in rounds), min(large for _, large in rounds)


def main() -> int:
    wanted = sys.argv[1] if sys.argv[1:] else ""
    results = {}
    typical = seconds(
        (Path(__file__).parents[1] / "examples" / "regression.md").read_text(encoding="utf-8"), 50
    )
    for name, shape in shapes().items():
        if wanted in name:
            results[name] = measure(shape)
            print(f"{results[name][0]:6.1f}×{results[name][1]:8.3f} s  {name}", flush=True)
    steepest = max(results, key=lambda name: results[name][0])
    slowest = max(results, key=lambda name: results[name][1])
    print(f"{len(results)} shapes. Steepest: {steepest}, {results[steepest][0]:.1f}× (limit {LIMIT}×).")
    print(f"Slowest at 256 KiB: {slowest}, {results[slowest][1]:.2f} s.")
    print(f"examples/regression.md: {typical * 1000:.1f} ms.")
    return int(results[steepest][0] > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
