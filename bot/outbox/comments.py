"""The bot's comments, one for each issue and purpose, and its reactions."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from bot.github.errors import GitHubError
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.outbox.outbox import Outbox
from bot.outbox.write import DeletedError, EarlierWrite, GitHubWrite
from bot.readers.github_json import is_bot, is_own_text
from bot.store.actions import Action, count_writes
from bot.store.writes import PUBLIC_CHARACTERS, StoredWrite, comment_key

MOST_CHARACTERS = 60_000
# To one comment. Otherwise a reporter who keeps editing would spend every issue's budget.
MOST_WRITES_AN_HOUR = 20


@dataclass
class OwnComment(GitHubWrite):
    issue: int
    purpose: str
    body: str
    may_create: bool = True
    is_final: bool = False  # an answer, which stays as it was first given
    has_company: bool = True  # False when GitHub has just said that the issue has no comments

    def __post_init__(self) -> None:
        if len(self.body) > MOST_CHARACTERS:
            raise ValueError(f"a comment of {len(self.body):,} characters is too long to post")
        self.key, self.number, self.text = comment_key(self.issue, self.purpose), self.issue, self.body
        if self.repository:
            self.patience = timedelta(seconds=2 * self.repository.timeout_seconds)

    def actions(self, is_edit: bool) -> list[Action]:
        return [Action("edit" if is_edit else "comment", self.purpose, self.body)]

    def is_wanted(self) -> bool:
        return self.may_create

    def is_stale(self, stored: StoredWrite) -> bool:
        return not self.is_final and stored.text != self.body

    def find(self, stored: StoredWrite) -> EarlierWrite | Literal["absent"]:
        # The earliest is ours: any other is a copy.
        for comment in self.github.each(f"/issues/{self.issue}/comments") if self.has_company else ():
            text, _, stamp = (comment.get("body") or "").replace("\r\n", "\n").rpartition("\n<!-- ")
            # Only an App can post as a bot, so its comments are known even after the database was lost.
            needed = stored.stamp[:PUBLIC_CHARACTERS] if is_bot(comment.get("user")) else stored.stamp
            if stamp.startswith(needed) and (needed == stored.stamp or is_own_text(text)):
                return EarlierWrite(comment["id"], text)
        return "absent"

    def send(self, stored: StoredWrite) -> int | None:
        listing = f"/issues/{self.issue}/comments"
        if stored.receipt is None:
            return int(self.github.write("POST", listing, _stamped(self.body, stored))["id"])
        try:
            self.github.write("PATCH", f"/issues/comments/{stored.receipt}", _stamped(self.body, stored))
        except GitHubError as error:
            # Giving a comment up is for good, so it must be missing from a list that GitHub does show.
            if error.is_absent and all(other["id"] != stored.receipt for other in self.github.each(listing)):
                raise DeletedError from None
            raise
        return stored.receipt

    def take_back(self, receipt: int | None, winner: StoredWrite) -> None:
        if receipt != winner.receipt:
            self.github.write("DELETE", f"/issues/comments/{receipt}")
        elif winner.text:
            self.github.write("PATCH", f"/issues/comments/{receipt}", _stamped(winner.text, winner))


@dataclass
class Reaction(GitHubWrite):
    issue: int
    comment_id: int

    def __post_init__(self) -> None:
        self.key, self.number = f"reaction:{self.comment_id}", self.issue

    def actions(self, is_edit: bool) -> list[Action]:
        return [Action("reaction", str(self.comment_id))]

    def send(self, stored: StoredWrite) -> None:
        self.github.write("POST", f"/issues/comments/{self.comment_id}/reactions", {"content": "eyes"})


def publish(outbox: Outbox, comment: OwnComment) -> None:
    """Posts the comment, or edits the one with its purpose."""
    if not outbox.is_due(comment):
        return
    with outbox.engine.connect() as connection:
        hour_ago = now() - timedelta(hours=1)
        writes = count_writes(
            connection, hour_ago, outbox.live, number=comment.issue, subject=comment.purpose
        )
    if writes >= MOST_WRITES_AN_HOUR:
        raise NotYetError("the comment has been edited too often this hour", 900)
    outbox.send(comment)


def _stamped(text: str, stored: StoredWrite) -> dict[str, str]:
    return {"body": f"{text}\n<!-- {stored.stamp} -->"}
