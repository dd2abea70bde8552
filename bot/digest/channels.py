"""One week's digest to one destination, as a write for the outbox."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from email.message import EmailMessage
from email.utils import format_datetime, formataddr
from functools import cached_property
from typing import Literal

from bot.digest import outline
from bot.digest.content import Digest
from bot.digest.formats import render_digest
from bot.digest.sections import compose
from bot.digest.week import Week
from bot.github.commits import timestamp
from bot.model.clock import now
from bot.model.topic import TOPICS, TopicName
from bot.outbox.outbox import Outbox
from bot.outbox.write import EarlierWrite, GitHubWrite, Send, Write
from bot.readers.github_json import OWN_COMMENT_PREFIX
from bot.settings.digest import Destination
from bot.store.actions import Action
from bot.store.digests import digest_key
from bot.store.writes import IN_DOUBT, StoredWrite

_CLOCK_SKEW = timedelta(minutes=10)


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


def digest_write(outbox: Outbox, destination: Destination, week: Week) -> Write:
    return (_Mail if destination.kind == "mail" else _Post)(outbox, destination, week)


class _DigestWrite(Write):
    patience = timedelta(minutes=10)

    def __init__(self, outbox: Outbox, destination: Destination, week: Week) -> None:
        self.key = digest_key(str(week), name_of(destination))
        self.repository, self.settings, self._engine = outbox.repository, outbox.settings, outbox.engine
        self.destination, self.week = destination, week

    @cached_property
    def digest(self) -> Digest:
        with self._engine.connect() as connection:
            return compose(connection, self.settings.config.digest, self.week, self.destination.topic)

    def actions(self, is_edit: bool) -> list[Action]:
        return [Action("digest", str(self.week), name_of(self.destination))]

    def is_wanted(self) -> bool:
        return not self.digest.empty


class _Post(_DigestWrite, GitHubWrite):
    """A new issue, or a comment on a tracking issue."""

    @property
    def _path(self) -> str:
        return (
            f"/issues/{self.destination.issue}/comments" if self.destination.kind == "comment" else "/issues"
        )

    def find(self, stored: StoredWrite) -> EarlierWrite | Literal["absent"]:
        # Listing a busy tracker from long ago would use up the quota.
        earliest = max(self.week.end, now() - timedelta(days=self.settings.config.jobs.catch_up_days))
        since = timestamp((stored.at if stored.status in IN_DOUBT else earliest) - _CLOCK_SKEW)
        posts = self.github.each(
            self._path, since=since, **{"state": "all"} if self._path == "/issues" else {}
        )
        return EarlierWrite() if any(stored.stamp in (post.get("body") or "") for post in posts) else "absent"

    def send(self, stored: StoredWrite) -> None:
        markdown = render_digest(self.digest, "md", self.settings)
        post = {"body": f"{OWN_COMMENT_PREFIX} digest {stored.stamp} -->\n{markdown}"}
        if self.destination.kind == "issue":
            post["title"] = outline.title(self.digest)
        self.github.write("POST", self._path, post)


class _Mail(_DigestWrite):
    @property
    def can_be_sent(self) -> bool:
        return self.settings.config.digest.smtp is not None

    def find(self, stored: StoredWrite) -> Literal["unknown"]:
        return "unknown"

    def was_refused(self, error: Exception) -> bool:
        return isinstance(error, smtplib.SMTPResponseException | smtplib.SMTPRecipientsRefused)

    @contextmanager
    def open(self) -> Iterator[Send]:
        smtp, password = self.settings.config.digest.smtp, self.settings.env.smtp_password
        assert smtp
        # smtplib's own default checks no certificate.
        verified = ssl.create_default_context()
        server = (
            smtplib.SMTP_SSL(smtp.host, smtp.port, timeout=smtp.timeout_seconds, context=verified)
            if smtp.security == "tls"
            else smtplib.SMTP(smtp.host, smtp.port, timeout=smtp.timeout_seconds)
        )
        with closing(server):
            if smtp.security == "starttls":
                server.starttls(context=verified)
            server.ehlo_or_helo_if_needed()
            if smtp.user:
                server.login(smtp.user, password.get_secret_value() if password else "")

            def send(stored: StoredWrite) -> None:
                server.send_message(self._message(smtp.sender, stored.stamp))

            yield send
            with suppress(OSError):  # the mail has been accepted
                server.quit()

    def _message(self, sender: str, stamp: str) -> EmailMessage:
        """No header holds a report's text."""
        assert self.destination.kind == "mail"
        digest, message = self.digest, EmailMessage()
        message["Subject"] = f"{outline.title(digest)}: {outline.summary(digest)}"
        message["From"] = formataddr(("llvm-triage", sender))
        message["To"] = self.destination.to
        message["Date"] = format_datetime(now())
        message["Message-ID"] = f"<{digest.week}.{stamp}@{sender.partition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(render_digest(digest, "txt", self.settings), cte="quoted-printable")
        message.add_alternative(render_digest(digest, "html", self.settings), "html", cte="quoted-printable")
        # Folded at 78 columns, a subject may move whole to the second line, and gain a leading space.
        message.policy = message.policy.clone(max_line_length=200)
        return message
