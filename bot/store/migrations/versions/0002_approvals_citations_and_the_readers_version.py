"""Approvals, citations and the reader's version."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_state = sa.table(
    "state", sa.column("key"), sa.column("value", sa.JSON), sa.column("expires_at", sa.DateTime)
)


def upgrade() -> None:
    op.add_column("reports", sa.Column("reader_version", sa.Integer(), server_default="0", nullable=False))
    op.create_index("ix_reports_reader_version", "reports", ["reader_version"])
    _add_approvals()
    _add_denials()
    _add_citations()


def _add_approvals() -> None:
    approvals = op.create_table(
        "approvals",
        sa.Column("number", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("shown_digest", sa.Text()),
        sa.Column("shown_for", sa.Text()),
        sa.Column("shown_until", sa.DateTime()),
        sa.Column("cancelled_up_to", sa.BigInteger()),
    )
    rows = {
        number: {
            "shown_digest": row.value["digest"],
            "shown_for": row.value["by"],
            "shown_until": row.expires_at,
        }
        for number, row in _take_from_state("plan:").items()
    }
    for number, row in _take_from_state("cancel:").items():
        rows.setdefault(number, {})["cancelled_up_to"] = row.value
    for number, values in rows.items():
        op.execute(approvals.insert().values(number=int(number), **values))


def _add_denials() -> None:
    denials = op.create_table(
        "denials",
        sa.Column("login", sa.Text(), primary_key=True),
        sa.Column("until", sa.DateTime(), nullable=False),
    )
    for login, row in _take_from_state("denied:").items():
        op.execute(denials.insert().values(login=login, until=row.expires_at))


def _add_citations() -> None:
    citations = op.create_table(
        "citations",
        sa.Column("number", sa.BigInteger(), primary_key=True),
        sa.Column("cited", sa.BigInteger(), primary_key=True),
    )
    op.create_index("ix_citations_cited", "citations", ["cited"])
    rows = []
    for number, text in op.get_bind().execute(sa.text("SELECT number, decision FROM decisions")):
        decision = json.loads(text)
        cited = {match["number"] for match in decision["similar"] + decision["related_changes"]}
        rows += [{"number": number, "cited": one} for one in cited]
    op.bulk_insert(citations, rows)


def _take_from_state(prefix: str) -> dict[str, Any]:
    ours = _state.c.key.startswith(prefix)
    rows = op.get_bind().execute(_state.select().where(ours)).all()
    op.execute(_state.delete().where(ours))
    return {row.key.removeprefix(prefix): row for row in rows}
