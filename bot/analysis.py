"""Gathering what a decision needs: the history, the learned models, and GitHub's word on commits."""

from dataclasses import replace

import sqlalchemy as sa

from bot.config import Settings
from bot.culprit.change import Changes
from bot.culprit.resolver import Resolver
from bot.decision import Decision
from bot.github.client import Repository
from bot.history import History
from bot.labels.learned import Suggester
from bot.reading import Reading, read_report
from bot.reports.report import Report
from bot.store.events import subjects
from bot.store.runs import latest_rerun
from bot.triage import Context, decide, with_rerun


class Analyst:
    def __init__(self, settings: Settings, engine: sa.Engine, repository: Repository | None = None) -> None:
        self._settings = settings
        self._engine = engine
        self._suggester = Suggester(engine, settings.config)
        self.history = History(engine, settings.config)
        self.resolver = repository and Resolver(repository, engine, settings.config.github.upstream_branches)

    def analyze(self, report: Report, top: int = 3) -> Decision:
        report = report.without_comments_by(self._settings.config.ignored_logins)
        return self.decide(report, read_report(report), top)

    def decide(self, report: Report, reading: Reading, top: int = 3, *, look_up: bool = True) -> Decision:
        """Without `look_up`, it costs no request to GitHub."""
        removed, rerun = set(), None
        if report.number is not None:
            with self._engine.connect() as connection:
                removed = subjects(connection, report.number, "unlabeled")
                rerun = latest_rerun(connection, report.number)
        reading, changes = replace(reading, facts=with_rerun(reading.facts, rerun)), Changes()
        if look_up:
            reading, changes = self._with_changes(report, reading)
        context = Context(
            similar=self.history.similar(report, reading, top),
            related_changes=self.history.related_changes(report, reading) if reading.topics else (),
            suggestions=self._suggester.suggest(report, reading),
            changes=changes,
            removed_labels=removed,
            rerun=rerun,
        )
        return decide(report, reading, context, self._settings)

    def _with_changes(self, report: Report, reading: Reading) -> tuple[Reading, Changes]:
        if not self.resolver:
            return reading, Changes()
        culprits = self.resolver.culprits(reading.facts)
        if paths := [path for change in culprits if change.upstream for path in change.paths]:
            reading = replace(reading, topics=read_report(report, paths).topics)
        if not reading.topics:
            return reading, Changes(resolved=tuple(culprits))  # spare the quota: nobody would see the rest
        return reading, self.resolver.explain(
            reading.facts, culprits, [topic.name for topic in reading.topics]
        )
