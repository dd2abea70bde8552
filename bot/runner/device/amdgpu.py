"""Each kernel's figures, from AMDGPU assembly and its metadata."""

import re
from collections import Counter

from bot.llvm.symbols import readable_name
from bot.model.result import KernelFigures
from bot.runner.device.assembly import count_of, instruction_mix, opcodes, reached_from, without_comments
from bot.runner.device.loops import Function, split_at_loops, with_callees
from bot.runner.device.occupancy import amd_waves
from bot.runner.device.openmp import read_modes, with_state_machine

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
_CALLED = re.compile(r"s(\d+), ([\w$.]+)@(?:gotpc)?rel32@lo")
# What releases up to 16 add to a kernel's scratch for a call that they cannot see into.
_ASSUMED_STACK = 16384


def read_amdgpu(assembly: str) -> dict[str, KernelFigures]:
    """By symbol: the kernels, or the functions if there is no kernel."""
    code, _, metadata = assembly.partition(".amdgpu_metadata")
    entries = _entries(metadata)
    target = re.search(r"amdhsa\.target:.*-(gfx[\w-]+)", metadata)
    _, *parts = _FUNCTION.split(code)
    texts = dict(zip(parts[::2], parts[1::2], strict=True))
    kernels = [symbol for symbol, text in texts.items() if symbol in entries or "; Kernel info:" in text]
    counted = {symbol: _count(text, entries.get(symbol), symbol in kernels) for symbol, text in texts.items()}
    calls, modes = {symbol: function.calls for symbol, function in counted.items()}, read_modes(code)
    found = {}
    for symbol in kernels or [symbol for symbol in texts if not symbol.startswith("__cxa_")]:
        # Where a figure depends on a function in another file, its comment is an expression.
        comments = re.findall(r"^; (\w+)(?::| =) (\d{1,12})(?: bytes.*)?$", texts[symbol], re.MULTILINE)
        told = {name: int(value) for name, value in comments}
        figures = _from_metadata(entries[symbol], target[1] if target else "") if symbol in entries else {}
        figures |= {figure: told[name] for name, figure in _COMMENTS.items() if name in told}
        reached, (inside, outside) = reached_from(symbol, calls), with_callees(symbol, counted)
        if reached - texts.keys() and (figures.get("scratch_bytes") or 0) >= _ASSUMED_STACK:
            del figures["scratch_bytes"]
        counts = _counts(inside, outside, entries.get(symbol, {}))
        kernel = KernelFigures.model_validate(
            {"name": readable_name(symbol), **counts, **figures, **modes.get(symbol, {})}
        )
        found[symbol] = with_state_machine(kernel, inside, reached)
    return found


def _count(text: str, entry: dict[str, int] | None, is_kernel: bool) -> Function:
    code = without_comments(text)
    if not entry or entry.get("private_segment_fixed_size") != 0:
        code = _mark_scratch(code, is_kernel=is_kernel)
    inside, outside = split_at_loops(code)
    if "rel32@lo" not in code:
        return Function(opcodes(inside), opcodes(outside), set(), set())
    # A callee's address is often computed before the loop, and then waits in its register.
    waiting = {*re.findall(r"s_swap_?pc\w* \S+ s\[(\d+):", inside)} - dict(_CALLED.findall(inside)).keys()
    looped = {name for _, name in _CALLED.findall(inside)}
    looped |= {name for register, name in _CALLED.findall(outside) if register in waiting}
    return Function(opcodes(inside), opcodes(outside), {name for _, name in _CALLED.findall(code)}, looped)


def _mark_scratch(code: str, *, is_kernel: bool) -> str:
    """Adds `.scratch` to the opcodes of scratch accesses, and `.scratch.slot` if their address is fixed."""
    # Older GPUs reach scratch as a buffer. A kernel adds its wave's offset to that one's descriptor.
    buffers = set(re.findall(r"buffer_\w+ .* s\[(\d+):", code))
    based = re.findall(r"s_add_u32 s(\d+), s\1, s\d+\b", code) if is_kernel else ["0"]
    descriptor = next((register for register in based if register in buffers), "none")
    return re.sub(
        rf"\t(scratch_\w+|buffer_\w+(?=.* s\[{descriptor}:))( .*)",
        lambda one: f"\t{one[1]}.scratch{'.slot' * _has_fixed_address(one[1], one[2])}{one[2]}",
        code,
    )


def _has_fixed_address(opcode: str, operands: str) -> bool:
    address = 0 if opcode.startswith("scratch_store") else 1
    return operands.replace(",", "").split()[address : address + 1] == ["off"]


def _counts(inside: Counter[str], outside: Counter[str], entry: dict[str, int]) -> dict[str, object]:
    whole = inside + outside
    mix = instruction_mix(whole, _KINDS)
    kinds = {"waits": r"s_wait", "scratch": r".*\.scratch"}
    if {"sgpr_spill_count", "vgpr_spill_count"} <= entry.keys():
        # An image does not mark its spills, so these are the instructions that such spills are made of.
        spills = [r"v_(?:read|write)lane"] if entry["sgpr_spill_count"] else []
        if entry["vgpr_spill_count"]:
            spills += [r".*\.slot"] if mix["matrix"] else [r".*\.slot", r"v_accvgpr_(?:read|write)"]
        kinds["spills"] = "|".join(spills) or "$"
    return {
        "instructions": whole.total(),
        "mix": mix,
        "flat_accesses": count_of(r"flat_", whole),
        "global_accesses": count_of(r"global_(?:load|store|atomic)", whole),
        **{f"{kind}_in_loops": count_of(pattern, inside) for kind, pattern in kinds.items()},
        **{f"{kind}_outside_loops": count_of(pattern, outside) for kind, pattern in kinds.items()},
    }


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
