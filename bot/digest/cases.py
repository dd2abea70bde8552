"""A report as it stood at the end of a week."""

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
from bot.store.reports import StoredReport, load_reports, reports
from bot.store.runs import find_runs, runs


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
    states = {number: state for number, state in connection.execute(chosen.add_columns(state_at(moment)))}
    decided = {
        row.number: Decision.model_validate_json(row.decision)
        for row in connection.execute(decisions.select().where(decisions.c.number.in_(chosen)))
    }
    reruns = _reruns(connection, runs.c.number.in_(chosen), runs.c.finished_at < moment)
    cases = []
    for number, stored in sorted(load_reports(connection, list(states)).items()):
        report, facts = _without_later_replies(stored, moment)
        assignees = tuple(sorted(assignees_at(connection, number, report.assignees, moment)))
        report = report.model_copy(update={"state": states[number], "assignees": assignees})
        cases.append(Case(number, report, facts, stored.topics, decided.get(number), reruns.get(number)))
    return cases


def _without_later_replies(stored: StoredReport, moment: datetime) -> tuple[Report, Facts]:
    replies = stored.report.comments
    earlier = tuple(reply for reply in replies if not reply.created_at or reply.created_at < moment)
    if earlier == replies:
        return stored.report, stored.facts
    report = stored.report.model_copy(update={"comments": earlier})
    return report, read_report(report).facts


def _reruns(connection: sa.Connection, *conditions: Condition) -> dict[int, Rerun]:
    """Each report's newest result. "cannot_run" says nothing about a report, so any other comes before it."""
    results = [(run.number, run.result) for run in find_runs(connection, *conditions) if run.result]
    reruns: dict[int, Rerun] = {}
    for number, result in sorted(results, key=lambda found: found[1].verdict == "cannot_run"):
        reruns.setdefault(number, Rerun(**result.model_dump(include=set(Rerun.model_fields))))
    return reruns
