"""Splits a report's text into pieces, to highlight those that facts were read from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bot.extract.blocks import split_blocks
from bot.model.facts import Place
from bot.model.text import normalize

# GitHub's own limit on a body; only an imported file can be longer.
MOST_CHARACTERS = 65_536
# These facts span several lines, and may contain other facts.
_WIDE = ("source", "command", "series")
_FENCE = re.compile(r"^ {0,3}(?:`{3,}|~{3,})[\w+#. -]*$", re.MULTILINE)


@dataclass(frozen=True)
class Piece:
    text: str
    facts: tuple[str, ...] = ()  # what was read from it
    anchor: str | None = None

    @property
    def is_wide(self) -> bool:
        return all(fact in _WIDE for fact in self.facts)


@dataclass(frozen=True)
class Passage:
    is_code: bool
    pieces: Sequence[Piece]


def anchor_of(place: Place) -> str:
    return f"{place.source.replace(':', '-')}-{place.start}"


def mark_line(text: str, source: str, places: Sequence[Place]) -> list[Piece]:
    text = normalize(text)[:MOST_CHARACTERS]
    return list(_pieces(text, 0, len(text), [place for place in places if place.source == source]))


def mark_text(text: str, source: str, places: Sequence[Place]) -> list[Passage]:
    """Markdown is not rendered, so a reporter's links and images stay plain text."""
    whole = normalize(text)
    text, ours = whole[:MOST_CHARACTERS], [place for place in places if place.source == source]
    passages = [
        Passage(is_code, list(_pieces(text, start, end, ours)))
        for is_code, start, end in _stretches(text, source)
    ]
    if left_out := len(whole) - len(text):
        passages.append(Passage(False, [Piece(f"[… and {left_out:,} more characters]")]))
    return passages


def _stretches(text: str, source: str) -> Iterator[tuple[bool, int, int]]:
    """Code and tables, and the prose around them."""
    done = 0
    for block in split_blocks(text, source):
        if block.kind in ("code", "table"):
            yield from _prose(text, done, block.offset)
            done = block.offset + len(block.text)
            yield True, block.offset, done
    yield from _prose(text, done, len(text))


def _prose(text: str, start: int, end: int) -> Iterator[tuple[bool, int, int]]:
    """The spans of prose, without fence lines."""
    edges = [start, *(edge for fence in _FENCE.finditer(text, start, end) for edge in fence.span()), end]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        part = text[first:last]
        if part.strip():
            yield False, last - len(part.lstrip("\n")), first + len(part.rstrip())


def _pieces(text: str, start: int, end: int, places: Sequence[Place]) -> Iterator[Piece]:
    """Places nest and overlap, so the text is cut wherever one begins or ends."""
    inside = [place for place in places if place.start < end and place.end > start]
    edges = {
        start,
        end,
        *(edge for place in inside for edge in (place.start, place.end) if start < edge < end),
    }
    for first, last in pairwise(sorted(edges)):
        over = [place for place in inside if place.start <= first < place.end]
        anchor = next((anchor_of(place) for place in over if place.start == first), None)
        yield Piece(text[first:last], tuple(dict.fromkeys(place.fact for place in over)), anchor)
