"""What one side did with a report's steps."""

import re
from dataclasses import dataclass

from bot.model.facts import Crash
from bot.model.notes import Note, note
from bot.model.result import Outcome


@dataclass(frozen=True)
class Behaviour:
    """How a program ended. A line that changes from one run to the next is None."""

    status: int
    lines: tuple[str | None, ...]
    erratic_lines: frozenset[int] = frozenset()  # where those are
    erratic_status: bool = False

    @property
    def died(self) -> bool:
        return 128 < self.status < 160  # a shell's status for a signal


@dataclass(frozen=True)
class Observation:
    label: str  # "19", or "19 with -O2"
    outcome: Outcome
    obstacle: Note | None = None  # a missing tool or a limit of ours
    compiler: str = ""  # its version banner
    assertions: bool | None = None
    built: bool = True  # every step but the programs succeeded
    crash: Crash | None = None
    errors: tuple[str, ...] = ()
    behaviours: tuple[Behaviour, ...] = ()
    slowest_seconds: float = 0
    unknown_processor: bool = False  # the build said that it does not know the processor
    log: str = ""

    @property
    def release(self) -> int:
        """The compiler's major version, or 0."""
        return int(found[1]) if (found := re.search(r"version (\d{1,3})\.", self.compiler)) else 0

    @property
    def program_died(self) -> bool:
        return self.built and any(behaviour.died for behaviour in self.behaviours)

    @property
    def outlasted(self) -> bool:
        """A step was stopped for taking far longer than it had on another build."""
        return self.obstacle is not None and self.obstacle.code == "outlasts"

    @property
    def signature(self) -> str:
        if crash := self.crash:
            return crash.assertion or crash.pass_name or "".join(crash.frames[:1])
        return "".join(self.errors[:1]) if self.outcome == "error" else ""

    @property
    def summary(self) -> Note:
        return self.told(
            {"ok": "passes", "error": "rejects", "crash": "crashes", "timeout": "hangs"}[self.outcome]
        )

    @property
    def blockage(self) -> Note:
        return note("on_side", side=self.label, what=self.obstacle)

    def told(self, code: str) -> Note:
        """A note about this side, with its signature."""
        what = note(code, side=self.label)
        return note("with_detail", what=what, detail=self.signature[:160]) if self.signature else what
