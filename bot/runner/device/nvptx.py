"""Each kernel's figures, from PTX and from what ptxas and nvlink say of it."""

import re
from collections.abc import Iterator
from math import prod

from bot.llvm.symbols import readable_name
from bot.model.result import KernelFigures
from bot.runner.device.assembly import count_of, instruction_mix, opcodes, reached_from, without_comments
from bot.runner.device.loops import Function, split_at_loops, with_callees
from bot.runner.device.occupancy import nvidia_warps
from bot.runner.device.openmp import read_modes, with_state_machine

_START = re.compile(r"^(?:\.\w+ )?\.(entry|func)\s+(?:\([^()]*\)\s*)?([\w$]+)", re.MULTILINE)
_BODY = re.compile(r"([^;{]*)^\{(.*?)^\}(?!\s*// callseq)", re.MULTILINE | re.DOTALL)
_CALLED = re.compile(r"\bcall(?:\.uni)?\s+(?:\(\w*\),\s*)?([\w$]+)")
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
_ACCESS = r"(?:ldu?|st|atom|red)\."
_FLAT = rf"{_ACCESS}(?!.*(?:global|shared|local|param|const))"


def read_nvptx(ptx: str, assembled: str = "", linked: str = "") -> dict[str, KernelFigures]:
    """By symbol: the kernels, or the functions if there is no kernel.

    `assembled` and `linked` are the output of `ptxas -v` and of `nvlink -v`, each followed by `size -A`.
    """
    functions = {symbol: (kind, head, body) for kind, symbol, head, body in _functions(ptx)}
    counted = {symbol: _count(body) for symbol, (_, _, body) in functions.items()}
    calls, modes = {symbol: function.calls for symbol, function in counted.items()}, read_modes(ptx)
    sizes = dict(re.findall(r"^\.text\.(\S+)\s+(\d{1,12})", f"{assembled}\n{linked}", re.MULTILINE))
    first, final = _sections(assembled), _sections(linked)
    capability = _number(r"for 'sm_(\d+)", assembled) or 0
    found = {}
    for symbol in [symbol for symbol, (kind, _, _) in functions.items() if kind == "entry"] or functions:
        reached = reached_from(symbol, calls)
        inside, outside = with_callees(symbol, counted)
        instructions = inside + outside
        spills = [_number(r"(\d+) bytes spill stores", first[one]) or 0 for one in reached if one in first]
        # The linker's figures come first, since they include what is called in other files.
        told = final.get(symbol, "") + first.get(symbol, "")
        registers = _number(r"[Uu]sed (\d+) registers", told)
        shared = _number(r"(\d+) bytes smem", told) or 0
        bounds = re.search(r"\.(?:max|req)ntid ([\d, ]{1,20})", functions[symbol][1])
        block = prod(map(int, re.findall(r"\d+", bounds[1]))) if bounds else None
        # Spills and waits are ptxas's work, so PTX does not show where they are.
        spill_code = 0 if spills and not any(spills) else None
        kernel = KernelFigures(
            name=readable_name(symbol),
            registers=registers,
            spill_bytes=sum(spills) if spills else None,
            scratch_bytes=_number(r"(\d+) (?:bytes stack frame|stack)", told),
            shared_bytes=shared if registers else None,
            occupancy=nvidia_warps(capability, registers, shared, block) if registers else None,
            code_bytes=int(sizes[symbol]) if symbol in sizes else None,
            instructions=instructions.total(),
            mix=instruction_mix(instructions, _KINDS),
            flat_accesses=count_of(_FLAT, instructions),
            global_accesses=count_of(rf"{_ACCESS}.*global", instructions),
            spills_in_loops=spill_code,
            spills_outside_loops=spill_code,
            scratch_in_loops=count_of(rf"{_ACCESS}.*local", inside),
            scratch_outside_loops=count_of(rf"{_ACCESS}.*local", outside),
        )
        found[symbol] = with_state_machine(kernel.model_copy(update=modes.get(symbol)), inside, reached)
    return found


def _count(body: str) -> Function:
    inside, outside = split_at_loops(without_comments(body))
    return Function(opcodes(inside), opcodes(outside), {*_CALLED.findall(body)}, {*_CALLED.findall(inside)})


def _functions(ptx: str) -> Iterator[tuple[str, str, str, str]]:
    _, *parts = _START.split(ptx)
    for kind, symbol, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if defined := _BODY.match(text):
            yield kind, symbol, defined[1], defined[2]


def _sections(said: str) -> dict[str, str]:
    _, *parts = re.split(r"Function properties for '?([\w$]+)", said)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _number(pattern: str, text: str) -> int | None:
    return int(found[1][:12]) if (found := re.search(pattern, text)) else None
