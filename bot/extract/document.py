"""A report's title, body and replies, parsed once for every extractor."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from bot.extract.blocks import Block, BlockKind, split_blocks
from bot.extract.lines import Line, read_lines, read_sentences
from bot.llvm.line_kinds import kind_of
from bot.model.report import Report
from bot.model.text import normalize

_DIFF = re.compile(r"\s*(?:diff -|index [0-9a-f]+\.\.|--- \S.*\n\+\+\+ |@@ -\d)")
_TOP_FRAMES = 3
_BOILERPLATE = re.compile(
    r"""
      ^\ {0,3}\#{1,6}\ .{0,40}$ | ^\*\*[^*\n]{1,40}\*\*:?$ | ^_No\ response_$     # an issue form's headings
    | ^\ *[-*]\ \[[ xX]\].* | ^[-=_*|\ :]{3,}$
    | !\[[^\[\]\n]{0,200}\] | \(?https?://\S+ | </?(?:img|br|b|a|p|code)\b[^<>\n]{0,300}> | `
    """,
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class Document:
    """`blocks` has the title, then the body, then each reply. `texts` has each source, normalized."""

    blocks: tuple[Block, ...]
    texts: dict[str, str]

    @classmethod
    def of(cls, report: Report) -> Self:
        texts = {"title": normalize(report.title), "body": normalize(report.body)}
        blocks = [Block("prose", texts["title"], "title", 0), *split_blocks(texts["body"], "body")]
        for comment in report.comments:
            source = f"comment:{comment.id}"
            texts[source] = normalize(comment.body)
            # Quotes in replies repeat the thread or the bot's own comment.
            blocks += [block for block in split_blocks(texts[source], source) if block.kind != "quote"]
        return cls(tuple(blocks), texts)

    @property
    def title(self) -> Block:
        return self.blocks[0]

    def of_kind(self, *kinds: BlockKind) -> list[Block]:
        return [block for block in self.blocks if block.kind in kinds]

    @cached_property
    def abridged(self) -> tuple[Block, ...]:
        """The blocks without diffs and deep stack frames, whose names are not the report's subject."""
        blocks = (block for block in self.blocks if block.kind != "code" or not _DIFF.match(block.text))
        return tuple(map(_without_deep_frames, blocks))

    @cached_property
    def lines(self) -> list[Line]:
        return read_lines(self.abridged)

    @cached_property
    def sentences(self) -> list[Line]:
        return list(read_sentences(self.lines))

    def sentence_at(self, block: Block, at: int) -> int:
        """The index of the sentence that holds `block.text[at]`."""
        order = self._order
        place = order[block.source], block.offset + at
        return max(
            0, bisect_right(self.sentences, place, key=lambda line: (order[line.source], line.start)) - 1
        )

    @cached_property
    def _order(self) -> dict[str, int]:
        return {source: position for position, source in enumerate(self.texts)}

    @cached_property
    def prose(self) -> str:
        """The body's sentences on one line, for embedding: no title, code, dumps, links or headings."""
        paragraphs = [block.text for block in self.of_kind("prose") if block.source == "body"]
        return " ".join(_BOILERPLATE.sub("", "\n".join(paragraphs)).split())


def _without_deep_frames(block: Block) -> Block:
    """Blanks all but the top frames of a stack, which are all that the extractors need."""
    if block.kind != "code" or " 0x" not in block.text:
        return block
    lines, depth = [], 0
    for line in block.text.split("\n"):
        depth = depth + 1 if " 0x" in line and kind_of(line) == "frame" else 0
        lines.append(line if depth <= _TOP_FRAMES else " " * len(line))
    return replace(block, text="\n".join(lines).rstrip())
