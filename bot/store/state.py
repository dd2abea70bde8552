"""Small named values: cursors, marks and caches. Each has a type, and is declared here."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Generic, Self, TypeVar

import sqlalchemy as sa
from pydantic import TypeAdapter

from bot.model.branch import BranchCommit
from bot.model.clock import now
from bot.model.record import Record
from bot.model.result import Offer
from bot.store.base import Time, insert_new, metadata, upsert

state = sa.Table(
    "state",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.JSON, nullable=False),
    sa.Column("expires_at", Time, index=True),
)


Content = TypeVar("Content")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Slot(Generic[Content]):
    key: str  # stored, so it never changes
    shape: type[Content]
    lifetime: timedelta | None = None

    def of(self, name: str) -> Self:
        """One of a family of slots, whose keys begin with this one's."""
        return replace(self, key=self.key + name)

    def get(self, connection: sa.Connection) -> Content | None:
        """None when it was never set, or has expired."""
        fresh = sa.or_(state.c.expires_at.is_(None), state.c.expires_at > now())
        stored = connection.scalar(sa.select(state.c.value).where(state.c.key == self.key, fresh))
        return None if stored is None else _adapter(self.shape).validate_python(stored)

    def set(self, connection: sa.Connection, content: Content) -> None:
        upsert(connection, state, self._row(content))

    def set_once(self, connection: sa.Connection, content: Content) -> None:
        insert_new(connection, state, **self._row(content))

    def clear(self, connection: sa.Connection) -> None:
        connection.execute(state.delete().where(state.c.key == self.key))

    def _row(self, content: Content) -> dict[str, object]:
        value = _adapter(self.shape).dump_python(content, mode="json")
        return {"key": self.key, "value": value, "expires_at": self.lifetime and now() + self.lifetime}


class LookUp(Record):
    """What GitHub said of a commit or a range, and when."""

    at: datetime
    value: dict[str, Any]


class OffRecord(Record):
    """A commit that the record of the branches does not know by the name that a report gives it."""

    sha: str | None = None
    lineage: tuple[BranchCommit, ...] = ()


class ThreadTally(Record):
    """A long thread as GitHub last listed it, with the bots' comments."""

    total: int
    last_id: int
    updated_at: str


class ReleasePull(Record):
    """A pull request into a release branch."""

    number: int
    is_open: bool
    is_merged: bool
    change: BranchCommit  # its title and description, read as a commit's message at its last update


class Sweep(Record):
    """How far the search for deleted issues has come, from the newest back."""

    next_page: str | None = None
    created_before: datetime | None = None
    quoted_below: int | None = None


class PoolNews(Record):
    """The newest compiler of the runners with certain labels, and when they were last asked or heard."""

    toolchain: str = ""
    compiler: str
    at: datetime

    @property
    def offer(self) -> Offer:
        return Offer(toolchain=self.toolchain, compiler=self.compiler)


class Identity(Record):
    """A repository of the settings, known by its id, because a name can change or pass to another."""

    id: int
    name: str  # today's
    confirmed: bool = False  # by GitHub's API, and not only by a webhook


def identity_of(configured_name: str) -> Slot[Identity]:
    return Slot("repository:", Identity).of(configured_name.casefold())


def news_of(runner_labels: Collection[str]) -> Slot[PoolNews]:
    return Slot("pool:", PoolNews).of(",".join(sorted(runner_labels)))


# When a worker first ran with credentials and no dry run.
LIVE_SINCE = Slot("live_since", datetime)
# How far catching up has listed changes, and when it last listed them all.
CAUGHT_UP_TO = Slot("caught_up_to", datetime)
ALL_CAUGHT_UP_AT = Slot("all_caught_up_at", datetime)
# Issues whose held labels the owner has released. It outlasts every retry of their jobs.
RELEASED_LABELS = Slot("released:", bool, timedelta(days=1))
TRACKER = Slot("tracker", str)  # the configured name of the repository whose reports are stored
SWEEP = Slot("sweep", Sweep)
THREAD_TALLIES = Slot("thread:", ThreadTally, timedelta(days=30))
SYNC_CURSORS = Slot("sync:", str)
HOLDS_EXAMPLES = Slot("example_history", bool)
LAST_HEALTH_CHECK = Slot("health", datetime)
PAUSED_UNTIL = Slot("github:paused_until", float)  # seconds since the epoch
QUOTA = Slot("github:quota", int, timedelta(hours=1))
# A `label` webhook clears the list at once; its lifetime covers a lost one.
REPOSITORY_LABELS = Slot("github:labels", list[str], timedelta(minutes=30))
CHANGE_LOOK_UPS = Slot("change:", LookUp, timedelta(days=365))
LINEAGE_LOOK_UPS = Slot("lineage:", LookUp, timedelta(days=365))
RELEASE_PULLS = Slot("release_pulls:", list[ReleasePull], timedelta(days=30))
MESSAGES_VERSION = Slot("commit_messages_version", int)  # of the reader that read the stored commits
COMMITS_OFF_RECORD = Slot("unrecorded:", OffRecord, timedelta(days=30))
DESCENTS = Slot("descends:", bool, timedelta(days=7))
RANGE_LOOK_UPS = Slot("range:", LookUp, timedelta(days=365))
