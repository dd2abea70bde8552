"""Whether a build works or fails, from its own clause, from those beside it, or from a figure's label."""

from dataclasses import replace
from itertools import pairwise, takewhile

from bot.extract.roles.clauses import Clause, is_auxiliary, is_padding, opposite, split_clauses, verdict
from bot.extract.roles.confidence import CLEARED, GUESSED, IMPLIED, WORDED, Claim
from bot.extract.roles.mentions import Mention
from bot.extract.roles.vocabulary import Words, has, says

_BUILD = ("use", "build", "old", "new", "number", "upgrade")
_TOOLS, _TRUNK = ("llvm", "clang", "flang"), ("main", "trunk")


def is_called_a_build(mention: Mention) -> bool:
    """As in "tested with X" and "trunk (X)", and not "the tests in X" or "merged to main as X"."""
    is_inside = False
    for word in reversed(mention.before):
        if word.means(*_BUILD):
            return not is_inside or word.means("build")
        if not (is_padding(word) or word.means("place") or word.text in ("(", ",", "—", "is", "was", "to")):
            break
        is_inside = is_inside or word.text in ("in", "of", "for")
    return False


def is_a_build(mention: Mention, clause: Clause) -> bool:
    """Whether a hash stands for a build, as it mostly does in a report, or for a change, as in a reply."""
    governors = clause.governors
    if mention.kind == "change" and says(mention.before[-1:], "of") and has(governors[:1], "fault", "old"):
        return False  # "the parent of X", "a regression of X"
    is_near_one = not mention.is_in_reply and has(mention.before[-6:], *_BUILD)
    if mention.kind == "release" or mention.is_output or is_near_one or is_called_a_build(mention):
        return True
    if says(governors[:1], "in", "from", "for"):  # "It crashes in X", and not "the crash in X"
        verb = governors[1:2] if not says(governors[2:4], "a", "an", "the") else ()
        return has(verb, "fine", "fault", "sign") or says(governors[1:2], "present")
    if clause.is_governed_by("place"):
        return True
    is_labelled = has(governors[: 4 if has(governors[:1], "copula") else 1], "fine", "fault")
    governors = () if says(governors[:1], "neither", "nor") else governors
    return is_labelled or (
        not governors and (not clause.predicate or has(clause.predicate[:4], "fine", "fault", "sign", "old"))
    )


def ruled_out(mention: Mention, clause: Clause) -> Claim | None:
    is_denied = mention.kind == "change" and has((*clause.predicate[:1], *clause.governors[:2]), "deny")
    return CLEARED if is_denied else None


def works_or_fails(mention: Mention, clause: Clause) -> Claim | None:
    reach = 1 if says(clause.governors[:1], "on", "at") else 2
    if mention.kind == "change" and has((*clause.governors[:reach], *clause.predicate[:1]), "cite"):
        return None
    if says(clause.tail[-1:], "did") and not clause.tail[1:] and has(clause.head, "not"):
        return Claim("good", IMPLIED)  # "It no longer does what X did."
    is_of_a_release = mention.kind == "change" and has(clause.head, "shipment")  # "a new release with X"
    clause = _own_words(clause) if mention.kind == "release" else clause
    if not (side := verdict(clause.head, clause.tail, weakest=40 if is_of_a_release else 60)):
        return None
    # "Someone optimized this with X" names a change, whereas "it is optimized with X" names a build.
    is_a_deed = has(clause.head, "done") and not has(clause.head, "copula", "not")
    if (is_a_deed and mention.kind == "change") or not is_a_build(mention, clause):
        return Claim(side, GUESSED)
    if side == "bad" and _may_be_the_cause(mention, clause):
        return Claim("culprit", GUESSED)
    if side == "good" and (says(clause.later[:1], "when") or says(clause.tail, "if", "unless", "only")):
        return Claim(side, GUESSED)  # It works on a condition, so it fails without it.
    if verdict(clause.head, clause.tail, weakest=8):
        return Claim(side, WORDED)
    # "X is two days old" does not say that it works.
    return Claim(side, GUESSED if says(clause.tail, "hours", "days", "weeks", "months") else IMPLIED)


def _other_builds(words: Words) -> list[int]:
    """The places of the numbers in "LLVM 19", and of the names in "on main"."""
    return [
        at
        for at, (lead, word) in enumerate(pairwise(words), start=1)
        if (word.means("number") and lead.text in _TOOLS) or (word.text in _TRUNK and lead.means("place"))
    ]


def _own_words(clause: Clause) -> Clause:
    """In "what ran with LLVM 18 fails with LLVM 19", each release has the words that lead up to it."""
    head, tail = _other_builds(clause.head), _other_builds(clause.tail)
    is_placed = clause.is_governed_by("place")
    if head:
        clause = replace(clause, head=clause.head[head[-1] + 1 :] if is_placed or not clause.tail else ())
    is_ended = tail and is_placed and clause.governors[1:] and not has(clause.tail, "than")
    return replace(clause, tail=()) if is_ended else clause


def _may_be_the_cause(mention: Mention, clause: Clause) -> bool:
    """As in "it now fails with X" and "it fails with X, and not with its parent"."""
    if mention.kind != "change" or not says(clause.governors[:1], "with") or is_called_a_build(mention):
        return False
    is_set_against = has(clause.later, "old", "undo") and has(clause.later, "fine", "not")
    is_new = says(clause.words, "now", "no longer", "patch", "change")
    return is_new or (is_set_against and not has(clause.later, "reference"))


def remarked(mention: Mention, _: Clause, *, longest: int) -> Claim | None:
    remark = tuple(takewhile(lambda word: word.text != ")", mention.after[1:7]))
    if not says(mention.after[:1], "(") or len(remark) > longest:
        return None
    if has(remark, "cause"):
        return Claim("culprit", WORDED)
    side = "good" if says(remark, "before") else "bad" if says(remark, "after") else verdict(remark)
    return Claim(side, WORDED) if side else None


def by_neighbours(mention: Mention, clause: Clause) -> Claim | None:
    """A neighbouring clause's verdict, reversed if this clause denies it or contrasts another build."""
    is_denied = _is_a_denial(clause)
    is_bare = mention.kind == "change" and (not clause.governors or says(clause.governors[:1], "in"))
    is_tried = is_denied or has(mention.before, "use", "build")
    if mention.is_output or not is_a_build(mention, clause) or (is_bare and not is_tried):
        return None
    is_set_apart = has(clause.earlier[-1:], "contrast") or says(clause.head[:1], "only")
    backwards = [(contrasted, words[::-1]) for contrasted, words in split_clauses(clause.earlier[::-1])]
    for neighbours in (backwards, split_clauses(clause.later)):
        # In "it ran with LLVM 14 and broke when we got LLVM 15", the verdict is the other release's.
        of_another = mention.kind == "release" and neighbours is not backwards and has(clause.later, "number")
        for contrasted, words in neighbours[:3]:
            of_another = of_another or has(words, "compiler") or (has(words, "old") and len(words) > 3)
            if has(words, "undo") and has(words, "reference") and clause.is_governed_by("place", "build"):
                return Claim("bad", IMPLIED)  # The build on which something was reverted has the problem.
            if not (side := verdict(words, weakest=40 if len(words) <= 4 else 8)):
                continue
            if side == "good" and has(words, "doubt"):
                break
            # In "19; 20 and 21 both spill", "both" is said of the other releases.
            shared = [word for word in words if not (of_another and contrasted and word.text == "both")]
            is_alike = has((*clause.words, *shared), "likewise") and not has(clause.tail, "not")
            is_opposed = contrasted or (is_set_apart and (neighbours is backwards or not clause.earlier[1:]))
            is_against = is_opposed and not is_alike
            if is_denied or (of_another and is_against and not has(clause.words, "compiler")):
                is_firm = is_denied or side == "good" or mention.kind == "release"
                return Claim(opposite(side), IMPLIED if is_firm else GUESSED)
            # "X is built with assertions, and the test passes at -O0" does not clear X.
            if is_alike or not (of_another or (side == "good" and contrasted)):
                return Claim(side, IMPLIED)
            break
    return None


def _is_a_denial(clause: Clause) -> bool:
    """As in "but not with X" and "X does not"."""
    return has(clause.words, "not") and all(
        is_auxiliary(word) or word.means("place", "build", "since") for word in clause.words
    )


def bare_denial(mention: Mention, clause: Clause) -> Claim | None:
    if mention.is_output or not _is_a_denial(clause) or not is_a_build(mention, clause):
        return None
    if has(clause.earlier, "rival"):
        return Claim("bad", IMPLIED)  # Reporters name another compiler when it does better.
    side = next((verdict(words) for _, words in split_clauses(mention.lead)[-1:]), None)
    return Claim(opposite(side or "bad"), IMPLIED if side or clause.earlier else GUESSED)


def unlike(mention: Mention, _: Clause) -> Claim | None:
    """A report is about what fails, so the build that is set apart from it works."""
    is_set_apart = mention.kind == "release" and says(mention.before[-1:], "unlike", "in contrast to")
    return Claim("good", WORDED) if is_set_apart and not mention.is_in_reply else None


def bare_answer(mention: Mention, clause: Clause) -> Claim | None:
    """As in "LLVM 20 cannot fold it, LLVM 19 can"."""
    is_bare = clause.tail and not (clause.governors or clause.predicate or has(clause.tail, "not"))
    denial = clause.earlier or mention.lead
    if mention.kind != "release" or not (is_bare and has(denial, "not") and has(denial, "compiler")):
        return None
    return Claim(opposite(verdict(denial) or "bad"), IMPLIED)


def by_use(mention: Mention, clause: Clause) -> Claim | None:
    """The build that someone used is bad, unless the neighbouring text says that it works."""
    near = (*mention.before[-7:], *(mention.after[:2] if says(mention.after[:1], "(") else ()))
    is_field = says(mention.before[-1:], ":", "=") and has(mention.before[-3:], "change")
    # "The test in X" is no use of X.
    senses = ("build",) if says(clause.governors[:1], "in") and not mention.is_output else ("use", "build")
    is_used = (
        is_called_a_build(mention)
        or (has(near, *senses) and (mention.is_output or not mention.is_in_reply))
        or says(near[-3:], "llvm")
        or (says(clause.governors[:1], "at", "on", "as of") and not has(clause.governors[:2], "cite"))
    )
    if mention.kind == "release" or not ((is_field and not clause.governors) or is_used):
        return None
    for words in () if mention.is_output else (mention.lead, mention.sequel):
        if len(words) <= 8 and verdict(words, weakest=0) == "good":
            return Claim("good", GUESSED if has(words, "reference", "compiler", "doubt") else IMPLIED)
    if clause.predicate and not mention.is_output and has((*mention.lead, *mention.sequel), "reference"):
        return Claim("bad", GUESSED)  # It is described in unknown words, and set against another build.
    # A build tried in a reply often works, and the reply may say so in words that the vocabulary lacks.
    beside = (mention.lead[-12:],) if mention.is_output else (mention.after, mention.lead, mention.sequel)
    side = next(filter(None, (verdict(words, weakest=8) for words in beside)), None)
    is_open = side == "good" or (not side and mention.after[2:] and not mention.is_output)
    return Claim(side or "bad", GUESSED) if mention.is_in_reply and is_open else Claim("bad", IMPLIED)


def unpatched(mention: Mention, _: Clause) -> Claim | None:
    """A figure's label is not a sentence, so all of its words count."""
    words = mention.words
    is_undone = any(word.means("undo", "back") and word.text != "without" for word in words)
    is_without = says(words[-5:], "without") and has(words[-4:], "change")
    return Claim("good", WORDED) if is_undone or is_without else None


def old_or_new(mention: Mention, _: Clause) -> Claim | None:
    age = has(mention.words, "later") - has(mention.words, "earlier")
    return Claim("good" if age < 0 else "bad", WORDED) if age else None
