"""The latest decision on each triaged issue, which the dashboard shows."""

import sqlalchemy as sa

from bot.clock import now
from bot.decision import Decision
from bot.store.base import Time, metadata, upsert

decisions = sa.Table(
    "decisions",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("decided_at", Time, nullable=False),
    sa.Column("decision", sa.Text, nullable=False),
)


def save_decision(connection: sa.Connection, decision: Decision) -> None:
    row = {"number": decision.number, "decided_at": now(), "decision": decision.model_dump_json()}
    upsert(connection, decisions, row)


def decided_among(connection: sa.Connection, numbers: list[int]) -> set[int]:
    return set(connection.scalars(sa.select(decisions.c.number).where(decisions.c.number.in_(numbers))))


def decisions_citing(connection: sa.Connection, number: int) -> list[int]:
    """The issues whose decision holds this one's title, as a similar report."""
    cites = decisions.c.decision.contains(f'{{"number":{number},"score":')
    return list(connection.scalars(sa.select(decisions.c.number).where(cites)))


def load_decision(connection: sa.Connection, number: int) -> Decision | None:
    stored = connection.scalar(sa.select(decisions.c.decision).where(decisions.c.number == number))
    return Decision.model_validate_json(stored) if stored else None
