"""Normalizes line ends, spaces, HTML entities and HTML wrappers."""

import html
import re

_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("\x1b\\[[0-9;]{0,20}[mK]|[\x00\x1b\u200b\u2060\ufeff\ud800-\udfff]")
# Not every HTML entity: `p = &sum;` and `&copy;` are C. A relay may have escaped one twice.
_ENTITY = re.compile(
    r"&(?:amp;)?(lt|gt|amp|quot|apos|nbsp|[mn]dash|rarr|hellip|plusmn|[lr][sd]quo|#\d{1,6}"
    r"|#[xX][0-9a-fA-F]{1,5}"
    r"|(?<=\d&)times|(?<=\d&amp;)times|times(?=; ?\w)|micro(?=;s));"
)
_TAG = re.compile(r"</?(?i:pre|details|summary|p>)")
_PRE_OPEN = re.compile(r"<pre(?: [^<>\n]{0,200})?>(?:<code(?: [^<>\n]{0,200})?>)?\n?", re.IGNORECASE)
_PRE_CLOSE = re.compile(r"\n?(?:</code>)?</pre>", re.IGNORECASE)
_WRAPPER = re.compile(r"</?(?:details(?: open)?|summary)>|^</?p>$", re.IGNORECASE | re.MULTILINE)


def normalize(text: str) -> str:
    """The text that facts are read from, and that a `Place`'s offsets refer to."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    if not text.replace("\n", "").replace("\t", "").isprintable():
        text = _INVISIBLE.sub("", _SPACE.sub(" ", _LINE_END.sub("\n", text)))
    if "<" in text and _TAG.search(text):
        text = _PRE_CLOSE.sub("\n~~~~\n", _PRE_OPEN.sub("\n~~~~\n", _WRAPPER.sub("\n", text)))
    return text
