"""What a maintainer should do this week."""

from collections.abc import Iterator
from itertools import groupby

from bot.digest.cases import DigestCase
from bot.digest.content import Item, Task
from bot.digest.regressions import rank
from bot.digest.week_history import WeekHistory


def find_tasks(week: WeekHistory) -> list[Task]:
    """The most pressing kind first."""
    return [*_recurrences(week), *_shared_culprits(week)]


def _recurrences(week: WeekHistory) -> Iterator[Task]:
    """Only in their first week. After that they are under "Needs a person", until somebody takes them."""
    for case in week.new:
        if case.recurrence_of and case.report.state == "open":
            yield Task(
                kind="recurrence", issues=(_item(case),), is_new=True, recurrence_of=case.recurrence_of
            )


def _shared_culprits(week: WeekHistory) -> Iterator[Task]:
    new = {case.number for case in week.new}
    blamed = rank(case for case in week.unresolved if case.culprit)
    for culprit, group in groupby(blamed, key=lambda item: item.culprit):
        issues = tuple(Item(number=item.number, title=item.title) for item in group)
        if issues[1:]:
            is_new = any(issue.number in new for issue in issues)
            yield Task(kind="shared_culprit", issues=issues, is_new=is_new, culprit=culprit)


def _item(case: DigestCase) -> Item:
    return Item(number=case.number, title=case.report.title)
