"""What a page is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, Field, ValidationError

from bot.model.errors import first_problem
from bot.settings.server import Settings
from bot.store.base import Connection


class PageError(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class Query(BaseModel):
    """The parameters of a paged list. Unknown ones are ignored."""

    page: int = Field(1, ge=1, le=1_000_000)

    def link(self, **changes: object) -> str:
        """The same list with `changes`, from its first page unless they name another."""
        kept = self.model_dump(exclude_defaults=True, exclude={"page"}) | changes
        return "?" + urlencode({name: value for name, value in kept.items() if value is not None})


AnyQuery = TypeVar("AnyQuery", bound=Query)


@dataclass(frozen=True)
class Visit:
    connection: Connection
    settings: Settings
    path: Mapping[str, str]
    parameters: Mapping[str, str]

    def query(self, shape: type[AnyQuery]) -> AnyQuery:
        """A form sends its blank fields too."""
        try:
            return shape.model_validate({name: value for name, value in self.parameters.items() if value})
        except ValidationError as error:
            raise PageError(HTTPStatus.BAD_REQUEST, first_problem(error)) from None


@dataclass(frozen=True)
class View:
    template: str
    values: Mapping[str, object]


Page = Callable[[Visit], View]


@dataclass(frozen=True)
class Paging:
    query: Query
    size: int

    @property
    def offset(self) -> int:
        return (self.query.page - 1) * self.size

    def last(self, total: int) -> int:
        return max(1, -(-total // self.size))
