"""Which SDK a toolchain is given."""

from collections.abc import Sequence
from pathlib import Path

from bot.model.plan import Vendor
from bot.runner.toolchains.probes import probe_sdk
from bot.runner.toolchains.sdks import Sdk, find_sdks
from bot.settings.runner import RunnerSettings


def pair(
    toolchains: Sequence[Path],
    vendor: Vendor | None,
    target: str | None,
    settings: RunnerSettings,
    *,
    on_gpu: bool,
) -> list[Sdk | None]:
    """For each toolchain an SDK that it can use, or None. All get the same one where that is possible."""
    sdks = [sdk for sdk in find_sdks(settings) if sdk.vendor == vendor]
    # The machine's own SDK is the one that suits its driver.
    sdks.sort(key=lambda sdk: sdk.is_owners != on_gpu)

    def choose(folders: Sequence[Path], wanted: str | None) -> Sdk | None:
        def suits(folder: Path, sdk: Sdk) -> bool:
            ability = probe_sdk(folder, sdk, settings)
            return not ability.trouble and (not wanted or wanted in ability.targets)

        return next((sdk for sdk in sdks if all(suits(folder, sdk) for folder in folders)), None)

    shared = choose(toolchains, target)
    each = [shared or choose([folder], target) for folder in toolchains]
    if all(each):
        return each
    # Another GPU will have to stand in.
    shared = choose(toolchains, None)
    return [shared or sdk or choose([folder], None) for folder, sdk in zip(toolchains, each, strict=True)]
