"""What each toolchain of this runner can do and what it lacks, for `toolchains list` and `doctor`."""

from dataclasses import dataclass, field
from pathlib import Path

from bot.llvm.banners import read_banner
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
    commit: str | None = None  # from its banner
    sha256: str | None = None  # of the archive that it came in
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
    found.commit = banner.commit if (banner := read_banner(compiler.banner)) else None
    found.sha256 = (receipt and receipt.checksum) or None
    for program in PROGRAMS:
        trouble = starting_trouble(folder, program, settings)
        found.note(program, None if not trouble else "" if trouble.endswith("is missing") else trouble)
    with_them = [name for name, has in compiler.assertions.items() if has]
    if with_them and (without := [name for name in compiler.assertions if name not in with_them]):
        found.can.append(f"assertions in {' and '.join(with_them)}")
        found.lacks[f"assertions in {' and '.join(without)}"] = ""
    else:
        found.note("assertions", None if with_them else "")
    has_runtime = any(folder.glob("lib/libomptarget.so*")) or any(folder.glob("lib/*/libomptarget.so*"))
    found.note("the offload runtime", None if has_runtime else "")
    if (folder / "bin/clang").exists():
        _try_languages(found, folder, settings)
    else:
        found.lacks |= dict.fromkeys(("OpenMP", *LANGUAGES.values()), "")
    found.remedy = next(filter(None, (install_command(name, folder, one) for one in found.lacks)), "")
    return found


def _try_languages(found: Survey, folder: Path, settings: RunnerSettings) -> None:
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
