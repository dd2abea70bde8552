"""Triage with the settings in the environment, for `analyze` and `bot.api`."""

from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Self

from bot.analyst.analyst import Analyst
from bot.github.client import Repository
from bot.history.similar.embedding import Embedder
from bot.model.decision import Decision
from bot.model.report import Report
from bot.settings.server import load_settings
from bot.store.database import database_exists, open_database


class Triager:
    """Triages as `llvm-triage analyze` does, with the settings in the environment. It posts nothing."""

    def __init__(self) -> None:
        settings = load_settings()
        env, self._open = settings.env, ExitStack()
        url = env.database_url
        if not database_exists(url):  # asking a question leaves no database behind
            url = f"sqlite:///{self._open.enter_context(TemporaryDirectory())}/empty.sqlite"
        engine = open_database(url)
        self._open.callback(engine.dispose)
        repository = Repository(env.repository, settings, engine) if env.has_credentials else None
        self._analyst = Analyst(settings, engine, Embedder(settings.config.similar.model), repository)

    def analyze(self, report: Report, *, top: int = 3) -> Decision:
        """The decision on one report, with its `top` most similar older ones."""
        return self._analyst.analyze(report, top)

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()
