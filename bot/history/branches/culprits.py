"""Builds the history of each issue's culprits from the stored commits of the branches."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from bot.github.client import Repository
from bot.github.commits import fetch_change
from bot.history.branches.lineage import Lineage
from bot.history.branches.log import CommitLog, look_up_lineage
from bot.history.branches.recorder import Allowance
from bot.history.branches.status import Remedies, history_of, with_rerun
from bot.model.affected_builds import State
from bot.model.culprit_history import CulpritHistory
from bot.model.plan import is_full_hash
from bot.model.references import Reference
from bot.store.base import Engine
from bot.store.culprit_histories import BlamingIssue
from bot.store.reports import recorded_fixes
from bot.store.runs import find_runs
from bot.store.state import COMMITS_OFF_RECORD, OffRecord

MOST_CULPRITS = 8
# The pull request, the commit, its pull request, whether it is upstream, and its reverts.
_REQUESTS_FOR_A_LOOK_UP = 5


class Tracer:
    """Use one for a single round: it assumes that the stored commits do not change."""

    def __init__(self, repository: Repository, engine: Engine, main: str, allowance: Allowance) -> None:
        self._repository, self._engine, self._main, self._allowance = repository, engine, main, allowance
        self._log = CommitLog(engine, main)
        self._views, self._begins_at = self._log.views(), self._log.begins_at()

    def histories(self, issue: BlamingIssue) -> list[CulpritHistory]:
        """Raises AllowanceSpentError when a look-up is needed that this round cannot afford."""
        # What was over before the record began is worth no request.
        is_over = bool(issue.closed_at and self._begins_at and issue.closed_at < self._begins_at)
        culprits = self._distinct(issue.facts.culprits[:MOST_CULPRITS], may_ask=not is_over)
        answers = self._answers(issue.number)
        found = []
        for culprit in culprits:
            remedies, is_whole = self._remedies(issue, culprit), bool(self._log.commit(culprit.origin.sha))
            history = history_of(issue.number, culprit, remedies, self._views, is_seen_whole=is_whole)
            found.append(with_rerun(history, remedies, self._views, answers))
        if culprits or is_over or "shows" not in (answers.get(view.name) for view in self._views):
            return found
        remedies, unblamed = self._remedies(issue, None), CulpritHistory(number=issue.number, culprit=None)
        return [with_rerun(unblamed, remedies, self._views, answers)] if remedies.fixes else []

    def _answers(self, number: int) -> dict[str, State]:
        """By branch, what the latest table of affected builds says of its release."""
        with self._engine.connect() as connection:
            results = (run.result for run in find_runs(connection, number=number) if run.result)
            tables = [result.builds for result in results if result.is_table]
        # Steps that show the problem nowhere may not test it at all.
        table = next((rows for rows in tables if any(one.answer == "shows" for one in rows)), ())
        # One build of a release that shows the problem outweighs another that does not.
        decisive = sorted((one for one in table if one.answer != "unknown"), key=lambda one: one.answer)
        return {f"release/{one.toolchain.removesuffix('-assertions')}.x": one.answer for one in decisive}

    def _remedies(self, issue: BlamingIssue, culprit: Lineage | None) -> Remedies:
        with self._engine.connect() as connection:
            held, reopened_after = recorded_fixes(connection, issue.number)
            results = [run.result for run in find_runs(connection, number=issue.number) if run.result]
        closing = [
            one for one in self._log.find([Reference.of_pull(issue.number)]) if issue.number in one.closes
        ]
        if issue.is_closed and not issue.is_dismissed:
            on_main = [Reference(one.sha) for one in closing if one.branch == self._main]
            held = held or on_main or issue.facts.references("fix")
        if not (held or reopened_after):
            bisected = (one.first_good for one in results if one.first_good)
            held = [Reference(sha) for sha in bisected if is_full_hash(sha)][:1]
        # A release branch can get a fix of its own, which says only which issue it is for.
        own = [Reference(one.sha) for one in closing if one.branch != self._main and not one.picked_from]
        named = self._distinct([*held[:MOST_CULPRITS], *own])
        effects = culprit.effects if culprit else {}
        reverts = [one for one in named if effects.get(one.origin) == "undoes"]
        fixes = [one for one in named if one not in reverts and (not culprit or _follows(one, culprit))]
        doubted = [one for one in self._distinct(reopened_after[:MOST_CULPRITS]) if one.origin not in effects]
        return Remedies(
            fixes=[one for one in fixes if not _undoes_any(one, [*fixes, *doubted])],
            doubted=doubted,
            revert_is_the_fix=bool(reverts),
            has_unlocated_fix=not all(map(self._locate, held[:MOST_CULPRITS])),
            is_closed=issue.is_closed,
            is_dismissed=issue.is_dismissed,
        )

    def _distinct(self, references: Iterable[Reference], *, may_ask: bool = True) -> list[Lineage]:
        """One change can be named by its hash, its pull request, its reland and its cherry-picks."""
        located = filter(None, (self._locate(one, may_ask=may_ask) for one in references))
        found: list[Lineage] = []
        for lineage in sorted(
            located, key=lambda one: (one.origin.branch != self._main, one.origin.position)
        ):
            if all(other.effects.get(lineage.origin) != "applies" for other in found):
                found.append(lineage)
        return found

    def _locate(self, reference: Reference, *, may_ask: bool = True) -> Lineage | None:
        commit = self._log.commit(reference)
        if commit is None and may_ask:
            known = self._looked_up(reference)
            commit = self._log.commit(known.sha) if known.sha else None
            if (
                commit is None
                and known.lineage
                and self._begins_at
                and known.lineage[0].at <= self._begins_at
            ):
                return self._log.lineage(known.lineage[0], known.lineage)
        if commit is None:
            return None
        # A cherry-pick stands for its original, unless it squashes several.
        originals = set(filter(None, map(self._log.commit, commit.picked_from)))
        return self._log.lineage(originals.pop() if len(originals) == 1 else commit)

    def _looked_up(self, reference: Reference) -> OffRecord:
        slot = COMMITS_OFF_RECORD.of(reference)
        with self._engine.connect() as connection:
            known = slot.get(connection)
        if known is None:
            self._allowance.spend(_REQUESTS_FOR_A_LOOK_UP)
            change = fetch_change(self._repository, reference, [self._main])
            is_recorded = change.sha and self._log.commit(change.sha)
            lineage = [] if is_recorded else look_up_lineage(self._repository, self._main, change)
            known = OffRecord(sha=change.sha, lineage=tuple(lineage))
            with self._engine.begin() as connection:
                # A pull request that is open today may be merged tomorrow.
                (slot if change.sha else replace(slot, lifetime=timedelta(days=1))).set(connection, known)
        return known


def _follows(fix: Lineage, culprit: Lineage) -> bool:
    return fix.origin.branch != culprit.origin.branch or fix.origin.position > culprit.origin.position


def _undoes_any(fix: Lineage, others: Iterable[Lineage]) -> bool:
    """GitHub lets the revert of "Fix #123" close that issue again."""
    return any(other.effects.get(fix.origin) == "undoes" and _follows(fix, other) for other in others)
