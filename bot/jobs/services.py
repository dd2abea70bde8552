"""What every job works with."""

from dataclasses import dataclass
from typing import Self

from bot.analyst.analyst import Analyst
from bot.github.client import Json, Repository
from bot.jobs.queue import JobQueue
from bot.outbox.comments import OwnComment, publish
from bot.outbox.outbox import Outbox
from bot.readers.github_json import is_bot
from bot.settings.server import Settings
from bot.store.base import Engine


@dataclass(frozen=True)
class Services:
    settings: Settings
    engine: Engine
    queue: JobQueue
    analyst: Analyst
    outbox: Outbox

    @classmethod
    def of(cls, settings: Settings, engine: Engine) -> Self:
        outbox = Outbox(settings, engine)
        return cls(settings, engine, JobQueue(engine), Analyst(settings, engine, outbox.repository), outbox)

    @property
    def repository(self) -> Repository | None:
        """None without credentials."""
        return self.outbox.repository

    def is_person(self, user: Json | None) -> bool:
        ignored = {login.casefold() for login in self.settings.config.ignored_logins}
        return bool(user) and not is_bot(user) and login_of(user).casefold() not in ignored

    def publish(self, number: int, purpose: str, body: str) -> None:
        publish(self.outbox, OwnComment(self.repository, number, purpose, body))

    def answer(self, number: int, purpose: str, body: str) -> None:
        """Posts a comment that is never edited."""
        publish(self.outbox, OwnComment(self.repository, number, purpose, body, is_final=True))


def login_of(user: Json | None) -> str:
    return str((user or {}).get("login", ""))
