"""Putting a week's digest together from the history."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from bot.digest.content import AnyItem, Digest, OpenCount, Score, Section
from bot.digest.main_changes import main_changes
from bot.digest.to_do import find_tasks
from bot.digest.week import Week
from bot.digest.week_history import WeekHistory
from bot.model.topic import TOPICS, TopicName
from bot.settings.digest import DigestSettings
from bot.store import digest_queries as queries
from bot.store.base import Connection
from bot.store.dashboard import ActionFilter, count_actions

_NO_SCORE = Score(applied=0, would_apply=0, removed=0)


def compose(
    connection: Connection, settings: DigestSettings, week: Week, topic: TopicName | None = None
) -> Digest:
    """As things stood at the week's end, or stand now if it has not ended."""
    history = WeekHistory(connection, settings, week, topic)
    start, end = history.start, history.end
    needs, merged, rerun, tasks = history.needs(), history.merged(), history.rerun(), find_tasks(history)
    score = _score(connection, start, end, topic)
    open_now, unknown = queries.count_states(connection, end, topic)
    open_before, _ = queries.count_states(connection, start, topic)
    # A report that was already overdue last week does not make a digest worth sending.
    fell_due = any(need.unanswered_days in range(settings.reply_days + 7) for need in needs)
    on_main = main_changes(history)
    has_news = fell_due or on_main or any(task.is_new for task in tasks)

    def capped(items: Sequence[AnyItem]) -> Section[AnyItem]:
        size = settings.section_size
        return Section(items=tuple(items[:size]), more=len(items[size:]))

    digest = Digest(
        week=str(week),
        days=week.days,
        topic=topic,
        start=start,
        as_of=end,
        finished=end == week.end,
        empty=not (history.new or history.closed or merged or rerun or has_news or score != _NO_SCORE),
        to_do=tuple(tasks),
        changed_on_main=capped(on_main),
        regressions=capped(history.regressions(of_compile_time=False)),
        compile_time=capped(history.regressions(of_compile_time=True)),
        rerun=capped(rerun),
        other_reports=capped(history.other_reports()),
        needs_person=capped(needs),
        fixed=capped(history.fixed),
        closed_without_fix=len(history.closed_without_fix()),
        merged=capped(merged),
        open_counts=tuple(
            OpenCount(topic=name, open=open_now[name], week_before=open_before[name])
            for name in ((topic,) if topic else TOPICS)
        ),
        unknown_state=unknown,
        score=score,
    )
    return digest.model_copy(update={"trackers": queries.other_trackers(connection, digest.numbers)})


def _score(connection: Connection, start: datetime, end: datetime, topic: TopicName | None) -> Score:
    labels = partial(ActionFilter, "label", topic=topic, during=(start, end))
    return Score(
        applied=count_actions(connection, labels("done")),
        would_apply=count_actions(connection, labels("dry_run")),
        removed=count_actions(connection, labels("done", removed=True)),
    )
