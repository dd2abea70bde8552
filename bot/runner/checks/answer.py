"""What `check` says of one build."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.model.affected_builds import State
from bot.model.expectation import ProblemKind
from bot.model.notes import Note
from bot.model.result import FigureChange, Measurement, Processor, Run, RunRole
from bot.runner.checks.observation import Observation

# blocked: a tool is missing, or a limit of ours was reached.
# untested: the build ran and surely did not show the problem, but never got to where it could have.
# unclear: what it did may or may not be the problem.
Doubt = Literal["blocked", "untested", "unclear"]


@dataclass(frozen=True)
class Answer:
    state: State
    reason: Note
    doubt: Doubt | None = None  # why it is unknown
    kind: ProblemKind | None = None  # what shows, where that is not the expected kind
    # For both of these the baseline, if one was used, comes first, and the checked build last.
    runs: Sequence[Run] = ()
    seen: Sequence[Observation] = ()
    disclosures: Sequence[Note] = ()
    measurements: Sequence[Measurement] = ()  # the one that decided comes first
    pairs: int = 0
    ran_on: Processor | None = None
    reported_ratio: float | None = None  # the one that is about what was measured
    identical_code: bool | None = None
    changes: Sequence[FigureChange] = ()
    assemblies: Sequence[str] = ()  # the device code of each side
    unchanged_kernels: int = 0
    unpaired_kernels: int = 0
    of_the_baseline: "Answer | None" = None  # where that could be judged by itself

    def in_role(self, role: RunRole) -> "Answer":
        last = [run.model_copy(update={"role": role}) for run in self.runs[-1:]]
        return replace(self, runs=[*self.runs[:-1], *last])


def shows(reason: Note, kind: ProblemKind | None = None) -> Answer:
    return Answer("shows", reason, kind=kind)


def absent(reason: Note) -> Answer:
    return Answer("absent", reason)


def unknown(reason: Note, doubt: Doubt = "unclear") -> Answer:
    return Answer("unknown", reason, doubt)


def obstructed(seen: Observation) -> Answer:
    """For an observation with an obstacle. A step that spins is the build's doing, and not the runner's."""
    return unknown(seen.blockage, "untested" if seen.outlasted else "blocked")
