"""Cases that were added from files, and the frozen form of an approved one."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("cases", sa.Column("title", sa.Text()))
    op.add_column("cases", sa.Column("frozen_plan", sa.JSON(none_as_null=True)))
