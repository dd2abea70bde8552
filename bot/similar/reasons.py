"""Saying what two reports have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from bot.reading import Reading
from bot.similar.ranking import Ranked
from bot.similar.segment import Floats
from bot.similar.terms import Channel, Ids, Terms, fact_terms, frame_term, term_id
from bot.similar.words import IDENTIFIER, STOP_WORDS, TITLE_TAGS, stem

_MAX_REASONS = 3
_MAX_NAMES = 3
_SAME_ASSERTION = 0.8
_SIMILAR_STACK = 0.4
_SIMILAR_CODE = 0.4
_SIMILAR_MEANING = 0.7
# Words that are in about one report in ten, or more, explain nothing.
_TELLING_RARITY = 0.3


@dataclass(frozen=True)
class Reasons:
    """`weighty` is false when they are things that unrelated reports share too, such as a target."""

    lines: tuple[str, ...]
    weighty: bool


def explain(reading: Reading, other: Terms, ranked: Ranked, rarity: Callable[[Ids], Floats]) -> Reasons:
    """The most telling first. They quote the report, so they are as untrusted as it is."""
    theirs = set(other["id"].tolist())

    def shared(channel: Channel, shown: dict[str, str]) -> list[str]:
        return [name for term, name in shown.items() if term_id(channel, term) in theirs]

    facts = {channel: shared(channel, shown) for channel, shown in fact_terms(reading.facts).items()}
    crash = reading.facts.crash
    frames = shared(
        Channel.FRAMES, {frame_term(name): frame_term(name) for name in crash.frames} if crash else {}
    )
    words = _rarest(shared(Channel.WORDS, _own_words(reading)), rarity)
    strong = [
        _naming("same culprit", facts[Channel.CULPRIT]) or _naming("both cite", facts[Channel.COMMIT]),
        _naming("same kernel", facts[Channel.KERNEL][:1]),
        _naming("same application", facts[Channel.APPLICATION]),
        "same failure message" if ranked.channels[Channel.ASSERTION] >= _SAME_ASSERTION else "",
        _naming("similar stack", frames[:1]) if ranked.channels[Channel.FRAMES] >= _SIMILAR_STACK else "",
        "similar code" if ranked.channels[Channel.CODE] >= _SIMILAR_CODE else "",
    ]
    weak = [
        _naming("same target", facts[Channel.TARGET]),
        _naming("shared words", words),
        _naming("same pass", facts[Channel.PASS]),
        "similar description" if ranked.meaning >= _SIMILAR_MEANING else "",
    ]
    lines = tuple(line for line in strong + weak if line)[:_MAX_REASONS]
    return Reasons(lines or ("loosely similar text",), weighty=any(strong) or len(words) >= 2)


def _own_words(reading: Reading) -> dict[str, str]:
    """What the reporter wrote, by stem, without the words of the title's bracket tags."""
    title = reading.document.title.text
    untagged = TITLE_TAGS.sub("", title)
    tags = {stem(word) for word in IDENTIFIER.findall(title.removesuffix(untagged))}
    words = IDENTIFIER.findall(f"{untagged} {reading.document.prose[:2000]}")
    shown = {stem(word): word for word in reversed(words) if len(word) > 2 and word.lower() not in STOP_WORDS}
    return {term: word for term, word in shown.items() if term not in tags}


def _rarest(words: list[str], rarity: Callable[[Ids], Floats]) -> list[str]:
    rarities = rarity(np.array([term_id(Channel.WORDS, stem(word)) for word in words], np.uint32))
    return [
        words[place] for place in np.argsort(-rarities, kind="stable") if rarities[place] >= _TELLING_RARITY
    ]


def _naming(what: str, names: Iterable[str]) -> str:
    listed = ", ".join(list(names)[:_MAX_NAMES])
    return listed and f"{what}: {listed}"
