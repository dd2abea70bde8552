"""Roles that follow from what a change is said to have done: caused the problem, or cured it."""

from itertools import takewhile

from bot.extract.roles.clauses import Clause, is_auxiliary, verdict
from bot.extract.roles.confidence import CITED, CLEARED, GUESSED, IMPLIED, STATED, WORDED, Claim
from bot.extract.roles.mentions import Mention
from bot.extract.roles.states import is_called_a_build
from bot.extract.roles.vocabulary import Word, Words, has, says

_ACTIONS = ("cause", "bisect", "cure", "port")


def backport_target(mention: Mention, clause: Clause) -> Claim | None:
    """The release that a fix is meant for neither works nor fails."""
    return CITED if mention.kind == "release" and has(clause.words, "port") else None


def subject_of_action(mention: Mention, clause: Clause) -> Claim | None:
    at, predicate = _action_at(clause), clause.predicate
    if at is None or not _is_subject(clause):
        return None
    found = _done(mention, clause, predicate[at], (*clause.auxiliaries, *predicate[:at]), predicate[at + 1 :])
    return _of_a_build(found) if _names_a_build(mention) else found


def _action_at(clause: Clause) -> int | None:
    is_described = has(clause.auxiliaries, "copula")
    senses, reach = ((*_ACTIONS, "names_cause"), 4) if is_described else (_ACTIONS, 1)
    return next((at for at, word in enumerate(clause.predicate[:reach]) if word.means(*senses)), None)


def _is_subject(clause: Clause) -> bool:
    return not clause.is_governed_by("place") or has(clause.governors[:5], "bisect")


def _names_a_build(mention: Mention) -> bool:
    return mention.kind == "change" and is_called_a_build(mention) and has(mention.before, "build", "old")


def subject_of_effect(mention: Mention, clause: Clause) -> Claim | None:
    predicate = clause.predicate
    if mention.kind != "change" or not has(predicate[:1], "effect", "burden", "yield"):
        return None
    if not _is_subject(clause) or _names_a_build(mention) or _action_at(clause) is not None:
        return None
    outcome = verdict((), predicate[1:], weakest=40)
    if predicate[0].means("yield"):  # "X gives the wrong answer" is said of a build.
        return Claim("culprit", WORDED) if has(predicate, "worsened") else None
    if has(clause.auxiliaries, "not") or says(predicate[1:3], "no", "nothing"):
        return CLEARED
    if says(predicate, "faster", "quicker", "better") and not says(predicate, "again"):
        return Claim("fix", GUESSED)  # An optimization need not have mended anything.
    if outcome or predicate[0].means("burden") or says(predicate, "%", "x"):
        return Claim("fix" if outcome == "good" else "culprit", WORDED)
    return Claim("culprit", GUESSED)


def named_as_cause(mention: Mention, clause: Clause) -> Claim | None:
    governors = clause.governors
    if mention.kind != "change" or not has(governors[:1], "copula"):
        return None
    at = next((at for at, word in enumerate(governors) if not is_auxiliary(word)), 0)
    return (
        _done(mention, clause, governors[at], governors[:at], ())
        if governors[at].means("names_cause")
        else None
    )


def reverted_by(mention: Mention, clause: Clause) -> Claim | None:
    governors = clause.governors
    if mention.kind == "change" and has(governors[1:3], "undo") and says(governors[:1], "in", "by", "with"):
        return Claim("culprit" if has(clause.later[:4], "cause") else "fix", WORDED)
    return None


def object_of_action(mention: Mention, clause: Clause) -> Claim | None:
    governors = clause.governors
    at = next((at for at, word in enumerate(governors) if word.means(*_ACTIONS)), None)
    if at is None or not _reaches(governors[at], governors[:at]):
        return None
    verb, between = governors[at], governors[:at]
    if verb.text == "fix" and says(governors[at + 1 : at + 3], "verified", "confirmed", "tested") and between:
        return Claim("good", IMPLIED)
    if verb.means("port") and says(between, "onto", "top of"):
        return Claim("bad", GUESSED)  # the base that it was picked onto
    modifiers = (
        *takewhile(is_auxiliary, governors[at + 1 :]),
        *between[-2:],
        *takewhile(is_auxiliary, between),
    )
    found = _done(mention, clause, verb, modifiers, between[::-1])
    is_build = has(between[:2], "build") and mention.kind == "change" and not verb.means("bisect", "port")
    is_named = verb.text == "fix" or says(between[:1], "by", "with", "in")  # "The fix is on main: X"
    return _of_a_build(found) if is_build and not is_named else found


def _reaches(verb: Word, between: Words) -> bool:
    """The verb reaches the mention in "the cause of the crash is X", and not in "the fix crashes on X"."""
    is_a_state = has(between[:1], "fine", "fault", "old") and not says(between, "of", "a", "the")
    if is_a_state or has(between, "use") or (verb.text.startswith("cost") and has(between[:1], "place")):
        return False
    if verb.means("bisect") or not has(between, "fault", "fine", "sign"):
        return True
    return not between[0].means("place") or (verb.text.endswith("ed") and says(between[:1], "in", "with"))


def _of_a_build(found: Claim | None) -> Claim | None:
    """A build that "broke" is bad, not the culprit. A "fixed" one is only a guess: it may be the fix."""
    sides = {"culprit": Claim("bad", WORDED), "fix": Claim("good", GUESSED)}
    return found and sides.get(found.role, found)


def _done(mention: Mention, clause: Clause, verb: Word, modifiers: Words, rest: Words) -> Claim | None:
    is_denied = (
        has(modifiers, "not") or has((*clause.head, *rest[:2]), "deny") or says(rest[:1], "nothing", "no")
    )
    if verb.means("port"):
        return Claim("fix", STATED)
    if is_denied and verb.means("bisect"):
        return None
    if is_denied:
        was_tried = verb.means("cure") and (mention.kind == "release" or has((*modifiers, *rest), "wholly"))
        return Claim("bad", IMPLIED) if was_tried else CLEARED
    if _is_of_another_bug(clause):
        return Claim("fix" if verb.means("cure") else "culprit", GUESSED)
    if verb.means("cure"):
        remains = has(clause.later[:1], "contrast") and has(clause.later[:6], "unchanged")
        if has((*modifiers, *rest[:2], *clause.auxiliaries), "partly") or (remains and "help" in verb.text):
            return Claim("bad", WORDED)
        if says(mention.before[-3:], "at least") and says(mention.before[-3:], "as of"):
            return Claim("good", WORDED)
        is_another = has((*clause.head[:4], *rest[:4]), "aside") or says(
            mention.before, "follow up", "followup"
        )
        return Claim("fix", GUESSED if is_another else STATED)
    if verb.means("bisect") and has(clause.words, "cure"):
        return Claim("fix", WORDED)
    if verb.text.startswith(("introduced", "come", "came", "origin")) and _is_of_a_feature(clause, verb):
        return CITED if mention.kind == "release" else Claim("culprit", GUESSED)
    # "It does not look as if X caused it" has its "not" far from the verb.
    is_doubted = has(clause.head, "not") and (
        has(clause.head, "opine") or not clause.is_governed_by("by", "bisect", "cause")
    )
    is_in_vain = has(clause.later, "undo") and has(clause.later, "unchanged", "not", "deny")
    next_words = clause.later[:8] or mention.sequel[:1]
    is_withdrawn = (is_in_vain or has((*clause.tail[:3], *next_words), "deny")) and not has(
        next_words, "reference"
    )
    is_withdrawn = is_withdrawn or (verb.text == "suspected" and has(clause.later[:2], "contrast"))
    return Claim("culprit", GUESSED if is_withdrawn or (is_doubted and not verb.means("bisect")) else STATED)


def _is_of_another_bug(clause: Clause) -> bool:
    """As in "a similar crash was caused by X" and "it is similar to #1, which was fixed by X"."""
    if says(clause.earlier[-1:], "which"):
        return says(clause.earlier[-6:], "similar") and has(clause.earlier[-3:], "reference")
    subject = tuple(takewhile(lambda word: word.text not in ("was", "were"), clause.head))
    return subject != clause.head and has(subject, "aside") and has(subject, "fault", "sign")


def _is_of_a_feature(clause: Clause, verb: Word) -> bool:
    """As in "the attribute was introduced in 11", and not "this bug was" or "it was"."""
    subject = clause.head[: clause.head.index(verb)] if verb in clause.head else ()
    is_an_addition = verb in clause.tail and has(clause.tail, "new", "standing")
    return (is_an_addition or any(not word.senses for word in subject)) and not has(
        clause.words, "fault", "sign"
    )
