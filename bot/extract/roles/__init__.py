"""What a sentence says of the commit, pull request, release or figure that it mentions."""

from collections.abc import Iterator
from dataclasses import replace

from bot.extract.roles.actions import by_action, by_sentence
from bot.extract.roles.clauses import Clause, clauses_around, is_padding
from bot.extract.roles.confidence import GUESSED, SILENT, STATED, WORDED, Claim
from bot.extract.roles.mentions import Mention
from bot.extract.roles.relations import by_relation, in_pair, in_range
from bot.extract.roles.states import by_neighbours, by_remark, by_state, by_use
from bot.extract.roles.vocabulary import Words, has, says


def judge(mention: Mention) -> Claim:
    """A release or a figure is only ever good or bad. SILENT when the words do not tell."""
    if mention.kind == "figure":
        return _of_label((*mention.before, *mention.after))
    clauses = list(clauses_around(mention.before, mention.after))
    found = next(filter(None, _readings(mention, clauses)), SILENT)
    if mention.kind == "release" and found.role in ("culprit", "fix"):
        found = found._replace(role="bad" if found.role == "culprit" else "good")
    return found._replace(confidence=GUESSED) if _is_unsure(mention, clauses, found) else found


def _readings(mention: Mention, clauses: list[Clause]) -> Iterator[Claim | None]:
    """From the most direct evidence to the least."""
    yield in_range(mention) or in_pair(mention)
    for clause in clauses:
        yield by_relation(mention, clause) or by_action(mention, clause)
        yield by_remark(mention, 2) or by_state(mention, clause)
    yield by_remark(mention, 5)
    if lead := _introduction(mention, clauses[0]):
        introduced = judge(
            replace(mention, before=(*lead, *mention.before), after=(), lead=(), is_output=False)
        )
        is_weak = (
            introduced.role == "bad" and introduced.confidence < WORDED and not has(lead[-4:], "use", "build")
        )
        yield None if introduced == SILENT or is_weak else introduced
    if not mention.is_output:
        yield by_sentence(mention, clauses[-1]) or by_neighbours(mention, clauses[-1])
    yield by_use(mention, clauses[-1])


def _introduction(mention: Mention, clause: Clause) -> Words:
    """The sentence before, when the mention stands alone under it."""
    is_field = len(mention.before) > 1 and says(mention.before[-1:], ":")
    if not all(map(is_padding, mention.before)) or is_field or (clause.tail[2:] and not mention.is_output):
        return ()
    if mention.is_output and mention.kind == "release" and has(mention.lead, "compiler"):
        return ()  # What is said there is said of that compiler.
    if says(mention.lead[-1:], ":") or (
        mention.is_introduced and mention.lead[-1:] and not mention.lead[-1].means("compiler")
    ):
        return mention.lead
    points_on = has(mention.lead, "change", "bisect", "port") and not has(mention.lead, "reference")
    return mention.lead if points_on and mention.kind == "change" else ()


def _is_unsure(mention: Mention, clauses: list[Clause], found: Claim) -> bool:
    if found.role == "fix" and has((*mention.before, *mention.after, *mention.lead), "port", "shipment"):
        return False  # To ask for a backport is not to doubt the fix.
    clause, words = clauses[-1], (*mention.before, *mention.after)
    # Beside talk of a fix or a bisection, a commit that is no build has some other part than "bad".
    has_a_part = has(words, "bisect") or (has(words, "cure") and found.confidence < WORDED)
    is_plain = mention.is_output or has(words, "use", "build", "not", "intent", "reference")
    if (mention.kind, found.role) == ("change", "bad") and has_a_part and not is_plain:
        return True
    is_asked = mention.is_question and (has(mention.before[:1], "asks") or not clause.later)
    is_doubted = any(
        has((*one.head, *one.auxiliaries, *one.predicate[:1]), "doubt", "intent") for one in clauses
    )
    is_a_trial = says(clause.head[:1], "if") and found == ("culprit", STATED) and has(clause.words, "undo")
    return (
        mention.is_quoted
        or is_asked
        or (is_doubted and not is_a_trial and not has(clause.governors[:3], "bisect"))
    )


def _of_label(words: Words) -> Claim:
    """A label is no sentence, so all of its words count. "Without the patch" is the earlier build."""
    is_undone = any(word.means("undo", "back") and word.text != "without" for word in words)
    if is_undone or (says(words[-5:], "without") and has(words[-4:], "change")):
        return Claim("good", WORDED)
    age = has(words, "later") - has(words, "earlier")
    return Claim("good" if age < 0 else "bad", WORDED) if age else SILENT
