"""The GPU to compile for, when not every side knows the reported one."""

import re
from collections.abc import Collection, Sequence

from bot.llvm.processors import vendor_of
from bot.model.plan import Vendor
from bot.runner.build import Build
from bot.runner.toolchains.probes import probe_sdk


def common_target(wanted: str, vendor: Vendor, sides: Sequence[Build]) -> str | None:
    """`wanted`, or the nearest that all sides and their SDKs know. None if one lacks the back end."""
    known = []
    for side in sides:
        known.append({target for target in side.compiler.targets if vendor_of(target) == vendor})
        if all(other.sdk for other in sides) and (sdk := side.sdk):
            known.append(set(probe_sdk(side.toolchain.folder, sdk, side.bench.settings).targets))
    common = set.intersection(*known)
    return nearest(wanted, common) if common else None


def nearest(wanted: str, known: Collection[str]) -> str:
    def rank(target: str) -> int:
        if vendor_of(target) == "amdgpu":
            return int(re.sub(r"[^0-9a-f]", "", target[3:]) or "0", 16)
        return int(re.sub(r"\D", "", target) or 0)

    if wanted in known:
        return wanted
    # gfx90c is an integrated GPU, and no stand-in for the data-centre ones that follow it.
    ordered = sorted(known, key=lambda target: (rank(target), -len(target)))
    fitting = (target for target in reversed(ordered) if rank(target) <= rank(wanted) and target != "gfx90c")
    return next(fitting, ordered[0])
