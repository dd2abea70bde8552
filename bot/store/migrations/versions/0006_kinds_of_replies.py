"""Each reply's kind, and the evidence for each report's topics. The backlog fills both."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("comments", sa.Column("kind", sa.Text()))
    op.create_index("ix_comments_kind", "comments", ["number", "kind", "id"])
    op.add_column("reports", sa.Column("topic_evidence", sa.JSON(none_as_null=True)))
    op.execute("DELETE FROM backlog WHERE chore = 'file'")
    op.execute("INSERT INTO backlog SELECT 'file', number FROM reports")
