"""Putting a week's digest together from the history."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa

from bot.clock import now
from bot.digest.cases import Case, load_cases
from bot.digest.content import AnyItem, Digest, Fixed, Item, OpenCount, Score, Section
from bot.digest.needs import find_needs
from bot.digest.regressions import is_about_compile_time, is_trouble, rank
from bot.digest.settings import DigestSettings
from bot.digest.week import Week
from bot.labels.topic import TOPICS, TopicName
from bot.similar.outcome import was_fixed
from bot.store import past
from bot.store.reports import fixed_by, reports


def compose(
    connection: sa.Connection, settings: DigestSettings, week: Week, topic: TopicName | None = None
) -> Digest:
    """As things stood at the week's end, or stand now if it has not ended."""
    start, end = week.start, min(week.end, now())
    ours = past.about(topic)
    new = load_cases(connection, end, ours, past.within(reports.c.created_at, start, end))
    closed = load_cases(connection, end, ours, past.closed_within(start, end))
    recent = past.within(reports.c.created_at, end - timedelta(days=settings.look_back_days), end)
    unresolved = load_cases(connection, end, ours, recent, past.state_at(end).is_distinct_from("closed"))

    trouble = [case for case in new if is_trouble(case)]
    needs = find_needs(unresolved, end, settings.reply_days)
    fixed = [found for case in closed if (found := _fixed(connection, case, end))]
    merged = _merged(connection, start, end, topic)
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


def _fixed(connection: sa.Connection, case: Case, end: datetime) -> Fixed | None:
    fix = fixed_by(connection, case.number, case.facts, end)
    if not was_fixed(case.report, fix):
        return None
    return Fixed(number=case.number, title=case.report.title, fixed_by=fix)


def _merged(connection: sa.Connection, start: datetime, end: datetime, topic: TopicName | None) -> list[Item]:
    query = sa.select(reports.c.number, reports.c.title).where(
        past.about("performance"),
        past.about(topic),
        reports.c.kind == "pull",
        past.within(reports.c.merged_at, start, end),
    )
    return [Item(**row) for row in connection.execute(query.order_by(reports.c.merged_at)).mappings()]


def _score(connection: sa.Connection, start: datetime, end: datetime, topic: TopicName | None) -> Score:
    return Score(
        applied=past.count_labels(connection, "done", start, end, topic),
        would_apply=past.count_labels(connection, "dry_run", start, end, topic),
        removed=past.count_removed_labels(connection, start, end, topic),
    )
