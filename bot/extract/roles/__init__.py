"""The role that a sentence gives to the commit, pull request, release or figure that it mentions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from bot.extract.roles import actions, relations, sentences, states
from bot.extract.roles.clauses import Clause, is_padding, verdict
from bot.extract.roles.confidence import GUESSED, SILENT, STATED, WORDED, Claim
from bot.extract.roles.mentions import Mention
from bot.extract.roles.vocabulary import Words, has, says


class Rule(NamedTuple):
    name: str
    # A text that this rule decides, then "=>" and the role. X is the commit, and Y is another one.
    example: str
    apply: Callable[[Mention, Clause], Claim | None]


def _introduced(mention: Mention, _: Clause) -> Claim | None:
    """Judges a mention that stands alone as if it ended the sentence before."""
    if not (lead := _introduction(mention, mention.clauses[0])):
        return None
    found = judge(replace(mention, before=(*lead, *mention.before), after=(), lead=(), is_output=False))
    is_weak = found.role == "bad" and found.confidence < WORDED and not has(lead[-4:], "use", "build")
    return None if found == SILENT or is_weak else found


# The first rule that answers decides, so the most direct evidence comes first.
PAIR_RULES = (
    Rule("range", "It broke between X and Y. => good", relations.in_range),
    Rule("captions", "Without the patch (X): 2 s, with the patch (Y): 3 s => good", relations.in_pair),
)
# These are tried on each clause around the mention, narrowest first.
CLAUSE_RULES = (
    Rule("gone back to", "We rolled back to X. => good", relations.gone_back_to),
    Rule("reverted", "Reverting X fixes the crash. => culprit", relations.reverted),
    Rule("base of a revert", "I tried a revert on top of X. => bad", relations.base_of_revert),
    Rule("than", "It is slower than X. => good", relations.after_than),
    Rule("versus trunk", "Here is LLVM 19 vs trunk. => good", relations.versus_trunk),
    Rule("labelled", "After: X => bad", relations.labelled),
    Rule("dating from", "The crash dates back to X. => culprit", relations.dating_from),
    Rule("since", "It crashes since X. => culprit", relations.since),
    Rule("until", "It worked before X. => culprit", relations.until),
    Rule("moved from", "We upgraded from LLVM 19. => good", relations.moved_from),
    Rule("upgraded to", "We upgraded to X. => bad", relations.upgraded_to),
    Rule("began or ended", "The crash went away with X. => fix", relations.began_or_ended),
    Rule("backport target", "The fix was backported to LLVM 19. => mention", actions.backport_target),
    Rule("subject of an action", "X broke the build. => culprit", actions.subject_of_action),
    Rule("subject of an effect", "X doubles the register count. => culprit", actions.subject_of_effect),
    Rule("named as the cause", "The reason is X. => culprit", actions.named_as_cause),
    Rule("reverted by", "That was reverted in X. => fix", actions.reverted_by),
    Rule("object of an action", "I bisected it to X. => culprit", actions.object_of_action),
    Rule("short remark", "X (good) => good", partial(states.remarked, longest=2)),
    Rule("ruled out", "X is unrelated. => mention", states.ruled_out),
    Rule("works or fails", "It crashes at X. => bad", states.works_or_fails),
)
SENTENCE_RULES = (
    Rule("long remark", "X (the last one that works) => good", partial(states.remarked, longest=5)),
    Rule("introduced", "The first bad commit is:\n\nX => culprit", _introduced),
    Rule("cited release", "See also LLVM 19. => mention", sentences.cited_release),
    Rule("backport wanted", "We would appreciate X in the point release. => fix", sentences.backport_wanted),
    Rule("reverted later", "I looked into X. Reverting it helps. => culprit", sentences.reverted_later),
    Rule(
        "second cause",
        "Half of the loss came from Y, and the rest from X. => culprit",
        sentences.second_cause,
    ),
    Rule("near a bisection", "I ran a bisection, and got X. => culprit", sentences.near_bisection),
    Rule("near a fix", "I wrote a fix, and pushed X. => fix", sentences.near_fix),
    Rule("cited change", "See also X. => mention", sentences.cited_change),
    Rule("neighbouring clause", "It crashes, but not with X. => good", states.by_neighbours),
    Rule("bare denial", "GCC unrolls the loop, but LLVM 19 does not. => bad", states.bare_denial),
    Rule("bare answer", "Trunk cannot shorten it. LLVM 19 can. => good", states.bare_answer),
    Rule("unlike", "Unlike LLVM 19, trunk keeps the call. => good", states.unlike),
    Rule("build in use", "I am using X. => bad", states.by_use),
)
FIGURE_RULES = (
    Rule("unpatched", "Without the patch: 2 s\nWith the patch: 3 s => good", states.unpatched),
    Rule("old or new", "Before: 2 s\nAfter: 3 s => good", states.old_or_new),
)


def judge(mention: Mention) -> Claim:
    """A release or a figure is never a culprit or a fix. SILENT means that no rule applies."""
    _, found = first_answer(mention)
    if mention.kind == "figure":
        return found
    if mention.kind == "release" and found.role in ("culprit", "fix"):
        found = found._replace(role="bad" if found.role == "culprit" else "good")
    return found._replace(confidence=GUESSED) if _is_unsure(mention, found) else found


def first_answer(mention: Mention) -> tuple[Rule | None, Claim]:
    for rules, clause in _tables(mention):
        for rule in rules:
            if found := rule.apply(mention, clause):
                return rule, found
    return None, SILENT


def _tables(mention: Mention) -> Iterator[tuple[tuple[Rule, ...], Clause]]:
    if mention.kind == "figure":
        yield FIGURE_RULES, Clause(mention.before, mention.after, (), ())
        return
    yield PAIR_RULES, mention.clauses[-1]
    yield from ((CLAUSE_RULES, clause) for clause in mention.clauses)
    yield SENTENCE_RULES, mention.clauses[-1]


def _introduction(mention: Mention, clause: Clause) -> Words:
    """The sentence before, when the mention stands alone under it."""
    is_field = len(mention.before) > 1 and says(mention.before[-1:], ":")
    if not all(map(is_padding, mention.before)) or is_field or (clause.tail[2:] and not mention.is_output):
        return ()
    if mention.is_output and mention.kind == "release" and has(mention.lead, "compiler"):
        return ()  # That sentence is about the compiler that it names.
    if says(mention.lead[-1:], ":") or (
        mention.is_introduced and mention.lead[-1:] and not mention.lead[-1].means("compiler")
    ):
        return mention.lead
    points_on = has(mention.lead, "change", "bisect", "port") and not has(mention.lead, "reference")
    return mention.lead if points_on and mention.kind == "change" else ()


def _did_harm_too(clause: Clause) -> bool:
    """As in "since the fix in X it is slow" and "X fixed a crash and made it slow"."""
    rest = (
        clause.tail
        if has(clause.head[:1], "since")
        else clause.later
        if has(clause.later[:2], "cause", "effect")
        else ()
    )
    return has(rest[:2], "cause") or verdict((), rest, weakest=4) == "bad"


def _is_unsure(mention: Mention, found: Claim) -> bool:
    """Whether the claim is quoted, asked or doubted, and so only a guess."""
    if found.role == "fix" and has((*mention.words, *mention.lead), "port", "shipment"):
        return False  # A request for a backport is a question, but the fix is not in doubt.
    clause, words = mention.clauses[-1], mention.words
    # In a sentence about a fix or a bisection, a commit is more likely the fix or the culprit than "bad".
    has_a_part = has(words, "bisect") or (has(words, "cure") and found.confidence < WORDED)
    is_plain = mention.is_output or has(words, "not", "intent") or states.is_called_a_build(mention)
    is_plain = is_plain or (has(words, "use", "build", "reference") and not has(mention.before, "bisect"))
    if (mention.kind, found.role) == ("change", "bad") and has_a_part and not is_plain:
        return True
    # The fix of one bug may be the cause of this one.
    if found.role == "fix" and mention.kind == "change" and _did_harm_too(clause):
        return True
    is_asked = mention.is_question and (has(mention.before[:1], "asks") or not clause.later)
    # In "after X, which was meant to be harmless, it fails", the aside casts no doubt.
    clauses = mention.clauses[: 1 if mention.clauses[0].is_governed_by("since") else None]
    is_doubted = any(
        has((*one.head, *one.auxiliaries, *one.predicate[:1]), "doubt", "intent") for one in clauses
    )
    is_a_trial = says(clause.head[:1], "if") and found == ("culprit", STATED) and has(clause.words, "undo")
    return (
        mention.is_quoted
        or is_asked
        or (is_doubted and not is_a_trial and not has(clause.governors[:3], "bisect"))
    )
