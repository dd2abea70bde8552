"""What a rerun looks for. The runner has one check for each type of expectation."""

from typing import Annotated, Any, Literal

from pydantic import Field

from bot.model.facts import Crash
from bot.model.record import Record

ProblemKind = Literal["crash", "error", "hang", "wrong_result", "slowdown", "codegen"]
FigureName = Literal[
    "vgprs", "sgprs", "agprs", "registers", "spills", "scratch", "shared", "occupancy", "code_size",
    "mode", "flat",
]  # fmt: skip

# A kernel is best without any of these, so a complaint about one needs no value.
NEEDLESS_FIGURES = ("spills", "scratch", "mode", "flat")

# The kind that a result gives for each type.
_KINDS: dict[str, ProblemKind] = {
    "crash": "crash",
    "diagnostic": "error",
    "hang": "hang",
    "output": "wrong_result",
    "slowdown": "slowdown",
}


class Complaint(Record):
    """A figure of the device code that the report says has moved."""

    figure: FigureName
    grew: bool = True
    in_title: bool = False
    is_supposed: bool = False  # the text only says what would or might happen to it
    value: float | None = None  # as reported
    good_value: float | None = None  # what it was, or should be

    @property
    def is_judged_alone(self) -> bool:
        return self.value is not None or (
            self.grew and self.figure in NEEDLESS_FIGURES and not self.is_supposed
        )


class Listing(Record):
    """IR, assembly or PTX that the report shows, as instructions in the form of `llvm/instructions.py`."""

    role: Literal["wrong", "expected", "input"]
    language: Literal["llvm", "assembly"]
    functions: tuple[str, ...] = ()  # empty for an excerpt
    instructions: tuple[str, ...]


class ReportedOutput(Record):
    """What the report shows of a run of its program."""

    messages: tuple[str, ...] = ()  # of its failure, in the form of `llvm/program_output.py`
    wrong: tuple[str, ...] = ()  # any output that the report does not call right
    right: tuple[str, ...] = ()
    is_surely_wrong: bool = False  # otherwise, `wrong` counts only where another build prints something else


class _Expected(Record):
    type: str
    runs_program: bool = False  # the problem shows when the compiled program runs
    printed: ReportedOutput | None = None
    needs_assertions: bool = False
    crash: Crash | None = None  # as the report's stack dump or message shows it
    errors: tuple[str, ...] = ()  # the diagnostics that the report quotes
    kernels: tuple[str, ...] = ()  # the symbols or names of those that the report complains of

    @property
    def kind(self) -> ProblemKind:
        return _KINDS[self.type]

    @property
    def shared(self) -> dict[str, Any]:
        """The fields that all types have, to make another type from this one."""
        return self.model_dump(include=_Expected.model_fields.keys() - {"type"})


class ExpectedCrash(_Expected):
    type: Literal["crash"] = "crash"
    is_guess: bool = False  # the report names no symptom, so a pass proves nothing


class ExpectedDiagnostic(_Expected):
    type: Literal["diagnostic"] = "diagnostic"


class ExpectedHang(_Expected):
    type: Literal["hang"] = "hang"


class ExpectedOutput(_Expected):
    """The program prints or returns something other than it does with the baseline."""

    type: Literal["output"] = "output"


class ExpectedSlowdown(_Expected):
    type: Literal["slowdown"] = "slowdown"
    ratio: float | None = Field(None, gt=0)
    kernel_ratio: float | None = Field(None, gt=0)  # what the report says of a kernel's time
    ratio_is_a_kernels: bool = False  # `ratio` is a kernel's too, and not the application's
    complaints: tuple[Complaint, ...] = ()


class ExpectedFigure(_Expected):
    """A kernel's registers, memory or size differ from the baseline's."""

    type: Literal["kernel_figure"] = "kernel_figure"
    complaints: tuple[Complaint, ...] = ()
    stands_alone: bool = False  # the figure is bad in itself, whatever another build has
    # Set by a runner that cannot run the program, and so only compares its device code.
    instead_of: "Expectation | None" = None

    @property
    def kind(self) -> ProblemKind:
        return self.instead_of.kind if self.instead_of else "codegen"


class ExpectedListing(_Expected):
    """The last step prints code that is like the report's wrong listing, or unlike its expected one."""

    type: Literal["listing"] = "listing"
    listings: tuple[Listing, ...] = Field(min_length=1)
    miscompiles: bool = False  # otherwise the code is right, but poor

    @property
    def kind(self) -> ProblemKind:
        return "wrong_result" if self.miscompiles else "codegen"


Expectation = Annotated[
    ExpectedCrash
    | ExpectedDiagnostic
    | ExpectedHang
    | ExpectedOutput
    | ExpectedSlowdown
    | ExpectedFigure
    | ExpectedListing,
    Field(discriminator="type"),
]


def as_figure(expect: Expectation) -> ExpectedFigure:
    """What to look for when the device code is compiled and nothing is run."""
    if isinstance(expect, ExpectedFigure):
        return expect
    complaints = expect.complaints if isinstance(expect, ExpectedSlowdown) else ()
    return ExpectedFigure(**expect.shared, complaints=complaints, instead_of=expect)
