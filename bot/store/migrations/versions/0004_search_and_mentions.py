"""The search's index, what each report names, and the backlog that fills both for stored reports."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_FORGET = "INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.id, old.words);"
_LEARN = "INSERT INTO search_index (rowid, words) VALUES (new.id, new.words);"
_SEARCH_INDEX = {
    "sqlite": [
        "CREATE VIRTUAL TABLE search_index USING fts5"
        "(words, content=search_texts, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        f"CREATE TRIGGER search_index_insert AFTER INSERT ON search_texts BEGIN {_LEARN} END",
        f"CREATE TRIGGER search_index_delete AFTER DELETE ON search_texts BEGIN {_FORGET} END",
        f"CREATE TRIGGER search_index_update AFTER UPDATE ON search_texts BEGIN {_FORGET} {_LEARN} END",
    ],
    "postgresql": [
        "CREATE INDEX search_index ON search_texts"
        " USING gin (array_to_tsvector(string_to_array(btrim(words), ' ')))",
        # ANALYZE would cut up 30,000 texts for statistics that the search does not use.
        "ALTER INDEX search_index ALTER COLUMN 1 SET STATISTICS 0",
    ],
}


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "search_texts",
        sa.Column("id", serial, primary_key=True, autoincrement=False),
        sa.Column("words", sa.Text(), nullable=False),
    )
    for statement in _SEARCH_INDEX[op.get_bind().dialect.name]:
        op.execute(statement)
    op.create_table(
        "mentions",
        sa.Column("number", sa.BigInteger(), primary_key=True),
        sa.Column("origin", sa.Integer(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
    )
    op.create_index("ix_mentions_kind_key_number", "mentions", ["kind", "key", "number"])
    op.create_table(
        "backlog",
        sa.Column("chore", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), primary_key=True),
    )
    op.execute("INSERT INTO backlog SELECT 'file', number FROM reports")
    op.execute("INSERT INTO backlog SELECT 'decide', number FROM reports WHERE kind = 'issue'")
    op.add_column("citations", sa.Column("linked", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("reports", sa.Column("compile_slowdown", sa.Float()))
    op.drop_index("ix_reports_summary", "reports")
    dates = ["created_at", "closed_at", "merged_at"]
    facts = ["is_regression", "symptom", "slowdown", "compile_slowdown", "topics", "targets"]
    op.create_index("ix_reports_summary", "reports", ["has_topic", "kind", "number", "state", *dates, *facts])
