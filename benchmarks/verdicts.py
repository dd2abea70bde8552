"""How often a slowdown's verdict is wrong: whole reruns, with a real compiler in the real sandbox.

A report claims that a program got 10% slower. In half of the reruns both sides build the same program;
in the others the bad side's does 10% more work. The settings are the defaults.
"""

import argparse
import json
import sys
import time
from collections import Counter
from statistics import median

from bot.model.rerun_options import Options
from bot.model.result import Result
from bot.planning.planner import make_plan
from bot.readers.github_json import report_from_json
from bot.runner.job import rerun
from bot.settings.runner import RunnerSettings
from bot.triage.understand import understand

# About 30 ms of arithmetic, in which each step waits for the one before.
REPORT = {
    "title": "The generator is 10% slower",
    "body": """```c
int main(void) {
  unsigned long state = 1;
  for (long step = 0; step < PERCENT * 120000L; ++step)
    state = (state ^ state >> 29) * 6364136223846793005 + 1;
  return state == 0;
}
```
```
$ clang -O2 generator.c
$ ./a.out
```""",
}
WORK = {"identical": 100, "slower": 110}


def rerun_with(percent: int, toolchain: str) -> Result:
    report = report_from_json(REPORT)
    options = Options(
        good=toolchain, bad=toolchain, good_flags="-DPERCENT=100", bad_flags=f"-DPERCENT={percent}"
    )
    result = rerun(make_plan(report, understand(report).facts, options), RunnerSettings())
    if result.verdict == "cannot_run":
        sys.exit(result.reason)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40, help="reruns of each kind")
    parser.add_argument("--toolchain", default="newest")
    arguments = parser.parse_args()
    started = time.monotonic()
    results: dict[str, list[Result]] = {name: [] for name in WORK}
    for trial in range(1, arguments.trials + 1):
        for name, percent in WORK.items():
            results[name].append(result := rerun_with(percent, arguments.toolchain))
            print(
                f"{trial:3} {name:9} {result.verdict:14} {result.pairs:3} pairs: {result.reason}",
                file=sys.stderr,
            )
    verdicts = {name: Counter(result.verdict for result in found) for name, found in results.items()}
    summary = {
        name: {
            **verdicts[name],
            "median_ratio": round(median(result.ratio or 1 for result in found), 3),
            "median_pairs": median(result.pairs for result in found),
        }
        for name, found in results.items()
    }
    print(json.dumps(summary | {"seconds": round(time.monotonic() - started)}))
    false_alarms, found = (verdicts[name]["reproduced"] / arguments.trials for name in WORK)
    return int(false_alarms > 1 / 40 or found < 36 / 40)


if __name__ == "__main__":
    sys.exit(main())
