"""Suggests labels with the trained model."""

import threading

from bot.history.learning.features import FEATURES_VERSION, features_of
from bot.history.learning.model import LabelModel
from bot.model.decision import Suggestion
from bot.model.report import Report
from bot.settings.config import Config
from bot.store.base import Engine
from bot.store.label_models import current_model_id, load_model
from bot.triage.understand import Understanding


class Suggester:
    """Thread-safe. It follows whichever model was trained last, by any process."""

    def __init__(self, engine: Engine, config: Config) -> None:
        self._engine = engine
        self._ignored = config.learning.ignore
        self._lock = threading.Lock()
        self._model_id: int | None = None
        self._model: LabelModel | None = None

    def suggest(self, report: Report, understood: Understanding) -> list[Suggestion]:
        """The surest first. None for a pull request: the model knows only issues."""
        model = self._current_model() if report.kind == "issue" else None
        suggestions = model.suggest(features_of(understood, model.labels)) if model else []
        return [suggestion for suggestion in suggestions if suggestion.name not in self._ignored]

    def _current_model(self) -> LabelModel | None:
        with self._lock, self._engine.connect() as connection:
            model_id = current_model_id(connection, FEATURES_VERSION)
            if model_id and model_id != self._model_id and (stored := load_model(connection, model_id)):
                self._model_id, self._model = model_id, LabelModel.from_bytes(stored)
            return self._model
