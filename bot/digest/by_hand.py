"""The options of the `digest` command."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.digest.delivery import describe
from bot.digest.sending import OvertakenError, name_of, send_week
from bot.digest.week import Week
from bot.github.client import Repository
from bot.github.credentials import TO_TRIAGE
from bot.model.clock import now
from bot.model.errors import InputError
from bot.model.topic import TopicName
from bot.settings.digest import Destination, DigestSettings
from bot.settings.secrets import redact
from bot.settings.server import Settings
from bot.store.base import Engine
from bot.store.digests import find_deliveries

_OUTCOMES = {
    "sent": "sent",
    "empty": "not sent: the week is empty",
    "dry_run": "not sent, only recorded: this is a dry run, or there are no GitHub credentials",
    "unconfirmed": "may have been sent before",
}


@dataclass(frozen=True)
class SendingNote:
    line: str
    failed: bool = False


def choose_week(name: str, config: DigestSettings) -> Week:
    try:
        return Week.named(name, Week.of(now(), config.zone))
    except ValueError as error:
        raise InputError(f"--week: {error}") from None


def destinations_for(week: Week, topic: TopicName | None, config: DigestSettings) -> list[Destination]:
    if week.end > now():
        raise InputError(f"--post: {week} has not ended, and each week is sent only once")
    destinations = [destination for destination in config.destinations if topic in (None, destination.topic)]
    if not destinations:
        which = f' with topic = "{topic}"' if topic else ""
        raise InputError(f"--post: the TRIAGE_CONFIG file has no [[digest.destinations]]{which}")
    return destinations


def post_week(
    settings: Settings, engine: Engine, destinations: Sequence[Destination], week: Week
) -> Iterator[SendingNote]:
    env = settings.env
    repository = (
        Repository(env.repository, settings, engine, TO_TRIAGE)
        if destinations and env.has_credentials
        else None
    )
    for destination in destinations:
        name = name_of(destination)
        with engine.connect() as connection:
            had_it = find_deliveries(connection, week=str(week), destination=name, status="sent")
        try:
            status = send_week(settings, engine, repository, destination, week, by_hand=True)
        except OvertakenError:
            yield SendingNote(f"{week}, {name}: another process is sending it")
        except Exception as error:
            yield SendingNote(f"{week}, {name}: {redact(describe(error), env)}", failed=True)
        else:
            yield SendingNote(f"{week}, {name}: {'sent before' if had_it else _OUTCOMES[status]}")
