"""What a rerun will do. The server makes a plan, and a runner receives it as one workflow input."""

import re
from datetime import datetime
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from bot.model.facts import Crash, Link
from bot.model.record import Record

ProblemKind = Literal["crash", "error", "hang", "wrong_result", "slowdown", "codegen"]
Vendor = Literal["amdgpu", "nvptx"]
FigureName = Literal[
    "vgprs", "sgprs", "agprs", "registers", "spills", "scratch", "shared", "occupancy", "code_size"
]

# Raise this once in each release that changes what a plan holds or means.
PLAN_FORMAT = 3

# The toolchain name that stands for a runner's highest release.
NEWEST = "newest"

GPU_TARGET_PATTERN = r"^(gfx|sm_)[0-9a-z]+$"
_COMMIT = re.compile(r"[0-9a-f]{7,40}\^?")


def is_commit(toolchain: str) -> bool:
    """Whether a toolchain's name is a hash, or a hash and `^` for its parent."""
    return bool(_COMMIT.fullmatch(toolchain))


def is_full_hash(name: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}", name))


def is_inside(name: str) -> bool:
    """Whether a file name stays below the folder that it is joined to."""
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and name.isprintable()


def _inside(name: str) -> str:
    if not is_inside(name):
        raise ValueError("must be a relative path without ..")
    return name


class File(Record):
    name: Annotated[str, AfterValidator(_inside)]
    text: str


class Checkout(Record):
    """An application's repository. Without `commit`, the last one before `before` is taken."""

    url: str
    folder: str = Field(pattern=r"^\w[\w.-]*$")
    commit: str | None = Field(None, pattern=r"^\w[\w./-]*$")  # a hash, branch or tag
    before: datetime | None = None


class Step(Record):
    """A Bash statement. Steps share their variables and current folder."""

    command: str
    # Its output is compared, or it is timed; other steps prepare for such steps.
    measured: bool = False


class Complaint(Record):
    """A figure of the device code that the report says has moved."""

    figure: FigureName
    grew: bool = True
    in_title: bool = False


class Listing(Record):
    """IR, assembly or PTX that the report shows, as instructions in the form of `llvm/instructions.py`."""

    role: Literal["wrong", "expected", "input"]
    language: Literal["llvm", "assembly"]
    functions: tuple[str, ...] = ()  # empty for an excerpt
    instructions: tuple[str, ...]


class RecheckTerms(Record):
    """Makes the verdict one about the runner's newest toolchain, with `bad` as the control."""

    downloads_digest: str | None = None  # other downloads are not run
    unless_newest_is: str | None = None  # a version banner; a runner that has nothing else runs nothing


class Plan(Record):
    format: int = PLAN_FORMAT
    kind: ProblemKind = "crash"
    kind_is_known: bool = True  # False: the report does not say what is wrong, so a pass proves nothing
    other_tool: str | None = None  # the report is about this tool or mode, and gives no command for it
    runs_program: bool = False  # the problem shows when the compiled program runs
    missing: tuple[str, ...] = ()  # what the report lacks; empty when the plan can run
    notes: tuple[str, ...] = ()  # what was assumed or left out

    files: tuple[File, ...] = ()
    downloads: tuple[Link, ...] = ()
    repository: Checkout | None = None
    # The runner fits the steps to what it downloads; where none fit, it compiles the sources with `flags`.
    steps: tuple[Step, ...] = ()
    flags: tuple[str, ...] = ()
    # Tried when a crash's own steps settle nothing: its source with only the -std and -O flags.
    plain_steps: tuple[Step, ...] = ()
    # Tried when the steps settle nothing: the last one prints code, which is held against the listings.
    emitting_steps: tuple[Step, ...] = ()
    listings: tuple[Listing, ...] = ()
    scripted: bool = False  # the steps are a maintainer's, and stay as they are

    # A release ("19"), a commit, a commit's parent ("<sha>^"), NEWEST or a name in the runner's settings.
    # Without `good`, the runner compares the flags on `bad`, or else tries `bad` and its newest release.
    good: str | None = None
    bad: str = NEWEST
    stand_ins: tuple[str, ...] = ()  # tried in order on a runner that lacks `bad`
    # The last release before the reported commits and the first after, for a runner that cannot build them.
    around: tuple[int, int] | None = None
    good_is_unproven: bool = False  # the report does not say that any toolchain is right
    good_flags: tuple[str, ...] = ()
    bad_flags: tuple[str, ...] = ()
    bisect: bool = False
    explain: bool = False
    explain_if_quick: bool = False
    reduce: bool = False

    vendor: Vendor | None = None
    target: str | None = Field(None, pattern=GPU_TARGET_PATTERN)
    pool: str | None = None  # the runners that a maintainer asked for; the plan goes to no others
    needs_gpu: bool = False  # False when compiling for the GPU is enough

    crash: Crash | None = None
    needs_assertions: bool = False
    errors: tuple[str, ...] = ()  # the diagnostics that the report quotes
    reported_ratio: float | None = Field(None, gt=0)
    # What the report says of a kernel's time, and whether `reported_ratio` is only that.
    kernel_ratio: float | None = Field(None, gt=0)
    ratio_is_a_kernels: bool = False
    kernels: tuple[str, ...] = ()
    complaints: tuple[Complaint, ...] = ()
    recheck: RecheckTerms | None = None

    @property
    def compares_flags(self) -> bool:
        return self.good_flags != self.bad_flags
