"""Triage with the settings in the environment, for `analyze`, `reproduce` and `bot.api`.

The database, GitHub and the model are imported only when there is something to look up, because
importing them takes longer than reading a report.
"""

from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from bot.model.decision import Decision
from bot.model.facts import Facts
from bot.model.report import Report
from bot.settings.server import load_settings
from bot.triage.decide import Background, decide
from bot.triage.understand import understand

if TYPE_CHECKING:
    from bot.analyst.analyst import Analyst
    from bot.store.base import Engine


class Triager:
    """Triages as `llvm-triage analyze` does, with the settings in the environment. It posts nothing."""

    def __init__(self) -> None:
        self._settings, self._open = load_settings(), ExitStack()
        env = self._settings.env
        self._engine = self._open_database() if env.database_exists or env.has_credentials else None
        self._analyst = self._make_analyst(self._engine) if self._engine and env.has_credentials else None

    def analyze(self, report: Report, *, top: int = 3) -> Decision:
        """The decision on one report, with its `top` most similar older ones."""
        if self._analyst is None and self._engine and _has_history(self._engine):
            self._analyst = self._make_analyst(self._engine)
        if self._analyst:
            return self._analyst.analyze(report, top)
        report = report.without_comments_by(self._settings.config.ignored_logins)
        return decide(report, understand(report), Background(), self._settings)

    def facts_to_rerun(self, report: Report) -> Facts:
        """The facts that `reproduce` plans from."""
        analyst = self._analyst or (self._engine and self._make_analyst(self._engine))
        return analyst.facts_to_rerun(report) if analyst else understand(report).facts

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _open_database(self) -> "Engine":
        from bot.store.database import open_database

        url = self._settings.env.database_url
        if not self._settings.env.database_exists:  # asking a question leaves no database behind
            url = f"sqlite:///{self._open.enter_context(TemporaryDirectory())}/empty.sqlite"
        engine = open_database(url)
        self._open.callback(engine.dispose)
        return engine

    def _make_analyst(self, engine: "Engine") -> "Analyst":
        from bot.analyst.analyst import Analyst
        from bot.github.client import Repository

        settings, env = self._settings, self._settings.env
        repository = Repository(env.repository, settings, engine) if env.has_credentials else None
        return Analyst(settings, engine, repository)


def _has_history(engine: "Engine") -> bool:
    from bot.store.reports import has_reports

    with engine.connect() as connection:
        return has_reports(connection)
