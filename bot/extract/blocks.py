"""Cutting Markdown into blocks of prose, code, tables and quotes."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

from bot.extract.unfenced import code_lines, is_mostly_code

BlockKind = Literal["prose", "code", "table", "quote"]

# Block structure only. Without `html_block`, a fence counts even with no blank line after a tag.
_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 12}).enable("table")
_MARKDOWN.disable(["inline", "text_join", "html_block", "reference", "lheading"])
_LEAD = 300
_LINE_START = 32
_COMMAND = re.compile(r" {0,3}/(?:reproduce|triage)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    """`text` is exactly the normalized source from `offset` on; a code block's has no fence lines."""

    kind: BlockKind
    text: str
    source: str  # "title", "body" or "comment:<id>"
    offset: int
    language: str | None = None  # a fence's info word, in lower case
    fenced: bool = False
    lead: str = ""  # the last line of the prose just above, which often says what the block is

    @cached_property
    def lower(self) -> str:
        """In lower case, with the same offsets."""
        return self.text.replace("İ", "I").lower()

    @cached_property
    def dedented(self) -> str:
        return textwrap.dedent(self.text)


class _Span(NamedTuple):
    kind: BlockKind
    first: int
    end: int
    language: str | None = None
    fenced: bool = False


def split_blocks(text: str, source: str) -> list[Block]:
    """The blocks of normalized text, in order, without HTML comments and commands to the bot."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    blocks: list[Block] = []
    for span in _join_code(_spans(lines)):
        part = text[starts[span.first] : starts[span.end]].rstrip()
        if part:
            above = blocks[-1].text if blocks and blocks[-1].kind == "prose" else ""
            lead = above[-_LEAD:].rpartition("\n")[2]
            blocks.append(
                Block(span.kind, part, source, starts[span.first], span.language, span.fenced, lead)
            )
    return blocks


def _spans(lines: list[str]) -> Iterator[_Span]:
    # The parser walks every character, yet only a table's row or a fence is told by more than its start.
    outline = "\n".join(line if "|" in line or "``" in line else line[:_LINE_START] for line in lines)
    done = 0
    for token in _MARKDOWN.parse(outline):
        if token.map is None or token.map[0] < done:
            continue
        if token.type not in ("fence", "code_block", "table_open", "blockquote_open"):
            continue
        first, end = token.map
        yield from _loose_spans(lines, done, first)
        done = end
        if token.type == "fence":
            language = next(iter(token.info.lower().split()), None)
            if end - first > 1 and lines[end - 1].strip().startswith(token.markup):
                yield _Span("code", first + 1, end - 1, language, fenced=True)
            else:  # Never closed, so it has swallowed whatever prose follows.
                for span in _loose_spans(lines, first + 1, end, presumed=True):
                    yield span._replace(language=language) if span.kind == "code" else span
                    language = language if span.kind == "code" else None
        elif token.type == "code_block" and is_mostly_code(lines[first:end]):
            yield _Span("code", first, end)
        elif token.type == "code_block":
            yield from _loose_spans(lines, first, end, presumed=True)
        else:
            yield _Span("table" if token.type == "table_open" else "quote", first, end)
    yield from _loose_spans(lines, done, len(lines))


def _loose_spans(lines: list[str], first: int, end: int, *, presumed: bool = False) -> Iterator[_Span]:
    for shown, group in groupby(_shown_lines(lines, first, end), key=lambda line: line[1]):
        if not shown:
            continue
        numbers = [number for number, _ in group]
        start = numbers[0]
        for is_code, run in groupby(code_lines(lines[start : numbers[-1] + 1], presumed=presumed)):
            length = len(list(run))
            yield _Span("code" if is_code else "prose", start, start + length)
            start += length


def _shown_lines(lines: list[str], first: int, end: int) -> Iterator[tuple[int, bool]]:
    in_comment = False
    for number in range(first, end):
        line = lines[number].strip()
        hidden = in_comment or (line.startswith("<!--") and not line.partition("-->")[2])
        in_comment = hidden and "-->" not in line
        yield number, bool(line) and not hidden and not _COMMAND.match(lines[number])


def _join_code(spans: Iterator[_Span]) -> list[_Span]:
    """Unfenced code goes on across its blank lines."""
    joined: list[_Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and last.kind == span.kind == "code" and not last.fenced and not span.fenced:
            joined[-1] = last._replace(end=span.end)
        else:
            joined.append(span)
    return joined
