"""A report as it stood at the end of a week."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from bot.model.decision import Rerun
from bot.model.facts import Facts
from bot.model.references import Reference
from bot.model.report import Report
from bot.model.topic import TopicName
from bot.store.base import Connection
from bot.store.decisions import DecisionSummary, load_decision_summaries
from bot.store.digest_queries import assignees_at, states_at
from bot.store.reports import load_reports
from bot.store.runs import StoredRun, find_runs, rerun_of
from bot.triage.past_facts import facts_before

_BATCH = 500


@dataclass(frozen=True)
class DigestCase:
    number: int
    report: Report
    facts: Facts
    topics: tuple[TopicName, ...]
    decision: DecisionSummary | None  # None for an imported report, until a worker has reviewed it
    rerun: Rerun | None

    @property
    def recurrence_of(self) -> int | None:
        similar = self.decision.similar if self.decision else ()
        return next((match.number for match in similar if match.recurrence and match.linked), None)

    @property
    def culprit(self) -> Reference | None:
        """A commit's hash, or "#123" for a pull request. It has a page, so only an issue has one."""
        culprits = self.facts.culprits if self.report.kind == "issue" else ()
        return next(iter(culprits), None)


def load_cases(connection: Connection, moment: datetime, numbers: Sequence[int]) -> list[DigestCase]:
    """These issues, without the replies, reruns and changes from `moment` on."""
    batches = (list(numbers[start : start + _BATCH]) for start in range(0, len(numbers), _BATCH))
    return [case for batch in batches for case in _load_batch(connection, moment, batch)]


def _load_batch(connection: Connection, moment: datetime, numbers: list[int]) -> Iterator[DigestCase]:
    stored, decided = load_reports(connection, numbers), load_decision_summaries(connection, numbers)
    states = states_at(connection, numbers, moment)
    runs = find_runs(connection, number=numbers, kind="rerun")
    reruns = _reruns(run for run in runs if run.finished_at and run.finished_at < moment)
    latest = _reruns(run for run in runs if run.finished_at and run.finished_at >= moment)
    assignees = assignees_at(
        connection, {number: one.report.assignees for number, one in stored.items()}, moment
    )
    for number in numbers:
        today = stored[number].report
        replies = tuple(
            reply for reply in today.comments if not reply.created_at or reply.created_at < moment
        )
        then = {"state": states[number], "assignees": tuple(sorted(assignees[number])), "comments": replies}
        report = today.model_copy(update=then)
        later = {reply.id for reply in today.comments} - {reply.id for reply in replies}
        facts = facts_before(stored[number].facts, later, latest.get(number), reruns.get(number))
        yield DigestCase(
            number, report, facts, stored[number].topics, decided.get(number), reruns.get(number)
        )


def _reruns(runs: Iterable[StoredRun]) -> dict[int, Rerun]:
    """Each report's newest result. "cannot_run" says nothing about a report, so any other comes before it."""
    results = [(run.number, run.result) for run in runs if run.result]
    reruns: dict[int, Rerun] = {}
    for number, result in sorted(results, key=lambda found: found[1].verdict == "cannot_run"):
        reruns.setdefault(number, rerun_of(result))
    return reruns
