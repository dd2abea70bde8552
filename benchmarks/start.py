"""How quickly the bot starts, each figure as a ratio within one run.

python -m benchmarks.start [analyze] [first_issue]
"""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bot.settings.config import SimilarSettings
from tests.support.fake_github import FakeGitHub
from tests.support.harness import BODY, STEPS, TITLE
from tests.support.service import COMMAND, Deployment

ROUNDS = 9
MODEL = f"import sentence_transformers as st; st.SentenceTransformer({SimilarSettings().model!r}).encode('a')"
LIBRARIES = "import typer, pydantic_settings, sqlalchemy, jinja2, markdown_it"
MAIL = f"""From: llvm-bugs at lists.llvm.org
Subject: [llvm-bugs] [Bug 1] {TITLE}
Content-Type: text/html

<table><tr><th>Issue</th><td>1</td></tr><tr><th>Summary</th><td>{TITLE}</td></tr></table>
<pre>{BODY}{STEPS}</pre>
"""


def cpu_seconds(command: Sequence[str | Path], env: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def analyze(folder: Path) -> None:
    (folder / "report.md").write_text(f"{TITLE}\n\n{BODY}{STEPS}")
    (folder / "mail.txt").write_text(MAIL)
    env = {name: value for name, value in os.environ.items() if not name.startswith("TRIAGE_")}
    cpu_seconds([COMMAND, "migrate"], env | {"DATABASE_URL": f"sqlite:///{folder}/empty.sqlite"})
    for what, file, database in (
        ("Markdown", "report.md", "absent"),
        ("an HTML mail", "mail.txt", "absent"),
        ("Markdown, with an empty database", "report.md", "empty"),
    ):
        env["DATABASE_URL"] = f"sqlite:///{folder}/{database}.sqlite"
        commands = ([COMMAND, "analyze", folder / file], [sys.executable, "-c", LIBRARIES])
        pairs = [[cpu_seconds(command, env) for command in commands] for _ in range(ROUNDS + 1)][1:]
        ratio = statistics.median(ours / bare for ours, bare in pairs)
        ours = statistics.median(ours for ours, _ in pairs)
        print(f"analyze on {what}: {ours:.2f} s of CPU, {ratio:.2f} times the imports")


def first_issue(folder: Path) -> None:
    """From the launch of a worker that has a history to the end of its first issue's job."""
    with FakeGitHub() as github:
        env = github.app_env | {"DATABASE_URL": f"sqlite:///{folder}/triage.sqlite"}
        with Deployment(folder, env, toml="[github]\nseconds_between_writes = 0\n") as deployment:
            for count in range(200):
                github.open_issue(f"{TITLE} ({count})", BODY)
            github.take_deliveries()
            # Without `reread`, the worker's review of those reports would be counted as the issue's cost.
            for command in ("sync", "reread"):
                deployment.start(command).popen.wait()
            bare = cpu_seconds([sys.executable, "-c", MODEL], os.environ)
            started, server = time.perf_counter(), deployment.start("serve")
            process, totals = psutil.Process(server.popen.pid), []
            for count in range(ROUNDS + 1):
                github.take_deliveries()
                github.open_issue(f"{TITLE} [{count}]", BODY + STEPS)
                [opened] = github.take_deliveries()
                server.deliver(opened)
                server.wait_for(f'"job done".*{opened.guid}', 600)
                totals.append((sum(process.cpu_times()[:2]), time.perf_counter() - started))
    cpu, wall = totals[0]
    print(f"to the first issue's end: {wall:.1f} s; {cpu:.1f} s of CPU, {cpu / bare:.2f} times the model")
    later = statistics.median(after[0] - before[0] for before, after in pairwise(totals))
    print(f"a later issue: {later:.2f} s of CPU")


TRIALS = {trial.__name__: trial for trial in (analyze, first_issue)}


def main(names: Sequence[str]) -> None:
    if not set(names) <= set(TRIALS):
        sys.exit(__doc__)
    for name in names or TRIALS:
        with TemporaryDirectory() as path:
            TRIALS[name](Path(path))


if __name__ == "__main__":
    main(sys.argv[1:])
