"""Time limits that follow from what a step needed on another build, so that a spin is not awaited."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bot.model.notes import Note, note
from bot.runner.build import Build
from bot.runner.sandbox.process import Finished

# A build with assertions, or one at -O0, can be many times slower with nothing wrong.
FACTOR = 20
# A step that failed may have stopped long before its end, so the least limit is this much longer.
_AFTER_FAILURE = 3
# One spin has been given its full time, and a job may meet many more.
_AFTER_SPIN = 0.25


@dataclass(frozen=True)
class _Need:
    ok: bool
    seconds: float
    side: str


@dataclass
class Pace:
    """The longest that each step has needed in one job."""

    factor: float = FACTOR
    trusts_failures: bool = True  # an application's build may fail in its first second of many minutes
    _has_spun: bool = False
    _needs: dict[str, _Need] = field(default_factory=dict)

    def knows(self, step: str) -> bool:
        return step in self._needs

    def run(
        self, side: Build, step: str, execute: Callable[[float], Finished]
    ) -> tuple[Finished, Note | None]:
        """`execute` is given the limit. The note says that the step outlasted a limit which was set here."""
        limits, need = side.bench.settings.limits, self._needs.get(step)
        seconds = limits.step_seconds
        if need:
            least = limits.hang_seconds * (1 if need.ok else _AFTER_FAILURE)
            least *= _AFTER_SPIN if self._has_spun else 1
            seconds = min(seconds, max(least, self.factor * need.seconds))
        finished = execute(seconds)
        if need and finished.timed_out and seconds < limits.step_seconds:
            self._has_spun = True
            return finished, note("outlasts", seconds=seconds, other=need.side, needed=need.seconds)
        tells = finished.ok or (self.trusts_failures and not finished.timed_out and not finished.breach)
        if tells and (not need or (finished.ok, finished.seconds) > (need.ok, need.seconds)):
            self._needs[step] = _Need(finished.ok, finished.seconds, side.label)
        return finished, None
