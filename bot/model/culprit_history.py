"""A culprit's history: its revert, its fix, and each branch's status."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from bot.model.record import Record

# unaffected: the branch never had the culprit. affected: it has the culprit, and no known fix.
# relanded: it has the culprit again after a revert, perhaps mended, and no known fix.
BranchStatus = Literal["unaffected", "affected", "relanded", "reverted", "fixed"]


class Landing(Record):
    """A commit on a branch."""

    sha: str
    subject: str
    at: datetime
    pull: int | None = None


class Backport(Record):
    """One that is not on its branch, and not missing either, since somebody has seen to it."""

    state: Literal["requested", "open", "declined"]
    commits: tuple[Landing, ...]
    pull: int | None = None


class BranchState(Record):
    branch: str
    standing: BranchStatus
    by: Landing | None = None  # the branch's own commit that made it so, such as a cherry-pick
    is_open: bool = True
    lacks: tuple[Landing, ...] = ()  # the missing backport: commits of the main branch, oldest first
    backport: Backport | None = None
    by_rerun: bool = False  # the standing is what a rerun found on the release, and not what the commits say


class CulpritHistory(Record):
    """One culprit of one issue. A culprit behind several issues can have a different fix in each."""

    number: int
    culprit: Landing | None  # None if only a rerun tells which releases have the problem
    cherry_picks: tuple[Landing, ...] = ()  # the culprit as release branches have it
    reverted_by: Landing | None = None  # the latest revert
    relanded_by: Landing | None = None  # the reland after that revert
    fixes: tuple[Landing, ...] = ()  # those that hold, oldest first
    fix_reverted_by: Landing | None = None
    # The main branch comes first. A branch is left out where the look-ups do not settle it.
    branches: tuple[BranchState, ...] = ()


class MissingBackport(Record):
    branch: str
    culprit: Landing | None  # None if a rerun showed the problem on the release
    commits: tuple[Landing, ...]  # the fixes or the revert, oldest first
    numbers: tuple[int, ...]  # the issues

    @property
    def since(self) -> datetime:
        return self.commits[-1].at


def backport_command(commits: Iterable[Landing]) -> str:
    """LLVM's workflow acts on it wherever it is posted, so Markdown must quote it with `code`."""
    return " ".join(["/cherry-pick", *(commit.sha for commit in commits)])
