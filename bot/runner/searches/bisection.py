"""Finding the build at which a problem came or went: first among those that are ready, then among commits."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from bot.model.affected_builds import BuildAnswer, State
from bot.model.notes import Note, note
from bot.model.plan import is_commit
from bot.model.result import Trial, side_label
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.check import check, recall
from bot.runner.checks.host_plugin import state_on_this_machine
from bot.runner.obstacle import CannotRunError
from bot.runner.searches.build_answers import row_of
from bot.runner.searches.main_line import MainLine, Span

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
    rows: Sequence[BuildAnswer] = ()  # oldest first
    commits: Span | None = None  # what is left of main's history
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


def bisect_ready(case: Case, good: BuildSpec, bad: BuildSpec) -> Bisection:
    """Over releases and nightlies, so nothing is built. `case` is pinned to what `bad` showed."""
    line = MainLine(case.toolchains)
    needs_assertions = bool(case.expect.needs_assertions and case.shown and case.shown.assertions)
    try:
        span = line.ready_between(good.toolchain, bad.toolchain, assertions=needs_assertions)
    except CannotRunError as obstacle:
        return Bisection(note("no_bisection", why=obstacle.note))
    ends = {span.names[0]: good, span.names[-1]: bad}
    found = _bisect(case, bad, span, ends)
    if not (found.closest and (commits := line.commits_between(*found.closest, finds_fix=span.finds_fix))):
        return found
    older, newer = commits.oldest_first[0], commits.oldest_first[-1]
    is_exact = all(map(line.is_on_main, found.closest))
    if len(commits.names) == 2 and is_exact and (found.first_bad or found.first_good):
        return _named(found, newer)
    count = len(commits.names) - 1
    left = note("bisection_commits", count=count, older=older[:12], newer=newer[:12])
    if is_exact and set(found.closest) == {older, newer}:  # no ready build lay between the two commits
        return replace(found, summary=left, first_bad=None, first_good=None, commits=commits)
    if any(map(is_commit, found.closest)):  # a commit is blamed only next to its parent
        found = replace(found, first_bad=None, first_good=None)
    return replace(found, summary=note("both", first=found.summary, second=left), commits=commits)


def bisect_commits(case: Case, bad: BuildSpec, ready: Bisection, first: Iterable[str] = ()) -> Bisection:
    """Builds commits inside the range that `ready` left. Those in `first` are tried before any others."""
    assert ready.commits
    assert ready.closest
    span, line = ready.commits, MainLine(case.toolchains)
    # A release has other commits than the one that it branched from, so it stands for none.
    ends = {
        sha: replace(bad, toolchain=name)
        for sha, name in zip((span.names[0], span.names[-1]), ready.closest, strict=True)
        if line.is_on_main(name)
    }
    found = _bisect(case, bad, span, ends, first)
    found = replace(found, trials=[*ready.trials, *found.trials])
    if found.first_bad or found.first_good:
        return found
    left = found.closest and line.commits_between(*found.closest, finds_fix=span.finds_fix)
    summary = note("both", first=ready.summary, second=found.summary)
    return replace(
        found, summary=summary, first_bad=ready.first_bad, first_good=ready.first_good, commits=left or span
    )


def _named(found: Bisection, sha: str) -> Bisection:
    return replace(found, first_bad=found.first_bad and sha, first_good=found.first_good and sha)


def _bisect(
    case: Case, bad: BuildSpec, span: Span, ends: Mapping[str, BuildSpec], first: Iterable[str] = ()
) -> Bisection:
    names = span.names
    trials: list[Trial] = []
    rows: dict[str, BuildAnswer] = {}

    def spec(at: int) -> BuildSpec:
        return ends.get(names[at]) or BuildSpec(names[at], bad.flags, is_exact=True)

    def probe(at: int) -> State:
        answer = recall(case, spec(at))
        state = state_on_this_machine(answer)
        trials.append(Trial(toolchain=names[at], state=_TRIAL_STATES[state]))
        if answer.runs:
            rows[names[at]] = row_of(case, answer.runs[-1], answer)
        return state

    was_stopped = is_confirmed = False
    try:
        low, high = narrow(len(names), probe, [names.index(name) for name in first if name in names])
        good = replace(spec(low), flags=bad.flags, role="good")
        is_confirmed = high - low == 1 and _confirmed(case, good, replace(spec(high), role="bad"))
    except KeyboardInterrupt:
        was_stopped, latest = True, {one.state: names.index(one.toolchain) for one in trials}
        low, high = latest.get("good", 0), latest.get("bad", len(names) - 1)
    without, having = names[low], names[high]
    before, after = (having, without) if span.finds_fix else (without, having)
    which = note("first_good" if span.finds_fix else "first_bad")
    words = {"which": which, "before": side_label(before, ""), "after": side_label(after, "")}
    for name, end in ends.items():  # they place the new rows among the old
        rows[name] = BuildAnswer(toolchain=end.toolchain, answer="unknown")
    found = Bisection(
        note("bisection_unconfirmed", **words),
        trials=trials,
        rows=[rows[name] for name in span.oldest_first if name in rows],
    )
    if was_stopped:
        return replace(found, summary=note("bisection_so_far", **words), was_stopped=True)
    if high - low > 1:
        return replace(found, summary=note("bisection_range", **words), closest=(without, having))
    if not is_confirmed:
        return found
    found = replace(found, summary=note("bisection_confirmed", **words), closest=(without, having))
    return replace(found, first_good=after) if span.finds_fix else replace(found, first_bad=after)


def _confirmed(case: Case, good: BuildSpec, bad: BuildSpec) -> bool:
    """Run both ends again, since one wrong answer on a flaky report would blame the wrong commit."""
    if check(case.against(good), bad).state != "shows":
        return False
    return case.needs_baseline or state_on_this_machine(check(case, good)) == "absent"
