"""The device code that a build left behind: AMDGPU images in its outputs, and what ptxas and nvlink saw."""

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from posixpath import normpath

from bot.model.result import KernelFigures
from bot.runner.build import STATE, Build, Call
from bot.runner.device.amdgpu import read_amdgpu
from bot.runner.device.disassembly import as_assembly
from bot.runner.device.nvptx import read_nvptx
from bot.runner.first_error import first_error
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import JOB

MAX_ASSEMBLY_BYTES = 128 * 1024 * 1024
_MAX_OUTPUT_BYTES = 1024 * 1024 * 1024
_MAX_IMAGES = 2000
# A linked ELF file for AMDGPU, which HIP and OpenMP embed in the host's files as it is.
_IMAGE = re.compile(rb"\x7fELF\x02\x01\x01\x40.{8}\x03\x00\xe0\x00.{20}(.{8}).{10}(.{4})", re.DOTALL)


@dataclass(frozen=True)
class Module:
    assembly: str
    kernels: dict[str, KernelFigures]  # by symbol

    @property
    def target(self) -> str:
        named = re.search(r"^(?:\.target |amdhsa\.target:.*-)(sm_\w+|gfx\w+)", self.assembly, re.MULTILINE)
        return named[1] if named else ""


def linked_modules(side: Build, calls: Iterable[Call]) -> list[Module]:
    """The distinct linked modules that have kernels."""
    outputs = sorted({name for call in calls if call.status == "0" for name in _outputs(call)})
    modules = [*_amdgpu_modules(side, outputs), *_nvptx_modules(side)]
    return [module for module in modules if re.search(r"\.entry |\.kd\b", module.assembly)]


def _outputs(call: Call) -> Iterator[str]:
    """The calls' output files, relative to the job's folder."""
    arguments = call.arguments
    if "-o" in arguments[:-1]:
        names = [arguments[arguments.index("-o") + 1]]
    elif "-c" in arguments:
        names = [f"{PurePosixPath(one).stem}.o" for one in arguments if re.fullmatch(r"[^-].*\.\w+", one)]
    else:
        names = ["a.out"]
    for name in names if call.tool[1:].startswith("lang") else ():
        path = re.sub(r"^/tmp/", f"{JOB}/tmp/", normpath(PurePosixPath(call.folder, name)))
        if path.startswith(f"{JOB}/"):
            yield path.removeprefix(f"{JOB}/")


def _amdgpu_modules(side: Build, outputs: Iterable[str]) -> Iterator[Module]:
    seen = set[int]()
    for output in outputs:
        data = side.read_bytes(output, _MAX_OUTPUT_BYTES)
        for found in _IMAGE.finditer(data):
            table, entry_size, entries = struct.unpack("<QHH", found[1] + found[2])
            image = data[found.start() : found.start() + table + entry_size * entries]
            if hash(image) not in seen:
                seen.add(hash(image))
                if len(seen) > _MAX_IMAGES:
                    raise CannotRunError("too_many_images", limit=_MAX_IMAGES)
                yield _disassembled(side, image)


def _disassembled(side: Build, image: bytes) -> Module:
    for tool in ("llvm-objdump", "llvm-readelf"):
        if not (side.toolchain.folder / "bin" / tool).exists():
            raise CannotRunError("side_lacks", side=side.label, lack=side.lacks(tool))
    script = f'llvm-objdump -td "$0" >{STATE}/dump && llvm-readelf --notes "$0" >{STATE}/notes'
    if b"__omp_offloading_" in image:
        script += f' && llvm-objdump -s -j .rodata -j .data.rel.ro -j .data "$0" >{STATE}/data'
    finished = side.execute(["bash", "-c", script, side.hand_in("image", image)])
    if not finished.ok:
        raise CannotRunError("unreadable_image", side=side.label, error=first_error(finished))
    printed = (side.read(f"state/{name}", MAX_ASSEMBLY_BYTES) for name in ("dump", "data", "notes"))
    assembly = as_assembly(*printed)
    return Module(assembly, read_amdgpu(assembly))


def _nvptx_modules(side: Build) -> Iterator[Module]:
    """Relocatable code counts only once it is linked, because the link settles its figures."""
    names = [name.removesuffix(".said") for name in side.names_in("state/nvptx") if name.endswith(".said")]
    if len(names) > _MAX_IMAGES:
        raise CannotRunError("too_many_images", limit=_MAX_IMAGES)
    records = {name: side.read(f"state/nvptx/{name}.said", 2**22) for name in names}
    linked = "\n".join(said for said in records.values() if said.startswith("nvlink "))
    modules, room = [], 8 * MAX_ASSEMBLY_BYTES
    for name, said in records.items():
        ptx = side.read(f"state/nvptx/{name}.ptx", min(room, MAX_ASSEMBLY_BYTES))
        room -= len(ptx)
        is_relocatable = bool({"-c", "--compile-only"} & set(said.partition("\n")[0].split()))
        kernels = read_nvptx(ptx, said, linked if is_relocatable else "")
        kernels = {one: kernels[one] for one in kernels if not is_relocatable or f"'{one}'" in linked}
        if kernels:
            modules.append(Module(ptx, kernels))
    # A parallel build ends its files in any order.
    yield from sorted(modules, key=lambda module: sorted(one.name for one in module.kernels.values()))
