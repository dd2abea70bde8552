"""Gathering what a decision needs: the history, the learned models, and GitHub's word on commits."""

from dataclasses import replace

from bot.analyst.resolver import Resolver
from bot.github.client import Repository
from bot.history.history import History
from bot.history.learning.suggesting import Suggester
from bot.history.similar.embedding import Embedder
from bot.model.change import Changes
from bot.model.decision import Decision
from bot.model.report import Report
from bot.settings.server import Settings
from bot.store.base import Engine
from bot.store.events import subjects
from bot.store.runs import latest_reruns
from bot.triage.deciding import Background, decide
from bot.triage.reading import Reading, enriched, read_report, with_rerun
from bot.triage.settling import settled

_SAMPLE = Report(
    title="[OpenMP] A kernel is slower on gfx90a",
    body="`_Z4axpyPf` took 2.0 s with LLVM 18 and takes 3.0 s with LLVM 19.\n\n```\n$ clang -O2 a.c\n```",
)


class Analyst:
    def __init__(
        self, settings: Settings, engine: Engine, embedder: Embedder, repository: Repository | None = None
    ) -> None:
        self._settings = settings
        self._engine = engine
        self._embedder = embedder
        self._suggester = Suggester(engine, settings.config)
        self.history = History(engine, settings.config, embedder)
        branches = settings.config.github.upstream_branches
        self.resolver = (
            Resolver(repository, engine, branches, settings.config.branches.main) if repository else None
        )

    def warm_up(self) -> None:
        """Loads the models, the index and the templates, which the first report would otherwise wait for."""
        self._embedder.embed(_SAMPLE.title)
        self.decide(_SAMPLE, read_report(_SAMPLE), look_up=False)

    def analyze(self, report: Report, top: int = 3) -> Decision:
        report = report.without_comments_by(self._settings.config.ignored_logins)
        return self.decide(report, read_report(report), top)

    def decide(self, report: Report, reading: Reading, top: int = 3, *, look_up: bool = True) -> Decision:
        """Without `look_up`, it costs no request to GitHub."""
        removed, rerun = set(), None
        if report.number is not None:
            with self._engine.connect() as connection:
                removed = subjects(connection, report.number, "unlabeled")
                rerun = latest_reruns(connection, [report.number]).get(report.number)
        resolver = self.resolver if look_up else None
        culprits = resolver.culprits(with_rerun(reading.facts, rerun)) if resolver else []
        reading, changes = enriched(reading, rerun, culprits), Changes(resolved=tuple(culprits))
        if resolver and reading.topics:  # otherwise nobody would see the rest, so spare the quota
            changes = resolver.explain(reading.facts, culprits, reading.topic_names)
        background = Background(
            similar=self.history.similar(report, reading, top),
            related_changes=self.history.related_changes(report, reading) if reading.topics else (),
            suggestions=self._suggester.suggest(report, reading),
            changes=changes,
            removed_labels=removed,
            rerun=rerun,
            blamed=reading.facts.culprits,
        )
        reading = replace(reading, facts=settled(reading.facts, changes))
        return decide(report, reading, background, self._settings)
