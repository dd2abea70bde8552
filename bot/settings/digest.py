"""The `[digest]` table of the settings file."""

from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field, field_validator, model_validator

from bot.model.record import Record
from bot.model.topic import TopicName
from bot.settings.cron import CronLine


def _address(text: str) -> str:
    name, _, host = text.partition("@")
    is_plain = text.isascii() and text.isprintable() and set(text).isdisjoint(' <>()[],;:"\\')
    if not (name and host and is_plain) or "@" in host:
        raise ValueError("must be one mail address, such as team@example.org")
    return text


Address = Annotated[str, AfterValidator(_address)]


class NewIssue(Record):
    kind: Literal["issue"]
    topic: TopicName | None = None


class TrackingIssue(Record):
    kind: Literal["comment"]
    topic: TopicName | None = None
    issue: int = Field(ge=1)


class Mailbox(Record):
    kind: Literal["mail"]
    topic: TopicName | None = None
    to: Address


Destination = Annotated[NewIssue | TrackingIssue | Mailbox, Field(discriminator="kind")]


class SmtpSettings(Record):
    host: str = Field(min_length=1)
    port: int = Field(587, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    user: str | None = None  # its password is TRIAGE_SMTP_PASSWORD
    sender: Address
    timeout_seconds: float = Field(30, gt=0, le=60)

    @model_validator(mode="after")
    def _no_password_in_the_clear(self) -> Self:
        if self.user and self.security == "none":
            raise ValueError('a login needs security = "starttls" or "tls"')
        return self


class DigestSettings(Record):
    schedule: CronLine = "0 8 * * 1"  # empty: only `digest --post` sends
    timezone: str = "UTC"
    # The upper bound keeps a digest within the size of a GitHub comment.
    section_size: int = Field(10, ge=1, le=20)
    # A report needs a person when no maintainer has replied for this long.
    reply_days: int = Field(3, ge=0, le=365)
    # A report older than this is no longer brought up as needing a person.
    look_back_days: int = Field(60, ge=7, le=3650)
    dashboard_url: str | None = Field(None, pattern=r"^https?://[^\s<>()]+$")
    destinations: tuple[Destination, ...] = ()
    smtp: SmtpSettings | None = None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("must be a time zone's name, such as Europe/Berlin") from None
        return name

    @model_validator(mode="after")
    def _mail_has_a_server(self) -> Self:
        if self.smtp is None and any(destination.kind == "mail" for destination in self.destinations):
            raise ValueError("a mail destination needs a [digest.smtp] table")
        return self
