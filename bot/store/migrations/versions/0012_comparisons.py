"""A run may be a comparison of many cases, and an observation may come from one."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("runs", sa.Column("kind", sa.Text(), nullable=False, server_default="rerun"))
    op.add_column("runs", sa.Column("comparison", sa.JSON(none_as_null=True)))
    op.add_column("observations", sa.Column("compared", sa.JSON(none_as_null=True)))
    op.execute("UPDATE runs SET kind = 'recheck' WHERE recheck_of IS NOT NULL")
    op.drop_column("cases", "frozen_plan")  # the runner makes it again
    connection = op.get_bind()
    for name in ("runs", "cases"):
        table = sa.table(name, sa.column("id"), sa.column("plan", sa.JSON))
        for key, plan in connection.execute(table.select()).all():
            if plan.get("recheck"):
                plan["recheck"].pop("unless_newest_is", None)
                connection.execute(table.update().where(table.c.id == key).values(plan=plan))
