"""A linked AMDGPU image, rewritten as the assembly that a compiler prints."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from bot.runner.device.openmp import MODE_SYMBOL

_SYMBOL = re.compile(r"^([0-9a-f]{16}) .{6}F \.text\t([0-9a-f]{16}) (?:\.\w+ )?(\S+)$", re.MULTILINE)
_DISASSEMBLED = re.compile(r"\n\t([^/\n]{1,400})// ([0-9A-F]{12}):")
_ADDED_TO_PC = re.compile(r"(s_add\w*_u32 \w+, \w+, )(0x[0-9a-f]{1,8})")
_BRANCH = re.compile(r"(s_c?branch\w* )(\d{1,5})")
_MODE_CONSTANT = re.compile(rf"^([0-9a-f]{{16}}) .{{6}}O \S+\t\w+ (?:\.\w+ )?({MODE_SYMBOL})$", re.MULTILINE)
_DATA = re.compile(r"^ ([0-9a-f]{4,16}) ((?:[0-9a-f]{2,8} ){1,4})", re.MULTILINE)


def as_assembly(dump: str, data: str, notes: str) -> str:
    """A linked image as `read_amdgpu` takes it, from `llvm-objdump -td`, `-s` and `llvm-readelf --notes`."""
    functions = {int(start, 16): (symbol, int(size, 16)) for start, size, symbol in _SYMBOL.findall(dump)}
    starts = sorted(functions)
    bodies: dict[int, dict[int, str]] = {start: {} for start in starts}
    for text, place in _DISASSEMBLED.findall(dump):
        address = int(place, 16)
        if (at := bisect_right(starts, address)) and address < starts[at - 1] + functions[starts[at - 1]][1]:
            bodies[starts[at - 1]][address] = text.rstrip()
    listed = (
        f"\t.type {symbol},@function\n{symbol}:\n{_listing(bodies[at], functions)}; codeLenInByte = {size}\n"
        for at, (symbol, size) in sorted(functions.items())
    )
    return "".join([*_mode_constants(dump, data), *listed, f"\t.amdgpu_metadata\n{notes}"])


def _listing(body: dict[int, str], functions: dict[int, tuple[str, int]]) -> str:
    """The instructions, with labels and functions' names for the addresses in them."""
    jumps, counter = dict[int, tuple[str, int]](), None
    for address, text in body.items():
        if text.startswith("s_getpc"):
            counter = address + 4
        elif branch := _BRANCH.fullmatch(text):
            words = (int(branch[2]) + 2**15) % 2**16 - 2**15  # the distance is printed without its sign
            jumps[address] = branch[1], address + 4 + 4 * words
        elif counter and (added := _ADDED_TO_PC.fullmatch(text)):
            target, counter = (counter + int(added[2], 16)) % 2**32, None
            # A call, a long branch, or an address of data, which moves with the length of unrelated names.
            body[address] = added[1] + (f"{functions[target][0]}@rel32@lo" if target in functions else "data")
            if target in body and target not in functions:
                jumps[address] = added[1], target
    targets = sorted({target for _, target in jumps.values()})
    labels = {target: f".LBB0_{number}" for number, target in enumerate(targets, 1)}
    body = body | {address: start + labels[target] for address, (start, target) in jumps.items()}
    return "".join(
        f"{labels[at]}:\n\t{text}\n" if at in labels else f"\t{text}\n" for at, text in body.items()
    )


def _mode_constants(dump: str, data: str) -> Iterator[str]:
    constants = _MODE_CONSTANT.findall(dump)
    memory = {
        int(address, 16) + offset: byte
        for address, row in (_DATA.findall(data) if constants else ())
        for offset, byte in enumerate(bytes.fromhex(row))
    }
    for address, symbol, *_ in constants:
        values = (memory.get(int(address, 16) + offset, 0) for offset in range(3))
        yield f"{symbol}:\n" + "".join(f"\t.byte {value}\n" for value in values)
