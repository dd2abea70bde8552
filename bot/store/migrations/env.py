"""Alembic's entry point, run on the connection that bot.store.schema hands it."""

from typing import Literal

from alembic import context

from bot.store.base import Time
from bot.store.schema import all_tables, is_declared


def _render(kind: str, item: object, _context: object) -> str | Literal[False]:
    """A migration must not import types of ours, which may change after it is written."""
    return "sa.DateTime()" if kind == "type" and isinstance(item, Time) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=all_tables(),
    include_name=is_declared,
    render_as_batch=True,
    render_item=_render,
)
context.run_migrations()
