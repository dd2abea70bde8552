"""An OpenMP kernel's execution mode and state machine, from its code and the constant that goes with it."""

import re
from collections import Counter
from collections.abc import Collection

from bot.model.result import KernelFigures, Mode
from bot.runner.device.assembly import count_of

# Up to release 17 the constant is the mode alone. The later environment has it as its third byte.
MODE_SYMBOL = r"(__omp_offloading_[\w$.]+)_(exec_mode|kernel_environment)"
_IN_ASSEMBLY = re.compile(rf"^{MODE_SYMBOL}:\n((?:\s*\.byte\s+\d{{1,3}}\b.*\n){{1,3}})", re.MULTILINE)
_IN_PTX = re.compile(rf"\.[ub](8|32|64) {MODE_SYMBOL}(?:\[\d+\])? = \{{?((?:\d{{1,20}}\b,? ?){{1,3}})")
_MODES: dict[int, Mode] = {1: "generic", 2: "spmd", 3: "generic-spmd"}


def read_modes(assembly: str) -> dict[str, dict[str, Mode | bool | None]]:
    """By symbol: `mode`, and `state_machine` as far as the constant tells. Takes AMDGPU assembly or PTX."""
    if "__omp_offloading_" not in assembly:
        return {}
    constants = [
        (symbol, kind, [int(value) for value in re.findall(r"\.byte\s+(\d+)", values)])
        for symbol, kind, values in _IN_ASSEMBLY.findall(assembly)
    ]
    for bits, symbol, kind, values in _IN_PTX.findall(assembly):
        words = map(int, re.findall(r"\d+", values))
        data = [word >> shift & 0xFF for word in words for shift in range(0, int(bits), 8)]
        constants.append((symbol, kind, data))
    found: dict[str, dict[str, Mode | bool | None]] = {}
    for symbol, kind, data in constants:
        uses_generic_machine, _, flags, *_ = [0, 0, *data] if kind == "exec_mode" else [*data, 0, 0]
        if mode := _MODES.get(flags & 3):
            machine = (bool(uses_generic_machine) or None) if mode == "generic" else False
            found[symbol] = {"mode": mode, "state_machine": machine}
    return found


def with_state_machine(
    kernel: KernelFigures, looped: Counter[str], reached: Collection[str]
) -> KernelFigures:
    """A state machine is a loop in which workers wait at a barrier. `looped` has the opcodes inside loops.

    The runtime's start has such a loop whether it is used or not, so it must have been inlined.
    """
    if not kernel.mode or kernel.state_machine is not None or any("target_init" in one for one in reached):
        return kernel
    waits, calls = count_of(r"s_barrier|bar\.sync|barrier\.", looped), count_of(r"s_swap_?pc|call", looped)
    return kernel.model_copy(update={"state_machine": bool(waits)}) if waits or not calls else kernel
