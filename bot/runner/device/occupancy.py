"""How many waves or warps a GPU holds at once, from a kernel's registers and shared memory."""

import re
from math import ceil

_KILOBYTE = 1024
# By family: waves per SIMD, a SIMD's VGPRs and their granule in wave64, and kilobytes of LDS for four SIMDs.
_AMD = {
    r"gfx9(0a|4\d|-4-generic)": (8, 512, 8, 64),
    r"gfx950": (8, 512, 8, 160),
    r"gfx([78]..|90.|9-generic)": (10, 256, 4, 64),
    r"gfx(101.|10-1-generic)": (20, 512, 4, 128),
    r"gfx(110[01]|1151|120[01]|12-generic)": (16, 768, 12, 128),
    r"gfx(103.|110[23]|115[023]|(10-3|11)-generic)": (16, 512, 8, 128),
    r"gfx125[01]": (16, 512, 8, 320),
}
_WAVES_BY_SGPRS = ((80, 10), (88, 9), (100, 8))
# By compute capability: warps and kilobytes of shared memory per SM.
_NVIDIA = {
    **dict.fromkeys((30, 32, 35), (64, 48)),
    **dict.fromkeys((50, 53, 60, 62), (64, 64)),
    **dict.fromkeys((52, 61, 70, 72), (64, 96)),
    **dict.fromkeys((86, 89, 120, 121), (48, 100)),
    **dict.fromkeys((90, 100, 103), (64, 228)),
    37: (64, 112),
    75: (32, 64),
    80: (64, 164),
    87: (48, 164),
    110: (48, 228),
}
_REGISTERS_PER_SM, _WARP = 65536, 32
# The size of a block is chosen at launch. Without launch bounds, the most usual one is assumed.
_USUAL_BLOCK = 256


def amd_waves(
    target: str, vgprs: int, sgprs: int, lds: int, group_size: int, wave_size: int, *, cu_mode: bool = False
) -> int | None:
    """What `llc` prints for work-groups of that size. `vgprs` includes the AGPRs where they share a file."""
    family = next((limits for pattern, limits in _AMD.items() if re.fullmatch(pattern, target)), None)
    if not (family and group_size and wave_size in (32, 64)):
        return None
    most, registers, granule, kilobytes = family
    simds, barriers = 4, 16
    if re.match(r"gfx1(?!25)", target):  # two compute units work as one, except in CU mode
        simds, barriers, kilobytes = (2, 16, kilobytes // 2) if cu_mode else (4, 32, kilobytes)
    # Only whole groups fit, and each group of several waves takes a barrier.
    waves = ceil(group_size / wave_size)
    groups = most * simds if waves == 1 else min(most * simds // waves, barriers)
    groups = min(groups, kilobytes * _KILOBYTE // max(lds, 1))
    lanes = 64 // wave_size
    limits = [ceil(groups * waves / simds), registers // (ceil(max(vgprs, 1) / granule / lanes) * granule)]
    if target.startswith("gfx7"):
        limits.append(min(most, 512 // (ceil(max(sgprs, 1) / 8) * 8)))
    elif target.startswith(("gfx8", "gfx9")):
        limits.append(next((waves for count, waves in _WAVES_BY_SGPRS if sgprs <= count), 7))
    return max(min(limits), 1)


def nvidia_warps(capability: int, registers: int, shared_bytes: int, block: int | None) -> int | None:
    if capability not in _NVIDIA:
        return None
    most, kilobytes = _NVIDIA[capability]
    # A thread gets registers in eights, and each quarter of an SM holds whole warps.
    limits = [most, _REGISTERS_PER_SM // 4 // (ceil(registers / 8) * 8 * _WARP) * 4]
    if shared_bytes:
        reserved = _KILOBYTE if capability >= 80 else 0
        blocks = kilobytes * _KILOBYTE // (shared_bytes + reserved)
        limits.append(blocks * ceil((block or _USUAL_BLOCK) / _WARP))
    return min(limits)
