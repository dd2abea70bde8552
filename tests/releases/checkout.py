"""Running another version of the project, in processes of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.reruns import INSTALLED

PROBE = Path(__file__).with_name("probe.py")


@dataclass(frozen=True)
class Checkout:
    folder: Path

    @property
    def env(self):
        return {"PYTHONPATH": str(self.folder), "PYTHONDONTWRITEBYTECODE": "1"}

    def python(self, *arguments, env=None, stdin=""):
        outside = {name: value for name, value in os.environ.items() if not name.startswith("TRIAGE_")}
        done = subprocess.run(
            [sys.executable, "-P", *arguments],
            cwd=self.folder,
            env=outside | self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ask(self, question, *arguments, env=None):
        """Calls a function of `probe.py` on this version's code."""
        return json.loads(self.python(PROBE, question, stdin=json.dumps(arguments), env=env))

    def run_plan(self, encoded, folder):
        """The text of its runner's result.json."""
        env = {"TRIAGE_PLAN": encoded, "TRIAGE_CONFIG": str(runner_settings_in(folder))}
        self.python("-m", "bot.runner", "--output", folder / "result", env=env)
        return (folder / "result/result.json").read_text()


def runner_settings_in(folder):
    """For a runner with three installed releases, no GPU and nothing to download from."""
    path = folder / "runner.toml"
    path.write_text(f"""
        [runner]
        releases = ["{INSTALLED}/releases/1[459]"]
        cache = "{folder}/cache"
        upstream = "{folder}/no-upstream"
        cuda = "{folder}/no-cuda"
        rocm = "{folder}/no-rocm"
        allowed_origins = []
        gpus = []
        timing = {{ lock_file = "{folder}/timing.lock", max_pairs = 10 }}
    """)
    return path
