"""The sentence around a mention of a commit, pull request or version, reduced to plain words."""

import re
from dataclasses import dataclass
from itertools import pairwise

from bot.extract.blocks import Block

REFERENCE = "§"  # stands for any other link, hash or issue number in the sentence
_REACH = 280
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!^\d)[.!?][*_)\"]{0,3}(?=\s)|\n", re.MULTILINE)
_OTHER_REFERENCE = re.compile(
    r"\[[^\[\]]{0,200}\]\(http[^\s)]*\)|<http[^\s<>]*>|https?:?//\S*[^\s.,;:)]|#\d{3,}"
    r"|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b"
)
_QUOTATION = re.compile(r'"[^"]{12,}"|“[^”]{12,}”|`[^` ]{0,80}(?: [^` ]{1,80}){2,}`')
_TOKEN = re.compile(r"->|=>|\.\.+|\w(?:[\w+']|[./-](?=\w))*|[§:,;()|→⇒✅❌✓✔✗<>=\[]")
_LIST_ITEM = re.compile(r" *(?:[-*+]|\d{1,2}[.)]) ")
_SUBJECT = re.compile(r" *\[[\w+ /-]{1,30}\](?!\()")
_WRAPPED_LINE = 50


@dataclass(frozen=True)
class Context:
    """Lower-case words and punctuation, one space apart."""

    before: str
    after: str
    lead: str  # the sentence before this one, which may introduce it
    question: bool = False


def context_of(block: Block, start: int, end: int) -> Context:
    text, reach = block.text, max(0, start - 2 * _REACH)
    stops = [
        reach,
        *(stop.end() for stop in _SENTENCE_END.finditer(text, reach, start) if _ends(block, stop)),
    ]
    following = (stop for stop in _SENTENCE_END.finditer(text, end, end + _REACH) if _ends(block, stop))
    last = next((stop.start() for stop in following), end + _REACH)
    before = text[stops[-1] : start]
    earlier = [block.lead, *(text[first:stop] for first, stop in pairwise(stops))]
    return Context(
        before=_plain_words(before[-_REACH:]),
        after=_plain_words(text[end:last]),
        lead=_plain_words(_introduction(earlier, listed=bool(_LIST_ITEM.match(before)))[-_REACH:]),
        question=text[last : last + 1] == "?",
    )


def _introduction(earlier: list[str], *, listed: bool) -> str:
    """The sentence before, passing over a commit's subject line and the earlier items of a list."""
    for sentence in reversed(earlier):
        if sentence.strip() and not _SUBJECT.match(sentence) and not (listed and _LIST_ITEM.match(sentence)):
            return sentence
    return ""


def _plain_words(text: str) -> str:
    text = _OTHER_REFERENCE.sub(f" {REFERENCE} ", text.lower().replace("’", "'"))
    return " ".join(_TOKEN.findall(_QUOTATION.sub(" ", text)))


def _ends(block: Block, stop: re.Match[str]) -> bool:
    """False for the line break of a hard-wrapped sentence."""
    if stop[0] != "\n" or block.kind == "table":
        return True
    text, at = block.text, stop.start()
    if block.kind == "code" or at < _WRAPPED_LINE or "\n" in text[at - _WRAPPED_LINE : at]:
        return True
    following = text[at + 1 : at + 25]
    return not (following[:1].islower() or following[:1] in "`(") or ":" in following


def line_around(text: str, start: int, end: int, reach: int = 200) -> tuple[str, str]:
    """What stands before and after a span on its line, up to `reach` characters of each."""
    return text[max(0, start - reach) : start].rpartition("\n")[2], text[end : end + reach].partition("\n")[0]
