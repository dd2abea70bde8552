"""Which weeks are due at which destination."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from croniter import croniter

from bot.digest.channels import digest_write, name_of
from bot.digest.week import Week
from bot.github.errors import RateLimitError
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.outbox.outbox import BusyError, Outbox
from bot.settings.digest import DigestSettings
from bot.store.digests import enrol, find_deliveries

_SETTLED = ("sent", "empty", "dry_run")


class DeliveryError(Exception):
    """At least one destination failed. The others have been served."""


def send_due(outbox: Outbox, prepare: Callable[[], object] = lambda: None) -> None:
    """Safe to call at any time, from any number of processes. `prepare` is called before a first attempt."""
    config = outbox.settings.config.digest
    destinations = {
        name_of(destination): destination for destination in config.destinations if config.schedule
    }
    with outbox.engine.begin() as connection:
        since = enrol(connection, destinations, now())
        settled = {
            (row.destination, row.week) for row in find_deliveries(connection) if row.status in _SETTLED
        }
    failures, waits = [], []
    for name, destination in destinations.items():
        for week in due_weeks(config, since[name], now()):
            if (name, str(week)) in settled:
                continue
            try:
                write = digest_write(outbox, destination, week)
                if outbox.record_of(write.key) is None:
                    prepare()
                with suppress(BusyError):
                    outbox.send(write)
            except (NotYetError, RateLimitError) as wait:
                waits.append(wait)
                break
            except Exception as error:
                failures.append(f"{week}, {name}: {describe(error)}")
                break  # its later weeks wait, to arrive in order
    if failures:
        raise DeliveryError("; ".join(failures))
    if waits:
        raise waits[0]


def due_weeks(config: DigestSettings, since: datetime, until: datetime) -> Iterator[Week]:
    """Those that came due in between. A week is due when the schedule first fires after its end."""
    week = Week.of(_last_firing(config, since), config.zone)
    unfinished = Week.of(_last_firing(config, until), config.zone)
    while week.monday < unfinished.monday:
        yield week
        week += 1


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def _last_firing(config: DigestSettings, moment: datetime) -> datetime:
    """At or before `moment`."""
    just_after = moment.replace(microsecond=0) + timedelta(seconds=1)
    firing: datetime = croniter(config.schedule, just_after.astimezone(config.zone)).get_prev(datetime)
    return firing
