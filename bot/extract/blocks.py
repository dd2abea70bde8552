"""Cutting Markdown into blocks of prose, code, tables and quotes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from bot.extract.markdown import markdown_parser
from bot.llvm.line_kinds import is_code

BlockKind = Literal["prose", "code", "table", "quote"]

# Block structure only. Without `html_block`, a fence counts even with no blank line after a tag.
_MARKDOWN = markdown_parser(maxNesting=12)
_MARKDOWN.disable(["inline", "text_join", "html_block", "reference", "lheading"])
_LEAD = 300
_LINE_START = 32
_COMMAND = re.compile(r" {0,3}/(?:reproduce|triage)\b", re.IGNORECASE)
_CODE_END = ("{", "}", "};", ");", " \\", "*/")
_CODE_BEFORE_COMMENT = re.compile(r"[;{}] *(?://|/\*)")
_PLAIN_WORD = re.compile(r"(?<!\S)[(\"*]{0,2}[A-Za-z][a-z']*[.,:?!)\"*]{0,3}(?!\S)")
_SENTENCE_WORD = re.compile(
    r"(?<!\S)(?:the|is|are|was|that|with|I|we|it|of|to|this|but|when|on|and|a)(?!\S)", re.IGNORECASE
)
_INLINE_CODE = re.compile(r"`[^`]{1,200}`|https?://\S+")
_SAMPLE = 400


@dataclass(frozen=True)
class Block:
    """`text` is exactly the normalized source from `offset` on; a code block's has no fence lines."""

    kind: BlockKind
    text: str
    source: str  # "title", "body" or "comment:<id>"
    offset: int
    language: str | None = None  # a fence's info word, in lower case
    fenced: bool = False
    lead: str = ""  # the last line of prose above it, which often describes it

    @cached_property
    def lower(self) -> str:
        """In lower case, with the same offsets."""
        return self.text.replace("İ", "I").lower()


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
    # The parser is slow on long lines, and needs more than a line's start only for tables and fences.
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
            else:  # An unclosed fence also holds the prose that follows it.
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
        for as_code, run in groupby(code_lines(lines[start : numbers[-1] + 1], presumed=presumed)):
            length = len(list(run))
            yield _Span("code" if as_code else "prose", start, start + length)
            start += length


def _shown_lines(lines: list[str], first: int, end: int) -> Iterator[tuple[int, bool]]:
    in_comment = False
    for number in range(first, end):
        line = lines[number].strip()
        hidden = in_comment or (line.startswith("<!--") and not line.partition("-->")[2])
        in_comment = hidden and "-->" not in line
        yield number, bool(line) and not hidden and not _COMMAND.match(lines[number])


def _join_code(spans: Iterator[_Span]) -> list[_Span]:
    """Joins unfenced code across blank lines."""
    joined: list[_Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and last.kind == span.kind == "code" and not last.fenced and not span.fenced:
            joined[-1] = last._replace(end=span.end)
        else:
            joined.append(span)
    return joined


def _is_code(line: str) -> bool | None:
    """None if the line could be either code or prose."""
    sample = line[:_SAMPLE]
    if is_code(sample) or _CODE_BEFORE_COMMENT.search(sample):
        return True
    sample = _INLINE_CODE.sub("it", sample)
    tokens, words = len(sample.split()), len(_PLAIN_WORD.findall(sample))
    wordy = words >= 0.5 * tokens
    sentence = wordy and words >= 3 and bool(_SENTENCE_WORD.search(sample))
    if line.startswith(("- ", "* ")) and line[2:3].isalpha() and not any(mark in sample for mark in "={}"):
        return False if words >= 3 else None
    if line.endswith(_CODE_END) or (line.endswith(";") and not sentence):
        return not (sentence and words >= 8)
    if sentence or (wordy and words >= 2 and line[0].isupper() and line[-1] in ".:?!"):
        return False
    if line.startswith(("##", "**")) or "`" in line:
        return False
    return None


def is_mostly_code(lines: Sequence[str]) -> bool:
    """People indent sentences too, so indentation alone does not make code."""
    looks = [_is_code(line.strip()) for line in lines if line.strip()]
    return looks.count(True) >= max(1, looks.count(False))


def code_lines(lines: Sequence[str], *, presumed: bool = False) -> list[bool]:
    """Whether each line of a paragraph is code. An unclear line counts as the line before it."""
    looks = [_is_code(line.strip()) if line.strip() else None for line in lines]
    first = next((look for look in looks if look is not None), presumed)
    return list(accumulate(looks, lambda last, look: last if look is None else look, initial=first))[1:]
