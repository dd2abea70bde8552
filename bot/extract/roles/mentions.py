"""A commit, pull request, release or figure, with the words of the sentence that it stands in."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from bot.extract.blocks import Block
from bot.extract.document import Document
from bot.extract.lines import Line
from bot.extract.roles.clauses import Clause, clauses_around
from bot.extract.roles.vocabulary import REFERENCE, Words, words_of

MentionKind = Literal["change", "release", "figure"]

_HERE = "¤"
_REACH = 320
_LEAD_REACH = 8  # sentences
_QUOTATION = re.compile(r'"[^"]{12,}"|“[^”]{12,}”|~~.+?~~')
_CHANGE = r"https?:?//\S*(?:/commit|/pull|/rG|reviews\.llvm)[^\s)>]*"
_OTHER_CHANGE = re.compile(
    rf"\[[^\[\]]{{0,200}}\]\({_CHANGE}\)|{_CHANGE}|#\d{{3,}}|\bD\d{{5,6}}\b|\b(?=[a-f]*\d)[0-9a-f]{{7,40}}\b",
    re.IGNORECASE,
)
# Code, links, flags, paths and handles hold words that are not the writer's.
_NOT_WORDS = re.compile(
    r"`[^` ¤]*(?: [^` ¤]+){2,}`|\(?https?:?//[^\s)¤]*\)?|(?<![\w¤])--?[A-Za-z][\w=,+-]*|@\w+"
    r"|[\w.-]*(?:/[\w.+-]+){2,}|\w+(?:::|_)[\w:]+"
)
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,2}[.)]) ")
_TAGGED_SUBJECT = re.compile(r"[\s`:\]]*\[[\w+ /-]{1,30}\](?!\()")
_PLAIN_SUBJECT = re.compile(r"`? +(?:- )?(?:\(.{1,40}\) )?[A-Z][a-z]+ \w+ \w")


@dataclass(frozen=True)
class Mention:
    kind: MentionKind
    before: Words
    after: Words
    lead: Words = ()  # the sentence that comes before, which may introduce it
    sequel: Words = ()  # the sentence that comes after
    is_introduced: bool = False  # `lead` ends with a colon, or with no stop at all
    is_question: bool = False
    is_quoted: bool = False  # within quotation marks, or struck out
    is_output: bool = False
    is_in_reply: bool = False

    @property
    def words(self) -> Words:
        return (*self.before, *self.after)

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        """The clauses that hold it, narrowest first."""
        return tuple(clauses_around(self.before, self.after))


def mention_at(document: Document, block: Block, start: int, end: int, kind: MentionKind) -> Mention:
    """The mention that `block.text[start:end]` makes."""
    sentences, index = document.sentences, document.sentence_at(block, start)
    last = document.sentence_at(block, max(start, end - 1))
    sentence, ending = sentences[index], sentences[last]
    before = sentence.raw[: max(0, block.offset + start - sentence.start)][-_REACH:]
    after = ending.raw[block.offset + end - ending.start :][:_REACH]
    is_listed = bool(_LIST_ITEM.match(before))
    before = _LIST_ITEM.sub("", before, count=1) if is_listed else before
    opens_line = not before.strip(" `*|")
    if kind == "change" and (_TAGGED_SUBJECT.match(after) or (opens_line and _PLAIN_SUBJECT.match(after))):
        after = ""  # A commit's subject is its author's words.
    text = f"{before.replace(_HERE, ' ')}{_HERE}{after}"
    is_quoted = any(_HERE in quotation for quotation in _QUOTATION.findall(text))
    before, _, after = _plain(text).partition(_HERE)
    lead = _lead(sentences[max(0, index - _LEAD_REACH) : index], sentence, is_listed)
    following = (line for line in sentences[last + 1 : last + 3] if not _TAGGED_SUBJECT.match(line.raw))
    sequel = [line for line in following if line.source == sentence.source]
    return Mention(
        kind,
        words_of(before),
        words_of(after),
        lead=words_of(_plain(lead.raw[-_REACH:])) if lead else (),
        sequel=words_of(_plain(sequel[0].raw[:_REACH])) if sequel and sequel[0].block.kind != "code" else (),
        is_introduced=bool(lead and not lead.stop and not lead.raw.rstrip().endswith((".", "!"))),
        is_question=ending.stop == "?",
        is_quoted=is_quoted and block.kind != "code",
        is_output=block.kind == "code",
        is_in_reply=block.source.startswith("comment"),
    )


def _plain(text: str) -> str:
    text = _QUOTATION.sub(lambda quotation: quotation[0] if _HERE in quotation[0] else " ", text)
    return _NOT_WORDS.sub(" ", _OTHER_CHANGE.sub(f" {REFERENCE} ", text))


def _lead(earlier: list[Line], sentence: Line, is_listed: bool) -> Line | None:
    """Passes over output, a commit's subject, and the earlier items of a list."""
    for line in reversed(earlier):
        if line.source != sentence.source:
            break
        is_output = line.block.kind == "code" and not line.raw.rstrip().endswith(":")
        if is_output and line.block is not sentence.block:
            break
        is_sibling = is_listed and _LIST_ITEM.match(line.raw) and not line.raw.rstrip().endswith(":")
        if not (is_output or is_sibling or _TAGGED_SUBJECT.match(line.raw)):
            return line
    return None
