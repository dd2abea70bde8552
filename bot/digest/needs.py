"""Which open reports need a person, and why."""

import re
from collections.abc import Iterable
from datetime import datetime

from bot.digest.cases import DigestCase
from bot.digest.content import Need
from bot.digest.regressions import gravity
from bot.model.report import Comment, Report
from bot.triage.missing import missing_facts

# A question mark that ends a sentence outside a quote: not one in a URL, nor C's operator.
_QUESTION = re.compile(r"^(?!>).*\S\?(?:\s|$)", re.MULTILINE)


def find_needs(cases: Iterable[DigestCase], moment: datetime, reply_days: int) -> list[Need]:
    """Recurrences first, then what a maintainer can act on, then what waits for its reporter."""
    needs = (_need(case, moment, reply_days) for case in sorted(cases, key=gravity))
    return sorted(
        filter(None, needs),
        key=lambda need: (not need.recurrence_of, not need.unassigned_culprit, need.unanswered_days is None),
    )


def _need(case: DigestCase, moment: datetime, reply_days: int) -> Need | None:
    report = case.report
    age = (moment - (report.created_at or moment)).days
    replies = [reply for reply in report.comments if reply.maintainer and not _is_by_reporter(reply, report)]
    question = _open_question(report, replies)
    waited = (moment - question.created_at).days if question and question.created_at else None
    bot_asked = case.decision and case.decision.comment and "performance" in case.topics and age >= reply_days
    need = Need(
        number=case.number,
        title=report.title,
        recurrence_of=None if report.assignees else case.recurrence_of,
        unassigned_culprit=None if report.assignees else case.culprit,
        unanswered_days=age if age >= reply_days and not replies else None,
        asked_days_ago=waited if waited is not None and waited >= reply_days else None,
        missing=missing_facts(case.facts, case.rerun) if bot_asked else (),
    )
    return None if need == Need(number=need.number, title=need.title) else need


def _open_question(report: Report, replies: list[Comment]) -> Comment | None:
    """The maintainers' last reply, if it asks something and the reporter has not written since."""
    if not replies or not _QUESTION.search(replies[-1].body):
        return None
    since = report.comments[report.comments.index(replies[-1]) :]
    return None if any(_is_by_reporter(reply, report) for reply in since) else replies[-1]


def _is_by_reporter(reply: Comment, report: Report) -> bool:
    return bool(reply.author) and reply.author == report.author
