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
# The reducer's share of the job's remaining time. The rest is for checking the result.
_MOST_OF_THE_TIME = 0.75
_COMMENTS = {".ll": ";", ".f90": "!", ".F90": "!", ".f": "!", ".F": "!"}


@dataclass(frozen=True)
class ReducerInput:
    """A file to reduce, and each side's pipe of commands. The first command reads the file as `name`."""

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

    def is_interesting(self, sample: ReducerInput) -> bool:
        """Whether the condition holds. This also writes the files that `reduce` needs."""
        sides = {"on_bad": (sample.bad, self._bad.root), "on_good": (sample.good, _BESIDE)}
        lines = [f"{name}() {{ {_pipe(*side) or 'true'}; }}" for name, side in sides.items()]
        lines += [f"name={sample.name} seconds=60", f"is_interesting() {{ {sample.condition}; }}"]
        self._bad.hand_in("interest.sh", "\n".join(lines).encode())
        given = self._bad.hand_in("specimen", sample.text)
        start = f"rm -rf {_FOLDER} {SCRATCH}/{{best,seconds}}; mkdir {_FOLDER}; cd {_FOLDER}"
        start += f"; cp {given} {sample.name}"
        # A candidate that runs much longer than the original has met another fault.
        limit = f"echo seconds=$((5 * SECONDS + 10)) >{SCRATCH}/seconds"
        return bash(self._bad, f"{start} && chmod u+w {sample.name} && {_TEST} && {limit}").ok

    def has_cvise(self) -> bool:
        return bash(self._bad, "command -v cvise").ok

    def reduce(self, sample: ReducerInput) -> tuple[ReducerInput, bool]:
        """The smallest input that meets the condition, and whether the reducer finished in time."""
        bench = self._bad.bench
        seconds = min(bench.settings.limits.reduce_seconds, _MOST_OF_THE_TIME * bench.seconds_left())
        script = f"cd {_FOLDER} && {self._program(sample)} >/dev/null 2>&1"
        finished = bash(self._bad, script, seconds)
        best = self._bad.read_bytes("tmp/best", MAX_IR_BYTES)
        return replace(sample, text=best or sample.text), finished.ok

    def _program(self, sample: ReducerInput) -> str:
        if not sample.is_ir:
            is_c = PurePosixPath(sample.name).suffix.lower() not in (".f", ".f90", ".mlir")
            return f"cvise --tidy --skip-key-off {'' if is_c else '--not-c'} {_TEST} {sample.name}"
        # Both sides can read the IR that the older one writes.
        users = [(self._bad, self._bad.root), (self._good if sample.good else None, _BESIDE)]
        able = [(one, at) for one, at in users if one and (one.toolchain.folder / "bin/llvm-reduce").exists()]
        if not able:
            raise CannotRunError("side_lacks", side=self._bad.label, lack=self._bad.lacks("llvm-reduce"))
        _, root = min(able, key=lambda one: one[0].compiler.major or 999)
        once = f"LD_LIBRARY_PATH={root}/lib {root}/bin/llvm-reduce --test={_TEST} --in-place {sample.name}"
        # Older releases make only one round, and any may crash on a candidate.
        size = f"$(stat -c %s {SCRATCH}/best)"
        again = f"cp {SCRATCH}/best {sample.name}; before={size}; {once}; (({size} < before))"
        return f"while {again}; do :; done"


def _pipe(commands: Sequence[Invocation], root: str) -> str:
    start = f'LD_LIBRARY_PATH={root}/lib timeout "$seconds"'
    return " | ".join(f"{start} {shlex.join([f'{root}/bin/{one.tool}', *one.arguments])}" for one in commands)


def as_test(sample: ReducerInput, before: ReducerInput, ending: str, checks: Sequence[str] = ()) -> Reduced:
    """With a RUN line as LLVM's tests have it, which `ending` completes."""
    mark = _COMMENTS.get(PurePosixPath(sample.name).suffix, "//")
    line = sample.command.replace(sample.name, "%s")
    line = line if sample.bad[0].tool.startswith(("opt", "llc", "mlir")) else f"%{line}"
    head = [f"RUN: {line.replace('%clang++', '%clangxx')} {ending}".strip(), *checks]
    lines = sample.text.decode(errors="replace").strip("\n").split("\n")
    if sample.is_ir:
        lines = [one for one in lines if not one.startswith((";", "source_filename"))]
    body = "\n".join(lines).strip("\n")
    text = "".join(f"{mark} {one}\n" for one in head) + f"{body}\n"
    if len(text) > MAX_TEXT:
        raise CannotRunError("still_too_large", lines=len(lines))
    return Reduced(name=sample.name, text=text, command=sample.command, lines_before=before.text.count(b"\n"))
