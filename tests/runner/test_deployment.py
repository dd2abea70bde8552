"""The workflow, and `python -m bot.runner` as the workflow starts it."""

import json
import logging
import os
import re
import signal
import subprocess
import sys
import time
from importlib.metadata import distribution

import pytest
import yaml
from packaging.requirements import Requirement

from bot.model.formats import decode_result, encode_plan
from bot.runner.__main__ import InertFormatter
from bot.runner.gpus import amd_gpus, choose_gpu, find_gpus, nvidia_gpus
from bot.runner.machine import check_machine
from bot.settings.runner import RunnerSettings, load_runner_settings
from tests.support.needs import ROOT, need_program
from tests.support.reruns import fence, plan_for, release

DEPLOY = ROOT / "deploy/runner"
WORKFLOW = yaml.safe_load((DEPLOY / "reproduce.yml").read_text())
STEPS = WORKFLOW["jobs"]["reproduce"]["steps"]


def _distributions(names):
    for name in names:
        yield (found := distribution(name))
        needed = map(Requirement, found.requires or ())
        yield from _distributions(
            one.name for one in needed if not one.marker or one.marker.evaluate({"extra": ""})
        )


@pytest.fixture
def start(tmp_path):
    """Runs the workflow's own script, with a Python that has only the runner's requirements."""
    need_program("bwrap")
    packages, programs = tmp_path / "packages", tmp_path / "bin"
    packages.mkdir(), programs.mkdir()
    names = re.findall(r"^\w\S*", (DEPLOY / "requirements.txt").read_text(), re.MULTILINE)
    tops = {file.parts[0]: found for found in _distributions(names) for file in found.files}
    for top in tops.keys() - {"..", "__pycache__"}:
        (packages / top).symlink_to(tops[top].locate_file(top))
    (packages / "bot").symlink_to(ROOT / "bot")
    (programs / "python").write_text(f'#!/bin/sh\nPYTHONPATH={packages} exec {sys.executable} -S "$@"\n')
    (programs / "python").chmod(0o755)
    settings = f'[runner]\nreleases = ["{release(19)}"]\ngpus = []\nallowed_origins = []\n'
    settings += f'cuda = "{tmp_path}/no-cuda"\nrocm = "{tmp_path}/no-rocm"\n'
    settings += f'timing = {{max_pairs = 5, lock_file = "{tmp_path}/lock"}}\n'
    (tmp_path / "runner.toml").write_text(settings)
    env = {
        "PATH": f"{programs}:{os.defpath}",
        "HOME": str(tmp_path),
        "RUNNER_TEMP": str(tmp_path),
        "TMPDIR": str(tmp_path),
        "TRIAGE_CONFIG": str(tmp_path / "runner.toml"),
    }
    assert subprocess.run(["python", "-c", "import torch"], env=env, capture_output=True).returncode
    script = next(step["run"] for step in STEPS if "TRIAGE_PLAN" in step.get("env", {}))
    return lambda plan, script=script: subprocess.Popen(
        ["bash", "-ec", script], env=env | {"TRIAGE_PLAN": plan}, cwd=tmp_path
    )


def result_of(process, tmp_path):
    assert process.wait(300) == 0
    path = STEPS[-1]["with"]["path"].replace("${{ runner.temp }}/", "")
    return decode_result((tmp_path / path / "result.json").read_text())


def test_actionlint_passes():
    subprocess.run([need_program("actionlint"), DEPLOY / "reproduce.yml"], check=True)


def test_nothing_is_interpolated_into_a_script_and_the_job_has_no_rights():
    assert not [step for step in STEPS if "${{" in step.get("run", "")]
    assert WORKFLOW["permissions"] == {}
    assert "secrets" not in json.dumps(WORKFLOW)


def test_the_runner_times_a_program_without_torch(start, tmp_path):
    source = '#include <stdio.h>\nint main(void) { printf("Runtime: %d seconds\\nLookups/s: 9\\n", N); }'
    plan = plan_for("50% slower", fence(source, "c"), good_flags="-DN=2", bad_flags="-DN=3")
    result = result_of(start(encode_plan(plan)), tmp_path)
    assert (result.verdict, result.ratio) == ("reproduced", 1.5)


@pytest.mark.parametrize("plan", ["", "not a plan"])
def test_a_bad_plan_still_gives_a_result(start, tmp_path, plan):
    result = result_of(start(plan), tmp_path)
    assert (result.verdict, "plan" in result.reason.lower()) == ("cannot_run", True)


def test_a_cancelled_run_clears_up_and_says_so(start, tmp_path):
    process = start(encode_plan(plan_for("Crash", fence("int x;", "c"), script="touch started; sleep 600")))
    while process.poll() is None and not any("started" in names for _, _, names in os.walk(tmp_path)):
        time.sleep(0.05)
    process.send_signal(signal.SIGTERM)
    assert result_of(process, tmp_path).reason == "the run was cancelled"
    assert not list(tmp_path.glob("llvm-triage-*"))


def test_the_toolchains_command_needs_only_the_runners_requirements(start, tmp_path):
    script = "python -m bot toolchains remove 7 && python -m bot toolchains list >listed"
    assert start("", script).wait(300) == 0
    assert "19: LLVM 19." in (tmp_path / "listed").read_text()


def test_another_command_on_a_runner_says_why_it_is_absent(start, tmp_path):
    assert start("", "python -m bot reproduce report.md 2>said").wait(300) == 1
    assert re.match(r"llvm-triage: \w+ is not installed. A runner's", (tmp_path / "said").read_text())


def test_the_shipped_settings_load():
    assert load_runner_settings(DEPLOY / "runner.toml").limits.memory_megabytes == 8192


def test_the_check_names_what_is_wrong(configure, tmp_path, monkeypatch):
    assert all(check.ok for check in check_machine(configure()))
    monkeypatch.setenv("HOME", "/usr/local/home")
    gpu = {"target": "gfx90a", "devices": [tmp_path / "absent"]}
    settings = configure(toolchains={"mine": tmp_path}, toolchain_command=["no-such-program"], gpus=[gpu])
    failed = [check.name for check in check_machine(settings) if not check.ok]
    assert failed == ["home folder", "toolchains", "programs", "GPUs"]


def test_gpus_and_their_devices_are_read_from_the_drivers_files(tmp_path):
    nodes = {"0": "gfx_target_version 0\n", "1": "gfx_target_version 90010\ndrm_render_minor 129\n"}
    for name, text in nodes.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "properties").write_text(text)
    (tmp_path / "1/information").write_text("GPU UUID: \t GPU-ab12\nDevice Minor: \t 3\n")
    found = [*amd_gpus(tmp_path), *nvidia_gpus(tmp_path, "GPU-ab12, 8.0, NVIDIA A100\n")]
    assert [(gpu.target, [path.name for path in gpu.devices]) for gpu in found] == [
        ("gfx90a", ["kfd", "renderD129"]),
        ("sm_80", ["nvidia3", "nvidiactl", "nvidia-uvm"]),
    ]


def test_nvidias_memory_module_is_loaded_before_a_sandbox_needs_its_device(tmp_path, monkeypatch):
    for name in ("nvidia-smi", "nvidia-modprobe"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$1" >>{tmp_path}/calls\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("bot.runner.gpus._NVIDIA_MEMORY", tmp_path / "nvidia-uvm")
    find_gpus(RunnerSettings())
    assert (tmp_path / "calls").read_text().split()[0] == "--unified-memory"


@pytest.mark.parametrize(
    ("reported", "chosen"), [("gfx90a", "gfx90a"), ("gfx942", "gfx906"), ("sm_80", None)]
)
def test_the_reported_gpu_is_chosen_or_else_one_of_its_vendor(configure, reported, chosen):
    settings = configure(gpus=[{"target": target, "devices": []} for target in ("gfx906", "gfx90a")])
    plan = plan_for(f"Wrong result on {reported}", fence("__global__ void k() {}\nint main() {}", "cuda"))
    assert getattr(choose_gpu(plan.hardware, settings), "target", None) == chosen


def test_the_documented_defaults_are_the_defaults(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    (tmp_path / "a.toml").write_text(
        re.search(r"### Runner\n.*?```toml\n(.*?)```", (ROOT / "docs/settings.md").read_text(), re.S)[1]
    )
    assert load_runner_settings(tmp_path / "a.toml") == RunnerSettings()


def test_the_log_gives_actions_no_command():
    logged = InertFormatter().format(logging.makeLogRecord({"msg": "a\n:::error::b ###[error]c"}))
    assert ("::" in logged, "##[" in logged, "error" in logged) == (False, False, True)
