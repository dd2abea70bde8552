"""Looks up a report's commits and pull requests, with a cache."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from bot.github.client import Repository
from bot.github.commits import fetch_change, fetch_range
from bot.github.errors import GitHubError, RateLimitError
from bot.history.branches.lineage import Lineage
from bot.history.branches.log import CommitLog, look_up_lineage
from bot.llvm.paths import TOPIC_PATHS
from bot.model.change import Change, Changes, Range
from bot.model.clock import now
from bot.model.facts import Facts
from bot.model.record import Record
from bot.model.references import Reference
from bot.settings.config import Config
from bot.store.base import Engine
from bot.store.state import (
    CHANGE_LOOK_UPS,
    LINEAGE_LOOK_UPS,
    RANGE_LOOK_UPS,
    LookUp,
    OffRecord,
    Slot,
)
from bot.triage.understand import Understanding

log = logging.getLogger(__name__)

MOST_LOOKED_UP = 8
# Short enough that a revert, or a merge, shows the same day.
FRESH_FOR = timedelta(hours=6)


class Resolver:
    def __init__(self, repository: Repository, engine: Engine, config: Config) -> None:
        self._repository = repository
        self._engine = engine
        self._branches = config.github.upstream_branches
        self._main = config.branches.main
        self._log = CommitLog(engine, self._main)

    def change(self, reference: Reference, facts: Facts) -> Change:
        """Raises GitHubError when GitHub cannot say."""
        releases = [*facts.llvm_versions.bad[:1], *facts.llvm_versions.good[:1]]
        named = (f"release/{release}.x" for release in releases)
        branches = list(dict.fromkeys([*self._branches, *named, *self._log.releases()]))
        slot = CHANGE_LOOK_UPS.of(f"{reference}:{','.join(branches)}")
        return Change.model_validate(
            self._cached(slot, lambda: fetch_change(self._repository, reference, branches))
        )

    def look_up(self, found: Understanding) -> Understanding:
        """Where GitHub fails, its earlier answers stay, and triage goes on without the rest."""
        blamed = found.claimed.culprits
        found = self._ask(found, blamed)
        found = self._ask(found, [bisected for bisected in found.facts.culprits if bisected not in blamed])
        if not found.topics:  # nobody would see the rest, so spare the quota
            return found
        found = self._ask(found, _others(found.claimed))
        return _with_changes(found, found.changes.model_copy(update={"range": self._range(found)}))

    def look_up_for_a_rerun(self, found: Understanding, insist: bool) -> Understanding:
        """The commits that choose a rerun's toolchains, whatever the report's topics."""
        return self._ask(found, found.claimed.references("culprit", "good", "bad")[:MOST_LOOKED_UP], insist)

    def _ask(
        self, found: Understanding, references: Sequence[Reference], insist: bool = False
    ) -> Understanding:
        answers = {change.reference: change for change in found.known.changes.resolved}
        try:
            for reference in references[:MOST_LOOKED_UP]:
                change = self.change(reference, found.claimed)
                if reference in (*found.claimed.culprits, *found.facts.culprits):
                    change = self._with_revert(change, answers.get(reference))
                answers[reference] = change
        except GitHubError as error:
            if insist and not answers.keys() >= set(references):
                raise
            log.warning("no look-up of commits: %s", error)
        resolved = tuple(answers.values())
        return _with_changes(found, found.known.changes.model_copy(update={"resolved": resolved}))

    def _range(self, found: Understanding) -> Range | None:
        facts, changes, topics = found.facts, found.changes, found.topic_names
        good, bad = (next(filter(None, map(changes.of, facts.shas(side))), None) for side in ("good", "bad"))
        if not (good and good.upstream and bad and bad.upstream):
            return None
        paths = [path for topic in topics for path in TOPIC_PATHS[topic]]
        slot = RANGE_LOOK_UPS.of(f"{good.sha}:{bad.sha}:{','.join(topics)}")
        try:
            listed = self._cached(slot, lambda: fetch_range(self._repository, good, bad, paths))
        except GitHubError as error:
            log.warning("no look-up of the range: %s", error)
            if not isinstance(error, RateLimitError):  # A huge range fails again at every event.
                with self._engine.begin() as connection:
                    slot.set(connection, LookUp(at=now(), value={}))
            return None
        return Range.model_validate(listed) if listed else None

    def _with_revert(self, change: Change, earlier: Change | None) -> Change:
        if not (change.upstream and change.sha):
            return change
        try:
            revert, reland = self._lineage(change, change.sha).revert_and_reland()
        except GitHubError as error:
            log.warning("no look-up of reverts: %s", error)
            return earlier if earlier and earlier.upstream else change
        return change.model_copy(
            update={"reverted_by": revert and revert.sha, "relanded_by": reland and reland.sha}
        )

    def _lineage(self, change: Change, sha: str) -> Lineage:
        if origin := self._log.commit(sha) if self._log.is_current() else None:
            return self._log.lineage(origin)
        known = self._cached(
            LINEAGE_LOOK_UPS.of(sha),
            lambda: OffRecord(lineage=tuple(look_up_lineage(self._repository, self._main, change))),
        )
        commits = OffRecord.model_validate(known).lineage
        return self._log.lineage(commits[0], commits)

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


def _others(facts: Facts) -> list[Reference]:
    """What is worth a request besides the culprits, the most useful first."""
    unplaced = [one.reference for one in facts.commits if one.role == "external" and not one.repository]
    others = [*facts.references("good", "bad", "fix", "mention"), *unplaced]
    return others[: max(0, MOST_LOOKED_UP - len(facts.culprits))]


def _with_changes(found: Understanding, changes: Changes) -> Understanding:
    return found.given(replace(found.known, changes=changes))
