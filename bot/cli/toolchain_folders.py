"""Folders as toolchains. Only the command line takes them: a comment must not choose what a runner mounts."""

from pathlib import Path

from bot.model.errors import InputError
from bot.runner.toolchains.catalog import Toolchains
from bot.runner.toolchains.probes import main_programs
from bot.settings.runner import RunnerSettings


def toolchain_folders(settings: RunnerSettings, *given: str | None) -> dict[str, Path]:
    """Those of `given` that are folders, as typed. Without a slash, a toolchain's name comes first."""
    folders = {}
    for name in filter(None, given):
        folder = Path(name)
        if "/" in name or ((folder / "bin").is_dir() and not Toolchains(settings).offers(name)):
            # The sandbox sees the whole folder, so a home folder with a bin of its own will not do.
            if not main_programs(folder):
                raise InputError(f"{name}: no folder with bin/clang, llc, opt, mlir-opt or flang")
            folders[name] = folder.resolve()
    return folders
