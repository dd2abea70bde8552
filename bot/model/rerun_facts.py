"""What planning needs from a report's text, beyond its `Facts`."""

from typing import Literal

from bot.model.expectation import Complaint, ProblemKind, ReportedOutput
from bot.model.facts import Crash
from bot.model.record import Record


class ShownCode(Record):
    """A block of IR, assembly or PTX."""

    role: Literal["wrong", "expected"] | None  # None if the words around it do not tell
    language: Literal["llvm", "assembly"]
    text: str
    target_function: str | None = None  # Alive2's `@tgt`, renamed to `@src`


class RerunFacts(Record):
    kind: ProblemKind | None
    errors: tuple[str, ...]
    crash: Crash | None
    is_assertion: bool
    blames_the_compiler: bool  # a crash is surely not the compiled program's
    is_at_run_time: bool
    printed: ReportedOutput | None  # by an OpenMP program
    complaints: tuple[Complaint, ...]
    kernels: tuple[str, ...]  # the symbols or names of those that it complains of
    shown_code: tuple[ShownCode, ...]

    flags: tuple[str, ...]  # those that the sentences name
    standard_and_level: tuple[str, ...]  # the first `-std` and `-O` anywhere
    banner_target: str | None  # of the crashed compiler, unless it is x86-64 Linux
    commands: dict[str, tuple[str, ...]]  # for "llvm" and "mlir" input, from the options in the text
    tool: str | None  # such as "clang-tidy"
    tidy_checks: tuple[str, ...]

    # What the title names.
    back_end: tuple[str, str] | None  # as written, and its triple
    pass_name: str | None
    title_compares: bool  # as in "more spills"
    names_amd: bool
    names_global_isel: bool
    names_no_optimization: bool
    names_debug_info: bool  # or the crash's stack does
