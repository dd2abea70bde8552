"""Logs: one JSON object a line on standard error, with no secret in it."""

import json
import logging
from datetime import UTC, datetime

from bot.settings.server import Environment, redact

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    def __init__(self, env: Environment) -> None:
        super().__init__()
        self._env = env

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": redact(record.getMessage(), self._env),
        } | {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        if record.exc_info:
            entry["exception"] = redact(self.formatException(record.exc_info), self._env)
        return json.dumps(entry, default=str)


def start_logging(env: Environment) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(env))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(logging.INFO)
    # DBOS adds a plain-text handler of its own unless it finds one.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
