"""Each kernel's figures, from the comments and metadata in AMDGPU assembly."""

import re
from collections.abc import Iterator

from bot.llvm.kernel_names import readable_name
from bot.model.result import KernelFigures
from bot.runner.device.assembly import instruction_mix, opcodes

_FUNCTION = re.compile(r"^\s*\.type\s+\"?([^\s,\"]+)\"?,@function", re.MULTILINE)
_KINDS = {
    "scratch": r"scratch_",
    "memory": r"global_|flat_|buffer_|image_|s_load|s_buffer",
    "shared": r"ds_",
    "control": r"s_c?branch|s_(set|swap)pc|s_barrier|s_endpgm",
    "wait": r"s_wait|s_nop|s_delay",
    "matrix": r"v_(mfma|wmma|smfmac)",
    "vector": r"v_",
    "scalar": r"s_",
}


def read_amdgpu(assembly: str) -> Iterator[KernelFigures]:
    code, _, metadata = assembly.partition(".amdgpu_metadata")
    spills = _spills(metadata)
    _, *parts = _FUNCTION.split(code)
    for symbol, text in zip(parts[::2], parts[1::2], strict=True):
        body, is_kernel, comments = text.partition("; Kernel info:")
        if not is_kernel:
            continue
        # Where a figure depends on a function in another file, it is an expression and is left out.
        told = {
            name: int(value) for name, value in re.findall(r"^; (\w+)(?::| =) (\d{1,12})\b", comments, re.M)
        }
        names = opcodes(body)
        yield KernelFigures(
            name=readable_name(symbol),
            vgprs=told.get("NumVgprs"),
            sgprs=told.get("TotalNumSgprs", told.get("NumSgprs")),
            agprs=told.get("NumAgprs"),
            spills=spills.get(symbol),
            scratch_bytes=told.get("ScratchSize"),
            shared_bytes=told.get("LDSByteSize"),
            occupancy=told.get("Occupancy"),
            code_bytes=told.get("codeLenInByte"),
            instructions=len(names),
            mix=instruction_mix(names, _KINDS),
        )


def _spills(metadata: str) -> dict[str, int]:
    spills = {}
    for entry in re.split(r"^  - ", metadata, flags=re.MULTILINE):
        if symbol := re.search(r"\.symbol:\s+'?(\S+)\.kd", entry):
            spills[symbol[1]] = sum(map(int, re.findall(r"\.[sv]gpr_spill_count:\s+(\d{1,12})", entry)))
    return spills
