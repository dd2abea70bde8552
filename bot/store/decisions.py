"""The latest decision on each triaged issue, which the dashboard shows."""

import sqlalchemy as sa
from pydantic import BaseModel

from bot.model.clock import now
from bot.model.decision import Decision, Match
from bot.store.base import Time, metadata, upsert
from bot.store.search_index import index_decision

decisions = sa.Table(
    "decisions",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("decided_at", Time, nullable=False),
    sa.Column("decision", sa.Text, nullable=False),
)
# The reports whose titles a decision holds, so that a deleted one can be taken out again.
citations = sa.Table(
    "citations",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("cited", sa.BigInteger, primary_key=True, index=True),
    sa.Column("linked", sa.Boolean, nullable=False, server_default=sa.false()),  # and not merely alike
)


def save_decision(connection: sa.Connection, decision: Decision) -> None:
    row = {"number": decision.number, "decided_at": now(), "decision": decision.model_dump_json()}
    upsert(connection, decisions, row)
    reindex_decision(connection, decision)


def reindex_decision(connection: sa.Connection, decision: Decision) -> None:
    connection.execute(citations.delete().where(citations.c.number == decision.number))
    if cited := {match.number: match.linked for match in (*decision.similar, *decision.related_changes)}:
        rows = [{"number": decision.number, "cited": one, "linked": linked} for one, linked in cited.items()]
        connection.execute(citations.insert(), rows)
    index_decision(connection, decision)


def numbers_linking_to(connection: sa.Connection, number: int) -> list[int]:
    query = sa.select(citations.c.number).where(citations.c.cited == number, citations.c.linked)
    return sorted(connection.scalars(query))


def decisions_citing(connection: sa.Connection, number: int) -> list[int]:
    return list(connection.scalars(sa.select(citations.c.number).where(citations.c.cited == number)))


def load_decision(connection: sa.Connection, number: int) -> Decision | None:
    return load_decisions(connection, [number]).get(number)


def load_decisions(connection: sa.Connection, numbers: list[int]) -> dict[int, Decision]:
    rows = connection.execute(decisions.select().where(decisions.c.number.in_(numbers)))
    return {row.number: Decision.model_validate_json(row.decision) for row in rows}


class DecisionSummary(BaseModel):
    """A decision without its facts, which take most of the time to load."""

    similar: tuple[Match, ...]
    comment: str | None = None


def load_decision_summaries(connection: sa.Connection, numbers: list[int]) -> dict[int, DecisionSummary]:
    rows = connection.execute(decisions.select().where(decisions.c.number.in_(numbers)))
    return {row.number: DecisionSummary.model_validate_json(row.decision) for row in rows}
