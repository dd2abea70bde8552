"""Freezing a case, so that it needs no download, repository or build system."""

import base64
import hashlib
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from bot.model.expectation import as_figure
from bot.model.notes import Note, note
from bot.model.plan import Attempt, File, Plan, Sources, Step
from bot.model.suite import KeptCase
from bot.runner.build import Build
from bot.runner.causes.command import Invocation, produce
from bot.runner.causes.kernels import recorded_units, unit_route
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.device.device_code import recipe_for
from bot.runner.obstacle import CannotRunError
from bot.runner.preparation import prepare
from bot.runner.sandbox.bubblewrap import require_sandbox
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.suite.observations import FOLDER, write_whole
from bot.runner.toolchains.catalog import Toolchains
from bot.settings.runner import RunnerSettings

_KERNEL = re.compile(rb'^define [^@\n]*\b(?:amdgpu|ptx)_kernel\b|!"kernel", i32 1', re.MULTILINE)
# Old releases mark OpenMP's kernels for AMDGPU this way too, and new ones then take them for NVPTX's.
_NVVM_ANNOTATIONS = re.compile(rb"^!nvvm\.annotations = .*\n", re.MULTILINE)


def is_frozen(plan: Plan) -> bool:
    return not (plan.sources.repository or plan.sources.downloads)


def in_kept_form(case: KeptCase, settings: RunnerSettings) -> KeptCase:
    """An approved rerun is frozen by its first comparison. One that cannot be is run as it was approved."""
    plan = case.plan
    if is_frozen(plan) or (plan.sources.repository and plan.expect.kind not in ("slowdown", "codegen")):
        return case
    file = settings.cache / FOLDER / hashlib.sha256(plan.model_dump_json().encode()).hexdigest()
    try:
        kept = Plan.model_validate_json(file.read_bytes())
        if kept != plan:  # a failure is left to expire
            os.utime(file)
    except (OSError, ValueError):
        kept = plan
        with suppress(CannotRunError, OSError):
            kept = freeze(plan, settings)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, kept)
    return case.model_copy(update={"plan": kept})


def freeze(plan: Plan, settings: RunnerSettings) -> Plan:
    """Raises CannotRunError. An application becomes its kernels' IR, from the oldest build that can."""
    toolchains, notes = Toolchains(settings), list[Note]()
    with scratch_folder() as folder:
        case, _ = prepare(plan, settings, folder, toolchains, notes)
        if not plan.sources.repository:
            return case.plan.model_copy(update={"sources": Sources(files=tuple(_texts(case)))})
        require_sandbox(settings)
        if not plan.hardware.vendor:
            raise CannotRunError("only_kernels_are_kept")
        why = note("no_build_at_hand")
        for build in toolchains.at_hand():
            try:
                with case.open(BuildSpec(build.name, plan.builds.bad_flags, is_exact=True)) as side:
                    return _as_kernels(case, side)
            except CannotRunError as obstacle:
                why = note("on_side", side=build.name, what=obstacle.note)
    raise CannotRunError("application_not_frozen", why=why)


def _texts(case: Case) -> Iterator[File]:
    for path in sorted(path for path in case.bench.sources.rglob("*") if path.is_file()):
        name = str(path.relative_to(case.bench.sources))
        try:
            yield File(name=name, text=path.read_bytes().decode())
        except UnicodeDecodeError:
            raise CannotRunError("only_text_is_kept", name=name) from None


def _as_kernels(case: Case, side: Build) -> Plan:
    """Bitcode, since only that is sure to be read by later releases."""
    recipe, _ = recipe_for(case.plan.hardware, [side])
    units = recorded_units(case, side)
    if not (recipe.has_sdk and recipe.target == (case.plan.hardware.target or recipe.target)):
        raise CannotRunError("lacks_sdk_or_gpu", target=case.plan.hardware.target or recipe.target)
    files, steps, left_out, is_optimized = list[File](), list[str](), list[str](), False
    for unit in units:
        route = unit_route(side, unit, recipe)
        ir = route and (route.raw or route.built())
        if not (route and ir and route.tools.llc):
            left_out.append(PurePosixPath(unit.source).name)
            continue
        ir = _NVVM_ANNOTATIONS.sub(b"", ir) if recipe.vendor == "amdgpu" else ir
        bitcode = _KERNEL.search(ir) and produce(
            side, Invocation("opt", (side.hand_in("input.ll", ir),)), "input.bc"
        )
        if not bitcode:
            continue
        name = f"{len(files)}-{re.sub(r'[^A-Za-z0-9_]', '_', PurePosixPath(unit.source).stem)}"
        files.append(File(name=f"{name}.base64", text=base64.encodebytes(bitcode).decode()))
        opt = f" | {shlex.join(['opt', *route.tools.opt.without('-S').arguments])}" if route.raw else ""
        llc = shlex.join(["llc", *route.tools.llc.arguments, f"{name}.bc", "-o", f"{name}.s"])
        steps += [f"set -o pipefail; base64 -d {name}.base64{opt} >{name}.bc", llc]
        is_optimized |= not route.raw
    if not files:
        raise CannotRunError("no_kernel")
    limits = [note("frozen_optimized" if is_optimized else "frozen_raw", release=side.compiler.major)]
    limits += [note("frozen_without", files=", ".join(left_out))] if left_out else []
    figure = as_figure(case.expect).model_copy(update={"instead_of": None, "stands_alone": False})
    return Plan(
        sources=Sources(files=tuple(files)),
        attempts=(Attempt(origin="script", steps=tuple(Step(command=one) for one in steps), expect=figure),),
        hardware=case.plan.hardware.model_copy(update={"needs_gpu": False, "target": recipe.target}),
        departures=tuple(limits),
    )
