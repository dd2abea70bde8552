"""Every kept case on two builds: what a runner is sent, and what it found, which is `compare --json`."""

from collections.abc import Collection, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field

from bot.model.affected_builds import State
from bot.model.cause import SuspectCommit
from bot.model.kernel_changes import cliffs, pair_up, rate
from bot.model.notes import Note, note
from bot.model.plan import PLAN_FORMAT, Plan
from bot.model.record import Record
from bot.model.result import MAX_KERNELS, KernelFigures, Offer, Ratio
from bot.model.size_limits import Name, at_most

# broke and fixed: the problem shows on only one build. hurt and helped: a kernel's figures moved.
Change = Literal["broke", "fixed", "hurt", "helped", "same", "unknown"]
Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]


class KeptCase(Record):
    id: str = ""
    number: int
    title: str = Field("", exclude=True)  # a runner has no use for it
    plan: Plan
    # Of an approved rerun, the answer that would be no news. Any other takes two runs.
    settled: State | None = None

    @property
    def is_approved(self) -> bool:
        """Otherwise it was added from a file."""
        return self.plan.recheck is not None


class PullRequest(Record):
    base: Hash  # its merge base
    head: Hash
    claims: tuple[int, ...] = ()  # the issues that it says it fixes
    is_stacked: bool = False  # it is to be merged into another pull request, whose commits then count too


class SuitePlan(Record):
    """Without `pull`, the runner compares its newest build with `since`, or else with the one before."""

    format: int = PLAN_FORMAT
    cases: tuple[KeptCase, ...]
    since: str | None = None
    pull: PullRequest | None = None
    left_out: tuple[int, ...] = ()  # the cases for which the workflow's input had no room

    @property
    def numbers(self) -> set[int]:
        return {case.number for case in self.cases}


class KernelPair(Record):
    good: KernelFigures
    bad: KernelFigures

    @property
    def cliffs(self) -> list[Note]:
        return cliffs(self.good, self.bad)


class Recheck(Record):
    """Whether an approved rerun shows its problem on the bad build."""

    answer: State
    why: Note | None = None
    is_confirmed: bool = False  # by a second run
    ends_in_error: bool = False  # as when a diagnostic has taken a crash's place
    ratio: Ratio | None = None


class CaseChange(Record):
    number: int
    change: Change
    why: Note | None = None
    answers: tuple[State, State] = ("unknown", "unknown")  # on each build; a figure's are unknown
    stops_working: bool = False  # only the bad build fails, and not with the reported problem
    kernels: Annotated[tuple[KernelPair, ...], at_most(MAX_KERNELS)] = ()
    limits: Annotated[tuple[Note, ...], at_most(2)] = ()  # what its kept form cannot judge
    recheck: Recheck | None = None
    pass_name: Name | None = None
    suspects: Annotated[tuple[SuspectCommit, ...], at_most(5)] = ()  # the likeliest first

    @property
    def is_news(self) -> bool:
        return self.stops_working or self.change not in ("same", "unknown")

    @property
    def is_for_the_better(self) -> bool:
        return self.change in ("fixed", "helped")

    @property
    def deciding_kernels(self) -> list[KernelPair]:
        """Those that make it `hurt` or `helped`, with any cliff first."""
        rating = "better" if self.is_for_the_better else "worse"
        found = (pair for pair in self.kernels if rate(pair.good, pair.bad) == rating)
        return sorted(found, key=lambda pair: not pair.cliffs)


class SuiteResult(Record):
    good: Name
    bad: Name
    compilers: tuple[Name, Name]  # their version banners
    cases: tuple[CaseChange, ...]

    @property
    def builds(self) -> tuple[Offer, Offer]:
        good, bad = self.compilers
        return Offer(toolchain=self.good, compiler=good), Offer(toolchain=self.bad, compiler=bad)

    def among(self, numbers: Collection[int]) -> Self:
        """With at most one entry for each of these cases, and no other."""
        cases = {case.number: case for case in self.cases if case.number in numbers}
        return self.model_copy(update={"cases": tuple(cases.values())})

    def with_case(self, changed: CaseChange) -> Self:
        cases = (changed if case.number == changed.number else case for case in self.cases)
        return self.model_copy(update={"cases": tuple(cases)})


def change_of_figures(number: int, good: Sequence[KernelFigures], bad: Sequence[KernelFigures]) -> CaseChange:
    """One kernel that got worse outweighs any that got better."""
    pairs = pair_up(good, bad)
    ratings = {rate(*pair) for pair in pairs}
    changes: dict[str, Change] = {"worse": "hurt", "better": "helped", "same": "same"}
    change = next((change for rating, change in changes.items() if rating in ratings), None)
    kernels = tuple(KernelPair(good=old, bad=new) for old, new in pairs)
    why = None if change else note("no_figures_in_common")
    return CaseChange(number=number, change=change or "unknown", why=why, kernels=kernels)
