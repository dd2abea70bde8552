"""What the outbox needs to know of a write."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from bot.github.client import Repository
from bot.github.errors import GitHubError
from bot.store.actions import Action
from bot.store.writes import StoredWrite

# Returns GitHub's id of what it made, if there is one.
Send = Callable[[StoredWrite], int | None]


@dataclass(frozen=True)
class EarlierWrite:
    id: int | None = None
    text: str = ""


class Write(ABC):
    key: str  # stored, so its form never changes
    number: int | None = None
    text: str = ""  # if this differs from what was sent, the write is sent again as an edit
    patience = timedelta(0)  # how long a request without an answer may still take effect

    @property
    @abstractmethod
    def can_be_sent(self) -> bool: ...

    @abstractmethod
    def actions(self, is_edit: bool) -> list[Action]:
        """Its lines in the activity log."""

    @abstractmethod
    def open(self) -> AbstractContextManager[Send]:
        """Does all that can fail without leaving a doubt, such as logging in."""

    @abstractmethod
    def was_refused(self, error: Exception) -> bool:
        """Whether a request that failed so has certainly had no effect."""

    def find(self, stored: StoredWrite) -> EarlierWrite | Literal["absent", "unknown"]:
        """Looks for an earlier request's effect. The default suits a write that is harmless to repeat."""
        return "absent"

    def is_wanted(self) -> bool:
        """Whether to send it, if it does not exist yet."""
        return True

    def is_stale(self, stored: StoredWrite) -> bool:
        return stored.text != self.text

    def take_back(self, receipt: int | None, winner: StoredWrite) -> None:  # noqa: B027
        """Undoes a request that went out after another worker had taken the write over."""


class DeletedError(Exception):
    """A person has deleted what was to be edited."""


@dataclass
class GitHubWrite(Write):
    repository: Repository | None

    @property
    def can_be_sent(self) -> bool:
        return self.repository is not None

    @property
    def github(self) -> Repository:
        assert self.repository
        return self.repository

    @abstractmethod
    def send(self, stored: StoredWrite) -> int | None: ...

    @contextmanager
    def open(self) -> Iterator[Send]:
        self.github.limits.check(writing=True)
        yield self.send

    def was_refused(self, error: Exception) -> bool:
        return isinstance(error, GitHubError) and not error.may_have_arrived
