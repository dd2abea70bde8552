"""Cutting texts and searches into words, so that both databases find the same reports."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bot.model.references import Reference, parse_reference

MOST_TERMS = 8
# PostgreSQL indexes at most 1 MB of a text, and 2 KB of a word.
_MOST_BYTES, _LONGEST_WORD = 500_000, 100
# A shorter prefix would match thousands of words.
_SHORTEST_PREFIX = 3

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z])[A-Z]|(?<=[A-Z0-9])[A-Z](?=[a-z])")
_NUMBERED = re.compile(r"(?:#|pull/|issues/|PR ?)([0-9]{1,18})")
_TERM = re.compile(r"""["“„]([^"“”]*)["”“]?|(\bpr\s*#?[0-9]+\b|\S+)""", re.IGNORECASE)


@dataclass(frozen=True)
class SearchTerm:
    """A text matches with all `words`, a word that begins with `prefix`, and `phrase`; or with an alias."""

    words: tuple[str, ...] = ()
    prefix: str | None = None
    phrase: str | None = None
    aliases: tuple[str, ...] = ()
    reference: Reference | None = None  # the commit, pull request or report that it may name


def searchable(texts: Iterable[str]) -> str:
    """The words in order, then the later parts of each CamelCase name, then each "#123" as one word."""
    text = "\n".join(texts)[:_MOST_BYTES]
    words = _words(text)
    humped = (word for word in dict.fromkeys(words) if not word.islower() and not word.isdigit())
    parts = [word[hump.start() :] for word in humped for hump in _HUMP.finditer(word)]
    numbers = [_numbered(number) for number in dict.fromkeys(_NUMBERED.findall(text))]
    whole = " ".join([*words, *parts, *numbers]).lower()
    return f" {whole.encode()[:_MOST_BYTES].decode(errors='ignore')} "


def parse_search(search: str) -> list[SearchTerm]:
    """Ignores bare punctuation. `slp-vectorizer` is a two-word phrase whose last word is a prefix."""
    terms = []
    for quoted, bare in _TERM.findall(search):
        words = tuple(word.lower() for word in _words(quoted or bare))
        reference = parse_reference(quoted or bare)
        if reference and reference.pull is not None:
            terms.append(SearchTerm((_numbered(reference.pull),), reference=reference))
        elif reference:
            terms.append(
                SearchTerm(prefix=reference, aliases=(*reference.shorter_spellings,), reference=reference)
            )
        elif words and quoted:
            terms.append(SearchTerm(words, phrase=f" {' '.join(words)} " if words[1:] else None))
        elif words:
            terms.append(_open_ended(words))
    return terms[:MOST_TERMS]


def _open_ended(words: tuple[str, ...]) -> SearchTerm:
    *whole, last = words
    prefix = last if len(last) >= _SHORTEST_PREFIX else None
    if whole:
        return SearchTerm(tuple(whole), prefix, f" {' '.join(words)}")
    return SearchTerm(() if prefix else words, prefix, reference=parse_reference(f"#{last}"))


def _words(text: str) -> list[str]:
    return [word[:_LONGEST_WORD] for word in _WORD.findall(text)]


def _numbered(number: str | int) -> str:
    """The indexed word for "#123", which must differ from the plain number 123."""
    return f"0no{int(number)}"
