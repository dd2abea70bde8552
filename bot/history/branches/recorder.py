"""Stores the branches' new commits. Each page is stored as it comes, so it can stop at any time."""

import logging
import re
from collections.abc import Sequence
from datetime import timedelta

from bot.github.client import Json, Repository
from bot.github.commits import compare, fetch_ancestors, fetch_heads
from bot.history.branches.log import CommitLog, commit_from_json
from bot.model.branch import Branch, BranchCommit
from bot.model.clock import now
from bot.readers.commit_messages import MESSAGE_READER_VERSION
from bot.settings.config import BranchSettings
from bot.store.base import Engine
from bot.store.branches import add_commits, drop_branch, end_of, load_branches, save_branch
from bot.store.state import MESSAGES_VERSION, QUOTA

log = logging.getLogger(__name__)

_RELEASE = re.compile(r"release/(\d+)\.x")


class AllowanceSpentError(Exception):
    """The rest must wait for the next round."""


class Allowance:
    """The requests that one round may make. It leaves a reserve of GitHub's quota to triage."""

    def __init__(self, engine: Engine, settings: BranchSettings) -> None:
        self._engine, self._reserve, self._left = engine, settings.quota_reserve, settings.requests_per_round

    def spend(self, requests: int = 1) -> None:
        with self._engine.connect() as connection:
            quota = QUOTA.get(connection)
        if self._left <= 0 or (quota is not None and quota < self._reserve):
            raise AllowanceSpentError
        self._left -= requests


class Recorder:
    def __init__(self, repository: Repository, engine: Engine, settings: BranchSettings) -> None:
        self._repository, self._engine, self._settings = repository, engine, settings
        self.allowance = Allowance(engine, settings)

    def update(self) -> bool:
        """Return whether all commits are stored. Raises AllowanceSpentError when there is more to read."""
        with self._engine.begin() as connection:
            if MESSAGES_VERSION.get(connection) != MESSAGE_READER_VERSION:
                for name in load_branches(connection):
                    drop_branch(connection, name)
                MESSAGES_VERSION.set(connection, MESSAGE_READER_VERSION)
        # The main branch comes first, so that no fix is on record without a cherry-pick that came with it.
        if not self._read_main():
            return False
        self._read_back_to(
            [branch.fork for branch in self._read_releases() if branch.is_open and branch.fork]
        )
        return True

    def _read_main(self) -> bool:
        name = self._settings.main
        branch, newest = self._branch(name), self._end(name, newest=True)
        if not (branch and newest and self._read_on(branch, newest.sha, name)):
            self._drop(name)
            self.allowance.spend()
            if not (listed := fetch_ancestors(self._repository, name)):
                log.info("there is no branch %s to follow", name)
                return False
            branch = Branch(name=name, reaches_root=not listed[-1]["parents"])
            self._store(branch, listed[::-1], 0)
        self._store(branch.model_copy(update={"read_at": now()}))
        return True

    def _read_releases(self) -> list[Branch]:
        self.allowance.spend()
        heads = fetch_heads(self._repository, "release/")
        numbered = {int(found[1]): name for name in heads if (found := _RELEASE.fullmatch(name))}
        names = [numbered[number] for number in sorted(numbered, reverse=True)][: self._settings.releases]
        with self._engine.connect() as connection:
            known = load_branches(connection)
        for name in set(known) - {self._settings.main, *names}:
            self._drop(name)
        read = (self._read_release(name, heads[name], is_newest=name == names[0]) for name in names)
        return [branch for branch in read if branch]

    def _read_release(self, name: str, head: str, *, is_newest: bool) -> Branch | None:
        branch, newest = self._branch(name), self._end(name, newest=True)
        last = newest.sha if newest else branch and branch.fork
        if not (branch and last and self._read_on(branch, last, head)):
            self._drop(name)
            self.allowance.spend()
            if (comparison := compare(self._repository, self._settings.main, head)) is None:
                return None
            fork = comparison["merge_base_commit"]["sha"]
            self._read_main()  # a branch that was cut a moment ago may fork after the record's end
            branch = Branch(name=name, fork=fork)
            self._store(branch, comparison["commits"], 0)
            self._read_on(branch, comparison["commits"][-1]["sha"] if comparison["commits"] else fork, head)
        newest = self._end(name, newest=True)
        is_busy = bool(newest and now() - newest.at < timedelta(days=self._settings.open_days))
        branch = branch.model_copy(update={"is_open": is_newest or is_busy, "read_at": now()})
        self._store(branch)
        return branch

    def _read_on(self, branch: Branch, last: str, head: str) -> bool:
        """From `last` up to `head`. False when the branch was rewritten, and no longer holds `last`."""
        while last != head:
            self.allowance.spend()
            comparison = compare(self._repository, last, head)
            if comparison is None or comparison["status"] not in ("ahead", "identical"):
                return False
            listed, newest = comparison["commits"], self._end(branch.name, newest=True)
            self._store(branch, listed, newest.position + 1 if newest else 0)
            last = listed[-1]["sha"] if 0 < len(listed) < comparison["total_commits"] else head
        return True

    def _read_back_to(self, forks: Sequence[str]) -> None:
        name, horizon = self._settings.main, now() - timedelta(days=self._settings.history_days)
        record = CommitLog(self._engine, name)
        while (branch := self._branch(name)) and (oldest := self._end(name, newest=False)):
            if branch.reaches_root or (oldest.at < horizon and all(map(record.commit, forks))):
                return
            self.allowance.spend()
            listed = fetch_ancestors(self._repository, oldest.sha)[1:]
            if not listed or not listed[-1]["parents"]:
                branch = branch.model_copy(update={"reaches_root": True})
            self._store(branch, listed[::-1], oldest.position - len(listed))

    def _store(self, branch: Branch, oldest_first: Sequence[Json] = (), start: int = 0) -> None:
        commits = [
            commit_from_json(data, self._repository.name, branch.name, position, on_release=bool(branch.fork))
            for position, data in enumerate(oldest_first, start)
        ]
        with self._engine.begin() as connection:
            save_branch(connection, branch)
            add_commits(connection, commits)

    def _drop(self, name: str) -> None:
        with self._engine.begin() as connection:
            drop_branch(connection, name)

    def _branch(self, name: str) -> Branch | None:
        with self._engine.connect() as connection:
            return load_branches(connection).get(name)

    def _end(self, name: str, *, newest: bool) -> BranchCommit | None:
        with self._engine.connect() as connection:
            return end_of(connection, name, newest=newest)
