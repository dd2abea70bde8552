"""Each kernel's figures, from PTX and from what ptxas says of it."""

import re
from collections.abc import Iterator

from bot.llvm.kernel_names import readable_name
from bot.model.result import KernelFigures
from bot.runner.device.assembly import instruction_mix, opcodes

_ENTRY = re.compile(r"\.entry\s+([\w$]+)(.*?)^\}(?!\s*// callseq)", re.MULTILINE | re.DOTALL)
_KINDS = {
    "scratch": r"(ld|st)\.local",
    "shared": r"(ld|st|atom)(\.volatile)?\.shared",
    "parameter": r"(ld|st)\.param",
    "memory": r"ld|st\b|atom|red\b|tex|cp\.",
    "control": r"bra|call|ret|bar|exit",
    "matrix": r"w?g?mma",
    "move": r"mov|cvt",
    "arithmetic": r"",
}
_REGISTERS_PER_SM, _WARP = 65536, 32
_WARPS_PER_SM = {"75": 32, "86": 48, "87": 48, "89": 48, "110": 48, "120": 48, "121": 48}


def read_nvptx(ptx: str, report: str) -> Iterator[KernelFigures]:
    """`report` is the output of `ptxas -v` and then of `size -A`; it is empty without ptxas."""
    _, *parts = re.split(r"Compiling entry function '([^']+)'", report)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    sizes = dict(re.findall(r"^\.text\.(\S+)\s+(\d{1,12})", report, re.MULTILINE))
    for symbol, body in _ENTRY.findall(ptx):
        told, names = sections.get(symbol, ""), opcodes(body)
        registers = _number(r"Used (\d+) registers", told)
        yield KernelFigures(
            name=readable_name(symbol),
            registers=registers,
            spill_bytes=_number(r"(\d+) bytes spill stores", told),
            scratch_bytes=_number(r"(\d+) bytes stack frame", told),
            shared_bytes=_number(r"(\d+) bytes smem", told) or (0 if told else None),
            occupancy=_warps(registers, _number(r"for 'sm_(\d+)", told)) if registers else None,
            code_bytes=int(sizes[symbol]) if symbol in sizes else None,
            instructions=len(names),
            mix=instruction_mix(names, _KINDS),
        )


def _number(pattern: str, text: str) -> int | None:
    return int(found[1][:12]) if (found := re.search(pattern, text)) else None


def _warps(registers: int, capability: int | None) -> int:
    # A thread gets registers in eights, and each quarter of an SM holds whole warps.
    per_warp = -(-registers // 8) * 8 * _WARP
    return min(_REGISTERS_PER_SM // 4 // per_warp * 4, _WARPS_PER_SM.get(str(capability), 64))
