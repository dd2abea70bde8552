"""What each toolchain of this runner can do and what it lacks, for `toolchains list` and `doctor`."""

from dataclasses import dataclass, field
from pathlib import Path

from bot.runner.toolchains.catalog import install_command
from bot.runner.toolchains.probes import (
    PROGRAMS,
    probe_compiler,
    probe_offload,
    probe_openmp,
    probe_sdk,
    starting_trouble,
)
from bot.runner.toolchains.receipt import read_receipt
from bot.runner.toolchains.sdks import LANGUAGES, find_sdks
from bot.settings.runner import RunnerSettings


@dataclass
class Survey:
    name: str
    folder: str
    version: str
    source: str
    can: list[str] = field(default_factory=list)
    lacks: dict[str, str] = field(default_factory=dict)  # each with its cause, where a probe gave one
    remedy: str = ""  # the command that adds some of it

    def note(self, ability: str, trouble: str | None) -> None:
        if trouble is None:
            self.can.append(ability)
        else:
            self.lacks[ability] = trouble


def survey(name: str, folder: Path, settings: RunnerSettings) -> Survey:
    compiler, receipt = probe_compiler(folder, settings), read_receipt(folder)
    found = Survey(name, str(folder), compiler.version, receipt.source if receipt else "a folder")
    for program in PROGRAMS:
        trouble = starting_trouble(folder, program)
        found.note(program, None if not trouble else "" if trouble.endswith("is missing") else trouble)
    found.note("assertions", None if any(compiler.assertions.values()) else "")
    found.note("OpenMP", probe_openmp(folder, settings).trouble or None)
    for vendor, language in LANGUAGES.items():
        tried = {sdk: probe_sdk(folder, sdk, settings) for sdk in find_sdks(settings) if sdk.vendor == vendor}
        usable = [sdk for sdk, ability in tried.items() if not ability.trouble]
        offload = f"OpenMP on {vendor.upper()}"
        if usable:
            found.can.append(f"{language} ({', '.join(sdk.name for sdk in usable)})")
            found.note(offload, probe_offload(folder, usable[0], settings).trouble or None)
        else:
            causes = (f"{sdk.name}: {ability.trouble}" for sdk, ability in tried.items())
            found.lacks |= {language: next(causes, "no SDK is installed"), offload: ""}
    found.remedy = next(filter(None, (install_command(name, folder, one) for one in found.lacks)), "")
    return found
