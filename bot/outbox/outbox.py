"""The one protocol for writes: look for an earlier one, claim the key, send, and record the receipt."""

from dataclasses import replace
from datetime import datetime
from typing import Literal

from bot.github.client import Repository
from bot.github.credentials import TO_READ, TO_RERUN, TO_TRIAGE
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.outbox.write import DeletedError, EarlierWrite, Write
from bot.settings.server import Settings
from bot.store.actions import Status, confirm_actions, drop_unsent_actions, record_action
from bot.store.base import Connection, Engine
from bot.store.state import LIVE_SINCE
from bot.store.watches import call_in, watch, watched_since
from bot.store.writes import IN_DOUBT, StoredWrite, load_write, replace_write, stamp_for


class BusyError(NotYetError):
    """Another process has this write in hand."""


class Outbox:
    """Safe to use from any number of threads and processes."""

    def __init__(self, settings: Settings, engine: Engine) -> None:
        env = settings.env
        self.settings, self.engine, self._is_dry = settings, engine, env.dry_run
        # None without credentials.
        self.repository, self.runner_repository = (
            Repository(name, settings, engine, needs) if name and env.has_credentials else None
            for name, needs in (
                (env.repository, TO_READ if env.dry_run else TO_TRIAGE),
                (env.runner_repository, TO_RERUN),
            )
        )
        # What is stored in one mode, such as a watched issue, does not count in the other.
        self.live = env.has_credentials and not env.dry_run

    def go_live(self) -> bool:
        """Call it before taking any delivery. Returns whether the bot is live for the first time."""
        with self.engine.begin() as connection:
            is_first = self.live and LIVE_SINCE.get(connection) is None
            if is_first:
                LIVE_SINCE.set_once(connection, now().replace(microsecond=0))
        return is_first

    def live_since(self, connection: Connection) -> datetime | None:
        """None in a dry run."""
        return LIVE_SINCE.get(connection) if self.live else None

    def runners(self) -> Repository:
        """For a run that was really started. It waits out a dry run, in which its end would go unsaid."""
        if self.runner_repository is None or not self.live:
            raise NotYetError("runs need TRIAGE_RUNNER_REPOSITORY and credentials, and no dry run", 3600)
        return self.runner_repository

    def watch(self, number: int, since: datetime, *, afresh: bool = False) -> None:
        """Allows writes to an issue. With `afresh`, one that is watched already counts as new again."""
        with self.engine.begin() as connection:
            (call_in if afresh else watch)(connection, number, self.live, since)

    def watched_since(self, number: int) -> datetime | None:
        with self.engine.connect() as connection:
            return watched_since(connection, number, self.live)

    def is_ours(self, number: int, opened_at: datetime) -> bool:
        """Whether an issue was opened since the bot went live, and outside any dry run."""
        with self.engine.connect() as connection:
            since = LIVE_SINCE.get(connection)
            return bool(
                since and opened_at >= since and not (self.live and watched_since(connection, number, False))
            )

    def record_of(self, key: str) -> StoredWrite | None:
        with self.engine.connect() as connection:
            return load_write(connection, key)

    def exists(self, write: Write) -> bool:
        """Whether it has been sent, even if its record was lost."""
        return not self._only_records(write) and isinstance(write.find(self._records(write)[1]), EarlierWrite)

    def is_due(self, write: Write) -> bool:
        """Whether `send` has anything to do. It costs no request."""
        stored = self.record_of(write.key)
        is_dry = self._only_records(write)
        if (
            stored is None
            or stored.status in ("refused", "empty")
            or (stored.status == "dry_run" and not is_dry)
        ):
            return write.is_wanted()
        if is_dry:
            return stored.status == "dry_run" and write.is_stale(stored)
        return stored.status in IN_DOUBT or (stored.status == "sent" and write.is_stale(stored))

    def send(self, write: Write, *, despite_doubt: bool = False) -> StoredWrite:
        """Safe to repeat. What may have arrived and cannot be found is sent again only `despite_doubt`."""
        old, stored = self._records(write)
        if not self.is_due(write):
            return old or self._move(write, None, stored)
        if self._only_records(write):
            rehearsed = replace(stored, status="dry_run", at=now(), text=write.text)
            return self._move(write, old, rehearsed, "dry_run", is_edit=stored.status == "dry_run")
        if stored.status != "sent":
            found = write.find(stored)
            if isinstance(found, EarlierWrite):
                adopted = replace(stored, status="sent", receipt=found.id, text=found.text)
                old = stored = self._move(write, old, adopted, "done")
                if not write.is_stale(stored):
                    return stored
            elif stored.status in IN_DOUBT:
                _wait_for_its_effect(write, stored, is_findable=found == "absent")
                if found == "unknown" and not despite_doubt:
                    return self._move(write, old, replace(stored, status="unconfirmed"))
                if not write.is_wanted():
                    return self._move(write, old, replace(stored, status="refused"), "refused")
        return self._request(write, old, stored)

    def _records(self, write: Write) -> tuple[StoredWrite | None, StoredWrite]:
        """What is stored, and the same or a blank one."""
        with self.engine.connect() as connection:
            old = load_write(connection, write.key)
            return old, old or StoredWrite(
                write.key, write.number, "empty", now(), stamp_for(connection, write.key)
            )

    def _only_records(self, write: Write) -> bool:
        return self._is_dry or not write.can_be_sent

    def _request(self, write: Write, old: StoredWrite | None, stored: StoredWrite) -> StoredWrite:
        is_edit = stored.status == "sent"
        with write.open() as send:
            # Until it is answered, an edit leaves the text unknown.
            claim = replace(stored, status="sent" if is_edit else "sending", at=now(), text="")
            self._move(write, old, claim, "pending", is_edit)
            try:
                receipt = send(claim)
            except DeletedError:
                return self._move(write, claim, replace(claim, status="deleted"), "refused", is_edit)
            except Exception as error:
                if write.was_refused(error):
                    refused = claim if is_edit else replace(claim, status="refused")
                    self._move(write, claim, refused, "refused", is_edit)
                elif not is_edit:
                    self._move(write, claim, replace(claim, status="unconfirmed"))
                raise
            sent = replace(claim, status="sent", receipt=receipt, text=write.text)
            try:
                return self._move(write, claim, sent, "done", is_edit)
            except BusyError:
                return self._overtaken(write, sent)

    def _overtaken(self, write: Write, sent: StoredWrite) -> StoredWrite:
        """We were frozen for so long that another worker took the write over."""
        winner = self.record_of(write.key)
        if winner is None:  # its issue was erased
            return sent
        if winner.status in ("refused", "unconfirmed"):
            return self._move(write, winner, sent, "done")
        if (winner.receipt, winner.text) != (sent.receipt, sent.text):
            write.take_back(sent.receipt, winner)
        return winner

    def _move(
        self,
        write: Write,
        old: StoredWrite | None,
        new: StoredWrite,
        logged: Status | Literal["refused"] | None = None,
        is_edit: bool = False,
    ) -> StoredWrite:
        """Changes the record, if nobody else has, and the activity log with it."""
        with self.engine.begin() as connection:
            if not replace_write(connection, old, new):
                raise BusyError("another process is sending it", 1)
            for action in write.actions(is_edit) if logged else ():
                if logged == "done":
                    confirm_actions(connection, write.number, action)
                    continue
                drop_unsent_actions(connection, write.number, action, rehearsed_too=logged == "pending")
                if logged and logged != "refused":
                    record_action(
                        connection, write.number, action.kind, logged, action.subject, action.detail
                    )
        return new


def _wait_for_its_effect(write: Write, stored: StoredWrite, is_findable: bool) -> None:
    seconds = (stored.at + write.patience - now()).total_seconds()
    if seconds > 0 and stored.status == "sending":
        raise BusyError("another process may still be sending it", seconds)
    if seconds > 0 and is_findable:
        raise NotYetError("an earlier request may still be on its way", seconds)
