"""An issue or pull request, however it arrived."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal, Self

from bot.model.record import Record

# GitHub's own limit on a body is 256 KiB; the slack is for mails and files, which add to it.
MAX_TEXT_CHARACTERS = 1024 * 1024

ReportKind = Literal["issue", "pull"]
# "unreadable": GitHub answers 404, as for an issue that was moved to a private repository.
State = Literal["open", "closed", "deleted", "transferred", "unreadable"]


class Comment(Record):
    """A person's reply. Comments by bots never become one."""

    id: int
    author: str = ""
    body: str = ""
    maintainer: bool = False
    created_at: datetime | None = None
    updated_at: datetime | None = None


class Report(Record):
    title: str
    body: str = ""
    number: int | None = None
    kind: ReportKind = "issue"
    author: str = ""
    state: State | None = None
    state_reason: str | None = None
    # None means unknown, which is not the same as having none.
    labels: tuple[str, ...] | None = None
    assignees: tuple[str, ...] = ()
    # The files that a pull request changes.
    paths: tuple[str, ...] = ()
    comments: tuple[Comment, ...] = ()
    created_at: datetime | None = None
    updated_at: datetime | None = None
    closed_at: datetime | None = None
    merged_at: datetime | None = None
    # Only a file sets these two. A stored report has a `tracker` only if that is not TRIAGE_REPOSITORY.
    tracker: str | None = None  # "owner/name"
    lacks_replies: bool = False  # it counts replies that it does not hold

    def without_comments_by(self, logins: Collection[str]) -> Self:
        ignored = {login.casefold() for login in logins}
        kept = tuple(comment for comment in self.comments if comment.author.casefold() not in ignored)
        return self.model_copy(update={"comments": kept})
