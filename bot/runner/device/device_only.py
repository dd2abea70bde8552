"""Compile only the device code of the recorded sources, for builds that left none."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import PurePosixPath
from posixpath import normpath

from bot.model.notes import Note, note
from bot.model.plan import Step
from bot.model.result import KernelFigures
from bot.runner.build import STATE, Build, Call
from bot.runner.checks.case import Case
from bot.runner.checks.observation import Observation
from bot.runner.checks.steps import combine, read_step, within_limit
from bot.runner.device.amdgpu import read_amdgpu
from bot.runner.device.commands import ASSEMBLY, Recipe, compile_commands, link_commands
from bot.runner.device.images import MAX_ASSEMBLY_BYTES, Module, linked_modules
from bot.runner.device.nvptx import read_nvptx
from bot.runner.device.remarks import WRAPPER
from bot.runner.device.targets import nearest
from bot.runner.device.units import TranslationUnit
from bot.runner.first_error import first_error
from bot.runner.sandbox.bubblewrap import JOB


def compile_device_only(
    case: Case,
    side: Build,
    units: Sequence[TranslationUnit],
    recipe: Recipe,
    notes: list[Note],
    *,
    for_remarks: bool = False,
) -> tuple[Observation, list[Module]]:
    seen, modules = list[Observation](), list[Module]()
    may_hang = case.expect.type == "hang"

    def run(unit: TranslationUnit, commands: Sequence[Sequence[str]]) -> bool:
        line = " && ".join(map(shlex.join, commands))
        execute = partial(side.execute, ["bash", "-c", f"cd {shlex.quote(unit.call.folder)} && {line}"])
        finished, overrun = within_limit(case, side, line.replace(side.root, ""), execute, may_hang=may_hang)
        call = replace(unit.call, status=str(finished.status))
        seen.append(read_step(side, Step(command=line), finished, [call], overrun=overrun, may_hang=may_hang))
        return finished.ok

    to_link = [unit for unit in units if unit.model == "openmp" and recipe.has_runtime]
    if to_link:
        side.execute(["bash", "-c", f"rm -f {STATE}/nvptx/* {STATE}/remarks/*"])
        wrapper = [WRAPPER] if for_remarks else []
        *compiles, link = link_commands(to_link, recipe, side)
        pairs = zip([*to_link, to_link[-1]], [*compiles, link], strict=True)
        if not all(run(unit, [[*wrapper, *command]]) for unit, command in pairs):
            return combine(side, seen), []
        modules += linked_modules(side, [replace(to_link[0].call, status="0", arguments=tuple(link))])
    calls = side.calls()
    for unit in (unit for unit in units if unit not in to_link):
        if (own := _own_assembly(unit, calls)) and (module := read_module(side, notes, path=own)).kernels:
            modules.append(module)
            continue
        if not run(unit, compile_commands(unit, recipe, side)):
            break
        module = read_module(side, notes, counts_only=unit.model == "openmp")
        if unit.model == "hip" and not module.kernels:
            if not run(unit, compile_commands(unit, recipe, side, keep_functions=True)):
                break
            module = read_module(side, notes, counts_only=False)
        modules.append(module)
    return combine(side, seen), modules


def _own_assembly(unit: TranslationUnit, calls: Sequence[Call]) -> str | None:
    """The file into which the step itself wrote what a compilation here would."""
    call, source = unit.call, PurePosixPath(unit.source)
    is_assembly = (
        unit.model == "direct" and call.status == "0" and (call.tool == "llc" or "-S" in call.arguments)
    )
    if not is_assembly or any(
        re.match(r"-g|--?filetype=(?!asm)|-emit-llvm|-o.", one) for one in call.arguments
    ):
        return None
    named = [name for option, name in pairwise(call.arguments) if option == "-o"]
    usual = source.with_suffix(".s") if call.tool == "llc" else f"{source.stem}.s"
    path = PurePosixPath(normpath(PurePosixPath(call.folder, named[-1] if named else usual)))
    # A later call may have written the same file.
    later = [one.arguments for one in calls[calls.index(call) + 1 :]]
    is_kept = not any(PurePosixPath(word).stem == path.stem for arguments in later for word in arguments)
    return str(path) if is_kept and path.is_relative_to(f"{JOB}/work") else None


def read_module(side: Build, notes: list[Note], *, counts_only: bool = False, path: str = ASSEMBLY) -> Module:
    """Until OpenMP's runtime is linked in, a kernel's registers and memory are not those of the real one."""
    assembly = side.read(path.removeprefix(f"{JOB}/"), MAX_ASSEMBLY_BYTES)
    if target := re.search(r"^\.target (sm_\w+)", assembly, re.MULTILINE):
        kernels = read_nvptx(assembly, "" if counts_only else _assemble(side, path, target[1], notes))
    else:
        kernels = read_amdgpu(assembly)
    if counts_only:
        kernels = {symbol: _before_the_link(one) for symbol, one in kernels.items()}
    return Module(assembly, kernels)


def _before_the_link(kernel: KernelFigures) -> KernelFigures:
    """The link may still turn a generic kernel into SPMD, but never the reverse."""
    settled = {"mode", "state_machine"} if kernel.mode != "generic" else set()
    return KernelFigures(**kernel.model_dump(include={"name", "instructions", "mix", *settled}))


def _assemble(side: Build, path: str, target: str, notes: list[Note]) -> str:
    known = set(re.findall(r"'(sm_\d+[af]?)'", side.execute(["ptxas", "--help"]).stdout))
    if not known:
        notes.append(note("no_ptxas", lack=side.lacks("ptxas")))
        return ""
    if target not in known:
        wanted, target = target, nearest(target, known)
        notes.append(note("ptxas_other_target", wanted=wanted, target=target))
    ptxas = f"ptxas -v -arch={target} {shlex.quote(path)} -o {STATE}/device.cubin"
    # With -c, calls into other files and functions without a kernel are allowed.
    for script in (ptxas, f"{ptxas} -c"):
        finished = side.execute(["bash", "-c", f"{script} 2>&1 && size -A {STATE}/device.cubin"])
        if "Function properties" in finished.stdout and "fatal" not in finished.stdout:
            return finished.stdout
    if not finished.ok:
        notes.append(note("ptxas_failed", side=side.label, error=first_error(finished)))
    return ""
