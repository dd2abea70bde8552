"""Finding the release or commit at which a problem came or went."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from bot.model.notes import Note, note
from bot.model.plan import NEWEST, is_commit
from bot.model.result import Trial
from bot.runner.checks.answer import State
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.check import check
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.catalog import Toolchains

_MAX_SKIPS = 12
_TRIAL_STATES: dict[State, Literal["good", "bad", "skipped"]] = {
    "absent": "good",
    "shows": "bad",
    "unknown": "skipped",
}


@dataclass(frozen=True)
class Bisection:
    summary: Note
    first_bad: str | None = None
    first_good: str | None = None
    trials: Sequence[Trial] = ()
    closest: tuple[str, str] | None = None  # the good and the bad toolchain, unless a fresh run disagreed
    was_stopped: bool = False  # by a signal, and `summary` has the range so far


def narrow(size: int, probe: Callable[[int], State], first: Iterable[int] = ()) -> tuple[int, int]:
    """The closest pair of positions with the problem absent at the lower and showing at the higher.

    It is taken to be absent at 0 and to show at `size - 1`. The positions in `first` are tried before any
    halving. An unknown answer moves neither end, so the two may be left more than one apart.
    """
    low, high = 0, size - 1
    skipped: set[int] = set()
    hints = iter(first)
    while len(skipped) < _MAX_SKIPS and high - low - 1 > sum(low < one < high for one in skipped):
        hint = next((one for one in hints if low < one < high and one not in skipped), None)
        middle = hint or _middle(skipped, low, high)
        state = probe(middle)
        if state == "unknown":
            skipped.add(middle)
        else:
            low, high = (low, middle) if state == "shows" else (middle, high)
    return low, high


def _middle(skipped: set[int], low: int, high: int) -> int:
    """The middle of the widest stretch without a skip, since broken builds come in runs."""
    fences = sorted({low, high} | {index for index in skipped if low < index < high})
    start, end = max(pairwise(fences), key=lambda pair: pair[1] - pair[0])
    return (start + end) // 2


def bisect(case: Case, good: BuildSpec, bad: BuildSpec, first: Iterable[str] = ()) -> Bisection:
    """`case` is pinned to what `bad` showed. The toolchains in `first` are tried before any others."""
    try:
        names, finds_fix = _from_good_to_bad(good.toolchain, bad.toolchain, case.toolchains)
    except CannotRunError as obstacle:
        return Bisection(note("no_bisection", why=obstacle.note))
    trials: list[Trial] = []

    def probe(at: int) -> State:
        state = check(case, replace(bad, toolchain=names[at])).state
        trials.append(Trial(toolchain=names[at], state=_TRIAL_STATES[state]))
        return state

    was_stopped = is_confirmed = False
    try:
        low, high = narrow(len(names), probe, [names.index(name) for name in first if name in names])
        pair = replace(bad, toolchain=names[low], role="good"), replace(bad, toolchain=names[high])
        is_confirmed = high - low == 1 and _confirmed(case, *pair)
    except KeyboardInterrupt:
        was_stopped, latest = True, {one.state: names.index(one.toolchain) for one in trials}
        low, high = latest.get("good", 0), latest.get("bad", len(names) - 1)
    without, having = names[low], names[high]
    before, after = (having, without) if finds_fix else (without, having)
    ends = {
        "which": note("first_good" if finds_fix else "first_bad"),
        "before": before[:12],
        "after": after[:12],
    }
    if was_stopped:
        return Bisection(note("bisection_so_far", **ends), trials=trials, was_stopped=True)
    if high - low > 1:
        return Bisection(note("bisection_range", **ends), trials=trials, closest=(without, having))
    if not is_confirmed:
        return Bisection(note("bisection_unconfirmed", **ends), trials=trials)
    first_bad, first_good = (None, after) if finds_fix else (after, None)
    return Bisection(note("bisection_confirmed", **ends), first_bad, first_good, trials, (without, having))


def _confirmed(case: Case, good: BuildSpec, bad: BuildSpec) -> bool:
    """Run both ends again, since one wrong answer on a flaky report would blame the wrong commit."""
    if check(case.against(good), bad).state != "shows":
        return False
    return case.needs_baseline or check(case, good).state == "absent"


def _from_good_to_bad(good: str, bad: str, toolchains: Toolchains) -> tuple[list[str], bool]:
    """The toolchains from good to bad, with both ends, and whether the good one is the newer."""
    if is_commit(good) and is_commit(bad):
        upstream = toolchains.upstream
        good, bad = upstream.resolve(good), upstream.resolve(bad)
        try:
            return [good, *upstream.between(good, bad), bad], False
        except CannotRunError:
            return [good, *reversed(upstream.between(bad, good)), bad], True
    releases = list(toolchains.releases)
    good, bad = (releases[-1] if name == NEWEST and releases else name for name in (good, bad))
    if good == bad or not {good, bad} <= set(releases):
        raise CannotRunError("bisection_needs_a_range")
    start, end = releases.index(good), releases.index(bad)
    return (releases[start : end + 1], False) if start < end else (releases[end : start + 1][::-1], True)
