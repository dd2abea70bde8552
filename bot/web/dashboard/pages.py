"""The request, query, paging and result that all pages share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, Field, ValidationError

from bot.digest.week import Week
from bot.model.clock import now
from bot.model.report import Report
from bot.render.markdown import one_line
from bot.settings.server import Settings
from bot.store.base import Connection


class PageError(Exception):
    def __init__(self, status: HTTPStatus, message: str, search: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.search = search  # the error page offers a search for this


class Query(BaseModel):
    """The parameters of a paged list. Unknown ones are ignored."""

    page: int = Field(1, ge=1, le=1_000_000)

    def link(self, **changes: object) -> str:
        """A link to this list with `changes` to its parameters. The page is reset unless they set it."""
        kept = self.model_dump(exclude_defaults=True, exclude={"page"}) | changes
        return "?" + urlencode({name: value for name, value in kept.items() if value is not None})


AnyQuery = TypeVar("AnyQuery", bound=Query)
Anything = TypeVar("Anything")
# PostgreSQL refuses a NUL.
Words = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]


@dataclass(frozen=True)
class PageRequest:
    connection: Connection
    settings: Settings
    path: Mapping[str, str]
    parameters: Mapping[str, str]

    def query(self, shape: type[AnyQuery]) -> AnyQuery:
        """Ignores blank fields, which forms send, and case, as in `topic=AMDGPU`."""
        given = {
            name: value if name == "q" else value.strip().lower()
            for name, value in self.parameters.items()
            if value
        }
        try:
            return shape.model_validate(given)
        except ValidationError as error:
            raise PageError(HTTPStatus.BAD_REQUEST, _in_plain_words(error)) from None

    def week(self, name: str) -> Week:
        try:
            return Week.named(name.lower(), Week.of(now(), self.settings.config.digest.zone))
        except ValueError as error:
            raise PageError(HTTPStatus.NOT_FOUND, f"No such week: {error}.") from None


def _in_plain_words(error: ValidationError) -> str:
    problem = error.errors()[0]
    name, context = problem["loc"][0], problem.get("ctx", {})
    if choices := context.get("expected"):
        return f"There is no {name} “{one_line(problem['input'], 40)}”. It can be {choices}.".replace("'", "")
    if most := context.get("max_length"):
        return f"“{name}” in the address is longer than {most} characters."
    return f"“{name}” in the address cannot be “{one_line(ascii(problem['input'])[1:-1], 40)}”."


@dataclass(frozen=True)
class View:
    template: str
    values: Mapping[str, object]
    about: Sequence[Report] = ()  # decides whether the page's commits are invented, ours or another tracker's


@dataclass(frozen=True)
class Download:
    name: str
    text: str


Page = Callable[[PageRequest], View | Download]


@dataclass(frozen=True)
class Paging:
    query: Query
    size: int

    @property
    def offset(self) -> int:
        return (self.query.page - 1) * self.size

    def of(self, everything: Sequence[Anything]) -> Sequence[Anything]:
        return everything[self.offset : self.offset + self.size]

    def last(self, total: int) -> int:
        return max(1, -(-total // self.size))
