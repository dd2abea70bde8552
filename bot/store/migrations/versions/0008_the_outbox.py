"""One table records every write, in place of those for comments and digests."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "writes",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), index=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("receipt", sa.BigInteger()),
        sa.Column("text", sa.Text(), nullable=False),
    )
    op.execute(
        "INSERT INTO writes SELECT 'comment:' || number || ':' || purpose, number,"
        " CASE status WHEN 'posted' THEN 'sent' ELSE status END, at, stamp, comment_id, body"
        " FROM own_comments"
    )
    op.execute(
        "INSERT INTO writes SELECT 'digest:' || week || ':' || destination, NULL, status, at, stamp, NULL, ''"
        " FROM digest_deliveries"
    )
    # A run was stored just before its dispatch was sent.
    op.execute(
        "INSERT INTO writes SELECT 'dispatch:' || id || CASE WHEN problem IS NULL THEN '' ELSE '-any' END,"
        " number, 'unconfirmed', created_at, '', NULL, '' FROM runs WHERE status = 'dispatching'"
    )
    op.drop_table("own_comments")
    op.drop_table("digest_deliveries")
    # A comment that was only rehearsed has no stamp yet.
    writes = sa.table("writes", sa.column("key"), sa.column("stamp"))
    for key in op.get_bind().scalars(sa.select(writes.c.key).where(writes.c.stamp == "")).all():
        op.execute(writes.update().where(writes.c.key == key).values(stamp=secrets.token_hex(8)))
    state = sa.table("state", sa.column("key"), sa.column("value", sa.JSON))
    op.bulk_insert(state, [{"key": "stamp_secret", "value": secrets.token_hex(16)}])
