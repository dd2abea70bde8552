"""A report's title, body and replies, parsed once for every extractor."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from bot.extract.blocks import Block, BlockKind, split_blocks
from bot.model.facts import Place
from bot.model.normal_form import normalize
from bot.model.report import Report

__all__ = ["Block", "BlockKind", "Document", "normalize"]

_DIFF = re.compile(r"\s*(?:diff -|index [0-9a-f]+\.\.|--- \S.*\n\+\+\+ |@@ -\d)")
_FRAME = r"\n {0,8}(?:#\d{1,3}|\d{1,3} {1,4}\S{1,100}) {1,60}0x.*"
_FRAMES = re.compile(rf"(?P<top>{_FRAME}{_FRAME}{_FRAME})(?:{_FRAME})++")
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
            # What a reply quotes is either in the thread already or the bot's own comment.
            blocks += [block for block in split_blocks(texts[source], source) if block.kind != "quote"]
        return cls(tuple(blocks), texts)

    @property
    def title(self) -> Block:
        return self.blocks[0]

    def of_kind(self, *kinds: BlockKind) -> list[Block]:
        return [block for block in self.blocks if block.kind in kinds]

    def place(self, block: Block, start: int, end: int, fact: str, value: str) -> Place:
        """The place of `block.text[start:end]`."""
        return Place(
            fact=fact, value=value, source=block.source, start=block.offset + start, end=block.offset + end
        )

    @cached_property
    def abridged(self) -> tuple[Block, ...]:
        """Without patches, whose hashes and kernels are not the report's, or deep stack frames."""
        blocks = (block for block in self.blocks if block.kind != "code" or not _DIFF.match(block.text))
        return tuple(map(_without_deep_frames, blocks))

    @cached_property
    def prose(self) -> str:
        """The body's sentences on one line, for embedding: no title, code, dumps, links or headings."""
        paragraphs = [block.text for block in self.of_kind("prose") if block.source == "body"]
        return " ".join(_BOILERPLATE.sub("", "\n".join(paragraphs)).split())


def _without_deep_frames(block: Block) -> Block:
    """Frames are most of a crash report's text, and past the first few they tell only of the crash."""
    if block.kind != "code" or " 0x" not in block.text:
        return block
    text = _FRAMES.sub(lambda run: f"{run['top']}\n".ljust(len(run[0])), block.text)
    return replace(block, text=text.rstrip())
