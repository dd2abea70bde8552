"""What the table of affected builds costs, against single reruns of the same builds.

The case is a small crash that shows on some of the six builds. Needs the releases 14, 15, 16, 19 and 22, and
the assertion build of the tests.
"""

import json
import os
import resource
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.assertion_builds import assertion_build
from tests.support.crashes import NULL_OPERAND, ir_report
from tests.support.reruns import release
from tests.support.service import COMMAND

RELEASES = (14, 15, 16, 19, 22)
ROUNDS = 3


def measure(folder: Path, *arguments: str) -> tuple[float, float, str]:
    """CPU seconds, wall seconds and the output of one `reproduce`."""
    env = os.environ | {"TRIAGE_CONFIG": f"{folder}/runner.toml", "DATABASE_URL": f"sqlite:///{folder}/none"}
    command = [str(COMMAND), "reproduce", f"{folder}/report.md", "--json", *arguments]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return cpu, time.perf_counter() - started, output


def one_round(folder: Path) -> dict[str, float]:
    start = measure(folder, "--plan")
    table = measure(folder, "--all")
    names = [build["toolchain"] for build in json.loads(table[2])["builds"]]
    assert len(names) == len(RELEASES) + 1, names
    # With the same build on both sides, a rerun runs its steps on that build alone.
    singles = [measure(folder, "--good", name, "--bad", name) for name in names]
    figures = {}
    for at, clock in enumerate(("cpu", "wall")):
        steps = sum(float(single[at]) - float(start[at]) for single in singles)
        figures |= {
            f"{clock}_seconds": float(table[at]),
            f"{clock}_ratio": float(table[at]) / (steps + float(start[at])),
        }
    return figures


def main() -> int:
    with TemporaryDirectory() as path:
        folder = Path(path)
        (folder / "report.md").write_text("[NVPTX] llc crashes\n" + ir_report(NULL_OPERAND, "llc -O1 t.ll"))
        (folder / "runner.toml").write_text(
            f"[runner]\nreleases = {[str(release(number)) for number in RELEASES]}\nallowed_origins = []\n"
            f'cache = "{folder}/cache"\nupstream = "{folder}/upstream"\n'
            f'toolchains = {{ 21-assertions = "{assertion_build(21)}" }}\n'
        )
        measure(folder, "--all")  # fills the cache of probes
        rounds = [one_round(folder) for _ in range(ROUNDS)]
    medians = {name: round(statistics.median(one[name] for one in rounds), 2) for name in rounds[0]}
    print(json.dumps(medians))
    return int(medians["cpu_ratio"] > 1.5)


if __name__ == "__main__":
    raise SystemExit(main())
