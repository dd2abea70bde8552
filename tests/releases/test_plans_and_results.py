"""Servers and runners of different releases work together, whichever is upgraded first."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zlib
from pathlib import Path

import jsonschema
import pytest
import yaml

from bot.model.formats import PLAN_FORMAT, decode_plan, decode_result, encode_plan, encode_result
from bot.render.environment import render
from tests.releases.checkout import Checkout, runner_settings_in
from tests.releases.samples import REPEATABLE, SAMPLES
from tests.support import reruns
from tests.support.needs import ROOT, need_program

THIS_VERSION = Checkout(ROOT)


@pytest.fixture(scope="module")
def released_code(release, tmp_path_factory):
    archive = shutil.which("git") and subprocess.run(
        ["git", "-C", ROOT, "archive", release.commit, "bot", "templates"], capture_output=True, check=False
    )
    if not archive or archive.returncode:
        pytest.skip(f"needs the commit {release.commit} in this clone's history")
    folder = tmp_path_factory.mktemp(release.commit)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(folder)
    return Checkout(folder)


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


def first_part(encoded):
    """All that the first release's runner reads of a plan."""
    return json.loads(zlib.decompressobj().decompress(base64.b64decode(encoded)))


def todays_plan(name, **options):
    return reruns.plan_for(SAMPLES[name].title, SAMPLES[name].body, **options)


def run_workflow(release, encoded, folder):
    """Runs the released workflow's step on this version, and returns the file that it would upload."""
    steps = yaml.safe_load((release.shipped / "reproduce.yml").read_text())["jobs"]["reproduce"]["steps"]
    [step] = [one for one in steps if "env" in one]
    [upload] = [one["with"]["path"] for one in steps if "with" in one]
    given = {"${{ inputs.plan }}": encoded, "/etc/llvm-triage/runner.toml": str(runner_settings_in(folder))}
    env = {name: given[value] for name, value in step["env"].items()}
    env |= {"RUNNER_TEMP": str(folder), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", step["run"]], env=os.environ | env, cwd=ROOT, check=True)
    return Path(upload.replace("${{ runner.temp }}", str(folder))).read_text()


def test_released_plans_and_results_are_read_whole_and_shown(release):
    assert release.formats["samples"].keys() >= set(REPEATABLE)
    for sample in release.formats["samples"].values():
        plan, result = decode_plan(sample["encoded"]), decode_result(sample["result"])
        assert holds(plan.model_dump(mode="json"), sample["plan"])
        assert holds(json.loads(encode_result(result)), json.loads(sample["result"]))
        shown = render("reproduce/result.md", plan=plan, result=result)
        assert all(run.compiler in shown for run in result.runs)


def test_a_new_plan_begins_with_one_that_fits_the_released_schema(release):
    for name in SAMPLES:
        jsonschema.validate(first_part(encode_plan(todays_plan(name))), release.formats["schemas"]["plan"])


def test_nothing_that_a_released_runner_knows_is_kept_from_it(release):
    for sample in release.formats["samples"].values():
        assert holds(first_part(encode_plan(decode_plan(sample["encoded"]))), first_part(sample["encoded"]))


def test_a_new_answer_to_a_released_plan_fits_the_released_schema(release):
    for sample in release.formats["samples"].values():
        answer = json.loads(encode_result(decode_result(sample["result"]), answering=sample["encoded"]))
        jsonschema.validate(answer, release.formats["schemas"]["result"])
        assert holds(answer, json.loads(sample["result"]))


@pytest.mark.parametrize("name", REPEATABLE)
def test_a_released_plan_runs_through_the_released_workflow(release, name, compilers, tmp_path):
    sample = release.formats["samples"][name]
    answer, before = (
        json.loads(run_workflow(release, sample["encoded"], tmp_path)),
        json.loads(sample["result"]),
    )
    jsonschema.validate(answer, release.formats["schemas"]["result"])
    assert answer["verdict"] == "reproduced"
    assert (answer["kind"], answer["first_bad"]) == (before["kind"], before["first_bad"])


def test_the_released_server_reads_a_new_runners_answers(release, compilers, released_code, tmp_path):
    plans = [release.formats["samples"]["crash"]["encoded"], "not a plan"]
    answers = [THIS_VERSION.run_plan(plan, tmp_path) for plan in plans]
    assert released_code.ask("read_results", answers) == ["reproduced", "cannot_run"]


def test_a_new_plan_runs_on_the_released_runner(compilers, released_code, tmp_path):
    plan = todays_plan("crash", good="14", bad="19").model_copy(update={"explain_if_quick": True})
    assert decode_result(released_code.run_plan(encode_plan(plan), tmp_path)).verdict == "reproduced"


@pytest.mark.slow
def test_a_runner_that_is_asked_for_too_much_is_to_be_upgraded(released_code, tmp_path):
    plan = encode_plan(todays_plan("crash").model_copy(update={"format": PLAN_FORMAT + 1}))
    for runner in (released_code, THIS_VERSION):
        result = decode_result(runner.run_plan(plan, tmp_path))
        assert (result.verdict, result.reason.count("upgrade the runner")) == ("cannot_run", 1)
