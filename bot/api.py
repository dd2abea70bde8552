"""The supported Python interface; see docs/python.md. Everything else in the package is internal."""

from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Self

from bot.analysis import Analyst
from bot.config import load_settings
from bot.decision import Decision
from bot.errors import InputError
from bot.github.client import Repository
from bot.reports.files import BadReport, read_files
from bot.reports.report import Report
from bot.store.database import database_exists, open_database

__all__ = ["BadReport", "Decision", "InputError", "Report", "Triager", "read_files"]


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
        self._analyst = Analyst(settings, engine, repository)

    def analyze(self, report: Report, *, top: int = 3) -> Decision:
        """The decision on one report, with its `top` most similar older ones."""
        return self._analyst.analyze(report, top)

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()
