"""A followed branch, and its commits with what their messages say of other commits."""

from datetime import datetime
from typing import Literal

from bot.model.culprit_history import Landing
from bot.model.record import Record
from bot.model.references import Reference, references_to


class Branch(Record):
    name: str
    fork: str | None = None  # the main branch's commit that a release branch was cut from
    is_open: bool = True
    read_at: datetime | None = None  # when the stored head was last confirmed
    reaches_root: bool = False


class BranchCommit(Landing):
    branch: str = ""
    position: int = 0  # rises along the branch
    act: Literal["change", "revert", "reland"] = "change"
    is_partial: bool = False
    title: str = ""  # the subject without "Revert", "Reland", quotation marks and pull requests
    targets: tuple[Reference, ...] = ()  # the commits that its message says it reverts
    picked_from: tuple[Reference, ...] = ()
    mentions: tuple[Reference, ...] = ()  # other references in a revert, reland or backport
    touches: tuple[
        Reference, ...
    ] = ()  # references that it may revert or backport, in part or in unusual words
    closes: tuple[int, ...] = ()

    @property
    def landing(self) -> Landing:
        return Landing(sha=self.sha, subject=self.subject, at=self.at, pull=self.pull)

    @property
    def own_keys(self) -> set[str]:
        """The keys by which a revert, reland or backport may refer to this commit."""
        return {*(one.key for one in references_to(self.sha, self.pull)), f"title:{self.title}"}

    @property
    def all_keys(self) -> set[str]:
        closed = map(Reference.of_pull, self.closes)
        named = (*self.targets, *self.picked_from, *self.mentions, *self.touches, *closed)
        return self.own_keys | {one.key for one in named}

    def is_called(self, reference: str) -> bool:
        return reference in references_to(None, self.pull) or self.sha.startswith(reference)
