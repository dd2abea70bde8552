"""The owner's `toolchain_command`, which builds or unpacks a commit."""

import logging
import os
from pathlib import Path

from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.process import Bounds, supervise
from bot.settings.runner import RunnerSettings

log = logging.getLogger(__name__)


def build_commit(sha: str, folder: Path, settings: RunnerSettings, seconds: float) -> None:
    log.info("making the toolchain of %s", sha)
    env = {name: value for name, value in os.environ.items() if not name.startswith("TRIAGE_")}
    seconds = min(seconds, settings.toolchain_seconds)
    bounds = Bounds(seconds, output_megabytes=256, disk_megabytes=settings.cache_megabytes, folder=folder)
    finished = supervise([*settings.toolchain_command, sha], bounds, env, folder)
    if not finished.ok:
        log.warning("%s", finished.output[-4000:])
        raise CannotRunError("toolchain_command_failed", commit=sha[:12], error=finished.trouble)
    if not (folder / "bin").is_dir():
        raise CannotRunError("toolchain_command_left_nothing", commit=sha[:12])
