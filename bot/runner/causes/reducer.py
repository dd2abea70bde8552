"""Running llvm-reduce or C-Vise in the sandbox, on a test that both toolchains judge."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from bot.model.cause import Reduced
from bot.model.size_limits import MAX_TEXT
from bot.runner.build import Build
from bot.runner.causes.command import MAX_IR_BYTES, SCRATCH, Invocation, bash
from bot.runner.obstacle import CannotRunError

_BESIDE = "/good"
_FOLDER = f"{SCRATCH}/reducing"
_TEST = "/triage/interesting.sh"
# Of the job's remaining time. The rest is for checking the result.
_MOST_OF_THE_TIME = 0.75
_COMMENTS = {".ll": ";", ".f90": "!", ".F90": "!", ".f": "!", ".F": "!"}


@dataclass(frozen=True)
class Specimen:
    """A file, and for each side the commands of a pipe whose first reads it under its `name`."""

    name: str
    text: bytes
    bad: Sequence[Invocation]
    good: Sequence[Invocation] = ()
    condition: str = "false"  # Bash over the functions on_bad and on_good

    @property
    def is_ir(self) -> bool:
        return self.name.endswith(".ll")

    @property
    def command(self) -> str:
        return " | ".join(one.typed for one in self.bad)


class Reducer:
    def __init__(self, bad: Build, good: Build | None) -> None:
        self._bad, self._good = bad, good
        if good:
            bad.mount_beside(good, _BESIDE)

    def is_interesting(self, specimen: Specimen) -> bool:
        """It also sets the specimen up for `reduce`."""
        sides = {"on_bad": (specimen.bad, self._bad.root), "on_good": (specimen.good, _BESIDE)}
        lines = [f"{name}() {{ {_pipe(*side) or 'true'}; }}" for name, side in sides.items()]
        lines += [f"name={specimen.name} seconds=60", f"is_interesting() {{ {specimen.condition}; }}"]
        self._bad.hand_in("interest.sh", "\n".join(lines).encode())
        given = self._bad.hand_in("specimen", specimen.text)
        start = f"rm -rf {_FOLDER} {SCRATCH}/{{best,seconds}}; mkdir {_FOLDER}; cd {_FOLDER}"
        start += f"; cp {given} {specimen.name}"
        # A candidate that runs much longer than the whole did has met another fault.
        limit = f"echo seconds=$((5 * SECONDS + 10)) >{SCRATCH}/seconds"
        return bash(self._bad, f"{start} && chmod u+w {specimen.name} && {_TEST} && {limit}").ok

    def has_cvise(self) -> bool:
        return bash(self._bad, "command -v cvise").ok

    def reduce(self, specimen: Specimen) -> tuple[Specimen, bool]:
        """The smallest that `is_interesting`, and whether the reducer came to its end."""
        bench = self._bad.bench
        seconds = min(bench.settings.limits.reduce_seconds, _MOST_OF_THE_TIME * bench.seconds_left())
        script = f"cd {_FOLDER} && {self._program(specimen)} >/dev/null 2>&1"
        finished = bash(self._bad, script, seconds)
        best = self._bad.read_bytes("tmp/best", MAX_IR_BYTES)
        return replace(specimen, text=best or specimen.text), finished.ok

    def _program(self, specimen: Specimen) -> str:
        if not specimen.is_ir:
            is_c = PurePosixPath(specimen.name).suffix.lower() not in (".f", ".f90", ".mlir")
            return f"cvise --tidy --skip-key-off {'' if is_c else '--not-c'} {_TEST} {specimen.name}"
        # What the older one writes, both sides can read.
        users = [
            (self._bad, self._bad.root),
            *([(self._good, _BESIDE)] if specimen.good and self._good else []),
        ]
        able = [one for one in users if (one[0].toolchain.folder / "bin/llvm-reduce").exists()]
        if not able:
            raise CannotRunError("side_lacks", side=self._bad.label, lack=self._bad.lacks("llvm-reduce"))
        _, root = min(able, key=lambda one: one[0].compiler.major or 999)
        once = f"LD_LIBRARY_PATH={root}/lib {root}/bin/llvm-reduce --test={_TEST} --in-place {specimen.name}"
        # Older releases make only one round, and any may crash on a candidate.
        size = f"$(stat -c %s {SCRATCH}/best)"
        again = f"cp {SCRATCH}/best {specimen.name}; before={size}; {once}; (({size} < before))"
        return f"while {again}; do :; done"


def _pipe(commands: Sequence[Invocation], root: str) -> str:
    start = f'LD_LIBRARY_PATH={root}/lib timeout "$seconds"'
    return " | ".join(f"{start} {shlex.join([f'{root}/bin/{one.tool}', *one.arguments])}" for one in commands)


def as_test(specimen: Specimen, before: Specimen, ending: str, checks: Sequence[str] = ()) -> Reduced:
    """With a RUN line as LLVM's tests have it, which `ending` completes."""
    mark = _COMMENTS.get(PurePosixPath(specimen.name).suffix, "//")
    line = specimen.command.replace(specimen.name, "%s")
    line = line if specimen.bad[0].tool.startswith(("opt", "llc", "mlir")) else f"%{line}"
    head = [f"RUN: {line.replace('%clang++', '%clangxx')} {ending}".strip(), *checks]
    lines = specimen.text.decode(errors="replace").strip("\n").split("\n")
    if specimen.is_ir:
        lines = [one for one in lines if not one.startswith((";", "source_filename"))]
    body = "\n".join(lines).strip("\n")
    text = "".join(f"{mark} {one}\n" for one in head) + f"{body}\n"
    if len(text) > MAX_TEXT:
        raise CannotRunError("still_too_large", lines=len(lines))
    return Reduced(
        name=specimen.name, text=text, command=specimen.command, lines_before=before.text.count(b"\n")
    )
