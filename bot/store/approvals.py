"""What maintainers have been shown of each issue's rerun, what they cancelled, and who was turned away."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.base import Time, metadata, upsert

approvals = sa.Table(
    "approvals",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("shown_digest", sa.Text),
    sa.Column("shown_for", sa.Text),
    sa.Column("shown_until", Time),
    sa.Column("cancelled_up_to", sa.BigInteger),  # the comment id of the latest `/reproduce cancel`
)
denials = sa.Table(
    "denials",
    metadata,
    sa.Column("login", sa.Text, primary_key=True),
    sa.Column("until", Time, nullable=False),
)


@dataclass(frozen=True)
class ShownPlan:
    digest: str  # of the reproducer and the steps
    request_id: str  # of the command that it answered


def shown_plan(connection: sa.Connection, number: int) -> ShownPlan | None:
    query = sa.select(approvals.c.shown_digest, approvals.c.shown_for)
    row = connection.execute(
        query.where(approvals.c.number == number, approvals.c.shown_until > now())
    ).first()
    return ShownPlan(*row) if row else None


def record_shown_plan(connection: sa.Connection, number: int, shown: ShownPlan, until: datetime) -> None:
    row = {
        "number": number,
        "shown_digest": shown.digest,
        "shown_for": shown.request_id,
        "shown_until": until,
    }
    upsert(connection, approvals, row)


def cancelled_up_to(connection: sa.Connection, number: int) -> int:
    """Commands in comments with a lower id must not run."""
    return connection.scalar(sa.select(approvals.c.cancelled_up_to).where(approvals.c.number == number)) or 0


def record_cancel(connection: sa.Connection, number: int, comment_id: int) -> None:
    if comment_id > cancelled_up_to(connection, number):
        upsert(connection, approvals, {"number": number, "cancelled_up_to": comment_id})


def was_denied(connection: sa.Connection, login: str) -> bool:
    query = sa.select(denials.c.login).where(denials.c.login == login, denials.c.until > now())
    return connection.scalar(query) is not None


def record_denial(connection: sa.Connection, login: str, until: datetime) -> None:
    upsert(connection, denials, {"login": login, "until": until})


def prune_denials(connection: sa.Connection) -> None:
    connection.execute(denials.delete().where(denials.c.until < now()))
