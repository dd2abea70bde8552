"""What every job works with."""

from dataclasses import dataclass
from typing import Self

from bot.analyst.analyst import Analyst
from bot.github.client import Json, Repository
from bot.github.credentials import TO_READ, TO_RERUN, TO_TRIAGE
from bot.history.similar.embedding import Embedder
from bot.jobs.posting import publish
from bot.jobs.queue import JobQueue
from bot.model.errors import NotYetError
from bot.readers.github_json import is_bot
from bot.settings.server import Settings
from bot.store.base import Engine


@dataclass(frozen=True)
class Services:
    settings: Settings
    engine: Engine
    queue: JobQueue
    analyst: Analyst
    repository: Repository | None  # None without credentials
    runner_repository: Repository | None

    @classmethod
    def of(cls, settings: Settings, engine: Engine, embedder: Embedder) -> Self:
        env = settings.env
        served, runners = (
            Repository(name, settings, engine, needs) if name and env.has_credentials else None
            for name, needs in (
                (env.repository, TO_READ if env.dry_run else TO_TRIAGE),
                (env.runner_repository, TO_RERUN),
            )
        )
        analyst = Analyst(settings, engine, embedder, served)
        return cls(settings, engine, JobQueue(engine), analyst, served, runners)

    @property
    def writable(self) -> Repository | None:
        """The repository, unless writes are only to be recorded."""
        return None if self.settings.env.dry_run else self.repository

    @property
    def live(self) -> bool:
        return self.writable is not None

    def runners(self) -> Repository:
        if self.runner_repository is None or not self.live:
            raise NotYetError("runs need TRIAGE_RUNNER_REPOSITORY and credentials, and no dry run", 3600)
        return self.runner_repository

    def is_person(self, user: Json | None) -> bool:
        ignored = {login.casefold() for login in self.settings.config.ignored_logins}
        return bool(user) and not is_bot(user) and login_of(user).casefold() not in ignored

    def publish(self, number: int, purpose: str, body: str, *, may_create: bool = True) -> None:
        publish(self.engine, self.writable, number, purpose, body, may_create)


def login_of(user: Json | None) -> str:
    return str((user or {}).get("login", ""))
