"""Processors, spelled as `-mcpu` takes them."""

import re
from collections.abc import Sequence

from bot.model.plan import Vendor

GPU_TARGET = re.compile(
    r"gfx(?:[6-9]\d[\da-f]|1[0-3]\d\d)(?![0-9a-z])|sm_?(?:[2-9]\d|1[0-2]\d)[af]?(?![0-9a-z])"
)
CPU_TARGET = re.compile(
    r"""
      znver\d | b[dt]ver\d | (?:sandy|ivy)bridge | (?:has|broad)well | skylake(?:-avx512)? | nehalem
    | westmere | penryn | (?:cascade|cooper|cannon|tiger|rocket|alder|raptor|meteor|arrow|lunar|panther)lake
    | icelake-(?:client|server) | (?:sapphire|emerald|granite|diamond)rapids | sierraforest
    | (?:silver|gold|tre|grace)mont | kn[lm] | skx | core2 | corei7(?:-avx)? | core-avx2 | pentium[\w-]* | k8
    | atom | nocona | prescott | cortex-[amrx]\d+\w* | neoverse-\w+ | apple-[ams]\d+ | a64fx | ampere1\w?
    | thunderx\w* | tsv110 | exynos-m\d | grace | oryon-1 | cyclone | carmel | kryo | falkor
    | arm\d+\w*(?:-s)? | (?:pwr|power)\d+ | z1[0-7] | z196 | zec12 | arch\d+ | sifive-\w+ | spacemit-\w+
    | xiangshan-\w+ | veyron-v1 | rocket-rv\d+ | syntacore-[\w-]+ | tt-ascalon[\w-]* | hexagonv\d+
    | atmega\w+ | attiny\w+ | la[46]64 | mips(?:32|64)r\d | tahiti | pitcairn | verde | bonaire | kaveri
    | hawaii | tonga | fiji | carrizo | polaris1[01] | cayman | cypress | juniper | redwood | cedar | barts
    | turks | caicos | rv7[137]0
    """,
    re.VERBOSE,
)

_GPU_TARGET_IN_A_COMMAND = re.compile(r"(?<![a-z])(?:gfx[0-9][0-9a-f]{2,3}|sm_\d{2,3}a?)(?![0-9a-z])")


def first_target(texts: Sequence[str]) -> str | None:
    return next((found[0] for text in texts if (found := _GPU_TARGET_IN_A_COMMAND.search(text))), None)


def vendor_of(target: str) -> Vendor:
    return "amdgpu" if target.startswith("gfx") else "nvptx"
