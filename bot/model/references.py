"""References to a change: a commit or a pull request."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, GetCoreSchemaHandler

SHORTEST_HASH = 7

_COMMIT = re.compile(
    rf"(?:\S*/commits?/|[\w./-]+@|\S*/rg)?([0-9a-f]{{{SHORTEST_HASH},40}})(?:\.patch|\.diff)?(?:[/#?]\S*)?"
)
_NUMBER = re.compile(
    r"(?:(?:[\w.-]+/[\w.-]+)?#|pr\s*#?|\S*/(?:pull|issues)/)([0-9]{1,18})(?:\.patch|\.diff)?(?:[/#?]\S*)?"
)


class Reference(str):
    """A commit's hash of any length, or a pull request. In JSON and in the database, the latter is "#123"."""

    __slots__ = ()

    @classmethod
    def of_pull(cls, number: int) -> Self:
        return cls(f"#{number}")

    @property
    def pull(self) -> int | None:
        """None for a commit."""
        return int(self[1:]) if self.startswith("#") else None

    @property
    def key(self) -> str:
        """Equal for a commit's short and long hashes."""
        return self[:SHORTEST_HASH] if self.pull is None else self

    @property
    def shorter_spellings(self) -> list[str]:
        return [self[:length] for length in range(SHORTEST_HASH, len(self))] if self.pull is None else []

    def is_same(self, other: str) -> bool:
        return self == other or (self.pull is None and (self.startswith(other) or other.startswith(self)))

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, handler: GetCoreSchemaHandler) -> Any:
        return handler.generate_schema(Annotated[str, AfterValidator(lambda text: cls(text))])


def references_to(sha: str | None, pull: int | None) -> list[Reference]:
    """The names of one change."""
    return [*([Reference(sha)] if sha else []), *([Reference.of_pull(pull)] if pull else [])]


def parse_reference(text: str) -> Reference | None:
    """From "PR 123", "#123", a hash, or any way in which GitHub writes or addresses either."""
    text = text.lower().strip(" \t\n`'()[]<>.,;:")
    if commit := _COMMIT.fullmatch(text):
        return Reference(commit[1])
    number = _NUMBER.fullmatch(text)
    return Reference.of_pull(int(number[1])) if number else None
