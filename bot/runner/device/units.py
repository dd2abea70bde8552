"""The source files with device code that a build compiled, from its recorded calls."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from bot.runner.build import Call

Model = Literal["cuda", "hip", "openmp", "direct"]

_SOURCE = re.compile(r"[^-].*\.(c|cc|cpp|cxx|C|cu|hip|cl|ll|bc|i|ii|mir|[fF](?:90|95|03|08)?)")
_VALUE_FOLLOWS = re.compile(r"-(mllvm|Xclang|Xflang|Xarch_\w+|include|isystem|I|D|U|target)")
_DROPPED_WITH_VALUE = re.compile(r"-(o|x|MF|MT|MQ|L|l|Xlinker|Xoffload-linker|Xopenmp-target\S*)")
_DROPPED = re.compile(
    r"""-(c|S|E|M\w*|o.+|x(?!86).+|[lL].+|Wl,.*|Werror.*|emit-llvm|shared|fsyntax-only|f(offload-)?lto.*|fgpu-rdc|g\d?
      | -?filetype=.* | -?save-temps.* | -hip-link | -(cuda|offload)-(device|host)-only | -genco
      | (-offload-arch|-cuda-gpu-arch|fopenmp-targets)=.* | march=(gfx|sm_).*)
      | [^-].*\.(o|a|so)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class TranslationUnit:
    """One source file that holds device code."""

    call: Call
    source: str
    model: Model
    flags: tuple[str, ...]


def find_units(calls: Iterable[Call]) -> list[TranslationUnit]:
    units = {}
    for call in calls:
        if call.tool not in ("clang", "clang++", "flang", "flang-new", "llc") or "-cc1" in call.arguments:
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
    if call.tool == "llc" or re.search(r"(?<!\S)--?target[= ](amdgcn|amdgpu|nvptx)", line):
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
