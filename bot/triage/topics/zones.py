"""The parts of a report in which a word may be evidence of its topic."""

import re
from dataclasses import dataclass

from bot.extract.document import Document

# Lines that name a component whether or not it is involved.
_INCIDENTAL = ("frame", "banner", "log", "inventory")
_CHECK_NAME = re.compile(
    r"\b(?:performance|openmp)-(?:\*|(?!critical|sensitive|related|regress)[a-z]+(?:-[a-z]+)+|enum-size)"
)
_LINK_OR_PATH = re.compile(
    r"https?://\S+|(?<!\S)[`(]?(?:/[\w.+-]+){2,}|\b(?:drivers|drm)/\S+|\bamdgpu(?:\.ko|_\w+\.[ch]\b"
    r"| (?:kernel )?(?:driver|module))"
)
_DENIED = re.compile(
    r"(?:\b(?:no|not|without|unrelated to|nothing to do with)|n't)(?: (?:a|an|any|use|using|need|involve"
    r"|affect|real))*"
    r" (?:openmp|cuda|hip|performance|slowdown|slower)\b(?: \w+)?"
)
# A line of code without any of these holds no clue.
_CODE_WORDS = re.compile(r"omp|cu|ptx|nvvm|__[gdhs]|amdg|gfx|hip|gpr|plugininterface|threadidx|[vs]_[a-z]")


@dataclass(frozen=True)
class Zones:
    """In lower case."""

    title: str
    prose: str
    code: str
    body: str  # the prose without the replies, which go off topic


def zones_of(document: Document) -> Zones:
    prose, code, body = [], [], []
    for line in document.lines:
        lower, block = line.raw.lower(), line.block
        is_prose = block.kind != "code" and block.source != "title"
        is_code = block.kind in ("code", "quote") and _CODE_WORDS.search(lower.replace("comp", ""))
        if (is_prose or is_code) and line.kind not in _INCIDENTAL:
            prose += [lower] * is_prose
            body += [lower] * (is_prose and block.source == "body")
            code += [lower] * bool(is_code)
    title, told, opening = map(_spoken, (document.title.lower, "\n".join(prose), "\n".join(body)))
    return Zones(title, told, "\n".join(code), opening)


def _spoken(text: str) -> str:
    return _DENIED.sub(" ", _CHECK_NAME.sub(" ", _LINK_OR_PATH.sub(" ", text)))
