"""The options of the `digest` command."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.digest.channels import digest_write, name_of
from bot.digest.delivery import describe
from bot.digest.week import Week
from bot.model.clock import now
from bot.model.errors import InputError
from bot.model.topic import TopicName
from bot.outbox.outbox import BusyError, Outbox
from bot.settings.digest import Destination, DigestSettings
from bot.settings.server import redact

_OUTCOMES = {
    "sent": "sent",
    "empty": "not sent: the week is empty",
    "dry_run": "not sent, only recorded: TRIAGE_DRY_RUN is not 0, or there are no GitHub credentials",
    "unconfirmed": "may have been sent before",
    "sending": "may have been sent before",
    "refused": "not sent",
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


def post_week(outbox: Outbox, destinations: Sequence[Destination], week: Week) -> Iterator[SendingNote]:
    for destination in destinations:
        name, write = name_of(destination), digest_write(outbox, destination, week)
        before = outbox.record_of(write.key)
        try:
            status = outbox.send(write, despite_doubt=True).status
        except BusyError:
            yield SendingNote(f"{week}, {name}: another process is sending it")
        except Exception as error:
            yield SendingNote(f"{week}, {name}: {redact(describe(error), outbox.settings.env)}", failed=True)
        else:
            had_it = before and before.status == "sent"
            yield SendingNote(f"{week}, {name}: {'sent before' if had_it else _OUTCOMES[status]}")
