"""Looking up a report's commits and pull requests, with a cache."""

import logging
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from bot.clock import now
from bot.culprit.areas import TOPIC_PATHS
from bot.culprit.change import Change, Changes, Range
from bot.extract.facts import Facts
from bot.github.client import Repository
from bot.github.commits import fetch_change, fetch_range, with_revert
from bot.github.errors import GitHubError
from bot.labels.topic import TopicName
from bot.record import Record
from bot.store.state import get_value, set_value

log = logging.getLogger(__name__)

MOST_LOOKED_UP = 8
# Short enough that a revert, or a merge, shows the same day.
FRESH_FOR = timedelta(hours=6)
KEPT_FOR = timedelta(days=365)


class Resolver:
    def __init__(self, repository: Repository, engine: sa.Engine, branches: Sequence[str]) -> None:
        self._repository = repository
        self._engine = engine
        self._branches = branches

    def change(self, reference: str, facts: Facts) -> Change:
        """Raises GitHubError when GitHub cannot say."""
        releases = [*facts.llvm_versions.bad[:1], *facts.llvm_versions.good[:1]]
        branches = [*self._branches, *(f"release/{release}.x" for release in releases)]
        key = f"change:{reference}:{','.join(branches)}"
        return Change.model_validate(
            self._cached(key, lambda: fetch_change(self._repository, reference, branches))
        )

    def culprits(self, facts: Facts) -> list[Change]:
        found = []
        for change in self._each(_references(facts, "culprit"), facts):
            try:
                found.append(self._with_revert(change))
            except GitHubError as error:
                log.warning("no look-up of reverts: %s", error)
                found.append(change)
        return found

    def explain(self, facts: Facts, culprits: Sequence[Change], topics: Collection[TopicName]) -> Changes:
        """Whatever can be found out: triage goes on without the rest."""
        others = _references(facts, "good", "bad", "fix", "mention")[: MOST_LOOKED_UP - len(culprits)]
        changes = Changes(resolved=(*culprits, *self._each(others, facts)))
        good, bad = (next(filter(None, map(changes.of, facts.shas(side))), None) for side in ("good", "bad"))
        if not (good and good.upstream and bad and bad.upstream):
            return changes
        paths = [path for topic in topics for path in TOPIC_PATHS[topic]]
        key = f"range:{good.sha}:{bad.sha}:{','.join(topics)}"
        try:
            found = self._cached(key, lambda: fetch_range(self._repository, good, bad, paths))
        except GitHubError as error:
            log.warning("no look-up of the range: %s", error)
            return changes
        return Changes(resolved=changes.resolved, range=Range.model_validate(found) if found else None)

    def _with_revert(self, change: Change) -> Change:
        key = f"revert:{change.reference}:{change.upstream}"
        return Change.model_validate(self._cached(key, lambda: with_revert(self._repository, change)))

    def _each(self, references: Sequence[str], facts: Facts) -> list[Change]:
        found = []
        try:
            for reference in references[:MOST_LOOKED_UP]:
                found.append(self.change(reference, facts))
        except GitHubError as error:
            log.warning("no look-up of commits: %s", error)
        return found

    def _cached(self, key: str, fetch: Callable[[], Record | None]) -> Any:
        with self._engine.connect() as connection:
            known = get_value(connection, key)
        if known and now() - datetime.fromisoformat(known["at"]) < FRESH_FOR:
            return known["value"]
        try:
            record = fetch()
        except GitHubError:
            if known:  # an old answer is better than a comment that loses what it said
                return known["value"]
            raise
        value = record.model_dump(mode="json") if record else {}
        with self._engine.begin() as connection:
            set_value(connection, key, {"at": now().isoformat(), "value": value}, KEPT_FOR)
        return value


def _references(facts: Facts, *roles: str) -> list[str]:
    named = [(commit.role, commit.sha) for commit in facts.commits]
    named += [(pull.role, f"#{pull.number}") for pull in facts.pulls]
    return [reference for wanted in roles for role, reference in named if role == wanted]
