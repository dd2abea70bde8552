"""What a rerun found. As JSON, this is `reproduce --json` and the runner's result.json.

The machine that wrote it ran a stranger's code, so every text and list is cut to a bound when it is read.
"""

import re
from typing import Annotated, Literal

from pydantic import Field

from bot.model.affected_builds import BuildAnswer, first_affected
from bot.model.cause import Attachment, Cause, Reduced, SuspectCommit
from bot.model.expectation import ProblemKind
from bot.model.notes import Note
from bot.model.plan import is_full_hash
from bot.model.record import Record
from bot.model.size_limits import Log, Name, Sentence, at_most

Verdict = Literal["reproduced", "not_reproduced", "inconclusive", "cannot_run"]
Outcome = Literal["ok", "error", "crash", "timeout"]
RunRole = Literal["good", "bad", "newest", "reference"]
Processor = Literal["gpu", "host"]  # "host" is OpenMP's host plugin
Count = Annotated[int, Field(ge=0, lt=2**53)]
Ratio = Annotated[float, Field(gt=0)]
Mode = Literal["spmd", "generic", "generic-spmd"]
MAX_KERNELS, MAX_VARIABLES = 100, 8


class SourceLine(Record):
    file: Annotated[Name, at_most(60)]  # without its folder
    line: Count
    text: Annotated[Name, at_most(80)] = ""  # a variable's name, or the line's code


class KernelFigures(Record):
    """A figure is None where the target has no such thing or the tools did not tell."""

    name: Name
    symbol: str = Field("", exclude=True)  # for the runner, which tells overloads apart by it
    vgprs: Count | None = None
    sgprs: Count | None = None
    agprs: Count | None = None
    registers: Count | None = None
    spills: Count | None = None  # AMDGPU: registers spilled
    spill_bytes: Count | None = None  # NVPTX: bytes of spill stores
    scratch_bytes: Count | None = None
    shared_bytes: Count | None = None
    occupancy: Count | None = None  # waves per SIMD, or the warps per SM that its registers allow
    code_bytes: Count | None = None
    instructions: Count | None = None
    mix: Annotated[dict[Name, Count], Field(max_length=16, default_factory=dict)]
    # Counts of instructions. A flat access has no address space, and PTX calls it generic.
    flat_accesses: Count | None = None
    global_accesses: Count | None = None
    spills_in_loops: Count | None = None  # and reloads
    spills_outside_loops: Count | None = None
    scratch_in_loops: Count | None = None
    scratch_outside_loops: Count | None = None
    waits_in_loops: Count | None = None
    waits_outside_loops: Count | None = None
    # OpenMP's. The variables are those of the target region, and of the functions that it names.
    mode: Mode | None = None
    state_machine: bool | None = None
    globalized: Annotated[tuple[SourceLine, ...], at_most(MAX_VARIABLES)] | None = None
    moved_to_shared: Annotated[tuple[SourceLine, ...], at_most(MAX_VARIABLES)] | None = None
    spmd_blockers: Annotated[tuple[SourceLine, ...], at_most(3)] = ()

    @property
    def figures(self) -> dict[str, int]:
        """Those that are known. Yes is 1 and no is 0."""
        mix = {f"{kind} instructions": count for kind, count in self.mix.items()}
        mode = {"generic_mode": int(self.mode == "generic")} if self.mode else {}
        return {name: int(value) for name, value in vars(self).items() if isinstance(value, int)} | mode | mix


def side_label(toolchain: str, flags: str) -> str:
    """What messages call a build: "19", or "19 with -O2"."""
    name = re.sub(r"^([0-9a-f]{12})[0-9a-f]{28}", r"\1", toolchain)
    return f"{name} with {flags}" if flags else name


class Transfers(Record):
    """What a program copied to and from its device."""

    count: Count
    size_bytes: Count


class Run(Record):
    toolchain: Name  # as it was asked for
    outcome: Outcome
    role: RunRole = "bad"
    flags: Sentence = ""
    compiler: Name = ""  # its version banner
    assertions: bool | None = None
    runtimes: Annotated[tuple[Name, ...], at_most(8)] = ()  # the libraries that the program loaded
    transfers: Transfers | None = None  # counted on the host plugin
    signature: Sentence = ""  # of the crash or error
    log: Log = ""
    kernels: Annotated[tuple[KernelFigures, ...], at_most(MAX_KERNELS)] = ()


class Measurement(Record):
    """The median cost on each side, and bad over good with its interval."""

    name: Name
    unit: Name
    good: float
    bad: float
    ratio: Ratio
    interval: tuple[Ratio, Ratio]


class FigureChange(Record):
    """A figure of a kernel that differs between the two sides."""

    kernel: Name
    figure: Name
    good: Count
    bad: Count

    @property
    def is_worse(self) -> bool:
        return (self.bad > self.good) != (self.figure == "occupancy")


class Trial(Record):
    """One toolchain that a bisection tried."""

    toolchain: Name
    state: Literal["good", "bad", "skipped"]


class Offer(Record):
    toolchain: Name
    compiler: Name  # its version banner


class Result(Record):
    verdict: Verdict
    kind: ProblemKind
    reason: Sentence
    why: Note | None = None  # the reason as a code and values
    ratio: Ratio | None = None
    interval: tuple[Ratio, Ratio] | None = None
    reported_ratio: Ratio | None = None
    first_bad: Name | None = None
    first_good: Name | None = None  # the fix, when the good toolchain is the newer
    runs: Annotated[tuple[Run, ...], at_most(4)] = ()
    builds: Annotated[tuple[BuildAnswer, ...], at_most(400)] = ()  # all that were tried, oldest first
    is_table: bool = False  # the builds at hand were tried, and not only those that the report names
    commit_range: tuple[Name, Name] | None = None  # a bisection's: after the first, up to the second
    persists: bool | None = None  # on the newest release; set when no good toolchain was named
    pairs: Count = 0  # how many times both sides were timed
    measurements: Annotated[tuple[Measurement, ...], at_most(20)] = ()
    identical_code: bool | None = None
    changes: Annotated[tuple[FigureChange, ...], at_most(100)] = ()
    changed_kernels: Count = 0
    unchanged_kernels: Count = 0
    unpaired_kernels: Count = 0  # on one side only
    trials: Annotated[tuple[Trial, ...], at_most(64)] = ()
    hardware: Name = ""
    ran_on: Processor | None = None  # None if no offloaded code ran
    repository_commit: Name | None = None
    downloads_digest: Name | None = None
    newest: Offer | None = None  # the runner's newest toolchain, of which a server learns in no other way
    disclosures: Annotated[tuple[Sentence, ...], at_most(16)] = ()  # how the rerun differs from the report
    notes: Annotated[tuple[Note, ...], at_most(16)] = ()  # the disclosures as codes and values
    cause: Cause | None = None
    reduced: Reduced | None = None
    reduction: Note | None = None  # how `reduced` was checked, or why there is none
    suspects: Annotated[tuple[SuspectCommit, ...], at_most(5)] = ()  # the likeliest first
    suspects_note: Note | None = None  # where they were sought, or why they could not be
    attachments: Annotated[tuple[Attachment, ...], at_most(2)] = ()  # the changed kernel's assembly

    def changed(self, **fields: object) -> "Result":
        """Unlike `model_copy`, this cuts each field to its bound."""
        return Result.model_validate(dict(self) | fields)

    @property
    def culprit(self) -> str | None:
        """The commit that a bisection ended at. One over releases or named toolchains blames none."""
        is_one = self.verdict == "reproduced" and self.first_bad and is_full_hash(self.first_bad)
        return self.first_bad if is_one else None

    @property
    def first_affected(self) -> BuildAnswer | None:
        return first_affected(self.builds)

    @property
    def seeks_the_fix(self) -> bool:
        """Whether the `suspects` may have mended the problem, as against caused it."""
        return self.suspects_note is not None and self.suspects_note.code == "may_be_the_fix"

    @property
    def files(self) -> dict[str, str]:
        """By name: the reduced test, the attachments and each side's log."""
        files = {self.reduced.name: self.reduced.text} if self.reduced else {}
        files |= {one.name: one.text for one in self.attachments}
        return files | {f"{run.role}.log": run.log for run in self.runs if run.log}
