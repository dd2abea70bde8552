"""The clauses of a sentence, and whether one says that a build works or fails."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, takewhile

from bot.extract.roles.vocabulary import Word, Words, has, says
from bot.model.facts import Side

BREAKS = ("joint", "contrast")
# Words that stand between a cue and what it is said of, as in "caused by the upstream commit: …".
PADDING = ("filler", "change", "reference", "doubt")
_NEGATION_REACH = 6
# A penalty for each kind of cue, in words of distance, so that a weak cue must be nearer to win.
_WEAKNESS = {
    "gone": 0,
    "cure": 0,
    "fine": 4,
    "fault": 4,
    "ability": 8,
    "done": 30,
    "sign": 40,
    "old": 40,
    "new": 60,
}


@dataclass(frozen=True)
class Clause:
    """The words around a mention up to the nearest break, and what the sentence has beyond them."""

    head: Words
    tail: Words
    earlier: Words
    later: Words

    @cached_property
    def words(self) -> Words:
        return (*self.head, *self.tail)

    @cached_property
    def governors(self) -> Words:
        """The head without its padding, nearest word first."""
        return tuple(dropwhile(is_padding, reversed(self.head)))

    @cached_property
    def auxiliaries(self) -> Words:
        """The words of the tail that come before its verb, as in "X does not seem to …"."""
        return tuple(takewhile(is_auxiliary, self.tail))

    @cached_property
    def predicate(self) -> Words:
        return self.tail[len(self.auxiliaries) :]

    def is_governed_by(self, *senses: str) -> bool:
        return has(self.governors[:1], *senses)


def is_padding(word: Word) -> bool:
    return word.means(*PADDING)


def is_auxiliary(word: Word) -> bool:
    return word.means(*PADDING, "auxiliary", "copula", "not", "partly", "wholly")


def opposite(side: Side) -> Side:
    return "bad" if side == "good" else "good"


def clauses_around(before: Words, after: Words) -> Iterator[Clause]:
    """The clauses around a mention, narrowest first: inside its brackets, then across lists and asides."""
    while True:
        (before, outer_before), (after, outer_after) = _bracketed(before, -1), _bracketed(after, 1)
        yield _clause(before, after)
        yield from _as_listed(before, after)
        if outer_before is None:
            return
        before, after = (*outer_before, *before), (*after, *(outer_after or ()))


def _bracketed(words: Words, step: int) -> tuple[Words, Words | None]:
    """The words up to the bracket that encloses the mention, without other asides; and those beyond it."""
    ordered, kept, depth = words[::step], list[Word](), 0
    opens, closes = ("(", ")")[::step]
    for index, word in enumerate(ordered):
        if word.text == closes and not depth:
            return tuple(kept)[::step], ordered[index + 1 :][::step]
        if not depth and word.text != opens:
            kept.append(word)
        depth += (word.text == opens) - (word.text == closes)
    return tuple(kept)[::step], None


def _as_listed(before: Words, after: Words) -> Iterator[Clause]:
    """Across the other items of "X, Y and Z", and the commas of "its parent, X, is fine"."""
    own = _clause(before, after)
    wider_before = tuple(dropwhile(_is_listing, before[::-1]))[::-1]
    wider_after = tuple(dropwhile(_is_listing, after))
    items_before, items_after = before[len(wider_before) :], after[: len(after) - len(wider_after)]
    is_an_item = has(items_before, "compiler") or (own.head and all(map(is_padding, own.head)))
    while is_an_item and wider_before and (_is_listing(wider_before[-1]) or is_padding(wider_before[-1])):
        wider_before = wider_before[:-1]
    opens_a_clause = has(own.tail[:1], "auxiliary", "copula", "not") or (
        own.tail and (not is_an_item or says(before[-1:], ","))
    )
    has_a_verb = has(wider_after[:1], "auxiliary", "copula", "fine", "fault", "cause", "cure", "effect")
    goes_on = says(items_after, "which") or (
        not own.governors and (has_a_verb or has(items_after, "compiler"))
    )
    if is_an_item and not opens_a_clause:
        yield _clause(wider_before, after)
    if goes_on:
        yield _clause(before, wider_after)
    if not opens_a_clause:
        yield _clause(wider_before, wider_after if goes_on else after)


def _is_listing(word: Word) -> bool:
    return word.means("compiler") or word.text in (",", "and", "or", "/", "&", "—", "which", "as well as")


def _clause(before: Words, after: Words) -> Clause:
    head = tuple(takewhile(lambda word: not word.means(*BREAKS), before[::-1]))[::-1]
    tail = tuple(takewhile(lambda word: not word.means(*BREAKS), after))
    return Clause(head, tail, before[: len(before) - len(head)], after[len(tail) :])


def split_clauses(words: Sequence[Word]) -> list[tuple[bool, Words]]:
    """Each clause, and whether a word such as "but" comes anywhere before it."""
    clauses: list[tuple[bool, Words]] = [(False, ())]
    for word in words:
        contrasted, clause = clauses[-1]
        if word.means(*BREAKS):
            clauses.append((contrasted or word.means("contrast"), ()))
        else:
            clauses[-1] = contrasted, (*clause, word)
    return [pair for pair in clauses if pair[1]]


def verdict(head: Words, tail: Words = (), *, weakest: int = 60) -> Side | None:
    """ "good" or "bad", from the cue word nearest to the mention between head and tail, after negation."""
    words, cues = (*head, *tail), []
    is_subject = not has(tuple(dropwhile(is_padding, head[::-1]))[:1], "place", "since", "before", "than")
    for index, word in enumerate(words):
        reach = words[max(0, index - _NEGATION_REACH) : index]
        # In "did not fix the crash", what is denied is the fix.
        is_denied = has(tuple(takewhile(lambda one: not one.means("cure"), reach[::-1])), "not", "deny")
        distance = index - len(head) if index >= len(head) else len(head) - index + 3 * is_subject
        for sense in word.senses & _WEAKNESS.keys():
            # "Compiling" says nothing, unlike "does not compile" and "is able to compile".
            is_asserted = (is_denied or says(reach[-2:], "able to", "can")) and not has(
                reach, "fine", "fault"
            )
            # "A fix" is not yet a cure, and "avoids the hang in X" is not said of X.
            says_nothing = (
                (sense == "ability" and not is_asserted)
                or (sense == "cure" and not word.text.endswith(("ed", "s")))
                or (sense in ("cure", "gone") and has(head[index + 1 :], "fault", "sign"))
                or (sense == "fine" and says(reach[-2:], "should", "ought", "must"))
            )
            if _WEAKNESS[sense] <= weakest and not says_nothing:
                is_reversed = is_denied and sense not in ("old", "new")
                cues.append((distance + _WEAKNESS[sense], (sense in ("fault", "sign", "new")) == is_reversed))
    return None if not cues else "good" if min(cues)[1] else "bad"


def first_verdict(words: Words) -> Side | None:
    return next(filter(None, (verdict((), clause) for _, clause in split_clauses(words))), None)
