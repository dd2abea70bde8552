"""A report as it stood at the end of a week."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from bot.decision import Decision, Rerun
from bot.extract.facts import Facts
from bot.labels.topic import TopicName
from bot.reading import read_report
from bot.reports.report import Report
from bot.reproduce.plan import is_commit
from bot.store.decisions import decisions
from bot.store.past import Condition, assignees_at, state_at
from bot.store.reports import load_reports, reports
from bot.store.runs import find_runs, rerun_of, runs
from bot.triage import with_rerun

_BATCH = 500


@dataclass(frozen=True)
class Case:
    number: int
    report: Report
    facts: Facts
    topics: tuple[TopicName, ...]
    decision: Decision | None  # None for an imported report
    rerun: Rerun | None

    @property
    def recurrence_of(self) -> int | None:
        similar = self.decision.similar if self.decision else ()
        return next((match.number for match in similar if match.recurrence and match.linked), None)

    @property
    def culprit(self) -> str | None:
        """A commit's hash, or "#123" for a pull request."""
        first_bad = self.rerun and self.rerun.first_bad
        bisected = [first_bad] if first_bad and is_commit(first_bad) else []
        pulls = [f"#{number}" for number in self.facts.pull_numbers("culprit")]
        return next(iter([*self.facts.shas("culprit"), *pulls, *bisected]), None)


def load_cases(connection: sa.Connection, moment: datetime, *conditions: Condition) -> list[Case]:
    """The issues that meet `conditions`, without the replies, reruns and changes from `moment` on."""
    chosen = sa.select(reports.c.number).where(reports.c.kind == "issue", *conditions)
    states: dict[int, str | None] = dict(connection.execute(chosen.add_columns(state_at(moment))).all())
    cases: list[Case] = []
    for start in range(0, len(states), _BATCH):
        numbers = sorted(states)[start : start + _BATCH]
        cases += _load_batch(connection, moment, {number: states[number] for number in numbers})
    return cases


def _load_batch(connection: sa.Connection, moment: datetime, states: dict[int, str | None]) -> Iterator[Case]:
    numbers = list(states)
    stored = load_reports(connection, numbers)
    decided = {
        row.number: Decision.model_validate_json(row.decision)
        for row in connection.execute(decisions.select().where(decisions.c.number.in_(numbers)))
    }
    ours = runs.c.number.in_(numbers)
    reruns = _reruns(connection, ours, runs.c.finished_at < moment)
    rerun_since = set(connection.scalars(sa.select(runs.c.number).where(ours, runs.c.finished_at >= moment)))
    assignees = assignees_at(
        connection, {number: one.report.assignees for number, one in stored.items()}, moment
    )
    for number in numbers:
        today, facts = stored[number].report, stored[number].facts
        replies = tuple(
            reply for reply in today.comments if not reply.created_at or reply.created_at < moment
        )
        then = {"state": states[number], "assignees": tuple(sorted(assignees[number])), "comments": replies}
        report = today.model_copy(update=then)
        if replies != today.comments or number in rerun_since:  # both add to the stored facts
            facts = with_rerun(read_report(report).facts, reruns.get(number))
        yield Case(number, report, facts, stored[number].topics, decided.get(number), reruns.get(number))


def _reruns(connection: sa.Connection, *conditions: Condition) -> dict[int, Rerun]:
    """Each report's newest result. "cannot_run" says nothing about a report, so any other comes before it."""
    results = [(run.number, run.result) for run in find_runs(connection, *conditions) if run.result]
    reruns: dict[int, Rerun] = {}
    for number, result in sorted(results, key=lambda found: found[1].verdict == "cannot_run"):
        reruns.setdefault(number, rerun_of(result))
    return reruns
