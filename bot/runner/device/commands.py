"""From a recorded call of the compiler to commands that write its device code as assembly."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from bot.model.plan import Vendor
from bot.runner.build import STATE, Build, Call

ASSEMBLY = f"{STATE}/device.s"
_IR = f"{STATE}/device.ll"
_SHIM = "/triage/shim"
_TRIPLES = {"amdgpu": "amdgcn-amd-amdhsa", "nvptx": "nvptx64-nvidia-cuda"}

Model = Literal["cuda", "hip", "openmp", "direct"]

_SOURCE = re.compile(r"[^-].*\.(c|cc|cpp|cxx|C|cu|hip|cl|ll|bc|i|ii|mir)")
_VALUE_FOLLOWS = re.compile(r"-(mllvm|Xclang|Xarch_\w+|include|isystem|I|D|U|target)")
_DROPPED_WITH_VALUE = re.compile(r"-(o|x|MF|MT|MQ|L|l|Xlinker|Xoffload-linker|Xopenmp-target\S*)")
_DROPPED = re.compile(
    r"""-(c|S|E|M\w*|o.+|x.+|[lL].+|Wl,.*|Werror.*|emit-llvm|shared|fsyntax-only|f(offload-)?lto.*|fgpu-rdc|g\d?
      | -?filetype=.* | -?save-temps.* | -hip-link | -(cuda|offload)-(device|host)-only | -genco
      | (-offload-arch|-cuda-gpu-arch|fopenmp-targets)=.*)
      | [^-].*\.(o|a|so)""",
    re.VERBOSE,
)
# The oldest PTX that knows each architecture. Without an SDK, clang would ask for one that is too old.
_PTX_VERSIONS = ((110, 90), (103, 88), (100, 86), (89, 78), (87, 74), (86, 71), (0, 70))
_PTX_EXCEPTIONS = {"sm_90a": 80, "sm_120": 87, "sm_120a": 87, "sm_121": 88, "sm_121a": 88}


@dataclass(frozen=True)
class TranslationUnit:
    """One source file that holds device code."""

    call: Call
    source: str
    model: Model
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    """How the device code is compiled. Both sides always get the same."""

    vendor: Vendor
    target: str
    native: bool  # with the SDK's headers and the toolchain's device runtime, rather than the shim


def find_units(calls: Iterable[Call]) -> list[TranslationUnit]:
    units = {}
    for call in calls:
        if call.tool not in ("clang", "clang++", "llc") or "-cc1" in call.arguments:
            continue
        flags, sources = _split(call.arguments)
        for source, language in sources or ([(f"{call.record}.input", "")] if call.tool == "llc" else []):
            if model := _model(call, source, language):
                units[call.folder, source] = TranslationUnit(call, source, model, flags)
    return list(units.values())


def _split(arguments: Iterable[str]) -> tuple[tuple[str, ...], list[tuple[str, str]]]:
    flags, sources, language = [], [], ""
    rest = iter(arguments)
    for argument in rest:
        if argument.startswith("-x") and not argument.startswith("-x86"):
            language = argument[2:] or next(rest, "")
        elif _DROPPED_WITH_VALUE.fullmatch(argument):
            next(rest, None)
        elif _VALUE_FOLLOWS.fullmatch(argument):
            flags += [argument, next(rest, "")]
        elif _SOURCE.fullmatch(argument):
            sources.append((argument, language))
        elif argument != "-" and not _DROPPED.fullmatch(argument):
            flags.append(argument)
    return tuple(flags), sources


def _model(call: Call, source: str, language: str) -> Model | None:
    line = " ".join(call.arguments)
    if call.tool == "llc" or re.search(r"(?<!\S)--?target[= ](amdgcn|nvptx)", line):
        return "direct"
    if language == "hip" or source.endswith(".hip"):
        return "hip"
    if language == "cuda" or source.endswith(".cu"):
        return "hip" if "--offload-arch=gfx" in line else "cuda"
    if re.search(r"-fopenmp-targets=(amdgcn|nvptx)", line) or (
        "-fopenmp" in line and "--offload-arch" in line
    ):
        return "openmp"
    return None


def compile_commands(unit: TranslationUnit, recipe: Recipe, side: Build) -> Iterator[list[str]]:
    start = [f"{side.root}/bin/{unit.call.tool}", *unit.flags]
    if unit.call.tool == "llc":
        yield [*start, unit.source, "-o", ASSEMBLY]
    elif unit.model == "direct":
        yield [*start, *([] if recipe.native else ["-nogpulib"]), "-S", unit.source, "-o", ASSEMBLY]
    elif unit.model == "openmp":
        yield from _openmp(unit, recipe, side, start)
    else:
        headers = _sdk(unit.model, side) if recipe.native else _shim(recipe)
        device = [f"--offload-arch={recipe.target}", "--cuda-device-only", "-S"]
        # Releases differ in their default, and SDKs' own drivers override it.
        standard = [] if any(re.match("--?std", flag) for flag in unit.flags) else ["-std=c++17"]
        yield [*start, *standard, *headers, *device, "-x", unit.model, unit.source, "-o", ASSEMBLY]


def _sdk(model: Model, side: Build) -> list[str]:
    settings = side.bench.settings
    if model == "cuda":
        return [f"--cuda-path={settings.cuda}"]
    return [f"--rocm-path={settings.rocm}"] if settings.rocm.is_dir() else []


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


def _openmp(unit: TranslationUnit, recipe: Recipe, side: Build, start: list[str]) -> Iterator[list[str]]:
    """OpenMP makes its device code at link time, so the two halves of that are done here."""
    runtime = _device_runtime(side.toolchain.folder, recipe)
    linked = (
        ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", f"{side.root}/{runtime}"] if recipe.native else []
    )
    device = [f"--offload-arch={recipe.target}", "--offload-device-only", "-nogpulib", "-S", "-emit-llvm"]
    yield [*start, *device, *linked, "-idirafter", _SHIM, unit.source, "-o", _IR]
    processor = f"-mcpu={recipe.target}" if recipe.vendor == "amdgpu" else f"-march={recipe.target}"
    level = [flag for flag in unit.flags if re.fullmatch(r"-O\w*", flag)]
    backend = [
        part
        for flag, value in zip(unit.flags, unit.flags[1:], strict=False)
        if flag == "-mllvm"
        for part in (flag, value)
    ]
    target = [f"--target={_TRIPLES[recipe.vendor]}", processor, "-nogpulib", *_ptx_version(recipe)]
    yield [start[0], *target, *level, *backend, "-S", _IR, "-o", ASSEMBLY]


def _device_runtime(toolchain: Path, recipe: Recipe) -> PurePosixPath:
    for_all_processors = f"lib/{_TRIPLES[recipe.vendor]}/libomptarget-{recipe.vendor}.bc"
    names = (f"lib/libomptarget-{recipe.vendor}-{recipe.target}.bc", f"lib/libomptarget-{recipe.vendor}.bc")
    return PurePosixPath(next((name for name in names if (toolchain / name).exists()), for_all_processors))
