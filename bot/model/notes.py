"""A rerun's message, as a code and its values. `templates/reproduce/wording/` has the words."""

import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field

from bot.model.record import Record
from bot.model.size_limits import Name, Sentence

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the templates inside the package; a checkout keeps them at its top.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


class Note(Record):
    code: Name
    values: Annotated[dict[Name, "int | float | Sentence | Note"], Field(max_length=8, default_factory=dict)]

    def worded(self, quote: Callable[[str], str] = str) -> str | None:
        """With each text passed through `quote`. None if this release has no words that fit."""
        values: dict[str, object] = {}
        for name, value in self.values.items():
            if isinstance(value, Note):
                values[name] = value.worded(quote) or quote(str(value))
            else:
                values[name] = quote(value) if isinstance(value, str) else value
        try:
            return wording()[self.code].format_map(values)
        except (KeyError, ValueError, OverflowError):
            return None

    def __str__(self) -> str:
        return self.worded() or " ".join([self.code, *map(str, self.values.values())])


def note(code: str, /, **values: object) -> Note:
    """Numbers and other notes stay as they are, and any other value becomes text."""
    kept = {name: one if isinstance(one, int | float | Note) else str(one) for name, one in values.items()}
    return Note(code=code, values=kept)


def verbatim(text: str) -> Note:
    """For words that are not ours, such as the system's."""
    return note("verbatim", text=text)


@cache
def wording() -> dict[str, str]:
    files = sorted((TEMPLATES / "reproduce/wording").glob("*.toml"))
    return {code: words for file in files for code, words in tomllib.loads(file.read_text("utf-8")).items()}
