"""What `automatic = "everyone"` would have said on stored issues, found by running them on this machine."""

from collections.abc import Iterator
from typing import Literal

from bot.extract.displayed import as_displayed
from bot.model.record import Record
from bot.model.report import Report
from bot.planning.automatic import automatic_plan
from bot.runner.job import rerun
from bot.settings.server import Settings
from bot.store.base import Engine
from bot.store.reports import issues_with_a_topic, load_report
from bot.store.runs import on_open_of, rerun_of
from bot.triage.comment import written_in
from bot.triage.decide import Background, decide
from bot.triage.rerun_news import rerun_news
from bot.triage.understand import Known, understand


class Replayed(Record):
    number: int
    outcome: Literal["not_run", "no_news", "news"]
    comment: str | None = None  # with the news


def replay_reruns(engine: Engine, settings: Settings, last: int) -> Iterator[Replayed]:
    """The newest first, each as it was filed. Stored issues have no roles, so all reporters are strangers."""
    with engine.connect() as connection:
        numbers = issues_with_a_topic(connection, last)
    for number in numbers:
        with engine.connect() as connection:
            stored = load_report(connection, number, replies=False)
        if stored:
            filed = stored.report.model_dump(include={"number", "title", "body", "created_at"})
            yield _replay(number, as_displayed(Report(**filed)), settings)


def _replay(number: int, report: Report, settings: Settings) -> Replayed:
    understood = understand(report)
    if not (plan := automatic_plan(report, understood.facts, is_trusted=False)):
        return Replayed(number=number, outcome="not_run")
    result = rerun(plan, settings.config.runner)
    found = rerun_of(result).model_copy(update={"on_open": on_open_of(result), "is_automatic": True})
    if not rerun_news(found.on_open, understood.facts, written_in(understood)):
        return Replayed(number=number, outcome="no_news")
    decision = decide(report, understood.given(Known(rerun=found)), Background(), settings)
    return Replayed(number=number, outcome="news", comment=decision.comment)
