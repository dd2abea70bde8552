"""Putting a week's digest together from the history."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.digest.cases import DigestCase, load_cases
from bot.digest.content import AnyItem, Digest, Fixed, Item, OpenCount, Score, Section
from bot.digest.needs import find_needs
from bot.digest.regressions import is_about_compile_time, is_trouble, rank
from bot.digest.week import Week
from bot.history.similar.outcome import was_fixed
from bot.model.clock import now
from bot.model.topic import TOPICS, TopicName
from bot.settings.digest import DigestSettings
from bot.store import past
from bot.store.base import Connection
from bot.store.reports import fixed_by


def compose(
    connection: Connection, settings: DigestSettings, week: Week, topic: TopicName | None = None
) -> Digest:
    """As things stood at the week's end, or stand now if it has not ended."""
    start, end = week.start, min(week.end, now())
    new = load_cases(connection, end, past.opened_within(connection, start, end, topic))
    closed = load_cases(connection, end, past.closed_within(connection, start, end, topic))
    recently = end - timedelta(days=settings.look_back_days)
    unresolved = load_cases(connection, end, past.left_open(connection, recently, end, topic))
    trouble = [case for case in new if is_trouble(case)]
    needs = find_needs(unresolved, end, settings.reply_days)
    fixed = [found for case in closed if (found := _fixed(connection, case, end))]
    titles = past.merged_within(connection, start, end, topic)
    merged = [Item(number=number, title=title) for number, title in titles.items()]
    score = _score(connection, start, end, topic)
    open_now, unknown = past.count_states(connection, end, topic)
    open_before, _ = past.count_states(connection, start, topic)
    # What was overdue a week ago is no news, and alone is no reason to write.
    fell_due = any(need.unanswered_days in range(settings.reply_days + 7) for need in needs)

    def capped(items: Sequence[AnyItem]) -> Section[AnyItem]:
        size = settings.section_size
        return Section(items=tuple(items[:size]), more=len(items[size:]))

    return Digest(
        week=str(week),
        days=week.days,
        topic=topic,
        start=start,
        as_of=end,
        finished=end == week.end,
        empty=not (new or closed or merged or fell_due or score.applied or score.removed),
        regressions=capped(rank(case for case in trouble if not is_about_compile_time(case.facts))),
        compile_time=capped(rank(case for case in trouble if is_about_compile_time(case.facts))),
        other_reports=capped(
            [Item(number=case.number, title=case.report.title) for case in new if not is_trouble(case)]
        ),
        needs_person=capped(needs),
        fixed=capped(sorted(fixed, key=lambda item: item.fixed_by is None)),
        closed_without_fix=len(closed) - len(fixed),
        merged=capped(merged),
        open_counts=tuple(
            OpenCount(topic=name, open=open_now[name], week_before=open_before[name])
            for name in ((topic,) if topic else TOPICS)
        ),
        unknown_state=unknown,
        score=score,
    )


def _fixed(connection: Connection, case: DigestCase, end: datetime) -> Fixed | None:
    fix = fixed_by(connection, case.number, case.facts, end)
    if not was_fixed(case.report, fix):
        return None
    return Fixed(number=case.number, title=case.report.title, fixed_by=fix)


def _score(connection: Connection, start: datetime, end: datetime, topic: TopicName | None) -> Score:
    return Score(
        applied=past.count_labels(connection, "done", start, end, topic),
        would_apply=past.count_labels(connection, "dry_run", start, end, topic),
        removed=past.count_removed_labels(connection, start, end, topic),
    )
