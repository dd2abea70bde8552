"""A release's results are still read, its workflow file still works, and its plans are refused."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.model.formats import decode_result, encode_plan, encode_result
from tests.releases.checkout import runner_settings_in
from tests.releases.samples import REPEATABLE, SAMPLES
from tests.support import reruns
from tests.support.needs import ROOT, need_program


@pytest.fixture
def compilers():
    need_program("bwrap")
    for number in (14, 15, 19):
        reruns.release(number)


def holds(new, old):
    """Whether the JSON is the same, but for keys that were added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def run_workflow(release, encoded, folder):
    """Runs the released workflow's step on this version, and returns the result that it would upload."""
    steps = yaml.safe_load((release.shipped / "reproduce.yml").read_text())["jobs"]["reproduce"]["steps"]
    [step] = [one for one in steps if "env" in one]
    [upload] = [one["with"]["path"] for one in steps if "with" in one]
    given = {"${{ inputs.plan }}": encoded, "/etc/llvm-triage/runner.toml": str(runner_settings_in(folder))}
    env = {name: given[value] for name, value in step["env"].items()}
    env |= {"RUNNER_TEMP": str(folder), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", step["run"]], env=os.environ | env, cwd=ROOT, check=True)
    uploaded = Path(upload.replace("${{ runner.temp }}", str(folder)))
    return (uploaded / "result.json" if uploaded.is_dir() else uploaded).read_text()


def test_released_results_are_read_whole(release):
    assert release.formats["samples"].keys() >= set(REPEATABLE)
    for sample in release.formats["samples"].values():
        result = decode_result(sample["result"])
        assert holds(json.loads(encode_result(result)), json.loads(sample["result"]))


def test_a_released_server_is_told_to_upgrade(release, tmp_path):
    result = decode_result(run_workflow(release, release.formats["samples"]["crash"]["encoded"], tmp_path))
    assert result.verdict == "cannot_run"
    assert result.reason.endswith("upgrade the server")


def test_a_plan_runs_through_the_released_workflow(release, compilers, tmp_path):
    plan = reruns.plan_for(SAMPLES["crash"].title, SAMPLES["crash"].body, good="14", bad="19")
    assert decode_result(run_workflow(release, encode_plan(plan), tmp_path)).verdict == "reproduced"
