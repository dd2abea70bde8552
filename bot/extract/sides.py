"""Whether a sentence speaks of a compiler as one that works or one that fails."""

import re

from bot.extract.blocks import Block
from bot.extract.context import Context
from bot.model.facts import Side

_GOOD = r"""
      work(?:s|ed|ing)?(?!\ around) | absent | able\ to | fine | ok | okay | good | well | pass(?:es|ed|ing)
    | succe(?:eds?|eded|ss|ssful|ssfully) | compiles | (?:(?<=¤\ )|(?<=¤\ release\ ))(?:compiled|builds|runs)
    | (?<=code\ )buil(?:t|ds) | (?:can|could|to|n't|not|cannot)\ (?:be\ )?(?:compiled?|build|built|complete)
    | accept(?:s|ed)? | correct(?:ly)? | properly | cleanly | right | avoids | (?<=¤\ )did$ | unaffected
    | as_expected | (?:you|i|we)(?:'d|\ would)\ expect | happy | restor\w+ | full\ (?:speed|rate) | normal
    | fast(?:er)? | quick(?:er|ly)? | better | beats | fixed | resolved | gone | goes\ away | went\ away
    | disappear(?:s|ed)?
    | used\ to | baseline | vectori[sz]e[sd] | optimi[sz]e[sd] | handle[sd] | matches | [✅✓✔]
"""
_BAD = r"""
      fail\w* | crash\w* | br(?:eaks?|oken?|eakage) | bugs? | buggy | errors? | regress\w* | slow\w* | worse
    | wrong\w* | bad | hang\w* | assert(?:s|ed|ion|ing)? | segfault\w* | segmentation | sigsegv | ices?
    | reject\w* | miscompil\w* | reproduc(?:es?|ed|ible|able|ing) | repros? | happen\w* | occur\w*
    | affect(?:s|ed) | incorrect\w* | invalid | abort\w* | degrad\w* | drops? | trigger\w* | persists?
    | exhibits? | complain\w* | warn(?:s|ings?)? | hits? | stop(?:s|ped) | longer | start(?:s|ed|ing)
    | beg[ai]ns? | trouble | unable\ to$ | shows?\ (?:up|it) | dies | false[-\ ]positives? | the\ case
    | impact | loses? | lost | [❌✗]
"""
# These give way to any plainer verdict in the clause.
_VAGUE_GOOD = r"old(?:er)? | previous(?:ly)? | formerly | earlier(?=\ ¤)"
_VAGUE_BAD = r"""
      new(?:er)? | now | seen? | appear(?:s|ed)? | observed? | present | exists? | problems? | issues?
    | has\ it
"""
_CUE = re.compile(
    rf"(?<!\S)(?:(?P<good>{_GOOD}|(?P<vague_good>{_VAGUE_GOOD}))|{_BAD}|(?P<vague_bad>{_VAGUE_BAD}))(?!\S)",
    re.VERBOSE,
)
_NEGATION = re.compile(
    r"(?<!\S)(?:not|no|never|neither|nor|without|cannot|unable|little|nothing|\w+n't|doesnt|dont|stopped"
    r"|fail\w* to)(?!\S)"
)
_PHRASES = {"as expected": "as_expected", "no longer": "not", "not only": ""}
_PHRASE = re.compile(
    r"as expected|no longer|not only|as well(?: as)?|(?:with|without|enabled?) assertions?|right now"
    r"|assertions? (?:build|trunk|enabled)|\( assertions? \)|\bas of\b|such as"
)
_CONTRAST = r"but|whereas|while|however|although|though|unlike|yet|except|;"
_CLAUSE_BREAK = re.compile(rf"(?<!\S)({_CONTRAST}|,|and|so|because|which|that|as|then|\(|\))(?!\S)")
_CONTRASTING = re.compile(_CONTRAST)
_ANOTHER_COMPILER = re.compile(
    r"§|(?:lang|llvm|llc|\b(?:in|on|with) )[\w+ -]{0,8}\d|\d\.[\dx]|\b(?:trunk|main|master|head|gcc|msvc"
    r"|gfortran|nvcc|now|later|latest)\b"
)
_LIKEWISE = re.compile(r"\b(?:too|also|same|likewise|either|does ¤|is ¤)(?!\S)")
_AFTER_PREPOSITION = re.compile(r"\b(?:in|on|with|for|using|at|under|from|by|to)(?: \S+)? $")
_GOOD_REMARK = re.compile(r"\b(?:ok|good|works|working|fine|passes)(?: \))?$")
_ELLIPSIS = re.compile(r"(?:\bnot|n't)$")
_MENTION = "¤"


def opposite(side: Side) -> Side:
    return "bad" if side == "good" else "good"


def side_of(context: Context) -> Side | None:
    """The verdict of the mention's own clause, or else the one that a neighbouring clause implies."""
    before, after = _clauses(context.before), _clauses(context.after)
    if before[-2:] == ["(", ""] and [part.strip() for part in after[:2]] == ["", ")"]:
        before, after = before[:-2], after[2:]  # "the nightly (1a2b3c4) fails"
    own = f"{before[-1].strip()} {_MENTION} {after[0].strip()}"
    if side := _stated_side(own):
        return side
    denied = bool(_NEGATION.search(own))
    backwards, forwards = before[-2::-1], after[1:]
    for neighbours in (forwards, backwards) if after[1:2] == ["("] else (backwards, forwards):
        contrasted = of_another = False
        for joint, clause in zip(neighbours[::2], neighbours[1::2], strict=False):
            contrasted = contrasted or bool(_CONTRASTING.fullmatch(joint))
            of_another = of_another or bool(_ANOTHER_COMPILER.search(clause))
            if not (side := _stated_side(clause)):
                continue
            if denied or (of_another and (contrasted or own.startswith("only "))):
                return opposite(side)
            is_aside = neighbours is backwards and joint == "("
            if not of_another or is_aside or _LIKEWISE.search(own):
                return side
            break
    if denied and re.fullmatch(r"not(?: \w+)?", before[-1].strip()):
        return "good"
    if denied and _ELLIPSIS.search(own) and (side := _stated_side(_clauses(context.lead)[-1])):
        return opposite(side)
    if "no longer" in context.after[:12]:
        return "bad"
    return _introduced_side(context.lead) if len(context.before) < 40 else None


def output_side(block: Block, context: Context) -> Side:
    """Output is the failing compiler's, unless a remark beside or above it says otherwise."""
    if _GOOD_REMARK.search(context.after) or re.match(r"(?:good|working|works)\b", context.before):
        return "good"
    return (
        _introduced_side(context.lead) or "bad"
        if len(block.text) < 600 or context.lead.endswith(":")
        else "bad"
    )


def _introduced_side(lead: str) -> Side | None:
    """The verdict of a line such as "Works with:" on what follows it."""
    if (lead.endswith(":") or len(lead) < 25) and not re.search(r"[\d§]", lead):
        return _stated_side(f"{_clauses(lead)[-1]} {_MENTION}")
    return None


def _clauses(words: str) -> list[str]:
    """Clauses and the joints between them, by turns."""
    return _CLAUSE_BREAK.split(_PHRASE.sub(lambda phrase: _PHRASES.get(phrase[0], ""), words))


def _stated_side(clause: str) -> Side | None:
    at = max(clause.find(_MENTION), 0)
    is_subject = not _AFTER_PREPOSITION.search(clause[:at])

    def distance(cue: re.Match[str]) -> int:
        vague = bool(cue["vague_good"] or cue["vague_bad"])
        behind_subject = is_subject and cue.start() < at
        return min(abs(cue.start() - at), abs(cue.end() - at)) + 200 * vague + 30 * behind_subject

    cue = min(_CUE.finditer(clause), key=distance, default=None)
    if cue is None:
        return None
    side: Side = "good" if cue["good"] else "bad"
    governing = " ".join([*clause[: cue.start()].split()[-5:], cue[0].split()[0]])
    denied = any(
        negation[0] not in (cue[0], cue[0].removesuffix(" to")) for negation in _NEGATION.finditer(governing)
    )
    return opposite(side) if denied else side
