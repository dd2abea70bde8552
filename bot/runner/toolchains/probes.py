"""What a toolchain can do, found by trying. Answers are kept until the toolchain or the SDK changes."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import Field

from bot.model.plan import Vendor
from bot.model.record import Record
from bot.runner.first_error import first_error
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import JOB, SYSTEM_PATH, Sandbox
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.sandbox.process import Bounds, Finished, supervise
from bot.runner.toolchains.cache import Cache
from bot.runner.toolchains.sdks import Sdk
from bot.settings.runner import RunnerSettings

PROGRAMS = (
    *("clang", "llc", "opt", "ld.lld", "llvm-objdump", "llvm-reduce", "clang-linker-wrapper"),
    *("clang-tidy", "flang", "mlir-opt"),
)
# Raise it when a probe changes, so that kept answers are not used.
_VERSION = 4
# A toolchain has at least one of these, and goes by the banner of the first that it has.
_MAIN_PROGRAMS = ("clang", "llc", "opt", "mlir-opt", "flang")
_PROJECTS = {"clang": ("clang",), "hipcc": ("clang",), "flang": ("flang",), "mlir": ("mlir-opt",)}
_TRIPLES: dict[Vendor, str] = {"amdgpu": "amdgcn", "nvptx": "nvptx64"}
_PROBED_TARGETS = ("gfx906", "sm_70", "sm_80")
_SOURCES: dict[Vendor, str] = {
    "nvptx": """#include <memory>
        #include <thrust/complex.h>
        __global__ void k(double *x) { x[threadIdx.x] = pow(*x, abs(thrust::complex<double>(x[1]))); }""",
    "amdgpu": """#include <hip/hip_runtime.h>
        __global__ void k(double *x) {
            __syncthreads(); x[threadIdx.x] = pow(sin(*x), __shfl(x[1], warpSize - 1)); }""",
}
_OPENMP = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }"
_OFFLOAD = "int main(void) { int x = 0;\n#pragma omp target map(x)\n++x;\nreturn x; }"


class Compiler(Record):
    banner: str = ""
    version: str = ""
    # By main program that it has. They differ where one build's tools are laid over another's.
    assertions: dict[str, bool] = Field(default_factory=dict)
    targets: frozenset[str] = frozenset()  # the GPUs that it knows
    knows_amdgpu_triples: bool = False  # such as amdgpu9.0a-amd-amdhsa

    @property
    def major(self) -> int | None:
        return int(self.version.partition(".")[0]) if self.version else None

    def has_assertions(self, tool: str) -> bool:
        """Any other tool is taken to be built like the main program of its project."""
        like = next((main for word, main in _PROJECTS.items() if word in tool), ("llc", "opt", "clang"))
        return next((self.assertions[one] for one in (tool, *like) if one in self.assertions), False)

    def all_have_assertions(self, tools: Collection[str]) -> bool:
        """With no tool named, a build system or a script is taken to run the first main program."""
        return bool(self.assertions) and all(map(self.has_assertions, tools or list(self.assertions)[:1]))


class Ability(Record):
    trouble: str = ""  # empty if it works
    targets: frozenset[str] = frozenset()


Answer = TypeVar("Answer", Compiler, Ability)


def main_programs(folder: Path) -> list[str]:
    return [name for name in _MAIN_PROGRAMS if _program(folder, name).exists()]


def starting_trouble(folder: Path, program: str, settings: RunnerSettings) -> str:
    finished = _run(settings, folder, [program, "--version"])
    return "" if finished.ok else first_error(finished)


def probe_compiler(folder: Path, settings: RunnerSettings) -> Compiler:
    def probe() -> Compiler:
        banners = {name: _run(settings, folder, [name, "--version"]).stdout for name in main_programs(folder)}
        version = re.search(r"\S.*version (\d+\.[\w.]+).*", next(iter(banners.values()), ""))
        if not version:
            return Compiler()
        new_triple = ["clang", "--target=amdgpu9.0a-amd-amdhsa", "-nogpulib", "-xc", "-S", "source"]
        if "clang" not in banners:
            new_triple = ["llc", "-mtriple=amdgpu9.0a-amd-amdhsa", "source"]
        listings = (
            _run(settings, folder, ["clang", f"--target={one}", "--print-supported-cpus"])
            for one in _TRIPLES.values()
        )
        listed = "".join(one.output for one in listings)
        return Compiler(
            banner=version[0],
            knows_amdgpu_triples=_run(settings, folder, new_triple).ok,
            version=version[1],
            assertions={
                name: _has_assertions(settings, folder, name, banner) for name, banner in banners.items()
            },
            targets=frozenset(re.findall(r"^\s+(gfx[0-9a-f]+|sm_\d+[af]?)$", listed, re.MULTILINE)),
        )

    return _kept(Compiler, probe, settings, "compiler", folder)


def _has_assertions(settings: RunnerSettings, folder: Path, program: str, banner: str) -> bool:
    if "with assertions" in banner or program not in ("clang", "flang"):
        return "with assertions" in banner
    # A driver's banner may not say. Only a build with assertions has -debug-only.
    language = "c" if program == "clang" else "f95"
    return _run(settings, folder, [program, "-mllvm", "-debug-only=none", "-x", language, "-S", "source"]).ok


def probe_sdk(folder: Path, sdk: Sdk, settings: RunnerSettings) -> Ability:
    """Whether it compiles a kernel with the SDK's headers and maths, and the GPUs that both know."""

    def probe() -> Ability:
        targets = _targets_of(sdk, settings) & probe_compiler(folder, settings).targets
        if not targets:
            return Ability(trouble="it has no GPU in common with the compiler")
        language = "cuda" if sdk.vendor == "nvptx" else "hip"
        command = ["clang", "-x", language, "-std=c++17", "-O1", f"--offload-arch={_probed(targets)}"]
        device = ["--cuda-device-only", "-c"]
        finished = _run(settings, folder, [*command, *device, "source"], _SOURCES[sdk.vendor], sdk)
        return Ability(targets=targets) if finished.ok else Ability(trouble=first_error(finished))

    return _kept(Ability, probe, settings, "sdk", folder, sdk.folder)


def probe_openmp(folder: Path, settings: RunnerSettings) -> Ability:
    def probe() -> Ability:
        finished = _run(settings, folder, ["clang", "-fopenmp", "-xc", "source"], _OPENMP)
        return Ability(trouble="" if finished.ok else first_error(finished))

    return _kept(Ability, probe, settings, "openmp", folder)


def probe_offload(folder: Path, sdk: Sdk, settings: RunnerSettings) -> Ability:
    """Whether a target region links with the OpenMP device runtime."""

    def probe() -> Ability:
        target = _probed(_targets_of(sdk, settings) & probe_compiler(folder, settings).targets)
        triple = "nvptx64-nvidia-cuda" if sdk.vendor == "nvptx" else "amdgcn-amd-amdhsa"
        offload = [f"-fopenmp-targets={triple}", f"-Xopenmp-target={triple}", f"-march={target}"]
        command = ["clang", "-O1", "-fopenmp", *offload, "-xc", "source"]
        finished = _run(settings, folder, command, _OFFLOAD, sdk)
        return Ability(trouble="" if finished.ok else first_error(finished))

    return _kept(Ability, probe, settings, "offload", folder, sdk.folder)


def _probed(targets: frozenset[str]) -> str:
    return next((target for target in _PROBED_TARGETS if target in targets), min(targets, default=""))


def _targets_of(sdk: Sdk, settings: RunnerSettings) -> frozenset[str]:
    if sdk.vendor == "nvptx":
        return frozenset(
            re.findall(r"'(sm_\d+[af]?)'", _run(settings, sdk.folder, ["ptxas", "--help"]).stdout)
        )
    libraries = sdk.folder.glob("amdgcn/bitcode/oclc_isa_version_*.bc")
    return frozenset(f"gfx{library.stem.rpartition('_')[2]}" for library in libraries)


def _program(folder: Path, name: str) -> Path:
    renamed = folder / "bin/flang-new"
    return renamed if name == "flang" and renamed.exists() else folder / "bin" / name


def _is_a_strangers(folder: Path, settings: RunnerSettings) -> bool:
    return folder.resolve().is_relative_to(Cache(settings).pulls.folder.resolve())


def _run(
    settings: RunnerSettings, folder: Path, command: Sequence[str], source: str = "", sdk: Sdk | None = None
) -> Finished:
    """The code is ours, so only a pull request's build needs the sandbox."""
    is_a_strangers = _is_a_strangers(folder, settings)
    root, sdk_root = ("/toolchain", "/sdk") if is_a_strangers else (folder, sdk and sdk.folder)
    own = ["lib", *(f"lib/{path.name}" for path in folder.glob("lib/*-linux-*"))]
    env = dict.fromkeys(("LD_LIBRARY_PATH", "LIBRARY_PATH"), ":".join(f"{root}/{name}" for name in own))
    # As in a rerun, clang finds CUDA by its ptxas and HIP by this variable.
    env["PATH"] = ":".join([f"{root}/bin", *([f"{sdk_root}/bin"] if sdk else []), SYSTEM_PATH])
    if sdk and sdk.vendor == "amdgpu":
        env["ROCM_PATH"] = str(sdk_root)
    line = [f"{root}/bin/{_program(folder, command[0]).name}", *command[1:]]
    seconds = 60 if "--version" in command else 300
    with scratch_folder() as work:
        (work / "source").write_text(source)
        if is_a_strangers:
            mounts = {"/toolchain": folder} | ({"/sdk": sdk.folder} if sdk else {})
            (sandbox := Sandbox(work, settings, mounts, env=env)).prepare()
            return sandbox.run(["env", "-C", JOB, *line], seconds)
        try:
            return supervise(line, Bounds(seconds), env | {"TMPDIR": str(work)}, work)
        except CannotRunError:
            return Finished(127, "", f"{command[0]} is missing", 0)


def _kept(
    shape: type[Answer], probe: Callable[[], Answer], settings: RunnerSettings, kind: str, *folders: Path
) -> Answer:
    stamps = [sorted(_stamps(folder)) for folder in folders]
    key = hashlib.sha256(repr((_VERSION, kind, stamps)).encode()).hexdigest()
    # What a pull request's build answers lies beside it, and goes with it.
    home = Cache(settings).pulls.partial if _is_a_strangers(folders[0], settings) else settings.cache
    file = home / "probes" / f"{key}.json"
    with suppress(OSError, ValueError):
        return shape.model_validate_json(file.read_bytes())
    answer = probe()
    if answer == Compiler():  # it does not start, and what mends that may lie outside its folder
        return answer
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_text(answer.model_dump_json())
        draft.replace(file)
    return answer


def _stamps(folder: Path) -> Iterator[tuple[str, int, int]]:
    """Of each program and library, since a rebuild may write one in place and leave its folder unchanged."""
    for part in (folder / "bin", folder / "include", folder / "lib", *folder.glob("lib/*-*-*/")):
        with suppress(OSError), os.scandir(part) as entries:
            for entry in entries:
                with suppress(OSError):  # a broken link
                    yield entry.path, entry.stat().st_ctime_ns, entry.stat().st_size


def forget_probes(settings: RunnerSettings) -> None:
    for file in settings.cache.glob("probes/*.json"):
        file.unlink(missing_ok=True)
