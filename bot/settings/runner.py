"""The `[runner]` table of the settings file."""

import os
from pathlib import Path
from typing import Annotated, Self

from platformdirs import user_cache_path
from pydantic import AfterValidator, Field, model_validator

from bot.model.plan import GPU_TARGET_PATTERN
from bot.model.record import Record
from bot.settings.loader import load_file

MEGABYTE = 1024 * 1024


def _absolute(path: Path) -> Path:
    if not (expanded := path.expanduser()).is_absolute():
        raise ValueError("must be an absolute path")
    return expanded


def _mountable(path: Path) -> Path:
    path = Path(os.path.normpath(path))
    if Path("/tmp").is_relative_to(path) or path.parts[1] in ("dev", "job", "proc"):
        raise ValueError(f"the sandbox has a {path} of its own; name another folder")
    return path


AbsolutePath = Annotated[Path, AfterValidator(_absolute)]
SandboxFolder = Annotated[AbsolutePath, AfterValidator(_mountable)]


class Gpu(Record):
    target: str = Field(pattern=GPU_TARGET_PATTERN)
    name: str = "GPU"
    devices: tuple[AbsolutePath, ...]


class Archive(Record):
    """The owner's own builds. In both addresses, {name} stands for a release, another name or a full hash."""

    url: str = Field(pattern=r"^https?://")
    checksum_url: str | None = Field(None, pattern=r"^https?://")
    sha256: dict[str, Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_checksums(self) -> Self:
        if not (self.checksum_url or self.sha256):
            raise ValueError("needs checksum_url or sha256")
        return self


class RunnerLimits(Record):
    job_seconds: float = Field(5 * 3600, gt=0)
    step_seconds: float = Field(1800, gt=0)
    # A report of a hang counts as reproduced when a step takes longer than this.
    hang_seconds: float = Field(60, gt=0)
    # Time limits for `explain`, for the short `explain` that runs unasked, and for `reduce`.
    explain_seconds: float = Field(1800, gt=0)
    quick_explain_seconds: float = Field(120, ge=0)
    # For trying every build unasked. A case is quick if its first verdict took a quarter of this.
    quick_all_seconds: float = Field(180, ge=0)
    reduce_seconds: float = Field(900, gt=0)
    memory_megabytes: int = Field(8192, ge=1)
    processes: int = Field(1024, ge=8)  # threads count too
    disk_megabytes: int = Field(8192, ge=1)  # for each side
    output_megabytes: float = Field(16, gt=0)  # for each step
    download_megabytes: float = Field(50, gt=0)
    unpacked_megabytes: float = Field(500, gt=0)
    clone_megabytes: float = Field(2048, gt=0)
    fetch_seconds: float = Field(600, gt=0)


class TimingSettings(Record):
    budget_seconds: float = Field(900, gt=0)
    max_pairs: int = Field(120, ge=5)
    # A smaller slowdown is never `reproduced`.
    least_ratio: float = Field(1.03, gt=1)
    lock_file: AbsolutePath = Path("/tmp/llvm-triage-timing.lock")


class RunnerSettings(Record):
    # Globs of installed releases; a folder's last number is its release.
    releases: tuple[str, ...] = ("/usr/lib/llvm-*", "/usr/lib64/llvm*", "/usr/lib/llvm/*", "/opt/llvm-*")
    # Folders that hold bin/, by name or commit.
    toolchains: dict[str, AbsolutePath] = Field(default_factory=dict)
    # Asked in order, before the distribution, conda-forge and `toolchain_command`.
    archives: tuple[Archive, ...] = ()
    # An S3 bucket in Compiler Explorer's layout, with nightlies and releases that have assertions.
    builds_url: str = Field("https://s3.amazonaws.com/compiler-explorer", pattern=r"^https?://[^?#]+$")
    build_megabytes: float = Field(16 * 1024, gt=0)  # for one of its archives, packed or unpacked
    conda_channel: str = "conda-forge"  # or the address of a mirror
    # Given a commit's full hash, fills its current folder with bin/clang and the rest.
    toolchain_command: tuple[str, ...] = ()
    toolchain_seconds: float = Field(3 * 3600, gt=0)
    # For the builds of a pull request, after our own.
    cmake_options: tuple[Annotated[str, Field(pattern=r"^-D.")], ...] = ()
    upstream: str = "https://github.com/llvm/llvm-project.git"
    cache: AbsolutePath = Field(default_factory=lambda: user_cache_path("llvm-triage"))
    cache_megabytes: float = Field(50 * 1024, gt=0)

    gpus: tuple[Gpu, ...] | None = None  # None detects them
    cuda: SandboxFolder = Path("/usr/local/cuda")
    rocm: SandboxFolder = Path("/opt/rocm")
    read_only: tuple[SandboxFolder, ...] = ()  # more folders for the sandbox to see

    allowed_origins: tuple[str, ...] = (
        "https://github.com",
        "https://api.github.com",
        "https://gist.github.com",
        "https://*.githubusercontent.com",
        "https://gitlab.com",
        "https://bitbucket.org",
        "https://codeberg.org",
        "https://bugs.llvm.org",
        "https://godbolt.org",
        "https://*.godbolt.org",
        "https://compiler-explorer.com",
        "https://*.compiler-explorer.com",
    )
    gist_api: str = "https://api.github.com/gists"
    checkout: AbsolutePath | None = None  # a local Git repository that stands in for the report's

    limits: RunnerLimits = RunnerLimits()
    timing: TimingSettings = TimingSettings()

    @property
    def makes_commits(self) -> bool:
        return bool(self.toolchain_command or self.archives)


class _RunnerFile(Record, extra="ignore"):
    """The server's tables may stand beside the runner's."""

    runner: RunnerSettings = Field(default_factory=RunnerSettings)


def load_runner_settings(path: Path | None) -> RunnerSettings:
    return load_file(path, _RunnerFile).runner


def configured_runner_settings() -> RunnerSettings:
    path = os.environ.get("TRIAGE_CONFIG")
    return load_runner_settings(Path(path) if path else None)
