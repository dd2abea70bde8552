"""Draft a migration from the difference between the declared tables and the existing migrations."""

import sys

import sqlalchemy as sa
from alembic import command

from bot.store.schema import alembic_config, revisions

if len(sys.argv) != 2:
    sys.exit('usage: python -m bot.store.migrations "What changes"')
with sa.create_engine("sqlite://").begin() as connection:
    config = alembic_config(connection)
    command.upgrade(config, "head")
    command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{len(revisions()) + 1:04}")
