"""The builds of a pull request: its merge base in a tree that lasts, and its head in a copy of that tree."""

import importlib.util
import logging
import os
import subprocess
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.runner.control import make_control
from bot.runner.first_error import first_error
from bot.runner.git import git
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import JOB, SYSTEM_PATH, Sandbox
from bot.runner.sandbox.folders import remove
from bot.runner.sandbox.process import Bounds
from bot.runner.toolchains.cache import Cache
from bot.runner.toolchains.upstream import Upstream
from bot.settings.runner import RunnerSettings

log = logging.getLogger(__name__)

_MEGABYTES_FOR_A_COMPILER = 2048
# A hard link changes a file's ctime. Git must not write the file again for that, or all would be rebuilt.
_GIT = ("-c", "core.trustctime=false", "-c", "core.logAllRefUpdates=false")


@contextmanager
def pull_request_builds(
    base: str, head: str, targets: Collection[str], settings: RunnerSettings, deadline: float
) -> Iterator[tuple[Path, Path]]:
    """The folders of the two builds, for one job at a time. `targets` are Ninja's."""
    # Only reviewed code may write to the tree that later builds start from.
    Upstream(settings).resolve(base)
    section = Cache(settings).pulls
    with section.staging(deadline - time.monotonic()) as copy:
        warm = section.folder / "warm"
        for name in ("source", "job"):
            (warm / name).mkdir(parents=True, exist_ok=True)
        make_control(copy / "control")

        _check_out(warm / "source", base, settings, deadline)
        # CMake's cache does not survive a jump of months, or forget an option.
        (warm / "job/build/CMakeCache.txt").unlink(missing_ok=True)
        _build("base", warm, copy / "control", targets, settings, deadline)

        # The source is read-only in the sandbox, and Git replaces a file without writing into it.
        subprocess.run(["cp", "-al", warm / "source", copy], check=True)
        subprocess.run(["cp", "-a", "--reflink=auto", warm / "job", copy], check=True)
        _check_out(copy / "source", head, settings, deadline)
        _build("head", copy, copy / "control", targets, settings, deadline)
        _remove_ways_out(copy / "job")
        yield warm / "job/build", copy / "job/build"


def _check_out(source: Path, commit: str, settings: RunnerSettings, deadline: float) -> None:
    limits = settings.limits
    # A job that was killed leaves its locks.
    for lock in (*source.glob(".git/*.lock"), *source.glob(".git/refs/*.lock")):
        lock.unlink()
    # Without a ref to the last commit, Git would download and store the whole tree each time.
    refspec = f"+{commit}:refs/built"
    for arguments in (
        ("init", "--quiet", "--template="),
        (
            "fetch",
            "--quiet",
            "--depth=1",
            "--no-tags",
            "--no-write-fetch-head",
            "--",
            settings.upstream,
            refspec,
        ),
        ("checkout", "--quiet", "--force", "--detach", commit),
        ("clean", "--quiet", "-dffx"),
    ):
        bounds = Bounds(
            deadline - time.monotonic(),
            memory_megabytes=limits.memory_megabytes,
            disk_megabytes=settings.cache_megabytes,
            folder=source,
        )
        finished = git(source, bounds, *_GIT, *arguments, allow_local=True)
        if not finished.ok:
            raise CannotRunError("cannot_fetch_upstream", error=finished.trouble)
    # The sandbox's user may be another.
    subprocess.run(["chmod", "-R", "a+rX", source], check=True)


def _build(
    side: str, tree: Path, control: Path, targets: Collection[str], settings: RunnerSettings, deadline: float
) -> None:
    log.info("building %s at the %s", ", ".join(sorted(targets)), side)
    mounts = {"/source": tree / "source", "/triage": control}
    # setup.sh installs a recent CMake, since the newest LLVM needs one that the distributions lack.
    if (cmake := importlib.util.find_spec("cmake")) and cmake.origin:
        mounts["/cmake"] = Path(cmake.origin).with_name("data")
    jobs = min(len(os.sched_getaffinity(0)), settings.limits.memory_megabytes // _MEGABYTES_FOR_A_COMPILER)
    env = {"PATH": f"/cmake/bin:{SYSTEM_PATH}", "CMAKE_BUILD_PARALLEL_LEVEL": str(max(jobs, 1))}
    remove(tree / "job/tmp")
    sandbox = Sandbox(tree / "job", settings, mounts, env=env)
    sandbox.prepare()
    command = ["/triage/build-llvm.sh", *settings.cmake_options, "--tree", "/source", *sorted(targets)]
    seconds = min(deadline - time.monotonic(), settings.toolchain_seconds)
    finished = sandbox.run(["env", "-C", JOB, *command], seconds)
    if not finished.ok:
        log.warning("%s", finished.output[-4000:])
        raise CannotRunError(f"{side}_does_not_build", error=first_error(finished))
    log.info("built the %s in %.0f s", side, finished.seconds)


def _remove_ways_out(folder: Path) -> None:
    """The runner looks into this folder from outside the sandbox, so only links to a neighbour may stay."""
    subprocess.run(["chmod", "-R", "u+w,a+rX", folder], check=True)
    leads_out = ("-lname", "*/*", "-o", "-lname", "..", "-o", "!", "-type", "f,d,l")
    subprocess.run(["find", folder, "(", *leads_out, ")", "-delete"], check=True)
