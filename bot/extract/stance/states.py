"""Whether a build works or fails, from its own clause or from those beside it."""

from itertools import takewhile

from bot.extract.stance.clauses import Clause, is_auxiliary, opposite, split_clauses, verdict
from bot.extract.stance.confidence import CLEARED, GUESSED, IMPLIED, WORDED, Stance
from bot.extract.stance.mentions import Mention
from bot.extract.stance.vocabulary import has, says


def is_a_build(mention: Mention, clause: Clause) -> bool:
    """Only a build works or fails. A commit that merely stands near "bug" or "correct" may be none."""
    governors = clause.governors
    if (
        mention.kind == "release"
        or mention.is_output
        or has(mention.before[-6:], "use", "build", "old", "new", "number", "upgrade")
    ):
        return True
    if clause.is_governed_by("place"):
        return not (
            says(governors[:1], "in", "from", "for")
            and says(governors[1:2], "bug", "error", "issue", "problem")
        )
    is_labelled = has(governors[:1], "fine", "fault") or (
        has(governors[:1], "copula") and has(governors[1:4], "fine", "fault")
    )
    governors = () if says(governors[:1], "neither", "nor") else governors
    return is_labelled or (
        not governors and (not clause.predicate or has(clause.predicate[:4], "fine", "fault", "sign", "old"))
    )


def by_state(mention: Mention, clause: Clause) -> Stance | None:
    if mention.kind == "change":
        if has((*clause.predicate[:1], *clause.governors[:2]), "deny"):
            return CLEARED
        is_cited = has(
            clause.governors[:1] if says(clause.governors[:1], "on", "at") else clause.governors[:2], "cite"
        )
        if is_cited or has(clause.predicate[:1], "cite"):
            return None
    if says(clause.tail[-1:], "did") and not clause.tail[1:] and has(clause.head, "not"):
        return Stance("good", IMPLIED)  # "It no longer does what X did."
    is_of_a_release = mention.kind == "change" and has(clause.head, "shipment")  # "a new release with X"
    if not (side := verdict(clause.head, clause.tail, weakest=40 if is_of_a_release else 60)):
        return None
    # "Someone optimized this with X" tells of work that was done, unlike "it is optimized with X".
    is_a_deed = (
        mention.kind == "change" and has(clause.head, "done") and not has(clause.head, "copula", "not")
    )
    if is_a_deed or not is_a_build(mention, clause):
        return Stance(side, GUESSED)
    if side == "good" and (says(clause.later[:1], "when") or says(clause.tail, "if", "unless", "only")):
        return Stance(side, GUESSED)  # It works on a condition, so it fails without it.
    return Stance(side, WORDED if verdict(clause.head, clause.tail, weakest=8) else IMPLIED)


def by_remark(mention: Mention, longest: int) -> Stance | None:
    """A few words in brackets, as in "X (last known good)"."""
    remark = tuple(takewhile(lambda word: word.text != ")", mention.after[1:7]))
    if not says(mention.after[:1], "(") or len(remark) > longest:
        return None
    if has(remark, "cause"):
        return Stance("culprit", WORDED)
    side = "good" if says(remark, "before") else "bad" if says(remark, "after") else verdict(remark)
    return Stance(side, WORDED) if side else None


def by_neighbours(mention: Mention, clause: Clause) -> Stance | None:
    """A neighbour's verdict, reversed where this clause denies it or sets another build against it."""
    is_denied = has(clause.words, "not") and all(
        is_auxiliary(word) or word.means("place", "build", "since") for word in clause.words
    )
    is_bare = mention.kind == "change" and (not clause.governors or says(clause.governors[:1], "in"))
    if not is_a_build(mention, clause) or (
        is_bare and not (is_denied or has(mention.before, "use", "build"))
    ):
        return None
    is_set_apart = has(clause.earlier[-1:], "contrast") or says(clause.head[:1], "only")
    backwards = [(contrasted, words[::-1]) for contrasted, words in split_clauses(clause.earlier[::-1])]
    for neighbours in (backwards, split_clauses(clause.later)):
        of_another = False
        for contrasted, words in neighbours[:3]:
            of_another = of_another or has(words, "compiler") or (has(words, "old") and len(words) > 3)
            if has(words, "undo") and has(words, "reference") and clause.is_governed_by("place", "build"):
                return Stance("bad", IMPLIED)  # Whatever was reverted there, the problem was there.
            if not (side := verdict(words, weakest=40 if len(words) <= 4 else 8)):
                continue
            if side == "good" and has(words, "doubt"):
                break
            is_alike = has((*clause.words, *words), "likewise")
            is_against = (
                contrasted or (is_set_apart and (neighbours is backwards or not clause.earlier[1:]))
            ) and not is_alike
            if is_denied or (of_another and is_against and not has(clause.words, "compiler")):
                return Stance(opposite(side), IMPLIED)
            # "X is built with assertions, and the test passes at -O0" does not clear X.
            if is_alike or not (of_another or (side == "good" and contrasted)):
                return Stance(side, IMPLIED)
            break
    if not is_denied:
        return None
    if has(clause.earlier, "rival"):
        return Stance("bad", IMPLIED)  # Another compiler is named for what it does better.
    side = next((verdict(words) for _, words in split_clauses(mention.lead)[-1:]), None)
    return Stance(opposite(side or "bad"), IMPLIED if side or clause.earlier else GUESSED)


def by_use(mention: Mention, clause: Clause) -> Stance | None:
    """The build that someone used shows the problem, unless a remark beside it says that it is gone."""
    near = (*mention.before[-7:], *(mention.after[:2] if says(mention.after[:1], "(") else ()))
    is_field = (
        says(mention.before[-1:], ":", "=") and has(mention.before[-3:], "change") and not clause.governors
    )
    is_used = (
        has(near, "use", "build")
        or has(near[-3:], "number")
        or says(near[-3:], "llvm")
        or says(clause.governors[:1], "at", "on")
    )
    if mention.kind == "release" or not (is_field or is_used):
        return None
    for words in () if mention.is_output else (mention.lead, mention.sequel):
        if len(words) <= 8 and verdict(words, weakest=0) == "good":
            return Stance("good", GUESSED if has(words, "reference", "compiler", "doubt") else IMPLIED)
    return Stance("bad", IMPLIED)
