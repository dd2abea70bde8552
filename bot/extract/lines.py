"""A report as lines and sentences."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bot.extract.blocks import Block
from bot.llvm.line_kinds import LineKind, kind_of

_URL = re.compile(r"https?://[^\s)>|]*[^\s)>|.,;:?!]")
_MARKUP = re.compile(r"\*\*|`|</?(?:b|i|em|strong|code|br ?/?)>")
_SENTENCE_END = re.compile(
    r"(?<!\bvs)(?<!\bv\.s)(?<!approx)(?<!e\.g)(?<!i\.e)(?<!\bca)(?<!\.)(?<!^\d)"
    r"(?P<stop>[.!?])(?:\s*$|\s+(?![\sa-z]*\d+ ?[%x]))"
)
_OPEN_END = re.compile(r"(?:[A-Za-z']{2,}[ ,]+){2}\S{0,60}(?<![.:;!?{}|])$")
_CONTINUATION = re.compile(r" {0,3}(?:[a-z(]|~?\d[\d.,]* ?[a-z%×])(?!.{0,30}[:=])")
_WRAPPED_WIDTH = 45
# `re.IGNORECASE` matches these as ASCII letters, but `str.lower` does not make them so.
_LOOKALIKES = str.maketrans("ıİſ", "iIs")


@dataclass(frozen=True, slots=True)
class Line:
    """A line, or a sentence. `text` has links and emphasis blanked out, so offsets still hold."""

    text: str
    raw: str
    block: Block
    start: int
    number: int  # among all of the report's lines, counting from the title
    stop: str = ""  # the mark that ends a sentence

    @property
    def source(self) -> str:
        return self.block.source

    @property
    def kind(self) -> LineKind:
        kind = kind_of(self.raw)
        if self.block.kind == "code":
            return kind or "source"
        return kind if kind in ("frame", "inventory") else "prose"

    @property
    def opens_fence(self) -> bool:
        return self.block.fenced and self.start == self.block.offset

    def follows(self, other: "Line") -> bool:
        return self.source == other.source and self.start == other.start + len(other.text) + 1

    def part(self, start: int, end: int) -> "Line":
        return Line(self.text[start:end], self.raw[start:end], self.block, self.start + start, self.number)


def read_lines(blocks: Iterable[Block]) -> list[Line]:
    lines: list[Line] = []
    for block in blocks:
        start = block.offset
        masked = _MARKUP.sub(
            lambda mark: " " * len(mark[0]), _URL.sub(lambda url: "_" * len(url[0]), block.text)
        )
        for text, raw in zip(masked.translate(_LOOKALIKES).split("\n"), block.text.split("\n"), strict=True):
            lines.append(Line(text, raw, block, start, len(lines)))
            start += len(text) + 1
    return lines


def read_sentences(lines: Iterable[Line]) -> Iterator[Line]:
    """Joins wrapped lines, and splits at full stops. A line of output is one sentence."""
    for paragraph in _unwrapped(line for line in lines if line.raw.strip()):
        start = 0
        for stop in _SENTENCE_END.finditer(paragraph.text):
            yield replace(paragraph.part(start, stop.start()), stop=stop["stop"])
            start = stop.end()
        if start < len(paragraph.text):
            yield paragraph.part(start, len(paragraph.text)) if start else paragraph


def line_around(text: str, start: int, end: int, reach: int = 200) -> tuple[str, str]:
    """What stands before and after a span on its line, up to `reach` characters of each."""
    return text[max(0, start - reach) : start].rpartition("\n")[2], text[end : end + reach].partition("\n")[0]


def _unwrapped(lines: Iterable[Line]) -> Iterator[Line]:
    group: list[Line] = []
    for line in lines:
        if group and not _wraps(group[-1], line):
            yield _joined(group)
            group = []
        group.append(line)
    if group:
        yield _joined(group)


def _wraps(line: Line, following: Line) -> bool:
    return (
        len(line.text) >= _WRAPPED_WIDTH
        and following.follows(line)
        and bool(_CONTINUATION.match(following.text))
        and bool(_OPEN_END.search(line.text[-80:].rstrip()))
        and line.text[:12] != following.text[:12]
    )


def _joined(group: list[Line]) -> Line:
    first = group[0]
    if len(group) == 1:
        return first
    text, raw = " ".join(line.text for line in group), " ".join(line.raw for line in group)
    return Line(text, raw, first.block, first.start, first.number)
