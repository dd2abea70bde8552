"""Compiling each side's device code, with the SDK where it suits every side and with the shim otherwise."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.llvm.processors import vendor_of
from bot.model.plan import Plan, Step, Vendor
from bot.model.result import KernelFigures
from bot.runner.build import STATE, Build
from bot.runner.checks.observation import Observation
from bot.runner.checks.observing import combine, observe, read_step
from bot.runner.device.amdgpu import read_amdgpu
from bot.runner.device.assembly import essence
from bot.runner.device.commands import ASSEMBLY, Recipe, TranslationUnit, compile_commands, find_units
from bot.runner.device.nvptx import read_nvptx
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import JOB

_USUAL_TARGETS: dict[Vendor, str] = {"amdgpu": "gfx90a", "nvptx": "sm_80"}
_MAX_ASSEMBLY_BYTES = 128 * 1024 * 1024
_SHIM_NOTE = (
    "The SDK's headers are absent or do not suit every toolchain, so a small shim stood in for them. "
    "Its maths functions are approximations, and figures may differ from a real build's."
)
_RUNTIME_NOTE = "A toolchain lacks the OpenMP device runtime, so it was linked into neither side's kernels."


@dataclass
class DeviceCode:
    observation: Observation
    kernels: list[KernelFigures] = field(default_factory=list)
    essence: str = ""


def build_device_code(plan: Plan, sides: Sequence[Build], disclosures: list[str]) -> list[DeviceCode]:
    all_units = [_record_units(plan, side) for side in sides]
    vendor = plan.vendor or "amdgpu"
    models = {unit.model for unit in all_units[0]}
    target = plan.target or _USUAL_TARGETS[vendor]
    if models != {"direct"}:
        target = _common_target(target, vendor, sides, disclosures)
        if not plan.target:
            disclosures.append(f"The report names no GPU, so the code was compiled for {target}.")

    for native in (True, False):
        codes, notes = [], list[str]()
        for side, units in zip(sides, all_units, strict=True):
            codes.append(_build(plan, side, units, Recipe(vendor, target, native), notes))
            if native and codes[-1].observation.outcome == "error":
                break
        else:
            break
    if not native and models & {"cuda", "hip"}:
        notes.append(_SHIM_NOTE)
    if not native and "openmp" in models:
        notes.append(_RUNTIME_NOTE)
    disclosures += notes
    return codes


def _record_units(plan: Plan, side: Build) -> list[TranslationUnit]:
    side.reset(record_offload=True)
    # Linking fails on the empty objects, so the build must not stop at a failure.
    steps = [Step(command="export MAKEFLAGS=-k"), *(step for step in plan.steps if not step.measured)]
    observation = observe(side, plan.model_copy(update={"kind": "codegen"}), steps)
    units = find_units(side.calls())
    if not units:
        cause = observation.obstacle or observation.signature or "no step names a GPU target"
        raise CannotRunError(f"on {side.label}, the steps compile no device code: {cause}")
    return units


def _common_target(wanted: str, vendor: Vendor, sides: Sequence[Build], disclosures: list[str]) -> str:
    triple = "amdgcn" if vendor == "amdgpu" else "nvptx64"
    listings = (
        side.execute([f"{side.root}/bin/clang", f"--target={triple}", "--print-supported-cpus"])
        for side in sides
    )
    known = [set(re.findall(r"^\s+(gfx[0-9a-f]+|sm_\d+a?)$", one.output, re.MULTILINE)) for one in listings]
    common = set.intersection(*known)
    if not common:
        raise CannotRunError(f"a toolchain was built without the {vendor.upper()} back end")
    if wanted in common:
        return wanted
    target = _nearest(wanted, common)
    disclosures.append(f"Not every toolchain knows {wanted}, so the code was compiled for {target}.")
    return target


def _nearest(wanted: str, known: set[str]) -> str:
    def rank(target: str) -> int:
        if vendor_of(target) == "amdgpu":
            return int(re.sub(r"[^0-9a-f]", "", target[3:]) or "0", 16)
        return int(re.sub(r"\D", "", target) or 0)

    # gfx90c is an integrated GPU, and no stand-in for the data-centre ones that follow it.
    ordered = sorted(known - {"gfx90c"}, key=lambda target: (rank(target), -len(target)))
    return next((target for target in reversed(ordered) if rank(target) <= rank(wanted)), ordered[0])


def _build(
    plan: Plan, side: Build, units: Sequence[TranslationUnit], recipe: Recipe, notes: list[str]
) -> DeviceCode:
    seen, kernels, essences = [], list[KernelFigures](), []
    may_hang = plan.kind == "hang" and not plan.needs_gpu
    for unit in units:
        commands = " && ".join(map(shlex.join, compile_commands(unit, recipe, side)))
        script = f"cd {shlex.quote(unit.call.folder)} && {commands}"
        finished = side.execute(
            ["bash", "-c", script], side.bench.settings.limits.hang_seconds if may_hang else None
        )
        call = replace(unit.call, status=str(finished.status))
        seen.append(read_step(side, Step(command=commands), finished, [call], may_hang=may_hang))
        if not finished.ok:
            break
        assembly = side.read(ASSEMBLY.removeprefix(f"{JOB}/"), _MAX_ASSEMBLY_BYTES)
        essences.append(essence(assembly))
        if target := re.search(r"^\.target (sm_\w+)", assembly, re.MULTILINE):
            kernels += read_nvptx(assembly, _assemble(side, target[1], notes))
        else:
            kernels += read_amdgpu(assembly)
    return DeviceCode(combine(side, seen), _numbered(kernels), "\n".join(essences))


def _assemble(side: Build, target: str, notes: list[str]) -> str:
    known = set(re.findall(r"'(sm_\d+a?)'", side.execute(["ptxas", "--help"]).stdout))
    if not known:
        notes.append("This runner has no ptxas, so registers, spills and code size are unknown.")
        return ""
    if target not in known:
        wanted, target = target, _nearest(target, known)
        notes.append(f"This runner's ptxas refuses {wanted}, so the PTX was assembled for {target}.")
    ptxas = f"ptxas -v -arch={target} {ASSEMBLY} -o {STATE}/device.cubin"
    # With -c, calls into other files are allowed, but registers are allotted more cautiously.
    for script in (ptxas, f"{ptxas} -c"):
        finished = side.execute(["bash", "-c", f"{script} 2>&1 && size -A {STATE}/device.cubin"])
        if "registers" in finished.stdout and "fatal" not in finished.stdout:
            return finished.stdout
    if not finished.ok:
        notes.append(
            f"On {side.label}, ptxas failed, so registers and spills are unknown: {finished.trouble}"
        )
    return ""


def _numbered(kernels: Sequence[KernelFigures]) -> list[KernelFigures]:
    """Overloads, and static kernels of different files, share a name."""
    count = Counter[str]()
    distinct = []
    for kernel in kernels:
        count[kernel.name] += 1
        suffix = f" ({count[kernel.name]})" if count[kernel.name] > 1 else ""
        distinct.append(kernel.model_copy(update={"name": kernel.name[:190] + suffix}))
    return distinct
