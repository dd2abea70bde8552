"""The ways out for a digest: GitHub and mail."""

import smtplib
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from email.message import EmailMessage
from email.utils import format_datetime, formataddr

from bot.digest import outline
from bot.digest.content import Digest
from bot.digest.formats import render_digest
from bot.github.client import Repository
from bot.github.digests import has_digest, post_digest
from bot.github.errors import GitHubError
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.settings.digest import Destination, SmtpSettings
from bot.settings.server import Settings
from bot.store.digests import Delivery

# Takes a digest and its stamp.
Send = Callable[[Digest, str], None]


@dataclass(frozen=True)
class GitHubChannel:
    settings: Settings
    repository: Repository
    issue: int | None

    @contextmanager
    def open(self) -> Iterator[Send]:
        self.repository.limits.check(writing=True)
        yield self._send

    def has_arrived(self, delivery: Delivery) -> bool:
        # GitHub may still be at work on a request that we gave up on.
        wait = delivery.at + timedelta(seconds=2 * self.repository.timeout_seconds) - now()
        found = has_digest(self.repository, self.issue, delivery.stamp, delivery.at)
        if not found and wait > timedelta(0):
            raise NotYetError("a digest may still be on its way", wait.total_seconds())
        return found

    def _send(self, digest: Digest, stamp: str) -> None:
        markdown = render_digest(digest, "md", self.settings)
        post_digest(self.repository, self.issue, outline.title(digest), markdown, stamp)


@dataclass(frozen=True)
class MailChannel:
    settings: Settings
    smtp: SmtpSettings
    to: str

    @contextmanager
    def open(self) -> Iterator[Send]:
        """Connects and logs in first, so that a failure there leaves no doubt about the mail."""
        smtp, password = self.smtp, self.settings.env.smtp_password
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

            def send(digest: Digest, stamp: str) -> None:
                server.send_message(self._message(digest, stamp))

            yield send
            with suppress(OSError):  # the mail has been accepted
                server.quit()

    def has_arrived(self, _delivery: Delivery) -> None:
        """There is no one to ask."""

    def _message(self, digest: Digest, stamp: str) -> EmailMessage:
        """No header holds a report's text."""
        message = EmailMessage()
        message["Subject"] = f"{outline.title(digest)}: {outline.summary(digest)}"
        message["From"] = formataddr(("llvm-triage", self.smtp.sender))
        message["To"] = self.to
        message["Date"] = format_datetime(now())
        message["Message-ID"] = f"<{digest.week}.{stamp}@{self.smtp.sender.partition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(render_digest(digest, "txt", self.settings), cte="quoted-printable")
        message.add_alternative(render_digest(digest, "html", self.settings), "html", cte="quoted-printable")
        # Folded at 78 columns, a subject may move whole to the second line, and gain a leading space.
        message.policy = message.policy.clone(max_line_length=200)
        return message


DigestChannel = GitHubChannel | MailChannel


def channel_to(
    destination: Destination, settings: Settings, repository: Repository | None
) -> DigestChannel | None:
    """None when sending is only to be recorded."""
    smtp = settings.config.digest.smtp
    if settings.env.dry_run:
        return None
    if destination.kind == "mail":
        return MailChannel(settings, smtp, destination.to) if smtp else None
    issue = destination.issue if destination.kind == "comment" else None
    return GitHubChannel(settings, repository, issue) if repository else None


def was_refused(error: Exception) -> bool:
    """Whether a digest that failed so has certainly not arrived."""
    if isinstance(error, GitHubError):
        return not error.may_have_arrived
    return isinstance(error, smtplib.SMTPResponseException | smtplib.SMTPRecipientsRefused)
