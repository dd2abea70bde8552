"""Every kept case on two builds. As JSON, this is `compare --json`."""

from collections.abc import Sequence
from typing import Literal

from bot.model.kernel_changes import cliffs, pair_up, rate
from bot.model.notes import Note, note
from bot.model.plan import Plan
from bot.model.record import Record
from bot.model.result import KernelFigures
from bot.model.size_limits import Name

# broke and fixed: the problem shows on only one build. hurt and helped: a kernel's figures moved.
Change = Literal["broke", "fixed", "hurt", "helped", "same", "unknown"]


class KeptCase(Record):
    number: int
    title: str
    plan: Plan
    is_approved: bool = False  # a rerun on GitHub; otherwise it was added from a file


class KernelPair(Record):
    good: KernelFigures
    bad: KernelFigures

    @property
    def cliffs(self) -> list[Note]:
        return cliffs(self.good, self.bad)


class CaseChange(Record):
    number: int
    change: Change
    why: Note | None = None
    stops_working: bool = False  # only the bad build fails, and not with the reported problem
    kernels: tuple[KernelPair, ...] = ()


class SuiteResult(Record):
    good: Name
    bad: Name
    compilers: tuple[Name, Name]  # their version banners
    cases: tuple[CaseChange, ...]


def change_of_figures(number: int, good: Sequence[KernelFigures], bad: Sequence[KernelFigures]) -> CaseChange:
    """One kernel that got worse outweighs any that got better."""
    pairs = pair_up(good, bad)
    ratings = {rate(*pair) for pair in pairs}
    changes: dict[str, Change] = {"worse": "hurt", "better": "helped", "same": "same"}
    change = next((change for rating, change in changes.items() if rating in ratings), None)
    kernels = tuple(KernelPair(good=old, bad=new) for old, new in pairs)
    why = None if change else note("no_figures_in_common")
    return CaseChange(number=number, change=change or "unknown", why=why, kernels=kernels)
