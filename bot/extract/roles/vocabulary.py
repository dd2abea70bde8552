"""Text as words with senses. The senses are in `vocabulary.txt`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

REFERENCE = "§"  # stands for any other commit or pull request
_LONGEST_PHRASE = 4
_CONTRACTION = re.compile(r"(?:\bca|\bwo)?n't|(?<=can)not\b|(?<=\bdoes)nt\b|(?<=\bdo)nt\b")
_TOKEN = re.compile(
    r"[-=]>|\.\.+|e\.g\.|\d+(?:\.[\dx]+)+|[^\W\d_]+|\d+|(?<!\S)-+(?!\S)|[§:,;()|→—✅❌✓✔✗=\[\]&%]|(?<![a-z])/"
)
_RELEASE = re.compile(r"[12]\d|\d\d?\.[\d.x]+")


class Word(NamedTuple):
    text: str
    senses: frozenset[str] = frozenset()

    def means(self, *senses: str) -> bool:
        return not self.senses.isdisjoint(senses)


Words = tuple[Word, ...]


def has(words: Sequence[Word], *senses: str) -> bool:
    return any(word.means(*senses) for word in words)


def says(words: Sequence[Word], *texts: str) -> bool:
    return any(word.text in texts for word in words)


def words_of(text: str) -> Words:
    tokens = _TOKEN.findall(_CONTRACTION.sub(" not", text.lower().replace("’", "'")))
    tokens = [{"-": "—", ".": ".."}.get(token[0], token) if token != "->" else token for token in tokens]
    phrases, words, at = _phrases(), [], 0
    while at < len(tokens):
        candidates = (" ".join(tokens[at:end]) for end in range(at + _LONGEST_PHRASE, at, -1))
        phrase = next((candidate for candidate in candidates if candidate in phrases), tokens[at])
        is_release = _RELEASE.fullmatch(phrase)
        words.append(
            Word(phrase, frozenset({"compiler", "number"} if is_release else phrases.get(phrase, ())))
        )
        at += phrase.count(" ") + 1
    return tuple(words)


@cache
def _phrases() -> dict[str, set[str]]:
    phrases: defaultdict[str, set[str]] = defaultdict(set, {REFERENCE: {"reference", "compiler"}})
    text = re.sub(r"(?m)^#.*", "", Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))
    for sense, entries in re.findall(r"(?m)^(\w+): (.*(?:\n .*)*)", text):
        for entry in entries.split(","):
            for parts in product(*map(_forms, entry.replace("COMMA", ",").split())):
                phrases[" ".join(parts)].add(sense)
    for phrase, senses in phrases.items():  # "first bad" labels a figure as "bad" does
        senses.update(*(phrases.get(part, set()) & {"earlier", "later"} for part in phrase.split()))
    return dict(phrases)


def _forms(word: str) -> list[str]:
    if not word.endswith("+"):
        return [word]
    whole, stem = word[:-1], word[:-1].removesuffix("e")
    return [
        whole,
        f"{whole}s",
        *(root + end for root in (stem, stem + stem[-1]) for end in ("es", "ed", "ing")),
    ]
