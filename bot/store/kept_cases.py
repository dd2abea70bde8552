"""The cases that `compare` runs: each issue's approved rerun that reproduced, or else one from a file."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from bot.model.suite import KeptCase
from bot.store.cases import FROM_A_FILE, IS_KEPT, cases
from bot.store.reports import reports, still_exists
from bot.store.runs import drop_from_comparisons

_TITLE = sa.func.coalesce(cases.c.title, reports.c.title, "")
_WITH_REPORTS = cases.outerjoin(reports, reports.c.number == cases.c.number)


def kept_cases(connection: sa.Connection) -> list[KeptCase]:
    """By number. An issue has one, and the later wins."""
    query = sa.select(cases.c.number, cases.c.id, _TITLE, cases.c.plan).select_from(_WITH_REPORTS)
    query = query.where(IS_KEPT, still_exists())
    found = {
        number: KeptCase(id=key, number=number, title=title, plan=plan)
        for number, key, title, plan in connection.execute(
            query.order_by(cases.c.number, cases.c.approved_at)
        )
    }
    return list(found.values())


def titles_of_cases(connection: sa.Connection, numbers: Collection[int]) -> dict[int, str]:
    """Without those of issues that are out of sight."""
    query = sa.select(cases.c.number, _TITLE).select_from(_WITH_REPORTS)
    return dict(connection.execute(query.where(cases.c.number.in_(numbers), still_exists())).all())


def keep_from_a_file(connection: sa.Connection, case: KeptCase, at: datetime) -> None:
    """The observations of an earlier one go with it."""
    row = {"id": f"file-{case.number}", "number": case.number, "title": case.title}
    unasked = {"comment_id": 0, "is_rechecked": False, "runner_labels": []}
    times = {"approved_at": at, "looked_at": at}
    connection.execute(cases.delete().where(cases.c.id == row["id"]))
    connection.execute(
        cases.insert().values(row | unasked | times | {"plan": case.plan.model_dump(mode="json")})
    )


def remove_cases(connection: sa.Connection, numbers: Collection[int]) -> None:
    """An approved rerun stays on its issue's page, and is rechecked no more."""
    theirs = cases.c.number.in_(numbers)
    connection.execute(cases.delete().where(theirs, FROM_A_FILE))
    connection.execute(cases.update().where(theirs).values(is_rechecked=False))
    drop_from_comparisons(connection, numbers)
