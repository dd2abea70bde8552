"""The reports that a week's digest counts. The dashboard lists the same ones."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import cache, cached_property

from bot.digest.content import Fixed, Item, Need, Regression
from bot.digest.regressions import gravity, is_trouble, rank
from bot.digest.report_states import DigestCase, load_cases
from bot.digest.week import Week
from bot.model.clock import now
from bot.model.facts import Facts
from bot.model.headline import GRAVEST_FIRST, is_about_compile_time
from bot.model.references import Reference
from bot.model.report import Comment, Report
from bot.model.topic import TopicName
from bot.settings.digest import DigestSettings
from bot.store import digest_queries as queries
from bot.store.base import Connection
from bot.store.mentions import best_spelling, spellings_of
from bot.store.reports import fixed_by, was_fixed
from bot.triage.missing import missing_facts

# A question mark that ends an unquoted sentence, and is not in a URL or C's `?:`.
_QUESTION = re.compile(r"^(?!>).*\S\?(?:\s|$)", re.MULTILINE)


class WeekHistory:
    """As things stood at the week's end, or stand now if it has not ended."""

    def __init__(
        self, connection: Connection, settings: DigestSettings, week: Week, topic: TopicName | None
    ) -> None:
        self.connection, self.topic = connection, topic
        self.start, self.end = week.start, min(week.end, now())
        self._settings = settings
        self.change_of = cache(self._change_of)

    @cached_property
    def new(self) -> list[DigestCase]:
        return self._cases(queries.opened_within(self.connection, self.start, self.end, self.topic))

    @cached_property
    def closed(self) -> list[DigestCase]:
        return self._cases(queries.closed_within(self.connection, self.start, self.end, self.topic))

    @cached_property
    def unresolved(self) -> list[DigestCase]:
        recently = self.end - timedelta(days=self._settings.look_back_days)
        return self._cases(queries.left_open(self.connection, recently, self.end, self.topic))

    @cached_property
    def fixed(self) -> list[Fixed]:
        fixes = ((case, fixed_by(self.connection, case.number, case.facts, self.end)) for case in self.closed)
        fixed = (
            Fixed(number=case.number, title=case.report.title, fixed_by=fix)
            for case, fix in fixes
            if was_fixed(case.report, fix)
        )
        return sorted(fixed, key=lambda item: item.fixed_by is None)

    def closed_without_fix(self) -> list[int]:
        return sorted({*_numbers(self.closed)} - {*_numbers(self.fixed)})

    def regressions(self, *, of_compile_time: bool) -> list[Regression]:
        trouble = filter(is_trouble, self.new)
        return rank(
            (case for case in trouble if _is_a_slow_compile(case.facts) == of_compile_time), self.change_of
        )

    def rerun(self) -> list[Regression]:
        """Older reports that were rerun this week. A new report's rerun is shown with that report."""
        numbers = queries.rerun_within(self.connection, self.start, self.end, self.topic)
        return rank(self._cases(numbers), self.change_of)

    def other_reports(self) -> list[Item]:
        return [
            Item(number=case.number, title=case.report.title) for case in self.new if not is_trouble(case)
        ]

    def needs(self) -> list[Need]:
        return find_needs(self.unresolved, self.end, self._settings.reply_days)

    def merged(self) -> list[Item]:
        titles = queries.merged_within(self.connection, self.start, self.end, self.topic)
        return [Item(number=number, title=title) for number, title in titles.items()]

    def in_state(self, state: str | None) -> list[int]:
        """Newest first."""
        return queries.in_state(self.connection, state, self.end, self.topic)[::-1]

    def _change_of(self, reference: Reference) -> Reference:
        """The same for each of a culprit's hashes and its pull request."""
        return best_spelling({reference, *spellings_of(self.connection, [reference])})

    def _cases(self, numbers: list[int]) -> list[DigestCase]:
        return load_cases(self.connection, self.end, numbers)


def _numbers(items: Iterable[Item | DigestCase]) -> list[int]:
    return [item.number for item in items]


# Sent digests link to these keys, so do not rename them. `outline.LIST_NAMES` has these and "main".
LISTS: dict[str, Callable[[WeekHistory], list[int]]] = {
    "new": lambda week: _numbers(week.new),
    "regressions": lambda week: _numbers(week.regressions(of_compile_time=False)),
    "compile-time": lambda week: _numbers(week.regressions(of_compile_time=True)),
    "rerun": lambda week: _numbers(week.rerun()),
    "needs-a-person": lambda week: _numbers(week.needs()),
    "fixed": lambda week: _numbers(week.fixed),
    "closed-without-fix": WeekHistory.closed_without_fix,
    "merged": lambda week: _numbers(week.merged()),
    "other": lambda week: _numbers(week.other_reports()),
    "open": lambda week: week.in_state("open"),
    "unknown-state": lambda week: week.in_state(None),
}


def find_needs(cases: Iterable[DigestCase], moment: datetime, reply_days: int) -> list[Need]:
    """Open reports that need a person: recurrences, then those for a maintainer, then for a reporter."""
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
    is_unanswered = not replies and (report.comments or not report.lacks_replies)
    need = Need(
        number=case.number,
        title=report.title,
        recurrence_of=None if report.assignees else case.recurrence_of,
        unassigned_culprit=None if report.assignees else case.culprit,
        unanswered_days=age if age >= reply_days and is_unanswered else None,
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


def _is_a_slow_compile(facts: Facts) -> bool:
    """A crash stays with the crashes, whatever its report timed."""
    return facts.symptom not in GRAVEST_FIRST and is_about_compile_time(facts)
