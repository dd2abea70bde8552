"""The CUDA and HIP SDKs of this runner."""

import re
from dataclasses import dataclass
from pathlib import Path

from bot.model.plan import Vendor
from bot.runner.toolchains.cache import Cache
from bot.settings.runner import RunnerSettings

LANGUAGES: dict[Vendor, str] = {"nvptx": "CUDA", "amdgpu": "HIP"}


@dataclass(frozen=True)
class Sdk:
    vendor: Vendor
    folder: Path
    name: str
    is_owners: bool = False  # `runner.cuda` or `runner.rocm`, rather than one in the cache


def find_sdks(settings: RunnerSettings) -> list[Sdk]:
    """The cached SDKs, oldest first, and then the owner's."""
    sdks = [
        Sdk("nvptx" if name.startswith("cuda") else "amdgpu", folder.resolve(), name)
        for name, folder in Cache(settings).sdks.contents().items()
    ]
    owners: dict[Vendor, Path] = {"nvptx": settings.cuda, "amdgpu": settings.rocm}
    for vendor, folder in owners.items():
        if folder.is_dir():
            name = re.sub(r"^(?!cuda|rocm)", f"{LANGUAGES[vendor].lower()} in ", folder.resolve().name)
            sdks.append(Sdk(vendor, folder.resolve(), f"the machine's {name}", is_owners=True))
    return sdks
