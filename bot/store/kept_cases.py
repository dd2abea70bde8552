"""The cases that `compare` runs: each issue's approved rerun that reproduced, or else one from a file."""

from collections.abc import Collection

import sqlalchemy as sa

from bot.model.clock import now
from bot.model.plan import Plan
from bot.model.suite import KeptCase
from bot.store.base import upsert
from bot.store.cases import cases
from bot.store.reports import GONE, reports

_FROM_A_FILE = cases.c.title.is_not(None)


def kept_cases(connection: sa.Connection) -> list[KeptCase]:
    """By number. An issue has one, and the later wins."""
    title = sa.func.coalesce(cases.c.title, reports.c.title, "")
    query = (
        sa.select(cases.c.number, title, cases.c.plan, cases.c.frozen_plan, cases.c.is_rechecked)
        .outerjoin(reports, reports.c.number == cases.c.number)
        .where(cases.c.is_rechecked | _FROM_A_FILE, sa.func.coalesce(reports.c.state, "").not_in(GONE))
        .order_by(cases.c.number, cases.c.approved_at)
    )
    found = {
        number: KeptCase(number=number, title=title, plan=frozen or plan, is_approved=is_approved)
        for number, title, plan, frozen, is_approved in connection.execute(query)
    }
    return list(found.values())


def keep_from_a_file(connection: sa.Connection, case: KeptCase) -> None:
    row = case.model_dump(mode="json", include={"number", "title", "plan"})
    unasked = {"comment_id": 0, "is_rechecked": False, "runner_labels": []}
    upsert(
        connection,
        cases,
        row | unasked | {"id": f"file-{case.number}", "approved_at": now(), "looked_at": now()},
    )


def keep_frozen(connection: sa.Connection, number: int, plan: Plan) -> None:
    approved = cases.update().where(cases.c.number == number, cases.c.is_rechecked)
    connection.execute(approved.values(frozen_plan=plan.model_dump(mode="json")))


def remove_cases(connection: sa.Connection, numbers: Collection[int]) -> None:
    """An approved rerun stays on its issue's page, and is rechecked no more."""
    theirs = cases.c.number.in_(numbers)
    connection.execute(cases.delete().where(theirs, _FROM_A_FILE))
    connection.execute(cases.update().where(theirs).values(is_rechecked=False, frozen_plan=None))
