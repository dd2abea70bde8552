"""Finding the first bad toolchain among releases or commits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bot.model.plan import NEWEST, is_commit
from bot.model.result import Trial
from bot.runner.checks.finding import Finding
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.catalog import Toolchains

# Judges its second toolchain against its first.
Probe = Callable[[str, str], Finding]
_MAX_SKIPS = 12


@dataclass
class Bisection:
    summary: str
    first_bad: str | None = None
    trials: list[Trial] = field(default_factory=list)


def candidates(good: str, bad: str, toolchains: Toolchains) -> list[str]:
    """From `good` to `bad`, both included."""
    if is_commit(good) and is_commit(bad):
        first, last = map(toolchains.upstream.resolve, (good, bad))
        return [first, *toolchains.upstream.between(first, last), last]
    releases = list(toolchains.releases)
    bad = releases[-1] if bad == NEWEST and releases else bad
    if good in releases and bad in releases and releases.index(good) < releases.index(bad):
        return releases[releases.index(good) : releases.index(bad) + 1]
    raise CannotRunError("it takes two commits, or two installed releases with the good one older")


def bisect(names: Sequence[str], probe: Probe) -> Bisection:
    """The first name is known to be good and the last to be bad."""
    low, high = 0, len(names) - 1
    skipped: set[int] = set()
    trials = []
    while len(skipped) < _MAX_SKIPS and set(range(low + 1, high)) - skipped:
        middle = _next_try(skipped, low, high)
        shows = probe(names[0], names[middle]).shows
        if shows is None:
            skipped.add(middle)
        else:
            low, high = (low, middle) if shows else (middle, high)
        state = "skipped" if shows is None else "bad" if shows else "good"
        trials.append(Trial.model_validate({"toolchain": names[middle], "state": state}))

    parent, culprit = names[low], names[high]
    if high - low > 1:
        summary = f"the first bad one is after {parent[:12]} and no later than {culprit[:12]}"
        return Bisection(f"{summary}; those between could not be judged", trials=trials)
    # One wrong turn on a noisy or flaky report would otherwise blame an innocent commit.
    again = probe(parent, culprit)
    if again.verdict != "reproduced" or not again.good_was_tested:
        summary = (
            f"the bisection led to {culprit[:12]}, which a fresh run against {parent[:12]} did not confirm"
        )
        return Bisection(summary, trials=trials)
    return Bisection(f"the first bad one is {culprit[:12]}, confirmed against {parent[:12]}", culprit, trials)


def _next_try(skipped: set[int], low: int, high: int) -> int:
    """The middle of the widest stretch without a skip, since broken builds come in runs."""
    fences = sorted({low, high} | {index for index in skipped if low < index < high})
    start, end = max(pairwise(fences), key=lambda pair: pair[1] - pair[0])
    return (start + end) // 2
