"""Roles that follow from what a change is said to have done: caused the problem, or cured it."""

from dataclasses import replace
from itertools import takewhile

from bot.extract.roles.clauses import Clause, is_auxiliary, verdict
from bot.extract.roles.confidence import CITED, CLEARED, GUESSED, IMPLIED, STATED, WORDED, Claim
from bot.extract.roles.mentions import Mention
from bot.extract.roles.relations import after_undoing
from bot.extract.roles.states import is_called_a_build
from bot.extract.roles.vocabulary import Word, Words, has, says

_ACTIONS = ("cause", "bisect", "cure", "port")


def by_action(mention: Mention, clause: Clause) -> Claim | None:
    if mention.kind == "release" and has(clause.words, "port"):
        return CITED  # The release that a fix is meant for neither works nor fails.
    return _as_subject(mention, clause) or _as_object(mention, clause)


def _as_subject(mention: Mention, clause: Clause) -> Claim | None:
    """As in "X broke it" and "X is the first bad commit"."""
    if clause.is_governed_by("place") and not has(clause.governors[:5], "bisect"):
        return None
    is_build = mention.kind == "change" and is_called_a_build(mention) and has(mention.before, "build", "old")
    predicate, is_described = clause.predicate, has(clause.auxiliaries, "copula")
    for index, word in enumerate(predicate[: 4 if is_described else 1]):
        if word.means(*_ACTIONS) or (word.means("names_cause") and is_described):
            found = _done(
                mention, clause, word, (*clause.auxiliaries, *predicate[:index]), predicate[index + 1 :]
            )
            return _of_a_build(found) if is_build else found
    if not has(predicate[:1], "effect", "burden", "yield") or mention.kind != "change" or is_build:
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


def _as_object(mention: Mention, clause: Clause) -> Claim | None:
    """As in "caused by X" and "the commit to blame is X"."""
    governors = clause.governors
    if mention.kind == "change" and has(governors[:1], "copula"):
        subject = next((at for at, word in enumerate(governors) if not is_auxiliary(word)), 0)
        if governors[subject].means("names_cause"):
            return _done(mention, clause, governors[subject], governors[:subject], ())
    if mention.kind == "change" and has(governors[1:3], "undo") and says(governors[:1], "in", "by", "with"):
        return Claim("culprit" if has(clause.later[:4], "cause") else "fix", WORDED)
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
    """A nightly that "broke" holds the culprit and is not it. One that is "fixed" may be the fix itself."""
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
    if verb.means("cure"):
        remains = has(clause.later[:1], "contrast") and has(clause.later[:6], "unchanged")
        if has((*modifiers, *rest[:2], *clause.auxiliaries), "partly") or (remains and "help" in verb.text):
            return Claim("bad", WORDED)
        return Claim("fix", GUESSED if has((*clause.head[:4], *rest[:4]), "aside") else STATED)
    if verb.means("bisect") and has(clause.words, "cure"):
        return Claim("fix", WORDED)
    if verb.text.startswith(("introduced", "come", "came", "origin")) and _is_of_a_feature(clause, verb):
        return CITED if mention.kind == "release" else Claim("culprit", GUESSED)
    # "It does not look as if X caused it" denies from afar.
    is_doubted = has(clause.head, "not") and (
        has(clause.head, "opine") or not clause.is_governed_by("by", "bisect", "cause")
    )
    is_in_vain = has(clause.later, "undo") and has(clause.later, "unchanged", "not", "deny")
    next_words = clause.later[:8] or mention.sequel[:1]
    is_withdrawn = (is_in_vain or has(next_words, "deny")) and not has(next_words, "reference")
    return Claim("culprit", GUESSED if is_withdrawn or (is_doubted and not verb.means("bisect")) else STATED)


def _is_of_a_feature(clause: Clause, verb: Word) -> bool:
    """As in "the attribute was introduced in 11", and not "this bug was" or "it was"."""
    subject = clause.head[: clause.head.index(verb)] if verb in clause.head else ()
    is_an_addition = verb in clause.tail and has(clause.tail, "new", "standing")
    return (is_an_addition or any(not word.senses for word in subject)) and not has(
        clause.words, "fault", "sign"
    )


def by_sentence(mention: Mention, clause: Clause) -> Claim | None:
    """Words anywhere in the sentence, for a mention whose own clause is silent."""
    words = (*mention.before, *mention.after)
    if mention.kind == "release":
        return CITED if has(words, "port") or has(clause.governors[:3], "cite") else None
    is_wanted = has(words, "want") or says(mention.before[:1], "could", "can")
    if has(words, "port") or (is_wanted and has(words, "shipment")):
        return Claim("fix", IMPLIED)
    if has(clause.governors[:3], "use", "build"):
        return None
    if has(clause.later[:6], "undo") and not clause.is_governed_by("place"):
        return after_undoing(mention, replace(clause, head=(), tail=()))
    # "Reverting it helps" and "That is what bisecting gave" go on about the last change named.
    sequel = () if has((*mention.after, *mention.sequel), "reference") else mention.sequel
    if has(sequel[:2], "undo") and says(sequel[1:3], "it", "that", "this"):
        return after_undoing(replace(mention, sequel=()), Clause((), (), (), sequel[1:]))
    told = (words, sequel if says(sequel[:1], "that", "this") else ())
    if any(has(one, "bisect") and not has(one, "not", "reference") for one in told):
        return Claim("culprit", IMPLIED)
    if has(words, "cure") and not has(words, "not", "reference"):
        return Claim("fix", GUESSED)
    return CITED if has(clause.words, "cite") else None
