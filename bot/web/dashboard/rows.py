"""Reports as the rows of a list."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.digest.report_states import DigestCase, load_cases
from bot.model.clock import now
from bot.model.headline import is_about_compile_time, ratio_of
from bot.store.base import Connection
from bot.store.cases import StoredObservation, recheck_findings
from bot.store.culprit_histories import histories_of_issues
from bot.store.reports import fixed_by

PAGE_SIZE = 40


@dataclass(frozen=True)
class ReportRow:
    case: DigestCase
    ratio: float | None
    is_compile_time: bool
    fix: str | None
    recheck: StoredObservation | None  # a recheck found the problem gone, or back
    lacks_backport: bool


def load_rows(connection: Connection, numbers: Sequence[int]) -> list[ReportRow]:
    rechecks, histories = recheck_findings(connection, numbers), histories_of_issues(connection, numbers)
    return [
        ReportRow(
            case,
            ratio_of(case.facts),
            is_about_compile_time(case.facts),
            fixed_by(connection, case.number, case.facts) if case.report.state == "closed" else None,
            rechecks.get(case.number),
            any(branch.lacks for history in histories.get(case.number, ()) for branch in history.branches),
        )
        for case in load_cases(connection, now(), numbers)
    ]
