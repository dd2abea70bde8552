"""An imported report's own tracker, and whether it came without its replies."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("reports", sa.Column("tracker", sa.Text()))
    op.add_column(
        "reports", sa.Column("lacks_replies", sa.Boolean(), nullable=False, server_default=sa.false())
    )
