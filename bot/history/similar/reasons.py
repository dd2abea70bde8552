"""Saying what two reports have in common."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bot.history.similar.ranking import Ranked
from bot.history.similar.terms import (
    Channel,
    Floats,
    Ids,
    Terms,
    channels_of,
    fact_terms,
    frame_term,
    term_id,
)
from bot.history.similar.words import GENERAL_STEMS, IDENTIFIER, STOP_WORDS, TITLE_TAGS, stem, stems
from bot.model.facts import Crash
from bot.model.report import Report
from bot.triage.reading import Reading

_MAX_REASONS = 3
_MAX_NAMES = 3
_MAX_PROSE = 2000
# A shared hash is mostly the same nightly build; one that is blamed or cited is a fact of its own.
_SHORT_OR_HASH = re.compile(r"..|[0-9a-f]{7,}")
# Each is a cosine.
_SAME_ASSERTION = 0.8
_SIMILAR_STACK = 0.4
_SIMILAR_CODE = 0.4
_SIMILAR_WORDS = 0.4
_SIMILAR_MEANING = 0.7
# In terms. With fewer, as in an empty `main`, to be alike means nothing.
_ENOUGH_CODE = 20
# Commoner words explain nothing: with 3,000 reports, those that are in one of every ten.
_TELLING_RARITY = 0.3


@dataclass(frozen=True)
class Reasons:
    """`weighty` is false when they are only things that unrelated reports share too, such as a target."""

    lines: tuple[str, ...]
    weighty: bool


class Explainer:
    """For one report. Its reasons quote that report, so they are as untrusted as it is."""

    def __init__(self, reading: Reading, rarity: Callable[[Ids], Floats]) -> None:
        frames = [frame_term(name) for name in (reading.facts.crash or Crash()).frames]
        self._named = {**fact_terms(reading), Channel.FRAMES: dict(zip(frames, frames, strict=True))}
        self._words = _telling_words(reading, rarity)
        self._title = _title_stems(reading.document.title.text)

    def explain(self, older: Report, other: Terms, ranked: Ranked, is_best: bool) -> Reasons:
        """The most telling first, for an older report whose terms are `other`."""
        theirs = dict(other.tolist())
        shared = {
            channel: [name for term, name in named.items() if term_id(channel, term) in theirs]
            for channel, named in self._named.items()
        }
        words, likeness = self._shared_words(theirs), ranked.channels
        has_code = np.count_nonzero(channels_of(other["id"]) == Channel.CODE) >= _ENOUGH_CODE
        strong = [
            _naming("same culprit", shared[Channel.CULPRIT]) or _naming("both cite", shared[Channel.COMMIT]),
            _naming("same kernel", shared[Channel.KERNEL][:1]),
            _naming("same application", shared[Channel.APPLICATION]),
            "same failure message" if likeness[Channel.ASSERTION] >= _SAME_ASSERTION else "",
            _naming(
                "similar stack",
                shared[Channel.FRAMES][:1] if likeness[Channel.FRAMES] >= _SIMILAR_STACK else [],
            ),
            "similar code" if likeness[Channel.CODE] >= _SIMILAR_CODE and has_code else "",
        ]
        weak = [
            _naming("both slowdowns in", shared[Channel.SLOWDOWN]),
            _naming("same target", shared[Channel.TARGET]),
            _naming("shared words", words),
            _naming("same pass", shared[Channel.PASS]),
            "similar description" if ranked.meaning >= _SIMILAR_MEANING else "",
        ]
        lines = tuple(line for line in strong + weak if line)[:_MAX_REASONS]
        # Slowdowns are told in general words, so for them the closest in the same area is worth a look.
        is_same_complaint = (
            is_best and shared[Channel.SLOWDOWN] and len(self._title & _title_stems(older.title)) >= 2
        )
        weighty = any(strong) or is_same_complaint or self._is_same_subject(older, words, ranked)
        return Reasons(lines or ("loosely similar text",), bool(weighty))

    def _is_same_subject(self, older: Report, words: Sequence[str], ranked: Ranked) -> bool:
        """Any two reports share a few words in passing. What one is about is in its title."""
        subject = _title_stems(older.title)
        if older.kind == "issue":  # A change is titled for its cause, and a report for its symptom.
            subject &= self._title
        is_retold = ranked.meaning >= _SIMILAR_MEANING or ranked.channels[Channel.WORDS] >= _SIMILAR_WORDS
        return len(words) >= 2 and (is_retold or any(stem(word) in subject for word in words))

    def _shared_words(self, theirs: Mapping[int, float]) -> list[str]:
        """Those that both reports stress come first."""
        found = [
            (weight * theirs[term], word) for term, (word, weight) in self._words.items() if term in theirs
        ]
        return [word for _, word in sorted(found, reverse=True)]


def _telling_words(reading: Reading, rarity: Callable[[Ids], Floats]) -> dict[int, tuple[str, float]]:
    """The uncommon words that the reporter wrote, with weights; not its bracket tags or its hardware."""
    whole_title = reading.document.title.text
    title = TITLE_TAGS.sub("", whole_title)
    given = " ".join((whole_title.removesuffix(title), *reading.facts.targets, *reading.facts.gpus))
    general = GENERAL_STEMS.union(map(stem, IDENTIFIER.findall(given)))
    words = {
        term_id(Channel.WORDS, stem(word)): (word, stress)
        for text, stress in ((reading.document.prose[:_MAX_PROSE], 1), (title, 3))
        for word in IDENTIFIER.findall(text[:_MAX_PROSE])
        if not _SHORT_OR_HASH.fullmatch(word) and word.lower() not in STOP_WORDS and stem(word) not in general
    }
    rarities = rarity(np.array(list(words), np.uint32)).tolist()
    return {
        term: (word, stress * rare)
        for (term, (word, stress)), rare in zip(words.items(), rarities, strict=True)
        if rare >= _TELLING_RARITY
    }


def _title_stems(title: str) -> set[str]:
    return set(stems(TITLE_TAGS.sub("", title[:_MAX_PROSE])))


def _naming(what: str, names: Sequence[str]) -> str:
    return f"{what}: {', '.join(names[:_MAX_NAMES])}" if names else ""
