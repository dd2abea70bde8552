"""What a maintainer should do this week."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from bot.digest.content import Item, Task
from bot.digest.regressions import gravity
from bot.digest.report_states import DigestCase
from bot.digest.week_history import WeekHistory
from bot.model.culprit_history import backport_command
from bot.store.cases import recurrences, seemingly_fixed
from bot.store.culprit_histories import missing_backports
from bot.store.digest_queries import states_at, titles_about


def find_tasks(week: WeekHistory) -> list[Task]:
    """The most urgent kind first. Only today's state is stored, so tasks done since are left out."""
    return [
        *_backports(week),
        *_came_back(week),
        *_recurrences(week),
        *_seem_fixed(week),
        *_shared_culprits(week),
    ]


def _backports(week: WeekHistory) -> Iterator[Task]:
    for missing in missing_backports(week.connection):
        if missing.since < week.end and (issues := _items(week, missing.numbers)):
            yield Task(
                kind="backport",
                issues=issues,
                is_new=missing.since >= week.start,
                culprit=missing.culprit.sha if missing.culprit else None,
                commits=tuple(commit.sha for commit in missing.commits),
                branch=missing.branch,
                subjects=tuple(commit.subject for commit in missing.commits),
                command=backport_command(missing.commits),
            )


def _came_back(week: WeekHistory) -> Iterator[Task]:
    """Problems that a recheck found again. Each is listed until its issue is reopened."""
    seen = {number: one for number, one in recurrences(week.connection).items() if one.at < week.end}
    states = states_at(week.connection, list(seen), week.end)
    for number, one in seen.items():
        is_new = one.at >= week.start
        if (is_new or states.get(number) == "closed") and (issues := _items(week, [number])):
            yield Task(kind="came_back", issues=issues, is_new=is_new, toolchain=one.toolchain)


def _recurrences(week: WeekHistory) -> Iterator[Task]:
    """New reports that resemble a fixed one. In later weeks they are under "Needs a person"."""
    for case in week.new:
        if case.recurrence_of and case.report.state == "open":
            yield Task(
                kind="recurrence", issues=(_item(case),), is_new=True, recurrence_of=case.recurrence_of
            )


def _seem_fixed(week: WeekHistory) -> Iterator[Task]:
    for number, one in seemingly_fixed(week.connection).items():
        if one.at < week.end and (issues := _items(week, [number])):
            yield Task(
                kind="seems_fixed", issues=issues, is_new=one.at >= week.start, toolchain=one.toolchain
            )


def _shared_culprits(week: WeekHistory) -> Iterator[Task]:
    blamed = defaultdict(list)
    for case in sorted(week.unresolved, key=gravity):
        if case.culprit:
            blamed[week.change_of(case.culprit)].append(case)
    new = {case.number for case in week.new}
    for culprit, cases in blamed.items():
        if cases[1:]:
            is_new = any(case.number in new for case in cases)
            yield Task(kind="shared_culprit", issues=tuple(map(_item, cases)), is_new=is_new, culprit=culprit)


def _items(week: WeekHistory, numbers: Collection[int]) -> tuple[Item, ...]:
    titles = titles_about(week.connection, numbers, week.topic)
    return tuple(Item(number=number, title=title) for number, title in titles.items())


def _item(case: DigestCase) -> Item:
    return Item(number=case.number, title=case.report.title)
