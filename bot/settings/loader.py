"""The one reader of the settings file, for the server and the runner alike."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from bot.model.errors import InputError, first_problem
from bot.model.record import Record

Tables = TypeVar("Tables", bound=Record)


def load_file(path: Path | None, shape: type[Tables]) -> Tables:
    """Without a path, the defaults."""
    try:
        return shape.model_validate(tomllib.loads(path.read_text("utf-8-sig")) if path else {})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
