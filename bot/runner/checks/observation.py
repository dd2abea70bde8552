"""What one side did with a report's steps."""

from dataclasses import dataclass

from bot.model.facts import Crash
from bot.model.result import Outcome


@dataclass(frozen=True)
class Behaviour:
    """How a program ended. A line that changes from one run to the next is None."""

    status: int
    lines: tuple[str | None, ...]

    @property
    def died(self) -> bool:
        return 128 < self.status < 160  # a shell's status for a signal


@dataclass(frozen=True)
class Observation:
    label: str  # "19", or "19 with -O2"
    outcome: Outcome
    obstacle: str | None = None  # a missing tool or a limit of ours
    assertions: bool | None = None
    built: bool = True  # every step but the programs succeeded
    crash: Crash | None = None
    errors: tuple[str, ...] = ()
    behaviours: tuple[Behaviour, ...] = ()
    slowest_seconds: float = 0
    log: str = ""

    @property
    def program_died(self) -> bool:
        return self.built and any(behaviour.died for behaviour in self.behaviours)

    @property
    def signature(self) -> str:
        if crash := self.crash:
            return crash.assertion or crash.pass_name or "".join(crash.frames[:1])
        return "".join(self.errors[:1]) if self.outcome == "error" else ""
