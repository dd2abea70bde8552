"""The repositories of the settings, known by their ids, because a name can change or pass to another."""

import sqlalchemy as sa

from bot.model.record import Record
from bot.store.state import Slot


class Identity(Record):
    id: int
    name: str  # today's
    confirmed: bool = False  # by GitHub's API, and not only by a webhook


_IDENTITIES = Slot("repository:", Identity)


def load_identity(connection: sa.Connection, configured_name: str) -> Identity | None:
    return _IDENTITIES.of(configured_name.casefold()).get(connection)


def save_identity(connection: sa.Connection, configured_name: str, identity: Identity) -> None:
    _IDENTITIES.of(configured_name.casefold()).set(connection, identity)


def forget_identity(connection: sa.Connection, configured_name: str) -> None:
    _IDENTITIES.of(configured_name.casefold()).clear(connection)
