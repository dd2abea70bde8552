"""What a rerun will do. The server makes a plan, and a runner receives it as one workflow input."""

import base64
import re
import zlib
from datetime import datetime
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError

from bot.errors import InputError, first_problem
from bot.extract.facts import Crash, Link
from bot.record import Record

Kind = Literal["crash", "error", "hang", "wrong_result", "slowdown", "codegen"]
Vendor = Literal["amdgpu", "nvptx"]
Figure = Literal[
    "vgprs", "sgprs", "agprs", "registers", "spills", "scratch", "shared", "occupancy", "code_size"
]

# The toolchain name that stands for a runner's highest release.
NEWEST = "newest"
# GitHub allows 65,535 characters for all inputs together; the rest is for the other two.
MAX_ENCODED_CHARACTERS = 64_000
MAX_DECODED_BYTES = 4 * 1024 * 1024

_COMMIT = re.compile(r"[0-9a-f]{7,40}\^?")


def is_commit(toolchain: str) -> bool:
    """Whether a toolchain's name is a hash, or a hash and `^` for its parent."""
    return bool(_COMMIT.fullmatch(toolchain))


def vendor_of(target: str) -> Vendor:
    return "amdgpu" if target.startswith("gfx") else "nvptx"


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

    figure: Figure
    grew: bool = True
    in_title: bool = False


class Plan(Record):
    format: Literal[1] = 1
    kind: Kind = "crash"
    kind_is_known: bool = True  # False: the report does not say what is wrong, so a pass proves nothing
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
    scripted: bool = False  # the steps are a maintainer's, and stay as they are

    # A release ("19"), a commit, a commit's parent ("<sha>^"), NEWEST or a name in the runner's settings.
    # Without `good`, the runner compares the flags on `bad`, or else tries `bad` and its newest release.
    good: str | None = None
    bad: str = NEWEST
    stand_ins: tuple[str, ...] = ()  # tried in order on a runner that lacks `bad`
    good_flags: tuple[str, ...] = ()
    bad_flags: tuple[str, ...] = ()
    bisect: bool = False

    vendor: Vendor | None = None
    target: str | None = Field(None, pattern=r"^(gfx|sm_)[0-9a-z]+$")
    needs_gpu: bool = False  # False when compiling for the GPU is enough

    crash: Crash | None = None
    needs_assertions: bool = False
    errors: tuple[str, ...] = ()  # the diagnostics that the report quotes
    reported_ratio: float | None = Field(None, gt=0)
    kernels: tuple[str, ...] = ()
    complaints: tuple[Complaint, ...] = ()

    @property
    def compares_flags(self) -> bool:
        return self.good_flags != self.bad_flags


def encode_plan(plan: Plan) -> str:
    """Raises InputError when the plan does not fit in a workflow's inputs."""
    data = plan.model_dump_json().encode()
    text = base64.b64encode(zlib.compress(data, 9)).decode()
    if len(text) > MAX_ENCODED_CHARACTERS or len(data) > MAX_DECODED_BYTES:
        raise InputError(
            f"the plan does not fit in a workflow input ({len(data):,} bytes, {len(text):,} compressed; "
            f"the limits are {MAX_DECODED_BYTES:,} and {MAX_ENCODED_CHARACTERS:,}): "
            "attach the sources to the issue as a file instead"
        )
    return text


def decode_plan(text: str) -> Plan:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.b64decode(text.strip(), validate=True), MAX_DECODED_BYTES + 1)
    except (ValueError, zlib.error):
        raise InputError("the plan is not compressed and in Base64") from None
    if not inflater.eof or len(data) > MAX_DECODED_BYTES:
        raise InputError(f"the plan is cut short or larger than {MAX_DECODED_BYTES:,} bytes")
    try:
        return Plan.model_validate_json(data)
    except ValidationError as error:
        raise InputError(
            f"the plan is not one that this release of the runner reads ({first_problem(error)})"
        ) from None
