"""Gathers what a decision needs: the history, the learned models, and GitHub's answers about commits."""

from bot.analyst.resolver import Resolver
from bot.github.client import Repository
from bot.history.history import History, load_known
from bot.history.learning.suggester import Suggester
from bot.model.decision import Decision
from bot.model.facts import Facts
from bot.model.report import Report
from bot.settings.server import Settings
from bot.store.base import Engine
from bot.store.events import subjects
from bot.triage.decide import Background, decide
from bot.triage.understand import Known, Understanding, understand

_SAMPLE = Report(
    title="[OpenMP] A kernel is slower on gfx90a",
    body="`_Z4axpyPf` took 2.0 s with LLVM 18 and takes 3.0 s with LLVM 19.\n\n```\n$ clang -O2 a.c\n```",
)


class Analyst:
    def __init__(self, settings: Settings, engine: Engine, repository: Repository | None = None) -> None:
        self._settings = settings
        self._engine = engine
        self._suggester = Suggester(engine, settings.config)
        self.history = History(engine, settings.config)
        self.resolver = Resolver(repository, engine, settings.config) if repository else None

    def warm_up(self) -> None:
        """Load the models, the index and the templates, which the first report would otherwise wait for."""
        self.history.embedder.embed(_SAMPLE.title)
        self.decide(_SAMPLE, understand(_SAMPLE))

    def analyze(self, report: Report, top: int = 3) -> Decision:
        report = report.without_comments_by(self._settings.config.ignored_logins)
        return self.decide(report, self.understand(report), top)

    def understand(self, report: Report, *, look_up: bool = True) -> Understanding:
        """With what is stored about the report and, with `look_up`, what GitHub answers now."""
        found = understand(report, self._known(report))
        return self.resolver.look_up(found) if look_up and self.resolver else found

    def facts_to_rerun(self, report: Report, *, insist: bool = False) -> Facts:
        """Without earlier reruns' results, so that a command plans the same each time.

        With `insist`, it raises GitHubError rather than leave a culprit or a range's end unchecked.
        """
        found = understand(report, Known(self._known(report).changes))
        return (self.resolver.look_up_for_a_rerun(found, insist) if self.resolver else found).facts

    def decide(self, report: Report, found: Understanding, top: int = 3) -> Decision:
        with self._engine.connect() as connection:
            removed = subjects(connection, report.number, "unlabeled") if report.number else ()
        background = Background(
            similar=self.history.similar(report, found, top),
            related_changes=self.history.related_changes(report, found),
            suggestions=self._suggester.suggest(report, found),
            removed_labels=removed,
        )
        return decide(report, found, background, self._settings)

    def _known(self, report: Report) -> Known:
        if report.number is None:
            return Known()
        with self._engine.connect() as connection:
            return load_known(connection, [report.number])[report.number]
