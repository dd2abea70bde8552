"""Looking up a report's commits and pull requests, with a cache."""

import logging
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from typing import Any

from bot.github.client import Repository
from bot.github.commits import fetch_change, fetch_range
from bot.github.errors import GitHubError, RateLimitError
from bot.history.branches.log import CommitLog, look_up_lineage
from bot.llvm.paths import TOPIC_PATHS
from bot.model.change import Change, Changes, Range
from bot.model.clock import now
from bot.model.facts import Facts
from bot.model.record import Record
from bot.model.topic import TopicName
from bot.store.base import Engine
from bot.store.state import (
    CHANGE_LOOK_UPS,
    LINEAGE_LOOK_UPS,
    RANGE_LOOK_UPS,
    LookUp,
    OffRecord,
    Slot,
)
from bot.triage.settling import settled

log = logging.getLogger(__name__)

MOST_LOOKED_UP = 8
# Short enough that a revert, or a merge, shows the same day.
FRESH_FOR = timedelta(hours=6)


class Resolver:
    def __init__(self, repository: Repository, engine: Engine, branches: Sequence[str], main: str) -> None:
        self._repository = repository
        self._engine = engine
        self._branches = branches
        self._main = main
        self._log = CommitLog(engine, main)

    def change(self, reference: str, facts: Facts) -> Change:
        """Raises GitHubError when GitHub cannot say."""
        releases = [*facts.llvm_versions.bad[:1], *facts.llvm_versions.good[:1]]
        named = (f"release/{release}.x" for release in releases)
        branches = list(dict.fromkeys([*self._branches, *named, *self._log.releases()]))
        slot = CHANGE_LOOK_UPS.of(f"{reference}:{','.join(branches)}")
        return Change.model_validate(
            self._cached(slot, lambda: fetch_change(self._repository, reference, branches))
        )

    def culprits(self, facts: Facts) -> list[Change]:
        found = []
        for change in self._each(facts.culprits, facts):
            try:
                found.append(self._with_revert(change))
            except GitHubError as error:
                log.warning("no look-up of reverts: %s", error)
                found.append(change)
        return found

    def explain(self, facts: Facts, culprits: Sequence[Change], topics: Collection[TopicName]) -> Changes:
        """Whatever can be found out: triage goes on without the rest."""
        others = _references(facts, "good", "bad", "fix", "mention")
        others += [
            commit.sha for commit in facts.commits if commit.role == "external" and not commit.repository
        ]
        changes = Changes(resolved=(*culprits, *self._each(others[: MOST_LOOKED_UP - len(culprits)], facts)))
        facts = settled(facts, changes)
        good, bad = (next(filter(None, map(changes.of, facts.shas(side))), None) for side in ("good", "bad"))
        if not (good and good.upstream and bad and bad.upstream):
            return changes
        paths = [path for topic in topics for path in TOPIC_PATHS[topic]]
        slot = RANGE_LOOK_UPS.of(f"{good.sha}:{bad.sha}:{','.join(topics)}")
        try:
            found = self._cached(slot, lambda: fetch_range(self._repository, good, bad, paths))
        except GitHubError as error:
            log.warning("no look-up of the range: %s", error)
            if not isinstance(error, RateLimitError):  # A huge range fails again at every event.
                with self._engine.begin() as connection:
                    slot.set(connection, LookUp(at=now(), value={}))
            return changes
        return Changes(resolved=changes.resolved, range=Range.model_validate(found) if found else None)

    def _with_revert(self, change: Change) -> Change:
        if not (change.upstream and change.sha):
            return change
        if origin := self._log.commit(change.sha) if self._log.is_current() else None:
            lineage = self._log.lineage(origin)
        else:
            known = self._cached(
                LINEAGE_LOOK_UPS.of(change.sha),
                lambda: OffRecord(lineage=tuple(look_up_lineage(self._repository, self._main, change))),
            )
            commits = OffRecord.model_validate(known).lineage
            lineage = self._log.lineage(commits[0], commits)
        revert, reland = lineage.revert_and_reland()
        return change.model_copy(
            update={"reverted_by": revert and revert.sha, "relanded_by": reland and reland.sha}
        )

    def _each(self, references: Sequence[str], facts: Facts) -> list[Change]:
        found = []
        try:
            for reference in references[:MOST_LOOKED_UP]:
                found.append(self.change(reference, facts))
        except GitHubError as error:
            log.warning("no look-up of commits: %s", error)
        return found

    def _cached(self, slot: Slot[LookUp], fetch: Callable[[], Record | None]) -> dict[str, Any]:
        with self._engine.connect() as connection:
            known = slot.get(connection)
        if known and now() - known.at < FRESH_FOR:
            return known.value
        try:
            record = fetch()
        except GitHubError:
            if known:  # an old answer is better than a comment that loses what it said
                return known.value
            raise
        value = record.model_dump(mode="json") if record else {}
        with self._engine.begin() as connection:
            slot.set(connection, LookUp(at=now(), value=value))
        return value


def _references(facts: Facts, *roles: str) -> list[str]:
    named = [(commit.role, commit.sha) for commit in facts.commits]
    named += [(pull.role, f"#{pull.number}") for pull in facts.pulls]
    return [reference for wanted in roles for role, reference in named if role == wanted]
