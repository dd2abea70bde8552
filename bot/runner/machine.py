"""Whether this machine can rerun reports, and how to mend it if not."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bot.runner.gpus import find_gpus
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import require_sandbox, visible_folders
from bot.runner.toolchains.catalog import Toolchains, named_toolchains
from bot.runner.toolchains.probes import PROGRAMS
from bot.runner.toolchains.survey import survey
from bot.settings.runner import RunnerSettings


class Requirement(NamedTuple):
    name: str
    ok: bool
    detail: str
    remedy: str


def check_machine(settings: RunnerSettings) -> list[Requirement]:
    return [
        _sandbox(settings),
        _privacy(settings),
        _toolchains(settings),
        *_abilities(settings),
        _programs(settings),
        _gpus(settings),
    ]


def _sandbox(settings: RunnerSettings) -> Requirement:
    remedy = "Install bubblewrap 0.8 or later and util-linux, and allow unprivileged user namespaces."
    try:
        require_sandbox(settings)
    except CannotRunError as obstacle:
        return Requirement("sandbox", False, str(obstacle), remedy)
    return Requirement("sandbox", True, "bubblewrap starts", remedy)


def _privacy(settings: RunnerSettings) -> Requirement:
    private = [Path.home(), *map(Path, filter(None, [os.environ.get("RUNNER_WORKSPACE")]))]
    visible = [folder.resolve() for folder in visible_folders(settings)]
    exposed = [str(path) for path in private if any(map(path.resolve().is_relative_to, visible))]
    detail = f"the sandbox can read {', '.join(exposed)}" if exposed else "hidden from the sandbox"
    return Requirement("home folder", not exposed, detail, "Keep it outside /usr and `runner.read_only`.")


def _toolchains(settings: RunnerSettings) -> Requirement:
    folders = named_toolchains(settings)
    if broken := [name for name, folder in folders.items() if not (folder / "bin").is_dir()]:
        detail = f"no bin folder in {', '.join(broken)}"
        return Requirement("toolchains", False, detail, "Correct the folders in `runner.toolchains`.")
    names = [*folders, *(["any upstream commit"] if Toolchains(settings).makes_commits else [])]
    remedy = "Run `llvm-triage toolchains install 19`, or name a folder in `runner.toolchains`."
    return Requirement("toolchains", bool(names), ", ".join(names) or "none found", remedy)


def _abilities(settings: RunnerSettings) -> Iterator[Requirement]:
    """A program that does not start fails the check. One that is absent is only mentioned."""
    for name, folder in named_toolchains(settings).items():
        if (folder / "bin").is_dir():
            found = survey(name, folder, settings)
            lacks = f"; lacks {', '.join(found.lacks)}" if found.lacks else ""
            remedy = f" (`{found.remedy}` adds some)" if found.remedy else ""
            has = f"has {', '.join(found.can) or 'nothing'}{lacks}{remedy}"
            broken = [f"{one} does not start: {found.lacks[one]}" for one in PROGRAMS if found.lacks.get(one)]
            detail = "; ".join(broken) or has
            yield Requirement(f"toolchain {name}", not broken, detail, "Remove it, and install it again.")


def _programs(settings: RunnerSettings) -> Requirement:
    wanted = ["git", "make", "cmake", *settings.toolchain_command[:1]]
    absent = [name for name in wanted if not shutil.which(name)]
    detail = f"not found: {', '.join(absent)}" if absent else ", ".join(wanted)
    return Requirement("programs", not absent, detail, "Install them, or correct `runner.toolchain_command`.")


def _gpus(settings: RunnerSettings) -> Requirement:
    gpus = find_gpus(settings)
    closed = [str(path) for gpu in gpus for path in gpu.devices if not os.access(path, os.R_OK | os.W_OK)]
    found = ", ".join(f"{gpu.name} ({gpu.target})" for gpu in gpus) or "none, so device code is only compared"
    detail = f"cannot open {', '.join(closed)}" if closed else found
    return Requirement(
        "GPUs", not closed, detail, "Load the driver, and add this user to the devices' group."
    )
