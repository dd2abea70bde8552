"""A fact, with the span of text that it was read from."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from bot.extract.blocks import Block
from bot.model.facts import Place

T = TypeVar("T")
U = TypeVar("U")

# The most mentions of one kind of fact that are examined. More than this come only from logs.
MAX_MENTIONS = 300


@dataclass(frozen=True)
class Found(Generic[T]):
    """`value` was read from `block.text[start:end]`."""

    value: T
    block: Block
    start: int
    end: int

    @classmethod
    def at(cls, value: T, block: Block, match: re.Match[str], group: int | str = 0) -> "Found[T]":
        return cls(value, block, *match.span(group))

    def to(self, value: U) -> "Found[U]":
        """Another value, read from the same place."""
        return Found(value, self.block, self.start, self.end)

    def place(self, fact: str, value: object) -> Place:
        offset, source = self.block.offset, self.block.source
        return Place(
            fact=fact, value=str(value), source=source, start=offset + self.start, end=offset + self.end
        )


def capped(items: Iterable[T]) -> Iterator[T]:
    return islice(items, MAX_MENTIONS)


def distinct(found: Iterable[Found[T]], key: Callable[[T], Hashable] = lambda value: value) -> list[Found[T]]:
    """The first finding of each value."""
    first: dict[Hashable, Found[T]] = {}
    for item in capped(found):
        first.setdefault(key(item.value), item)
    return list(first.values())


def values(found: Iterable[Found[T]]) -> tuple[T, ...]:
    return tuple(item.value for item in found)
