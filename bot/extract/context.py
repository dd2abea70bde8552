"""The sentence around a mention of a commit, pull request or version, reduced to plain words."""

import re
from dataclasses import dataclass

from bot.extract.blocks import Block

REFERENCE = "§"  # stands for any other link, hash or issue number in the sentence
_REACH = 280
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bi\. e)[.!?][*_)\"]{0,3}(?=\s)|\n")
_OTHER_REFERENCE = re.compile(
    r"\[[^\[\]]{0,200}\]\(http[^\s)]*\)|https?:?//\S*[^\s.,;:)]|#\d{3,}|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b"
)
_QUOTATION = re.compile(r'"[^"]{12,}"|“[^”]{12,}”|`[^` ]{0,80}(?: [^` ]{1,80}){2,}`')
_TOKEN = re.compile(r"->|=>|\.\.+|\w(?:[\w+']|[./-](?=\w))*|[§:,;()|→⇒✅❌✓✔✗<>=\[]")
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
    stops = [stop.end() for stop in _SENTENCE_END.finditer(text, reach, start) if _ends(block, stop)]
    first = stops[-1] if stops else reach
    following = (stop for stop in _SENTENCE_END.finditer(text, end, end + _REACH) if _ends(block, stop))
    last = next((stop.start() for stop in following), end + _REACH)
    earlier = next((stop for stop in reversed(stops) if text[stop:first].strip()), reach)
    lead = text[earlier:first] if text[earlier:first].strip() else block.lead
    return Context(
        plain_words(text[first:start]),
        plain_words(text[end:last]),
        plain_words(lead),
        text[last : last + 1] == "?",
    )


def plain_words(text: str) -> str:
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
