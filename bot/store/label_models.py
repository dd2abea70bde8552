"""The trained label model in use."""

import sqlalchemy as sa

from bot.model.clock import now
from bot.store.base import Serial, Time, metadata

label_models = sa.Table(
    "label_models",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("trained_at", Time, nullable=False),
    sa.Column("features_version", sa.Text, nullable=False),
    sa.Column("model", sa.LargeBinary, nullable=False),
    # The same model fitted without the newest issues, so that it can be scored fairly against a successor.
    sa.Column("trial", sa.LargeBinary, nullable=False),
)


def save_model(connection: sa.Connection, features_version: str, model: bytes, trial: bytes) -> None:
    row = {"trained_at": now(), "features_version": features_version, "model": model, "trial": trial}
    saved = connection.execute(label_models.insert().values(row).returning(label_models.c.id)).scalar_one()
    connection.execute(label_models.delete().where(label_models.c.id < saved))


def current_model_id(connection: sa.Connection, features_version: str) -> int | None:
    usable = label_models.c.features_version == features_version
    found: int | None = connection.scalar(sa.select(sa.func.max(label_models.c.id)).where(usable))
    return found


def load_model(connection: sa.Connection, model_id: int, *, trial: bool = False) -> bytes | None:
    """None if another process has just replaced it."""
    column = label_models.c.trial if trial else label_models.c.model
    found: bytes | None = connection.scalar(sa.select(column).where(label_models.c.id == model_id))
    return found
