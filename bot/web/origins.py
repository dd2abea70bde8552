"""Telling whether a delivery comes from a repository of ours, whatever that is called today."""

from typing import Any

from bot.settings.server import Environment
from bot.store.base import Engine
from bot.store.state import Identity, identity_of


class Origins:
    def __init__(self, env: Environment, engine: Engine) -> None:
        self._env = env
        self._engine = engine
        self._last_accepted: dict[str | None, tuple[int | None, str]] = {}

    def is_as_before(self, event: str, payload: dict[str, Any]) -> bool:
        """Ours, and known without asking the database."""
        return self._last_accepted.get(self._configured(event)) == _origin(payload)

    def is_ours(self, event: str, payload: dict[str, Any]) -> bool:
        """Remembers the repository's id when it is first seen, and its name when that changes."""
        configured, (repository_id, name) = self._configured(event), _origin(payload)
        if not (configured and name):
            return False
        with self._engine.begin() as connection:
            seen: Identity | None
            known = identity_of(configured).get(connection)
            if known and known.id == repository_id:
                seen = known.model_copy(update={"name": name})
            elif name.casefold() != (known.name if known else configured).casefold():
                return False
            elif repository_id is None:
                seen = known
            elif known and known.confirmed:  # ours was renamed, and another has taken its name
                return False
            else:
                seen = Identity(id=repository_id, name=name)
            if seen and seen != known:
                identity_of(configured).set(connection, seen)
        self._last_accepted[configured] = repository_id, name
        return True

    def _configured(self, event: str) -> str | None:
        return self._env.runner_repository if event == "workflow_run" else self._env.repository


def _origin(payload: dict[str, Any]) -> tuple[int | None, str]:
    match payload.get("repository"):
        case {"id": int(repository_id), "full_name": str(name)}:
            return repository_id, name
        case {"full_name": str(name)}:
            return None, name
    return None, ""
