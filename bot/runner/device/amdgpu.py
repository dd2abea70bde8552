"""Each kernel's figures, from AMDGPU assembly and its metadata."""

import re
from bisect import bisect_right

from bot.llvm.symbols import readable_name
from bot.model.result import KernelFigures
from bot.runner.device.assembly import instruction_mix, opcodes, reached_from
from bot.runner.device.occupancy import amd_waves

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
_COMMENTS = {
    "NumVgprs": "vgprs",
    "NumSgprs": "sgprs",
    "TotalNumSgprs": "sgprs",
    "NumAgprs": "agprs",
    "ScratchSize": "scratch_bytes",
    "LDSByteSize": "shared_bytes",
    "Occupancy": "occupancy",
    "codeLenInByte": "code_bytes",
}
_SYMBOL = re.compile(r"^([0-9a-f]{16}) .{6}F \.text\t([0-9a-f]{16}) (?:\.\w+ )?(\S+)$", re.MULTILINE)
_DISASSEMBLED = re.compile(r"^\t(\S.{0,300}?) *// ([0-9A-F]{12}):", re.MULTILINE)
_ADDED_TO_PC = re.compile(r"(s_add\w*_u32 \w+, \w+, )(0x[0-9a-f]{1,8})")
# What releases up to 16 add to a kernel's scratch for a call that they cannot see into.
_ASSUMED_STACK = 16384


def read_amdgpu(assembly: str) -> dict[str, KernelFigures]:
    """By symbol: the kernels, or the functions if there is no kernel."""
    code, _, metadata = assembly.partition(".amdgpu_metadata")
    entries = _entries(metadata)
    target = re.search(r"amdhsa\.target:.*-(gfx[\w-]+)", metadata)
    _, *parts = _FUNCTION.split(code)
    texts = dict(zip(parts[::2], parts[1::2], strict=True))
    names = {symbol: opcodes(text) for symbol, text in texts.items()}
    calls = {
        symbol: set(re.findall(r" ([\w$.]+)@(?:gotpc)?rel32@lo", text)) for symbol, text in texts.items()
    }
    kernels = [symbol for symbol, text in texts.items() if symbol in entries or "; Kernel info:" in text]
    found = {}
    for symbol in kernels or [symbol for symbol in texts if not symbol.startswith("__cxa_")]:
        # Where a figure depends on a function in another file, its comment is an expression.
        comments = re.findall(r"^; (\w+)(?::| =) (\d{1,12})(?: bytes.*)?$", texts[symbol], re.MULTILINE)
        told = {name: int(value) for name, value in comments}
        figures = _from_metadata(entries[symbol], target[1] if target else "") if symbol in entries else {}
        figures |= {figure: told[name] for name, figure in _COMMENTS.items() if name in told}
        reached = reached_from(symbol, calls)
        instructions = [name for one in reached for name in names.get(one, ())]
        if reached - texts.keys() and (figures.get("scratch_bytes") or 0) >= _ASSUMED_STACK:
            del figures["scratch_bytes"]
        mix = instruction_mix(instructions, _KINDS)
        whole = {"name": readable_name(symbol), "instructions": len(instructions), "mix": mix}
        found[symbol] = KernelFigures.model_validate(whole | figures)
    return found


def _entries(metadata: str) -> dict[str, dict[str, int]]:
    entries = {}
    for entry in re.split(r"^  - ", metadata, flags=re.MULTILINE):
        if symbol := re.search(r"\.symbol:\s+'?(\S+)\.kd", entry):
            numbers = re.findall(r"^(?:    )?\.(\w+): +(\d{1,12})$", entry, re.MULTILINE)
            entries[symbol[1]] = {name: int(value) for name, value in numbers}
    return entries


def _from_metadata(entry: dict[str, int], target: str) -> dict[str, int | None]:
    registers, agprs = entry.get("vgpr_count"), entry.get("agpr_count")
    sgprs, shared = entry.get("sgpr_count"), entry.get("group_segment_fixed_size")
    sizes = entry.get("max_flat_workgroup_size", 0), entry.get("wavefront_size", 0)
    cu_mode = entry.get("workgroup_processor_mode") == 0
    spills = [entry[name] for name in ("sgpr_spill_count", "vgpr_spill_count") if name in entry]
    return {
        # Except on gfx908, the count includes the AGPRs.
        "vgprs": registers - agprs
        if registers and agprs and agprs <= registers and target != "gfx908"
        else registers,
        "sgprs": sgprs,
        "agprs": agprs,
        "spills": sum(spills) if spills else None,
        "scratch_bytes": entry.get("private_segment_fixed_size"),
        "shared_bytes": shared,
        "occupancy": None
        if registers is None
        else amd_waves(target, registers, sgprs or 0, shared or 0, *sizes, cu_mode=cu_mode),
    }


def as_assembly(dump: str, notes: str) -> str:
    """A linked image as `read_amdgpu` takes it, from `llvm-objdump -td` and `llvm-readelf --notes`."""
    functions = {int(start, 16): (symbol, int(size, 16)) for start, size, symbol in _SYMBOL.findall(dump)}
    starts = sorted(functions)
    bodies: dict[int, list[str]] = {start: [] for start in starts}
    counter = None
    for text, place in _DISASSEMBLED.findall(dump):
        address = int(place, 16)
        if text.startswith("s_getpc"):
            counter = address + 4
        elif counter and (added := _ADDED_TO_PC.fullmatch(text)):
            # A call, or else an address of data, which moves with the length of unrelated names.
            called = functions.get((counter + int(added[2], 16)) % 2**32)
            text, counter = added[1] + (f"{called[0]}@rel32@lo" if called else "data"), None
        if (at := bisect_right(starts, address)) and address < starts[at - 1] + functions[starts[at - 1]][1]:
            bodies[starts[at - 1]].append(f"\t{text}\n")
    listed = (
        f"\t.type {symbol},@function\n{symbol}:\n{''.join(bodies[start])}; codeLenInByte = {size}\n"
        for start, (symbol, size) in sorted(functions.items())
    )
    return f"{''.join(listed)}\t.amdgpu_metadata\n{notes}"
