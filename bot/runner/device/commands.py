"""Commands that compile a recorded source file's device code without the host's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bot.model.plan import Vendor
from bot.runner.build import STATE, Build
from bot.runner.device.units import TranslationUnit

ASSEMBLY = f"{STATE}/device.s"
_IR = f"{STATE}/device.ll"
_SHIM = "/triage/shim"
_TRIPLES = {"amdgpu": "amdgcn-amd-amdhsa", "nvptx": "nvptx64-nvidia-cuda"}
# The oldest PTX that knows each architecture. Without an SDK, clang would ask for one that is too old.
_PTX_VERSIONS = ((110, 90), (103, 88), (100, 86), (89, 78), (87, 74), (86, 71), (0, 70))
_PTX_EXCEPTIONS = {"sm_90a": 80, "sm_120": 87, "sm_120a": 87, "sm_121": 88, "sm_121a": 88}


@dataclass(frozen=True)
class Recipe:
    """How the device code is compiled. All sides get the same."""

    vendor: Vendor
    target: str
    has_sdk: bool  # without one, the shim stands in for its headers
    has_runtime: bool  # OpenMP's, for the device


def compile_commands(
    unit: TranslationUnit, recipe: Recipe, side: Build, *, keep_functions: bool = False
) -> list[list[str]]:
    """Commands that write ASSEMBLY. HIP drops functions that no kernel calls, unless `keep_functions`."""
    start = [f"{side.root}/bin/{unit.call.tool}", *unit.flags]
    if unit.call.tool == "llc":
        return [[*start, unit.source, "-o", ASSEMBLY]]
    if unit.model == "direct":
        return [[*start, *([] if recipe.has_sdk else ["-nogpulib"]), "-S", unit.source, "-o", ASSEMBLY]]
    if unit.model == "openmp":
        headers = ["-idirafter", _SHIM] if unit.call.tool.startswith("clang") else []
        device = [*_offload(unit, recipe), "--offload-device-only", "-nogpulib", *headers]
        return [[*start, *device, "-S", "-emit-llvm", unit.source, "-o", _IR], _from_ir(unit, recipe, side)]
    # Releases differ in their default, and SDKs' own drivers override it.
    standard = [] if any(re.match("--?std", flag) for flag in unit.flags) else ["-std=c++17"]
    device = [f"--offload-arch={recipe.target}", "--cuda-device-only", "-S", "-x", unit.model, unit.source]
    command = [*start, *standard, *([] if recipe.has_sdk else _shim(recipe)), *device]
    if keep_functions:
        return [[*command, "-fgpu-rdc", "-emit-llvm", "-o", _IR], _from_ir(unit, recipe, side)]
    return [[*command, "-o", ASSEMBLY]]


def link_commands(units: Sequence[TranslationUnit], recipe: Recipe, side: Build) -> list[list[str]]:
    """Compile each OpenMP file, and then link. Undefined symbols are allowed only in host code."""
    objects = [f"{STATE}/device{number}.o" for number in range(len(units))]
    starts = [[f"{side.root}/bin/{unit.call.tool}", *unit.flags, *_offload(unit, recipe)] for unit in units]
    compiles = [
        [*start, "-c", unit.source, "-o", name]
        for start, unit, name in zip(starts, units, objects, strict=True)
    ]
    lenient = "-Wl,--unresolved-symbols=ignore-all"
    return [*compiles, [*starts[-1], *objects, lenient, "-o", f"{STATE}/device.out"]]


def _offload(unit: TranslationUnit, recipe: Recipe) -> list[str]:
    if unit.call.tool.startswith("flang"):
        return [f"--offload-arch={recipe.target}"]
    triple = _TRIPLES[recipe.vendor]
    return [f"-fopenmp-targets={triple}", f"-Xopenmp-target={triple}", f"-march={recipe.target}"]


def _from_ir(unit: TranslationUnit, recipe: Recipe, side: Build) -> list[str]:
    processor = f"-mcpu={recipe.target}" if recipe.vendor == "amdgpu" else f"-march={recipe.target}"
    level = [flag for flag in unit.flags if re.fullmatch(r"-O\w*", flag)]
    backend = [part for pair in pairwise(unit.flags) if pair[0] == "-mllvm" for part in pair]
    target = [f"--target={_TRIPLES[recipe.vendor]}", processor, "-nogpulib", *_ptx_version(recipe)]
    return [f"{side.root}/bin/clang", *target, *level, *backend, "-S", _IR, "-o", ASSEMBLY]


def _shim(recipe: Recipe) -> list[str]:
    return ["-nogpuinc", "-nogpulib", "-I", _SHIM, "-include", f"{_SHIM}/gpu_shim.h", *_ptx_version(recipe)]


def _ptx_version(recipe: Recipe) -> list[str]:
    if recipe.vendor != "nvptx":
        return []
    capability = int(re.sub(r"\D", "", recipe.target) or 0)
    version = _PTX_EXCEPTIONS.get(recipe.target) or next(
        v for first, v in _PTX_VERSIONS if capability >= first
    )
    return ["-Xclang", "-target-feature", "-Xclang", f"+ptx{version}"]
