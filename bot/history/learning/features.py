"""What the learned models see of a report."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from bot.history.similar.terms import TERMS_VERSION, Channel, Terms, channels_of, damped, hashed, terms_of
from bot.history.similar.words import TITLE_TAGS, stems
from bot.model.facts import Crash
from bot.triage.understand import Understanding

# Raise the first part when the features change: a model of another version is not used.
FEATURES_VERSION = f"2.{TERMS_VERSION}"

# Channels of our own, after those of the search.
_TITLE, _EVERYTHING, _STACK, _SOURCES, _FACTS, _TAGS, _SPELLING, _FLAGS, _FOLDERS = range(32, 41)
# Each channel is scaled to this length, so that a long dump cannot drown the title.
CHANNEL_LENGTHS = {
    Channel.WORDS: 1.0,
    Channel.CODE: 0.5,
    Channel.FRAMES: 0.5,
    _TITLE: 0.7,
    _EVERYTHING: 1.0,
    _STACK: 0.5,
    _SOURCES: 0.4,
    _FACTS: 0.6,
    _TAGS: 0.8,
    _SPELLING: 0.5,
    _FLAGS: 0.3,
    _FOLDERS: 0.6,
}

_MAX_TITLE = 300
_MAX_BODY = 16_000
_WORD = re.compile(r"[a-z0-9+]+")
_ADDRESS = re.compile(r"0x[0-9a-fA-F]+")
_SOURCE_FILE = re.compile(r"/(?:lib|include|tools)/((?:[\w-]{1,40}/){1,6}\w{1,60})\.(?:cpp|h|inc)\b")
# Signal handlers, casts and containers are in every stack.
_SHARED_CODE = re.compile(r"(?:Support|ADT)/")
_MAX_SOURCE_FILES = 6
_FLAG = re.compile(r"-(?<![\w-]-)-?[a-zA-Z][\w=+-]{1,80}")
_TOOL = re.compile(r"[ /`\n](clang(?:d|-[a-z]+|\+\+)?|opt|llc|mlir-[a-z]+|flang|lldb?)[- ]")


@dataclass(frozen=True)
class Features:
    terms: Terms
    # The labels whose name is there, as "RISC-V" for backend:RISC-V. It helps most with rare labels.
    named_in_title: frozenset[str]
    named_in_body: frozenset[str]


def features_of(understood: Understanding, labels: Collection[str]) -> Features:
    title = understood.document.title.text[:_MAX_TITLE]
    body = _ADDRESS.sub("", understood.document.texts["body"][:_MAX_BODY])
    text, frames = f"{title}\n{body}", (understood.facts.crash or Crash()).frames
    tags = TITLE_TAGS.match(title)
    own = {
        _TITLE: damped(stems(title)),
        _EVERYTHING: damped(stems(text)),
        _STACK: {
            word: 1 / (1 + depth / 3) for depth, name in [*enumerate(frames)][::-1] for word in stems(name)
        },
        _SOURCES: _present(word for path in _SOURCE_FILE.findall(text)[:3] for word in stems(path)),
        _FACTS: _present([*_facts(understood), *(f"tool {tool}" for tool in _TOOL.findall(text))]),
        _TAGS: _present(stems(tags[0] if tags else title.partition(" ")[0])),
        _SPELLING: _present(piece for word in _WORD.findall(title.lower()) for piece in _pieces(f" {word} ")),
        _FLAGS: _present(word for flag in _FLAG.findall(text) for word in (flag, *stems(flag))),
        _FOLDERS: _folders(text),
    }
    searched = terms_of(understood)
    terms = np.concatenate([searched[channels_of(searched["id"]) <= Channel.FRAMES], hashed(own.items())])
    return Features(terms, _named(labels, title), _named(labels, body))


def _facts(understood: Understanding) -> list[str]:
    facts = understood.facts
    return [
        f"symptom {facts.symptom}",
        *(f"pass {word}" for word in stems((facts.crash or Crash()).pass_name or "")),
        *(f"architecture {triple.partition('-')[0]}" for triple in facts.triples),
        *(f"language {source.language}" for source in facts.reproducer.sources),
        *(f"topic {topic.name}" for topic in understood.topics),
    ]


def _folders(text: str) -> dict[str, float]:
    """Where the named files live, which tells `clang/CodeGen` from `llvm/CodeGen`. The first counts most."""
    paths = dict.fromkeys(
        (text[max(found.start() - 20, 0) : found.start()].rpartition("/")[2], *found[1].split("/"))
        for found in _SOURCE_FILE.finditer(text)
        if not _SHARED_CODE.search(found[1])
    )
    weights: dict[str, float] = {}
    for place, parts in enumerate(list(paths)[:_MAX_SOURCE_FILES]):
        for length in range(1, len(parts) + 1):
            weights.setdefault("/".join(parts[:length]), 1 / (1 + place / 2))
    return weights


def _present(terms: Iterable[str]) -> dict[str, float]:
    return dict.fromkeys(terms, 1)


def _pieces(word: str) -> list[str]:
    return [word[start : start + 4] for start in range(len(word) - 3)]


def _named(labels: Collection[str], text: str) -> frozenset[str]:
    words = _WORD.findall(text.lower())
    phrases = {*words, *map("".join, pairwise(words))}
    return frozenset(label for label in labels if _bare_name(label) in phrases)


@cache
def _bare_name(label: str) -> str:
    return "".join(_WORD.findall(label.rpartition(":")[2].lower()))
