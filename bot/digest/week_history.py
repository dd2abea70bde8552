"""The reports that a week's digest counts. The dashboard lists the same ones."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import cached_property

from bot.digest.cases import DigestCase, load_cases
from bot.digest.content import Fixed, Item, Need, Regression
from bot.digest.needs import find_needs
from bot.digest.regressions import is_trouble, rank
from bot.digest.week import Week
from bot.history.similar.outcome import was_fixed
from bot.model.clock import now
from bot.model.headline import is_about_compile_time
from bot.model.topic import TopicName
from bot.settings.digest import DigestSettings
from bot.store import past
from bot.store.base import Connection
from bot.store.reports import fixed_by


class WeekHistory:
    """As things stood at the week's end, or stand now if it has not ended."""

    def __init__(
        self, connection: Connection, settings: DigestSettings, week: Week, topic: TopicName | None
    ) -> None:
        self.connection, self.topic = connection, topic
        self.start, self.end = week.start, min(week.end, now())
        self._settings = settings

    @cached_property
    def new(self) -> list[DigestCase]:
        return self._cases(past.opened_within(self.connection, self.start, self.end, self.topic))

    @cached_property
    def closed(self) -> list[DigestCase]:
        return self._cases(past.closed_within(self.connection, self.start, self.end, self.topic))

    @cached_property
    def unresolved(self) -> list[DigestCase]:
        recently = self.end - timedelta(days=self._settings.look_back_days)
        return self._cases(past.left_open(self.connection, recently, self.end, self.topic))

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
        return rank(case for case in trouble if is_about_compile_time(case.facts) == of_compile_time)

    def rerun(self) -> list[Regression]:
        """Earlier reports. A new one's rerun is in its own line."""
        return rank(self._cases(past.rerun_within(self.connection, self.start, self.end, self.topic)))

    def other_reports(self) -> list[Item]:
        return [
            Item(number=case.number, title=case.report.title) for case in self.new if not is_trouble(case)
        ]

    def needs(self) -> list[Need]:
        return find_needs(self.unresolved, self.end, self._settings.reply_days)

    def merged(self) -> list[Item]:
        titles = past.merged_within(self.connection, self.start, self.end, self.topic)
        return [Item(number=number, title=title) for number, title in titles.items()]

    def in_state(self, state: str | None) -> list[int]:
        """Newest first."""
        return past.in_state(self.connection, state, self.end, self.topic)[::-1]

    def _cases(self, numbers: list[int]) -> list[DigestCase]:
        return load_cases(self.connection, self.end, numbers)


def _numbers(items: Iterable[Item | DigestCase]) -> list[int]:
    return [item.number for item in items]


# The keys are part of the addresses in digests that have been sent, and those of `outline.LIST_NAMES`.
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
