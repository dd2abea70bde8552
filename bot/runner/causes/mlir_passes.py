"""The MLIR pass in which `mlir-opt` or flang crashes or hangs."""

import re

from bot.model.cause import Cause
from bot.model.notes import note
from bot.runner.build import Build
from bot.runner.causes.command import SCRATCH, Invocation, bash
from bot.runner.causes.traces import Failure
from bot.runner.checks.case import Case

_FLAGS = ("--mlir-disable-threading", "--mlir-print-ir-before-all", "--mlir-print-ir-after-all")
_BANNER = re.compile(r"IR Dump (Before|After) (.+?)(?: Failed)? \(([\w-]*)[){]")
_TRACE = f"{SCRATCH}/trace"


def explain_in_mlir(case: Case, side: Build, failure: Failure) -> Cause:
    """flang's passes on MLIR belong to its front end. LLVM's stages do not apply to `mlir-opt`."""
    command, is_hang = _printing(failure.job), case.expect.kind == "hang"
    commands, seconds = (_printing(failure.call).shown(side),), case.bench.settings.limits.hang_seconds
    start = f"timeout {seconds if is_hang else 0} {command.script(side.root)} >/dev/null 2>{_TRACE}"
    banners = bash(side, f"{start} || grep -a '^// -*// IR Dump' {_TRACE} | tail -n 20000").stdout
    if is_hang and bash(side, f"find {_TRACE} -newermt '{seconds / 2:.0f} seconds ago'").stdout:
        return Cause(evidence=(note("no_pass_is_stuck"),), commands=commands)
    if not (name := running_pass(banners)):
        return Cause(evidence=(note("fails_outside_any_pass"),), commands=commands)
    evidence = (note("is_stuck_in" if is_hang else "dies_in", name=name), note("input_is_valid"))
    stage = None if failure.job.tool == "mlir-opt" else "frontend"
    return Cause(stage=stage, pass_name=name, evidence=evidence, commands=commands)


def running_pass(banners: str) -> str | None:
    """The innermost that began and did not end. A pass may run a pipeline of its own."""
    running = []
    for when, class_name, option in _BANNER.findall(banners):
        if when == "Before":
            running.append(option or class_name)
        elif running:
            running.pop()
    return running[-1] if running else None


def _printing(command: Invocation) -> Invocation:
    if command.tool == "mlir-opt":
        return command.without("|".join([*_FLAGS, "--?verify-each=.*", "--?mlir-print-ir-after-.*"])).plus(
            *_FLAGS
        )
    return command.plus(
        *(word for flag in _FLAGS if flag not in command.arguments for word in ("-mmlir", flag))
    )
