"""Roles that follow from the word which governs a mention: "since X", "than X", "reverting X"."""

from itertools import pairwise, takewhile

from bot.extract.roles.clauses import BREAKS, Clause, first_verdict, is_padding, verdict
from bot.extract.roles.confidence import CITED, CLEARED, GUESSED, IMPLIED, ORDERED, STATED, WORDED, Claim
from bot.extract.roles.mentions import Mention
from bot.extract.roles.vocabulary import Words, has, says
from bot.model.facts import Side


def in_range(mention: Mention, _: Clause) -> Claim | None:
    """The two ends of "between X and Y", "from X to Y", "X..Y" and "after X but before Y"."""
    before, after = (
        [word.text for word in words if word.means("reference") or not is_padding(word)]
        for words in (mention.before, mention.after)
    )
    words, at = [*before[-9:], "§", *after[:8]], len(before[-9:])
    for first, last in pairwise(index for index, text in enumerate(words) if text == "§"):
        opener, gap = set(words[max(0, first - 3) : first]), set(words[first + 1 : last])
        is_range = (
            (gap & {"..", "->", "=>", "→"} and last - first <= 3)
            or ("between" in opener and "and" in gap)
            or ("from" in opener and "to" in gap and "," not in gap)
            or (opener & {"after", "since"} and gap & {"before", "than", "until"} and gap & {"and", "but"})
        )
        if is_range and at in (first, last) and mention.kind == "change":
            return Claim("good" if at == first else "bad", ORDERED)
    return None


def in_pair(mention: Mention, _: Clause) -> Claim | None:
    """The two captions of "before the patch (X): …" and "with the patch (Y): …"."""
    if mention.kind != "change" or not says(mention.before[-2:], "("):
        return None
    before, own = mention.before, _caption(mention.before[-8:])
    earlier = before[: -len(own)] if has(before, "reference") else mention.lead
    later = mention.after if has(mention.after, "reference") else mention.sequel
    if _is_unpatched(own) and has(later, "reference") and _is_patched(later):
        return Claim("good", WORDED)
    is_second = has(earlier, "reference") and _is_unpatched(earlier) and _is_patched(own)
    is_named = says((*earlier, *own), "patch", "change", "patched") and not has(mention.after, "fine", "gone")
    return Claim("culprit", IMPLIED) if is_second and is_named else None


def _caption(words: Words) -> Words:
    return tuple(takewhile(lambda word: not word.means(*BREAKS, "reference"), words[::-1]))[::-1]


def _is_unpatched(words: Words) -> bool:
    return has(words, "before") or says(words, "without", "unpatched", "original", "baseline")


def _is_patched(words: Words) -> bool:
    return has(words, "since") or says(words, "with", "patched")


def gone_back_to(_: Mention, clause: Clause) -> Claim | None:
    if not clause.is_governed_by("back") or has(clause.head, "bisect"):
        return None
    return Claim(
        verdict(clause.governors[:0:-1], weakest=40) or "good", WORDED
    )  # "It crashes going back to X"


def reverted(mention: Mention, clause: Clause) -> Claim | None:
    is_reverted = mention.kind == "change" and has((*clause.governors[:1], *clause.predicate[:1]), "undo")
    return after_undoing(mention, clause) if is_reverted else None


def base_of_revert(_: Mention, clause: Clause) -> Claim | None:
    is_a_base = clause.is_governed_by("place") and not says(clause.governors[:1], "in", "with")
    return Claim("bad", IMPLIED) if is_a_base and has(clause.governors[1:4], "undo") else None


def after_than(mention: Mention, clause: Clause) -> Claim | None:
    governors = clause.governors
    than = next((at for at, word in enumerate(governors[:4], 1) if word.means("than")), 0)
    if not than:
        return None
    is_symmetric = (
        mention.kind == "change"
        and says(governors[:than], "vs", "versus", "against")
        and has(governors, "reference")
    )
    is_a_base = says(governors[:than], "against") and has(governors[than : than + 2], "use", "ability")
    if is_symmetric or is_a_base or has(governors[: than - 1], "fine", "fault", "compiler"):
        return None
    if says(governors[:than], "as slow as") or says(clause.head, "no"):
        return Claim("bad", GUESSED)  # The two do not differ.
    is_better = verdict(governors[: than - 1 : -1]) == "good" or says(governors[:than], "as fast as")
    return Claim("bad", IMPLIED) if is_better and not has(clause.head, "not") else Claim("good", STATED)


def versus_trunk(mention: Mention, clause: Clause) -> Claim | None:
    return Claim("good", WORDED) if _is_versus(mention, clause) and has(clause.tail[1:2], "build") else None


def _is_versus(mention: Mention, clause: Clause) -> bool:
    """In "from LLVM 19 vs GCC", the word before the release says nothing about it."""
    return (
        mention.kind == "release"
        and has(clause.tail[:1], "than")
        and has(clause.tail[1:2], "compiler")
        and not has(clause.head, "place")
    )


def labelled(mention: Mention, clause: Clause) -> Claim | None:
    governors = clause.governors
    is_label = (
        says(governors, "before", "after", "from")
        and len(governors) == 1 + has(governors[:1], "copula")
        and says(mention.before[-1:], ":", "=", "|", "(", "is", "was")
    )
    if not is_label or says(clause.head, "the", "this") or _is_versus(mention, clause):
        return None
    return Claim("bad" if says(governors, "after") else "good", WORDED)


def dating_from(mention: Mention, clause: Clause) -> Claim | None:
    if not clause.is_governed_by("origin") or _is_versus(mention, clause):
        return None
    return Claim("bad" if says(clause.words, "at least", "as far") else "culprit", WORDED)


def since(mention: Mention, clause: Clause) -> Claim | None:
    is_onset = says(clause.governors[:1], "as of") and (
        says((*clause.tail, *clause.later), "now", "no longer")
        or (says(clause.head, "slower", "regressed", "disappears") and not has(clause.head, "unchanged"))
    )
    is_since = is_onset or clause.is_governed_by("since") or says(clause.tail[:1], "onward", "onwards")
    if not is_since or _is_versus(mention, clause):
        return None
    is_release, state = mention.kind == "release", _state(clause)
    if (
        state == "bad"
        and (has(clause.words, "unchanged") or says(clause.head[-2:], "at least"))
        and not is_release
    ):
        return Claim("bad", IMPLIED)  # It "still fails after" a commit that did not help.
    if is_release and says(clause.governors[:1], "after", "post") and not has(clause.tail, "upgrade", "use"):
        return Claim("bad" if state == "good" else "good", GUESSED)  # The change may have come with it.
    if not state and (has(clause.words, "standing") or says(clause.tail[:2], "can")):
        return CITED
    if not state and mention.is_in_reply and not is_release:
        return Claim("culprit", GUESSED)  # Replies also report improvements.
    return Claim("fix" if state == "good" else "culprit", WORDED if state or not is_release else IMPLIED)


def until(mention: Mention, clause: Clause) -> Claim | None:
    is_release = mention.kind == "release"
    is_until = clause.is_governed_by("before") or (says(clause.governors[:1], "until") and not is_release)
    if not is_until or _is_versus(mention, clause):
        return None
    state = _state(clause)
    if state == "bad" and not is_release and has(clause.words, "likewise", "unchanged"):
        return CLEARED
    is_contrast = not (state or is_release) and (not clause.governors[1:] or says(mention.after, "now"))
    return Claim("culprit", IMPLIED if state == "good" or is_contrast else GUESSED)


def _state(clause: Clause) -> Side | None:
    """The verdict of the clause, or of the next one after a bare "Since X, …"."""
    own = verdict(clause.governors[:0:-1], clause.tail, weakest=40)
    return own or (None if clause.governors[1:] else first_verdict(clause.later))


def moved_from(mention: Mention, clause: Clause) -> Claim | None:
    governors = clause.governors
    if not says(governors[:1], "from", "over") or _is_versus(mention, clause):
        return None
    is_aside = (
        says(governors, "from") and not governors[1:] and has(mention.before, "upgrade")
    )  # "to Y (from X)"
    return (
        Claim("good", WORDED) if is_aside or (mention.kind == "release" and _move(mention, clause)) else None
    )


def upgraded_to(mention: Mention, clause: Clause) -> Claim | None:
    if not says(clause.governors[:1], "to") or not has(_move(mention, clause), "upgrade"):
        return None
    is_mended = verdict((), clause.tail, weakest=4) == "good"
    return Claim("good", WORDED) if is_mended else Claim("bad", IMPLIED)


def began_or_ended(mention: Mention, clause: Clause) -> Claim | None:
    if not (clause.is_governed_by("by") or says(clause.governors[:1], "at", "on")):
        return None
    move = _move(mention, clause)
    if has(move, "mended") and not has(clause.words, "not", "build"):
        return Claim("fix", WORDED)
    if not has(move, "worsened"):
        return None
    if says(clause.governors[:1], "from", "by") and has(clause.head, "not"):
        return CLEARED
    is_blamed = _state(clause) != "good" and not has(clause.head, "not", "unchanged")
    return Claim("culprit", WORDED) if is_blamed else None


def _move(mention: Mention, clause: Clause) -> Words:
    """The word such as "upgraded", "began" or "disappeared" shortly before the mention, if any."""
    words = [word for word in clause.governors[1:5] if word.means("worsened", "mended", "upgrade", "use")][:1]
    return () if has(words, "use") or _is_versus(mention, clause) else tuple(words)


def after_undoing(mention: Mention, clause: Clause) -> Claim:
    """A revert blames the commit, unless it did not help."""
    is_noun = has(clause.head[-5:], "copula") and says(clause.governors[:1], "revert")
    is_the_revert = [word.text for word in clause.head[-2:]] == ["the", "revert"]
    if mention.is_output or is_the_revert or (is_noun and says(clause.head[-2:], "of")):
        return Claim("culprit", GUESSED)  # A commit that "is a revert of X" may itself be the culprit.
    rest = tuple(word for word in clause.tail if not word.means("undo"))
    outcomes = (rest, clause.later, mention.sequel[:15])
    for words in (*outcomes[:2], clause.governors[:0:-1], clause.earlier, outcomes[2]):
        outcome = first_verdict(words)
        if says(words[:4], "no") and words == rest:
            return CLEARED  # "…has no impact"
        if outcome == "good" or (has(words, "cause") and not has(words, "not")):
            return Claim("culprit", STATED)
        if words in outcomes and (has(words, "not", "deny", "unchanged") or (outcome and words == rest)):
            return CLEARED
        if outcome == "bad" and has(words, "unchanged", "likewise"):
            return CLEARED
    is_trial = has(clause.head, "use", "not") or says(clause.governors[:1], "without", "revert", "reverts")
    # The outcome may be given in words that the vocabulary lacks.
    is_told = says(clause.later[:1], "and", "but", ";") or (
        rest[len(clause.auxiliaries) :] and not has(clause.predicate[:1], "place", "undo")
    )
    return Claim("culprit", GUESSED if is_trial or is_told else IMPLIED)
