"""Each wall of the sandbox, tried against files and servers that the test made."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import psutil
import pytest

from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import Sandbox
from bot.runner.sandbox.folders import list_names, read_text, scratch_folder
from tests.support.reruns import fence, wrapped_toolchain

SOURCE = fence("int x;", "c")


@pytest.fixture
def inside(configure, tmp_path):
    def run(script, seconds=60, mounts=None, devices=(), settings=None, **limits):
        folder = tmp_path / "job"
        folder.mkdir(exist_ok=True)
        sandbox = Sandbox(folder, settings or configure(limits=limits), mounts or {}, devices)
        sandbox.prepare()
        return sandbox.run(["bash", "-c", script], seconds)

    return run


def test_there_is_no_network(inside):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"echo hello >/dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert "Connection refused" in inside(script).stderr
        subprocess.run(["bash", "-c", script], check=True)


def test_the_environment_is_clean(inside, monkeypatch):
    monkeypatch.setenv("ACTIONS_RUNTIME_TOKEN", "made-up-secret")
    finished = inside("env; cat /proc/*/environ")
    assert "HOME=/tmp" in finished.stdout
    assert "made-up-secret" not in finished.stdout


def test_the_home_folder_is_absent(inside, monkeypatch, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / ".credentials").write_text("made-up-secret")
    monkeypatch.setenv("HOME", str(home))
    finished = inside(f"ls /; cat {home}/.credentials")
    assert "No such file" in finished.stderr
    assert not {"home", "root", "run", "var"} & set(finished.stdout.split())


def test_steps_are_not_root_and_have_no_capabilities(inside):
    finished = inside("id -u; grep -E 'CapEff|NoNewPrivs' /proc/self/status")
    user, _, capabilities, _, locked = finished.stdout.split()
    assert (user != "0", int(capabilities, 16), locked) == (True, 0, "1")


def test_steps_cannot_make_a_user_namespace(inside):
    assert "unshare failed" in inside("unshare --user true").stderr


def test_the_owners_files_in_usr_are_hidden_unless_they_are_named(inside, configure, monkeypatch):
    monkeypatch.setattr("bot.runner.sandbox.bubblewrap._HIDDEN", [Path("/usr/share")])
    settings = configure(read_only=["/usr/share/doc"])
    finished = inside("ls /usr/share; ls /usr/share/doc | grep -c ^bash$; : >/usr/share/a", settings=settings)
    assert finished.stdout.split() == ["doc", "1"]
    assert "Read-only file system" in finished.stderr


def test_local_settings_and_sources_are_hidden(inside):
    assert inside("find /usr/src /usr/local/etc /usr/local/src -mindepth 1").stdout == ""


@pytest.mark.parametrize("setting", ["read_only", "cuda", "rocm"])
def test_a_folder_under_tmp_can_be_read(inside, configure, setting):
    with tempfile.TemporaryDirectory(dir="/tmp") as above:
        (folder := Path(above, "sdk")).mkdir()
        (folder / "version").write_text("6.4")
        Path(above, "neighbour").touch()
        settings = configure(**{setting: [folder] if setting == "read_only" else folder})
        finished = inside(f"ls {above}; cat {folder}/version; : >/tmp/a; : >{folder}/a", settings=settings)
    assert finished.stdout == "sdk\n6.4"
    assert finished.stderr.endswith("sdk/a: Read-only file system\n") and finished.stderr.count("\n") == 1


@pytest.mark.parametrize("folder", ["/", "/tmp", "/tmp/a/..", "/dev/shm/sdk", "/job"])
def test_a_folder_that_cannot_be_mounted_is_refused_by_name(configure, folder):
    with pytest.raises(ValueError, match=r"(?s)read_only.*of its own"):
        configure(read_only=[folder])


def test_only_a_killed_jobs_scratch_folder_is_cleared_away(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    job = """from bot.runner.sandbox.folders import scratch_folder
with scratch_folder() as folder:
    (folder / "big").touch(), print(flush=True), input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", job], env={"TMPDIR": str(tmp_path)}, **pipes) as process:
        process.stdout.readline()
        (used,) = tmp_path.iterdir()
        others = {shutil.copytree(used, tmp_path / "llvm-triage-copy"), tmp_path / "llvm-triage-bot"}
        (tmp_path / "llvm-triage-bot").mkdir()
        with scratch_folder():
            assert list(used.rglob("big"))
        process.kill()
    with scratch_folder():
        assert not used.exists()
    assert set(tmp_path.iterdir()) == others


def test_only_the_jobs_folder_is_writable(inside, tmp_path):
    toolchain = wrapped_toolchain(tmp_path / "toolchain")
    toolchain.chmod(0o777)
    finished = inside("touch /toolchain/new /new /dev/new /job/new", mounts={"/toolchain": toolchain})
    assert finished.stderr.count("Read-only file system") == 3
    assert not (toolchain / "new").exists()
    assert (tmp_path / "job/new").exists()


def test_only_the_named_devices_appear(inside):
    # Not in /tmp, which the sandbox has one of its own of.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        ours, other = Path(folder, "renderD128"), Path(folder, "renderD129")
        ours.touch(), other.touch()
        assert inside(f"ls {folder}", devices=[ours]).stdout.split() == ["renderD128"]


@pytest.mark.parametrize(
    ("script", "limits", "breach"),
    [
        ("yes", {"output_megabytes": 1}, "output limit"),
        ("for n in 1 2 3 4; do (x=$(yes | head -c 20M); sleep 60; :) & done; wait",
         {"memory_megabytes": 64}, "memory limit"),
        ("for n in {1..70}; do sleep 60 & done; wait", {"processes": 64}, "64 processes"),
        ("for n in 1 2 3; do yes | head -c 1M >/tmp/$n; done", {"disk_megabytes": 2}, "disk limit"),
        ("exec 3>/tmp/a; rm /tmp/a; yes | head -c 3M >&3; sleep 60", {"disk_megabytes": 2}, "disk limit"),
    ],
)  # fmt: skip
def test_limits(inside, script, limits, breach):
    assert breach in inside(script, **limits).breach


@pytest.mark.parametrize(("ending", "timed_out"), [("", False), ("sleep 600", True)])
def test_nothing_is_left_running(inside, ending, timed_out):
    mark = f"left-{uuid.uuid4()}"
    script = f"setsid bash -c 'trap \"\" TERM HUP; : >/tmp/up; exec -a {mark} sleep 600' &"
    script += f" until [ -e /tmp/up ]; do sleep 0.01; done; {ending}"
    assert inside(script, seconds=1 if timed_out else 60).timed_out == timed_out
    assert not [
        one for one in psutil.process_iter(["cmdline"]) if mark in " ".join(one.info["cmdline"] or ())
    ]


def test_result_files_are_read_without_following_links(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret").write_text("made-up-secret")
    job = tmp_path / "job"
    job.mkdir()
    (job / "file").symlink_to(tmp_path / "outside/secret")
    (job / "folder").symlink_to(tmp_path / "outside")
    os.mkfifo(job / "pipe")
    (job / "plain").write_text("figures")
    assert [read_text(job, name) for name in ("file", "folder/secret", "pipe", "plain")] == [
        "",
        "",
        "",
        "figures",
    ]
    assert list_names(job, "folder") == []


def test_a_limit_of_ours_is_never_a_reproduction(reproduce, configure):
    source = "int table[] = {[0 ... 40000000] = 1};"
    settings = configure(limits={"memory_megabytes": 100})
    result = reproduce("clang crashes", fence(source, "c"), settings, bad="22")
    assert (result.verdict, result.reason) == ("cannot_run", "on 22, it reached the memory limit of 100 MB")


@pytest.mark.parametrize("limit", ["step_seconds", "job_seconds"])
def test_a_time_limit_is_no_hang(reproduce, configure, limit):
    settings = configure(limits={limit: 0.5})
    result = reproduce("clang crashes", SOURCE, settings, bad="22", script="sleep 600")
    assert result.verdict == "cannot_run"
    assert "time limit" in result.reason


def test_steps_cannot_flood_the_runner_with_records(reproduce):
    script = "truncate -s 1M /job/state/calls/{1..100}"
    result = reproduce("clang crashes", SOURCE, bad="22", script=script)
    assert (result.verdict, "more calls" in result.reason) == ("cannot_run", True)


@pytest.mark.parametrize(
    "bwrap", [None, "#!/bin/sh\necho 'No permissions to create a namespace' >&2; exit 1"]
)
def test_no_sandbox_means_no_run(reproduce, configure, monkeypatch, tmp_path, bwrap):
    settings, programs = configure(), tmp_path / "programs"
    programs.mkdir()
    for name in ("chown", "chmod", "rm"):
        (programs / name).symlink_to(f"/bin/{name}")
    if bwrap:
        (programs / "bwrap").write_text(bwrap)
        (programs / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    result = reproduce("clang crashes", SOURCE, settings, bad="22", script=f": >{tmp_path}/ran")
    assert result.verdict == "cannot_run"
    assert "nothing runs without" in result.reason
    assert not (tmp_path / "ran").exists()


def test_no_step_turns_offloading_off_or_hides_the_toolchain_from_the_next(reproduce):
    script = (
        "export OMP_TARGET_OFFLOAD=DISABLED PATH=/usr/bin:/bin\nclang -c a.c\necho is $OMP_TARGET_OFFLOAD"
    )
    (run,) = reproduce("Fails to compile", SOURCE, bad="22", script=script).runs
    assert (run.outcome, run.log.splitlines()[-1]) == ("ok", "is MANDATORY")


def test_clang_out_of_memory_is_no_crash_despite_its_stack_dump(reproduce):
    source = fence("int table[] = {[0 ... 400000000] = 1};", "c")
    result = reproduce("clang crashes", source, bad="22", script="(ulimit -v 700000; clang -c repro.c)")
    assert (result.verdict, result.runs[0].outcome) == ("cannot_run", "error")
    assert "ran out of memory" in result.reason


def test_many_small_files_do_not_blind_the_disk_limit(inside, tmp_path):
    script = "cd /job; mkdir many; seq 30000 | (cd many; xargs touch); sleep 1;"
    script += " for n in {1..400}; do head -c 1M /dev/zero >big$n; sleep 0.002; done"
    assert "disk limit" in inside(script, disk_megabytes=50).breach
    assert len(list((tmp_path / "job").glob("big*"))) < 150


def test_memory_that_forked_processes_share_counts_once(inside):
    script = "x=$(yes | head -c 20M); for n in {1..12}; do (sleep 1; :) & done; wait"
    assert inside(script, memory_megabytes=150).ok


@pytest.mark.parametrize(
    "meddling",
    [
        "_started=$EPOCHREALTIME",
        'trap - EXIT; echo "1.0 1.001" | tee /job/state/clock /proc/$$/fd/* || true',
        'for fd in {0..20}; do echo "1.0 1.001" >&$fd || true; done',
    ],
)
def test_a_step_cannot_shorten_its_own_time(build, meddling):
    assert build(19).run_step(f"sleep 0.3; {meddling}", repeatable=True).seconds >= 0.3


def test_an_absent_device_file_is_named(inside, tmp_path):
    with pytest.raises(CannotRunError, match=r"nvidia-uvm is missing; load its driver"):
        inside("true", devices=[tmp_path / "nvidia-uvm"])


def test_what_gpu_software_keeps_outside_its_sdk_is_mounted(configure, tmp_path, monkeypatch):
    sandbox = Sandbox(tmp_path, configure())
    with monkeypatch.context() as patch:
        patch.setattr(Path, "exists", lambda _: True)
        mounts = sandbox._files()
    assert {"/opt/amdgpu", "/opt/nvidia", "/etc/OpenCL"} <= set(mounts)
