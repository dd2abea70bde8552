"""Stored plans become sources, builds and attempts."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

Json = dict[str, Any]

_PARTS = {
    "sources": "files downloads repository flags",
    "builds": "good bad stand_ins around good_is_unproven good_flags bad_flags",
    "hardware": "vendor target needs_gpu",
    "searches": "bisect explain explain_if_quick reduce",
}
_SHARED = "runs_program needs_assertions crash errors kernels"
# For each kind: its type of expectation, and the fields that keep their names there.
_TYPES = {
    "crash": ("crash", ""),
    "error": ("diagnostic", ""),
    "hang": ("hang", ""),
    "wrong_result": ("output", ""),
    "slowdown": ("slowdown", "kernel_ratio ratio_is_a_kernels complaints"),
    "codegen": ("kernel_figure", "complaints"),
}


def upgrade() -> None:
    connection = op.get_bind()
    runs = sa.table("runs", sa.column("id"), sa.column("plan", sa.JSON))
    for run_id in connection.scalars(sa.select(runs.c.id)).all():
        plan = connection.execute(sa.select(runs.c.plan).where(runs.c.id == run_id)).scalar_one()
        connection.execute(runs.update().where(runs.c.id == run_id).values(plan=converted(plan)))
    reruns = sa.table("kept_reruns", sa.column("number", sa.BigInteger), sa.column("kept"))
    for number, text in connection.execute(reruns.select()).all():
        kept = json.loads(text)
        text = json.dumps(kept | {"plan": converted(kept["plan"])})
        connection.execute(reruns.update().where(reruns.c.number == number).values(kept=text))


def converted(old: Json) -> Json:
    """The first release's plans lack some keys, and those keep their defaults."""

    def take(names: str) -> Json:
        return {name: old[name] for name in names.split() if name in old}

    name, own = _TYPES[old["kind"]]
    expect = {"type": name} | take(_SHARED) | take(own)
    if name == "crash":
        expect["is_guess"] = not (old["kind_is_known"] or old.get("other_tool"))
    elif name == "slowdown":
        expect["ratio"] = old["reported_ratio"]
    # An old plan does not say which of its options the reporter wrote.
    origin = "script" if old["scripted"] else "completed"
    attempts = [{"origin": origin, "steps": old["steps"], "expect": expect}]
    if old["plain_steps"]:
        attempts.append({"origin": "plain", "steps": old["plain_steps"], "expect": expect})
    if old.get("listings"):
        lines = {"type": "listing", "miscompiles": name == "output"} | take(f"{_SHARED} listings")
        attempts.append({"origin": "listing", "steps": old["emitting_steps"], "expect": lines})
    parts = {part: take(names) for part, names in _PARTS.items()}
    return {"format": 3, "attempts": attempts} | parts | take("pool other_tool missing notes recheck")
