"""Finds commits and their lineages among the stored commits, or else on GitHub."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from bot.github.client import Json, Repository
from bot.github.commits import fetch_later_commits
from bot.history.branches.lineage import Lineage, trace
from bot.history.branches.status import BranchView
from bot.model.branch import BranchCommit
from bot.model.change import Change
from bot.model.clock import now
from bot.model.references import Reference
from bot.readers.commit_messages import read_commit
from bot.store.base import Engine
from bot.store.branches import commits_with, end_of, load_branches

# A record that has not been brought up to date for this long may lack a revert.
_CURRENT_FOR = timedelta(hours=6)
# Most reverts come within this time, and the limit keeps a look-up to a request or two.
_REVERT_WINDOW = timedelta(days=60)
# Below every position in the record.
_BEFORE_THE_RECORD = -(2**40)


class CommitLog:
    def __init__(self, engine: Engine, main: str) -> None:
        self._engine, self._main = engine, main

    def is_current(self) -> bool:
        with self._engine.connect() as connection:
            main = load_branches(connection).get(self._main)
        return bool(main and main.read_at and now() - main.read_at < _CURRENT_FOR)

    def begins_at(self) -> datetime | None:
        with self._engine.connect() as connection:
            oldest = end_of(connection, self._main, newest=False)
        return oldest.at if oldest else None

    def releases(self) -> list[str]:
        with self._engine.connect() as connection:
            return sorted(name for name, branch in load_branches(connection).items() if branch.fork)

    def find(self, keys: Collection[str]) -> list[BranchCommit]:
        """The main branch's first, and oldest first."""
        with self._engine.connect() as connection:
            found = commits_with(connection, keys)
        return sorted(found, key=lambda one: (one.branch != self._main, one.position))

    def commit(self, name: str) -> BranchCommit | None:
        """By a hash or a pull request. None also for a short hash that two commits share."""
        reference = Reference(name.lower())
        found = [one for one in self.find([reference.key]) if one.is_called(reference)]
        if reference.pull is not None:
            # Cherry-picks keep their original's number, and so do some reverts and relands.
            found = [one for one in found if one.branch == self._main and one.act == "change"][:1]
        return found[0] if len({one.sha for one in found}) == 1 else None

    def views(self) -> list[BranchView]:
        """The main branch, and the release branches whose fork is on record, newest first."""
        with self._engine.connect() as connection:
            branches = load_branches(connection).values()
        forks = {one: self.commit(one.fork) for one in branches if one.fork and one.read_at}
        views = [
            BranchView(one.name, self._main, at.position, one.is_open) for one, at in forks.items() if at
        ]
        return [BranchView(self._main, self._main), *sorted(views, key=lambda view: -(view.fork or 0))]

    def lineage(self, origin: BranchCommit, looked_up: Sequence[BranchCommit] = ()) -> Lineage:
        """`looked_up` is what `look_up_lineage` gave for an origin that is not on record."""
        if not looked_up:
            return trace(origin, self.find)
        begins_at = self.begins_at()
        if not (begins_at and origin.at <= begins_at and self.is_current()):
            return trace(origin, lambda _keys: looked_up)
        earlier = [one for one in looked_up if self.commit(one.sha) is None]
        return trace(origin, lambda keys: [*earlier, *self.find(keys)])


def look_up_lineage(repository: Repository, main: str, change: Change) -> list[BranchCommit]:
    """For a commit that is not on record: itself, and then its reverts and relands."""
    if not (change.upstream and change.sha and change.date):
        return []
    start = _BEFORE_THE_RECORD + int(change.date.timestamp())
    origin = read_commit(change.sha, change.subject, change.date, repository.name).model_copy(
        update={"pull": change.pull, "branch": main, "position": start}
    )

    def lineage(within: timedelta | None) -> list[BranchCommit]:
        listed = enumerate(fetch_later_commits(repository, main, change, within) or (), start + 1)
        later = [commit_from_json(data, repository.name, main, position) for position, data in listed]
        return trace(origin, lambda _keys: later).since_origin()

    # A revert is told only with all that followed it, since a reland can come at any time.
    return lineage(None) if lineage(_REVERT_WINDOW)[1:] else [origin]


def commit_from_json(
    data: Json, repository: str, branch: str, position: int, *, on_release: bool = False
) -> BranchCommit:
    at = datetime.fromisoformat(data["commit"]["committer"]["date"])
    commit = read_commit(data["sha"], data["commit"]["message"], at, repository, on_release=on_release)
    return commit.model_copy(update={"branch": branch, "position": position})
