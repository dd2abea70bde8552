"""One run of one of a toolchain's programs, which a search varies and repeats."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Self

from bot.llvm.pass_logs import Pass, pipeline_name
from bot.runner.build import CUDA, ROCM, STATE, Build, Call
from bot.runner.sandbox.bubblewrap import JOB
from bot.runner.sandbox.process import Finished

SCRATCH = f"{JOB}/tmp"
MAX_IR_BYTES = 256 * 1024 * 1024
_DRIVERS = ("clang", "clang++", "clang-cl", "flang", "flang-new")
_OUR_FOLDERS = re.compile(rf"(?:/triage|/given|{SCRATCH}|{STATE}|{JOB}/work)/")
_INPUT = re.compile(r"[^-].*\.(?:ll|bc|mlir|c|cc|cpp|cxx|C|m|mm|i|ii|cu|hip|cl|hlsl|[fF](?:90|95|03|08)?)")
_ADDED_BY_US = r"-fno-crash-diagnostics|-B/triage/.*"


@dataclass(frozen=True)
class Invocation:
    tool: str  # a name in the toolchain's bin/, or a whole path
    arguments: tuple[str, ...]
    folder: str = f"{JOB}/work"
    stdin: str | None = None

    @classmethod
    def recorded(cls, side: Build, call: Call) -> Self:
        kept = f"{call.record}.input"
        has_input = side.read_bytes(kept.removeprefix(f"{JOB}/"), 1)
        return cls(call.tool, call.arguments, call.folder, kept if has_input else None)

    @property
    def compiles(self) -> bool:
        """Whether it is the compiler that clang's or flang's driver starts."""
        return self.arguments[:1] in (("-cc1",), ("-fc1",))

    @property
    def is_driver(self) -> bool:
        return self.tool in _DRIVERS and not self.compiles

    @property
    def input_file(self) -> str | None:
        """Its one source or IR file."""
        found = [one for one in self.without_output().arguments if _INPUT.fullmatch(one)]
        return found[0] if len(set(found)) == 1 else None

    def plus(self, *arguments: str) -> Self:
        return replace(self, arguments=(*self.arguments, *arguments))

    def plus_llvm(self, *options: str) -> Self:
        """With options of LLVM's own, which a compiler takes after -mllvm."""
        prefix = ("-mllvm",) if self.compiles or self.is_driver else ()
        return self.plus(*(part for option in options for part in (*prefix, option)))

    def without(self, pattern: str) -> Self:
        return replace(self, arguments=tuple(one for one in self.arguments if not re.fullmatch(pattern, one)))

    def without_output(self) -> Self:
        before = ("", *self.arguments)
        kept = (one for one, last in zip(self.arguments, before, strict=False) if "-o" not in (one, last))
        return replace(self, arguments=tuple(kept)).without(r"--?o=.*")

    def writing(self, name: str) -> Self:
        return self.without_output().plus("-o", f"{SCRATCH}/{name}")

    def values_of(self, option: str) -> list[str]:
        return [
            value for one, value in zip(self.arguments, self.arguments[1:], strict=False) if one == option
        ]

    def script(self, root: str) -> str:
        """Bash that runs it with the toolchain at `root`."""
        line = shlex.join([str(PurePosixPath(root, "bin", self.tool)), *self.arguments])
        return f"env -C {shlex.quote(self.folder)} {line} <{shlex.quote(self.stdin or '/dev/null')}"

    def shown(self, side: Build) -> str:
        """As a maintainer would type it."""
        return f"${'GOOD' if side.role == 'good' else 'BAD'}/bin/{self.typed}"

    @property
    def typed(self) -> str:
        arguments = self.without(_ADDED_BY_US).arguments
        usual = (one.replace(CUDA, "/usr/local/cuda").replace(ROCM, "/opt/rocm") for one in arguments)
        words = [_OUR_FOLDERS.sub("", one) for one in usual]
        return shlex.join([PurePosixPath(self.tool).name, *words]) + (" <input" if self.stdin else "")


def bash(side: Build, script: str, seconds: float | None = None) -> Finished:
    # For speed, stacks are not symbolized and calls of ptxas are not recorded.
    return side.execute(
        ["bash", "-c", f"export LLVM_DISABLE_SYMBOLIZATION=1 TRIAGE_PROBE=yes\n{script}"], seconds
    )


def run(side: Build, command: Invocation, seconds: float | None = None) -> Finished:
    return bash(side, command.script(side.root), seconds)


def produce(side: Build, command: Invocation, name: str) -> bytes | None:
    """The command's output file, or None if the command fails."""
    return side.read_bytes(f"tmp/{name}", MAX_IR_BYTES) if run(side, command.writing(name)).ok else None


def contents(side: Build, folder: str, path: str) -> bytes:
    bash(side, f"cd {shlex.quote(folder)} && cat -- {shlex.quote(path)} >{SCRATCH}/contents")
    return side.read_bytes("tmp/contents", MAX_IR_BYTES)


def jobs_of(side: Build, command: Invocation) -> Iterator[Invocation]:
    """The programs that a driver would start, in order. For any other command, the command itself."""
    listing = run(side, command.plus("-###")).stderr if command.is_driver else ""
    lines = [line for line in listing.splitlines() if line.startswith(' "')]
    if not lines:
        yield command
    for line in lines:
        tool, *arguments = shlex.split(line.replace("\\$", "$"))
        yield replace(command, tool=tool, arguments=tuple(arguments))


def name_of(side: Build, ran: Pass) -> str:
    """As `opt -passes=` takes it. A pass of the back end keeps the title that a crash dump gives it."""
    if ran.is_legacy:
        return ran.name
    listing = run(side, Invocation("opt", ("--print-passes",))).stdout
    return pipeline_name(ran.name, re.findall(r"^  ([\w-]+)", listing, re.MULTILINE))
