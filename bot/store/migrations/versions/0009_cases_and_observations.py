"""Each kept rerun becomes a case with observations."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

from bot.store.base import Serial, Time

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    cases = op.create_table(
        "cases",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), nullable=False, index=True),
        sa.Column("comment_id", sa.BigInteger(), nullable=False),
        sa.Column("approved_at", Time, nullable=False),
        sa.Column("is_rechecked", sa.Boolean(), nullable=False),
        sa.Column("looked_at", Time, nullable=False),
        sa.Column("rests_until", Time),
        sa.Column("runner_labels", sa.JSON(), nullable=False),
        sa.Column("plan", sa.JSON(), nullable=False),
    )
    observations = op.create_table(
        "observations",
        sa.Column("serial", Serial, primary_key=True),
        sa.Column(
            "case_id", sa.Text(), sa.ForeignKey("cases.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("run_id", "toolchain", "compiler", "flags")
        ),
        sa.Column("at", Time, nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("state", sa.Text()),
        sa.Column("is_confirmed", sa.Boolean(), nullable=False),
        sa.Column("was_asked_for", sa.Boolean(), nullable=False),
        sa.Column("figures", sa.JSON(), nullable=False),
    )
    connection, writes = op.get_bind(), sa.table("writes", sa.column("key"))
    for kept in map(json.loads, connection.scalars(sa.text("SELECT kept FROM kept_reruns")).all()):
        number, seen = kept["sighting"]["number"], kept["sighting"]
        case = {name: kept[name] for name in ("comment_id", "runner_labels", "plan")}
        case |= {name: _moment(kept[name]) for name in ("approved_at", "looked_at", "rests_until")}
        op.bulk_insert(
            cases, [case | {"id": kept["run_id"], "number": number, "is_rechecked": not kept["ended"]}]
        )
        op.bulk_insert(observations, list(_observations(kept)))
        # A notice is now named for what it says, and not for its run.
        notice = writes.update().where(writes.c.key == f"comment:{number}:recheck:{seen['run_id']}")
        purpose = f"recheck:{kept['run_id']}:{seen['state']}:{seen['compiler']}"
        op.execute(notice.values(key=f"comment:{number}:{purpose}"))
    op.drop_table("kept_reruns")


def _observations(kept: dict[str, Any]) -> Iterator[dict[str, Any]]:
    def row(compiler: str, state: str | None, **known: object) -> dict[str, Any]:
        answer = {None: "unknown", "gone": "absent"}.get(state, "shows")
        unknown: dict[str, Any] = {
            "run_id": "",
            "toolchain": "",
            "flags": "",
            "figures": {},
            "at": _moment(kept["looked_at"]),
        }
        found = {"compiler": compiler, "state": state, "answer": answer, "is_confirmed": False}
        return {"case_id": kept["run_id"], "was_asked_for": False} | unknown | found | known

    seen = kept["sighting"]
    established = {"run_id": seen["run_id"], "toolchain": seen["toolchain"], "at": _moment(seen["at"])}
    yield row(seen["compiler"], seen["state"], is_confirmed=True, **established)
    if kept["gone_with"]:
        yield row(kept["gone_with"], "gone", run_id=kept["run_id"])
    if kept["settled_on"] != seen["compiler"]:
        yield row(kept["settled_on"], seen["state"], is_confirmed=True)
    if kept["unconfirmed"]:
        yield row(kept["unconfirmed_on"], kept["unconfirmed"], was_asked_for=kept["was_asked_for"])
    elif kept["tried_on"] not in ("", kept["settled_on"]):
        yield row(kept["tried_on"], None)


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
