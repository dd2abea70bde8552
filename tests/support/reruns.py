"""Reports to plan and rerun, and toolchains made of a real compiler."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from bot.model.rerun_options import Options
from bot.planning.planner import make_plan
from bot.readers.github_json import report_from_json
from bot.settings.runner import RunnerSettings
from bot.triage.understand import understand
from tests.support.needs import need, need_program

INSTALLED = RunnerSettings().cache
FILED = "2024-03-01T12:00:00Z"


def fence(text, language=""):
    return f"\n```{language}\n{text.strip()}\n```\n"


def plan_for(title, body, **options):
    report = report_from_json({"number": 1, "title": title, "body": body, "created_at": FILED})
    return make_plan(report, understand(report).facts, Options(**options))


def commands(plan):
    return plan.main_attempt.commands


def release(number):
    folder = INSTALLED / f"releases/{number}"
    need((folder / "bin/clang").exists(), f"needs `llvm-triage toolchains install {number}`")
    return folder


def runner_settings(folder, *releases):
    """A runner with these releases, the installed SDKs and no GPU."""
    need_program("bwrap")
    (cache := folder / "cache").mkdir()
    for name in ("sdks", "probes"):
        (cache / name).symlink_to(INSTALLED / name)
    offline = {"upstream": str(folder / "upstream"), "allowed_origins": [], "gpus": []}
    return RunnerSettings(releases=[str(release(number)) for number in releases], cache=cache, **offline)


def finish_on_real_runner(github, run, folder, *releases, more=""):
    """Does what the workflow does with a run of the fake GitHub. Returns the artifact's folder."""
    need_program("bwrap")
    (settings := folder / "runner.toml").write_text(
        f'[runner]\nreleases = {[str(release(number)) for number in releases]}\ncache = "{folder}/cache"\n'
        f'upstream = "{folder}/upstream"\ngpus = []\nallowed_origins = []\n{more}'
    )
    env = os.environ | {"TRIAGE_PLAN": github.runs[run]["inputs"]["plan"], "TRIAGE_CONFIG": str(settings)}
    artifact = folder / "result"
    subprocess.run([sys.executable, "-m", "bot.runner", "--output", artifact], env=env, check=True)
    github.finish_run(run, archive=Path(shutil.make_archive(artifact, "zip", artifact)).read_bytes())
    return artifact


def system_clang():
    """One that every sandbox can see, for made-up toolchains to call."""
    path = Path("/usr/lib/llvm-19/bin/clang")
    need(path.exists(), "needs Debian's clang-19")
    return path


def wrapped_toolchain(folder, *flags):
    """A toolchain folder whose clang is clang 19 with more flags."""
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/clang").write_text(f'#!/bin/sh\nexec {system_clang()} {shlex.join(flags)} "$@"\n')
    for path in (folder, folder / "bin", folder / "bin/clang"):
        path.chmod(0o755)
    return folder


def git(folder, *arguments, date=FILED):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    env = {"PATH": "/usr/bin:/bin", "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    command = ["git", *identity, "-C", folder, *arguments]
    return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, files, date=FILED, message="A change"):
    """Makes the repository too, if there is none. Returns the hash."""
    if not (folder / ".git").exists():
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "--initial-branch=main")
        git(folder, "config", "uploadpack.allowFilter", "true")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", f"--message={message}", date=date)
    return git(folder, "rev-parse", "HEAD")


def nightly(folder, sha, *flags):
    """A toolchain that calls itself a build of main's commit `sha`, and is clang 19 with more flags."""
    clang = wrapped_toolchain(folder, *flags) / "bin/clang"
    banner = f"clang version 23.0.0git (https://github.com/llvm/llvm-project.git {sha})"
    clang.write_text(clang.read_text().replace("\n", f'\n[ "$1" = --version ] && exec echo "{banner}"\n', 1))
    return folder
