"""A verdict, and what a bisection may conclude from it."""

from dataclasses import dataclass

from bot.model.plan import ProblemKind
from bot.model.result import Verdict


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    kind: ProblemKind
    reason: str
    # Whether the bad side has the problem; None when there is no telling. A pass on a build
    # without assertions is False here, though it does not earn `not_reproduced`.
    shows: bool | None = None
    # False when the good side never reached the code, for want of a flag or a header.
    good_was_tested: bool = True


def reproduced(kind: ProblemKind, reason: str) -> Finding:
    return Finding("reproduced", kind, reason, shows=True)


def not_reproduced(kind: ProblemKind, reason: str) -> Finding:
    return Finding("not_reproduced", kind, reason, shows=False)
