"""The files and flags in a Compiler Explorer state. Any key may be absent."""

import re
import shlex
from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field

from bot.model.facts import Source
from bot.planning.recipes.languages import SUFFIXES, language_of

_LANGUAGES = {"openclc": "opencl", "objc": "objective-c", "objc++": "objective-c++", "llvm_mir": "mir"}
_LLVM_COMPILER = re.compile(r"clang|llc|opt|flang|^ir|^hip|^cl(?:trunk|\d)|mlir")
_TOOLS = {"mlir-opt": r"mliropt", "mlir-translate": r"mlirtranslate", "opt": r"opt", "llc": r"(?:mir)?llc"}
# A cross compiler's id begins with its target, which is in none of the options.
_TARGETS = {
    "armv8": "aarch64-linux-gnu",
    "armv7": "arm-linux-gnueabihf",
    "rv64": "riscv64-linux-gnu",
    "rv32": "riscv32-linux-gnu",
    "ppc64le": "powerpc64le-linux-gnu",
    "ppc64": "powerpc64-linux-gnu",
    **{name: f"{name}-linux-gnu" for name in ("mips64el", "mips64", "mipsel", "mips", "loongarch64")},
    **{name: name for name in ("wasm32", "hexagon", "bpf")},
}
# The options that the site's configuration gives its CUDA and HIP compilers, and the GPU of each.
_DEVICE_COMPILERS = {
    r"hipclang": ("-O3 --cuda-device-only -include hip/hip_runtime.h", None),
    r"hiptrunk": ("--cuda-device-only", "gfx908"),
    r"cuclang7": ("--cuda-device-only", "sm_70"),
    r"cuclang(?:[89]|1[01])": ("--cuda-device-only", "sm_75"),
    r"cuclang": ("--cuda-device-only", "sm_90"),
    r"cltrunk": ("--cuda-device-only", "sm_120a"),
}


class _Override(BaseModel):
    name: str = ""
    value: Any = None


class _Compiler(BaseModel):
    id: str | None = None
    options: str | None = None
    overrides: list[_Override] | None = None

    @property
    def tool(self) -> str:
        return next((tool for tool, start in _TOOLS.items() if re.match(start, self.id or "")), "clang")

    def all_options(self) -> str:
        """The user's own options come last, so that they override those of the compiler's id."""
        named = (target for start, target in _TARGETS.items() if re.match(f"c?{start}", self.id or ""))
        flags = [f"--target={target}" for target in islice(named, 1)]
        flags += self._device_flags()
        spellings = {"arch": "--target=", "stdver": "-std=", "stdlib": "-stdlib="}
        if self.tool != "clang":
            flags, spellings = [], {"arch": "-march="}
        for one in self.overrides or ():
            if one.name in spellings and isinstance(one.value, str):
                flags.append(spellings[one.name] + one.value)
        return f"{shlex.join(flags)} {self.options or ''}".strip()

    def _device_flags(self) -> list[str]:
        known = (one for start, one in _DEVICE_COMPILERS.items() if re.match(start, self.id or ""))
        flags, gpu = next(known, ("", None))
        names_a_gpu = re.search(r"--(?:offload|cuda-gpu)-arch=", self.options or "")
        return [*flags.split(), *([f"--offload-arch={gpu}"] if gpu and not names_a_gpu else [])]


class _Executor(BaseModel):
    compiler: _Compiler = _Compiler()


class _Pane(BaseModel):
    compilers: list[_Compiler] = []
    executors: list[_Executor] = []

    def all_compilers(self) -> Iterator[_Compiler]:
        yield from self.compilers
        yield from (executor.compiler for executor in self.executors)


class _Session(_Pane):
    language: str | None = None
    source: str = ""
    filename: str | None = None
    conformanceview: _Pane | bool | None = None

    def all_compilers(self) -> Iterator[_Compiler]:
        yield from super().all_compilers()
        if isinstance(self.conformanceview, _Pane):
            yield from self.conformanceview.all_compilers()


class _TreeFile(BaseModel):
    filename: str = ""
    content: str = ""
    included: bool = Field(True, alias="isIncluded")


class _Tree(_Pane):
    files: list[_TreeFile] = []


class _State(BaseModel):
    sessions: list[_Session] = []
    trees: list[_Tree] = []


def read_state(data: Any) -> tuple[list[Source], str, str]:
    """The sources, the tool (`clang` for any compiler, or `opt`, `llc` or one of MLIR's) and its options.

    Raises ValueError if the data is not such a state.
    """
    state = _State.model_validate(data)
    pane: _Pane
    if state.trees:
        pane = state.trees[0]
        files = [file for file in state.trees[0].files if file.included and file.filename]
        sources = [
            Source(text=one.content, name=one.filename, language=language_of(one.filename)) for one in files
        ]
    elif state.sessions:
        pane = session = next((one for one in state.sessions if any(one.all_compilers())), state.sessions[0])
        language = _LANGUAGES.get(session.language or "", session.language or "c++")
        sources = [Source(text=session.source, language=language)] if language in SUFFIXES else []
    else:
        return [], "clang", ""
    compilers = list(pane.all_compilers())
    chosen = min(compilers, key=lambda one: not _LLVM_COMPILER.search(one.id or ""), default=_Compiler())
    if (chosen.id or "").startswith("hip"):  # the site files HIP under CUDA
        sources = [
            one.model_copy(update={"language": "hip"}) if one.language == "cuda" else one for one in sources
        ]
    tool = chosen.tool
    if tool == "clang" and sources:
        tool = {"mlir": "mlir-opt", "mir": "llc"}.get(sources[0].language or "", tool)
    return sources, tool, chosen.all_options()
