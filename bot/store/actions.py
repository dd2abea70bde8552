"""What the bot did on GitHub, is about to do, or in a dry run would have done."""

from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.clock import now
from bot.store.base import Serial, Time, metadata

ActionKind = Literal["label", "comment", "edit", "reaction", "dispatch", "cancel", "digest"]
# "pending" is written before the request, so one whose answer was lost can be checked. "held" is the brake.
Status = Literal["pending", "done", "dry_run", "held"]

actions = sa.Table(
    "actions",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("at", Time, nullable=False, index=True),
    sa.Column("number", sa.BigInteger, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),  # the label's name, or which of our comments
    sa.Column("detail", sa.Text, nullable=False),  # the label's evidence, or the comment's text
)


def record_action(
    connection: sa.Connection,
    number: int | None,
    kind: ActionKind,
    status: Status,
    subject: str,
    detail: str = "",
    at: datetime | None = None,
) -> int:
    row = {
        "at": at or now(),
        "number": number,
        "kind": kind,
        "status": status,
        "subject": subject,
        "detail": detail,
    }
    return int(connection.execute(actions.insert().values(row).returning(actions.c.id)).scalar_one())
