"""Sending one week's digest to one destination, once, whoever else is trying."""

import secrets
from dataclasses import replace
from datetime import timedelta

from bot.digest.channels import DigestChannel, channel_to, was_refused
from bot.digest.compose import compose
from bot.digest.content import Digest
from bot.digest.week import Week
from bot.github.client import Repository
from bot.model.clock import now
from bot.model.topic import TOPICS, TopicName
from bot.settings.digest import Destination
from bot.settings.server import Settings
from bot.store.actions import Status, drop_digest_action, record_action
from bot.store.base import Engine
from bot.store.digests import Delivery, DeliveryStatus, find_deliveries, replace_delivery

# A process that has been "sending" for longer than this is taken for dead.
LEASE = timedelta(minutes=10)

_AS_ACTION: dict[DeliveryStatus, Status] = {
    "sending": "pending",
    "unconfirmed": "pending",
    "sent": "done",
    "dry_run": "dry_run",
}


class OvertakenError(Exception):
    """Another process has this delivery in hand."""


def name_of(destination: Destination) -> str:
    """Stored with each delivery: a change of wording would send weeks again."""
    match destination.kind:
        case "issue":
            name = "new issue"
        case "comment":
            name = f"comment on issue {destination.issue}"
        case "mail":
            name = f"mail to {destination.to.lower()}"
    return f"{name} ({destination.topic})" if destination.topic else name


def topic_sent_to(name: str) -> TopicName | None:
    """From a destination's name. None stands for the whole digest."""
    return next((topic for topic in TOPICS if name.endswith(f" ({topic})")), None)


def send_week(
    settings: Settings,
    engine: Engine,
    repository: Repository | None,
    destination: Destination,
    week: Week,
    by_hand: bool = False,
) -> DeliveryStatus:
    """Only `by_hand` repeats a mail that may have arrived. Raises OvertakenError, or why sending failed."""
    channel, name = channel_to(destination, settings, repository), name_of(destination)
    with engine.connect() as connection:
        known = next(iter(find_deliveries(connection, week=str(week), destination=name)), None)
    if known and known.status == "sending":
        if now() < known.at + LEASE:
            raise OvertakenError
        known = _move(engine, known, replace(known, status="unconfirmed"))
    if known and known.status == "unconfirmed":
        arrived = channel.has_arrived(known) if channel else None
        if arrived:
            return _move(engine, known, replace(known, status="sent")).status
        if arrived is None and not (by_hand and channel):
            return "unconfirmed"
    if known and known.status == "sent":
        return "sent"

    with engine.connect() as connection:
        digest = compose(connection, settings.config.digest, week, destination.topic)
    attempt = Delivery(str(week), name, "sending", now(), known.stamp if known else secrets.token_hex(8))
    if digest.empty or channel is None:
        return _move(engine, known, replace(attempt, status="empty" if digest.empty else "dry_run")).status
    return _send(engine, channel, digest, known, attempt)


def _send(
    engine: Engine, channel: DigestChannel, digest: Digest, known: Delivery | None, attempt: Delivery
) -> DeliveryStatus:
    with channel.open() as send:
        claim = _move(engine, known, replace(attempt, at=now()))
        try:
            send(digest, claim.stamp)
        except Exception as error:
            _move(engine, claim, replace(claim, status="refused" if was_refused(error) else "unconfirmed"))
            raise
        return _move(engine, claim, replace(claim, status="sent")).status


def _move(engine: Engine, old: Delivery | None, new: Delivery) -> Delivery:
    """Each delivery has one line in the bot's activity, which follows it."""
    with engine.begin() as connection:
        if not replace_delivery(connection, old, new):
            raise OvertakenError
        drop_digest_action(connection, new.week, new.destination)
        if new.status in _AS_ACTION:
            record_action(connection, None, "digest", _AS_ACTION[new.status], new.week, new.destination)
    return new
