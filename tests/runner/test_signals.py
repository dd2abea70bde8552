"""Both programs give the verdict before their searches, and keep it when they are stopped."""

import json
import os
import signal
import subprocess
import sys

import pytest

from bot.model.formats import encode_plan
from tests.support.needs import need_program
from tests.support.reruns import fence, plan_for, release

BODY = fence("#if __clang_major__ >= 19\n#error gone\n#endif\nint x;", "c")
TITLE = "Valid code fails to compile"
# The bisection between 14 and 22 clears 15, and then waits at 19.
SCRIPT = "if clang --version | grep -q 'version 19'; then sleep 600; fi\nclang -c repro.c"


@pytest.fixture
def bisecting(tmp_path):
    """Starts a program, and returns it once it says that it runs the slow step."""
    need_program("bwrap")
    releases = json.dumps([str(release(number)) for number in (14, 15, 19, 22)])
    settings = f'releases = {releases}\ngpus = []\nallowed_origins = []\nupstream = "{tmp_path}/none"\n'
    settings += f'cache = "{tmp_path}/cache"\n'
    settings += "limits = {job_seconds = 120, quick_explain_seconds = 0, explain_seconds = 1}"
    (tmp_path / "triage.toml").write_text(f"[runner]\n{settings}")
    (tmp_path / "report.md").write_text(f"{TITLE}\n{BODY}")
    (tmp_path / "steps.sh").write_text(SCRIPT)
    plan = plan_for(TITLE, BODY, good="14", bad="22", bisect=True, script=SCRIPT)
    env = {"TRIAGE_CONFIG": "triage.toml", "TRIAGE_PLAN": encode_plan(plan), "TMPDIR": str(tmp_path)}

    def start(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(
            [sys.executable, "-m", *arguments], env=os.environ | env, cwd=tmp_path, **pipes
        )
        assert any("the verdict is reproduced" in line for line in process.stderr)
        assert any("running 19" in line for line in process.stderr)
        return process

    yield start
    assert not list(tmp_path.glob("llvm-triage-*"))


COMMAND = ["bot", "reproduce", "report.md", "--good=14", "--bad=22", "--bisect", "--script=steps.sh"]


def test_the_command_prints_the_verdict_at_once_and_the_rest_when_it_is_interrupted(bisecting):
    process = bisecting(*COMMAND)
    assert process.stdout.readline().startswith("**Reproduced:**")
    process.send_signal(signal.SIGINT)
    rest = process.stdout.read()
    assert "the first bad one lay after `15` and no later than `22`" in rest
    assert "its searches are incomplete" in rest
    process.communicate()
    assert process.returncode == 0


def test_json_is_still_one_line(bisecting):
    process = bisecting(*COMMAND, "--json")
    process.terminate()
    (line,) = process.communicate()[0].splitlines()
    assert json.loads(line)["verdict"] == "reproduced"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_runner_writes_the_verdict_before_its_searches(bisecting, tmp_path, number):
    process, path = bisecting("bot.runner", "--output=out"), tmp_path / "out/result.json"
    assert json.loads(path.read_text())["verdict"] == "reproduced"
    process.send_signal(number)
    assert process.communicate()[0] == "reproduced\n"
    assert json.loads(path.read_text())["notes"][0]["code"] == "searches_were_stopped"
