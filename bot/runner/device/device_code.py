"""Each side's device code, from the report's own build or else from a device-only compilation."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bot.llvm.diagnostics import same_error
from bot.llvm.processors import first_target
from bot.model.notes import Note, note
from bot.model.plan import Hardware, Step, Vendor
from bot.model.result import KernelFigures
from bot.runner.build import Build, DeviceMode, share_sdk
from bot.runner.checks.case import Case
from bot.runner.checks.observation import Observation
from bot.runner.checks.steps import observe
from bot.runner.device.assembly import essence, steady
from bot.runner.device.commands import Recipe
from bot.runner.device.device_only import compile_device_only
from bot.runner.device.images import Module, linked_modules
from bot.runner.device.remarks import read_remarks, sides_to_ask, with_remarks
from bot.runner.device.targets import common_target
from bot.runner.device.units import TranslationUnit, find_units
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.probes import probe_offload
from bot.runner.toolchains.sdks import LANGUAGES

_USUAL_TARGETS: dict[Vendor, str] = {"amdgpu": "gfx90a", "nvptx": "sm_80"}
_NO_RUNTIME = re.compile(r"no library 'libomptarget-|-lomp(?:device|target)")


@dataclass
class DeviceCode:
    observation: Observation
    kernels: list[KernelFigures] = field(default_factory=list)
    modules: Sequence[Module] = ()

    @property
    def assembly(self) -> str:
        return "\n".join(module.assembly for module in self.modules)

    @property
    def essence(self) -> str:
        return "\n".join(essence(module.assembly) for module in self.modules)


@dataclass
class _BuiltSide:
    side: Build
    observation: Observation
    units: list[TranslationUnit]
    modules: list[Module] = field(default_factory=list)
    for_remarks: bool = False

    @property
    def models(self) -> set[str]:
        return {unit.model for unit in self.units}


def recipe_for(gpu: Hardware, sides: Sequence[Build]) -> tuple[Recipe, bool]:
    """Choose one SDK and GPU for all sides. Also returns whether each side has that GPU's back end."""
    vendor = gpu.vendor or "amdgpu"
    wanted = gpu.target or _USUAL_TARGETS[vendor]
    share_sdk(sides, vendor, wanted)
    target = common_target(wanted, vendor, sides)
    for side in sides:
        side.target = target or wanted
    has_sdk = all(side.sdk for side in sides)
    return Recipe(vendor, target or wanted, has_sdk, has_runtime=has_sdk), bool(target)


def build_device_code(case: Case, sides: Sequence[Build], disclosures: list[Note]) -> list[DeviceCode]:
    """All sides are built in the same way, for the same GPU."""
    recipe, has_back_end = recipe_for(case.plan.hardware, sides)
    vendor, has_sdk = recipe.vendor, recipe.has_sdk
    case = _for_one_gpu(case, disclosures)
    built_sides = [_run_steps(case, side, "keep" if has_sdk else "record") for side in sides]

    uses_openmp = any(
        "openmp" in one.models or _NO_RUNTIME.search(one.observation.log) for one in built_sides
    )
    without_runtime = [side for side in sides if uses_openmp and not _has_runtime(side)]
    if without_runtime and has_sdk:
        recipe = replace(recipe, has_runtime=False)
        built_sides = [_run_steps(case, side, "record") for side in sides]
    models = {model for one in built_sides for model in one.models}
    if not has_back_end and models - {"direct"}:
        raise CannotRunError("no_back_end", back_end=vendor.upper())
    _finish(case, built_sides, recipe, disclosures)

    if without_runtime:
        lack = without_runtime[0].lacks("OpenMP device runtime")
        disclosures.append(note("not_linked", side=without_runtime[0].label, lack=lack))
    if models & {"cuda", "hip"} and (lacking := [side for side in sides if not side.sdk]):
        lack = lacking[0].lacks(f"usable {LANGUAGES[vendor]} SDK")
        disclosures.append(note("shim", side=lacking[0].label, lack=lack))
        for one in built_sides:
            # The error may be the shim's, and says nothing of the report.
            is_quoted = any(same_error(error, one.observation.signature) for error in case.expect.errors)
            if one.observation.outcome == "error" and one.units and not is_quoted:
                why = note("shim_failed", error=one.observation.signature, side=lacking[0].label, lack=lack)
                one.observation = replace(one.observation, obstacle=one.observation.obstacle or why)
    if models - {"direct"}:
        disclosures += _about_the_target(case.plan.hardware, built_sides, recipe)
    codes = [_device_code(one, recipe.target) for one in built_sides]
    for at in sides_to_ask(case, [code.kernels for code in codes]) if recipe.has_runtime else ():
        with suppress(CannotRunError):  # the figures stand without the remarks
            codes[at].kernels = _explained(case, sides[at], recipe, codes[at].kernels)
    return codes


def _explained(case: Case, side: Build, recipe: Recipe, kernels: list[KernelFigures]) -> list[KernelFigures]:
    side.hand_in("wants_remarks", b"")
    built = replace(_run_steps(case, side, "keep"), for_remarks=True)
    _finish(case, [built], recipe, [])
    remarks = read_remarks(side, built.units) if built.observation.outcome == "ok" else None
    return [with_remarks(kernel, remarks) for kernel in kernels] if remarks else kernels


def _for_one_gpu(case: Case, disclosures: list[Note]) -> Case:
    """A report may build the same file for a second GPU, which would overwrite the first one's code."""
    wanted = case.bench.target
    named = {step: first_target([step.command]) for step in case.steps}
    others = [step for step, one in named.items() if wanted and one and wanted not in step.command]
    if not others or wanted not in named.values() or case.plan.scripted or case.plan.sources.repository:
        return case
    left_out = "; ".join(step.command for step in others)
    disclosures.append(note("other_gpus_left_out", target=wanted, command=left_out))
    return case.with_steps([step for step in case.steps if step not in others])


def _run_steps(case: Case, side: Build, mode: DeviceMode) -> _BuiltSide:
    side.reset(device=mode)
    steps = [step for step in case.steps if not step.measured]
    if mode == "record":
        # Linking fails on the empty objects, so the build must not stop at a failure.
        steps.insert(0, Step(command="export MAKEFLAGS=-k"))
    observation = observe(side, case.with_steps(steps), keep_going=mode == "record")
    built = _BuiltSide(side, observation, find_units(side.calls()))
    if lacked := next((unit.call.tool for unit in built.units if unit.call.status == "missing"), None):
        built.observation, built.units = (
            replace(observation, outcome="error", obstacle=side.lacks(lacked)),
            [],
        )
    elif mode == "record" and built.units:
        built.observation = Observation(side.label, "ok")
    elif observation.outcome == "ok" and not built.units:
        raise CannotRunError("no_device_code", side=side.label)
    elif observation.outcome == "ok":
        built.modules = linked_modules(side, side.calls())
    return built


def _has_runtime(side: Build) -> bool:
    sdk = side.sdk
    return sdk is not None and not probe_offload(side.toolchain.folder, sdk, side.bench.settings).trouble


def _finish(case: Case, built_sides: Sequence[_BuiltSide], recipe: Recipe, disclosures: list[Note]) -> None:
    """Compile only the device code of the sources that the steps did not link into an image."""
    failed = [one for one in built_sides if one.observation.outcome != "ok"]
    # An application must build. A pasted kernel need not have a main(), or the libraries that it calls.
    repository = case.plan.sources.repository
    if any(repository or one.observation.outcome != "error" or not one.units for one in failed):
        return
    has_images = all(one.modules for one in built_sides)
    for one in built_sides:
        whole = one.observation
        if units := [unit for unit in one.units if unit.model == "direct" or not has_images]:
            one.observation, modules = compile_device_only(
                case, one.side, units, recipe, disclosures, for_remarks=one.for_remarks
            )
            one.modules = [*one.modules, *modules] if has_images else modules
        if whole.outcome == "error" and one.observation.outcome == "ok":
            disclosures.append(note("whole_build_fails", side=one.side.label, error=whole.signature))
        elif whole.outcome == "error":
            one.observation = whole


def _about_the_target(gpu: Hardware, built_sides: Sequence[_BuiltSide], recipe: Recipe) -> list[Note]:
    notes = []
    # A side that failed may have left only the code of its other commands.
    compared = built_sides if all(one.modules for one in built_sides) else []
    built = sorted({module.target for one in compared for module in one.modules} - {""})
    target = recipe.target if recipe.target in built or not built else built[0]
    if not gpu.target:
        notes.append(note("no_target_named", target=target))
    elif target != gpu.target:
        code = "target_unknown" if target == recipe.target else "steps_name_other_target"
        notes.append(note(code, wanted=gpu.target, target=target))
    sdks = {one.side.label: sdk.name for one in built_sides if (sdk := one.side.sdk)}
    if recipe.has_sdk and len(set(sdks.values())) > 1:
        notes.append(note("sdks_differ", sdks=", ".join(f"{side}: {name}" for side, name in sdks.items())))
    return notes


def _device_code(built: _BuiltSide, target: str) -> DeviceCode:
    """A build for several GPUs gives the figures of one."""
    targets = sorted({module.target for module in built.modules})
    chosen = target if target in targets else next(iter(targets), "")
    modules = [module for module in built.modules if module.target in (chosen, "")]
    return DeviceCode(
        built.observation,
        _distinct([pair for module in modules for pair in module.kernels.items()]),
        modules,
    )


def _distinct(kernels: Sequence[tuple[str, KernelFigures]]) -> list[KernelFigures]:
    """Overloads and static kernels share a name. They are numbered by symbol, so that the sides agree."""
    unique = {
        (steady(symbol), kernel.model_dump_json()): kernel.model_copy(update={"symbol": symbol})
        for symbol, kernel in kernels
    }
    count, names = Counter[str](), {}
    for key in sorted(unique, key=lambda key: key[0]):
        name = unique[key].name[:190]
        count[name] += 1
        names[key] = f"{name} ({count[name]})" if count[name] > 1 else name
    return [kernel.model_copy(update={"name": names[key]}) for key, kernel in unique.items()]
