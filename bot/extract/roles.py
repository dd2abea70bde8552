"""What part a sentence gives to the commit or pull request that it mentions."""

import re
from typing import NamedTuple

from bot.extract.context import REFERENCE, Context
from bot.extract.sides import side_of
from bot.model.facts import CommitRole


class Claim(NamedTuple):
    """Of two claims about one commit the firmer wins, and of equally firm ones the later."""

    role: CommitRole
    firmness: int
    # Talked about in no known way, so it is the culprit if a regression has no other.
    suspect: bool = False


GUESSED, IMPLIED, WORDED, BOUNDED, STATED, CERTAIN = range(6)
NO_CLAIM = Claim("mention", GUESSED)

# Words that stand between a cue and its commit, as in "caused by the upstream commit: …".
_FILLER = frozenset(
    """
    the this that these those a an our my your commit commits patch patches change changes changeset pr prs
    pull request revision rev sha sha1 hash id git llvm llvm-project llvm's upstream recent ( [ : § either
    both here probably likely possibly maybe perhaps apparently
    """.split()  # noqa: SIM905
)
_ANY = r"(?:\ \S+)"
_HEDGES = (
    r"(?:(?:which|that|this|it|has|have|had|may|might|could|likely|probably|also|apparently|just|now"
    r"|(?:seems?|appears?|looks)(?:\ to|\ like)?)\ )*"
)


def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{pattern})$", re.VERBOSE)


def _opening(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"{_HEDGES}(?:{pattern})(?!\S)", re.VERBOSE)


_CLEARED = _ending(
    rf"(?:not|n't|\w+n't){_ANY}?\ (?:caused\ by|due\ to|related\ to|introduced\ by)|unrelated\ to|ruled\ out"
)
_CLEARED_AFTER = _opening(
    r"(?:is|was)\ (?:not(?=\ )|unrelated|innocent)|isn't(?=\ )|makes\ no\ difference"
    r"|(?:does\ not|doesn't|did\ not|didn't)\ (?:help|fix|change)"
)
_FIX = _ending(
    rf"""
      (?:fixed|resolved|addressed|solved|cured|repaired|closed|mitigated|corrected
        |worked\ around){_ANY}{{0,3}}?[ ](?:by|in|with|via|since|after|as\ of|at)
    | fix(?:es)?(?:{_ANY}{{0,3}}?\ (?:is|in|at|was))? | (?:goes|went)\ away\ (?:with|after)
    | (?:works|passes)\ (?:again\ )?(?:after|since) | cherry[-\ ]?pick\w*(?:\ of)?
    | back-?port\w*(?:\ of|\ for)? | please\ (?:take|merge|pick|apply)
    | reverted\ (?:it\ |this\ |that\ )?(?:in|by|with)
    """
)
_FIX_AFTER = _opening(
    rf"""
      (?:should|will|would)\ (?:fix|resolve|address) | fix(?:es|ed)? | resolve[sd] | addresse[sd] | solve[sd]
    | cure[sd] | repair(?:s|ed) | restore[sd] | recover(?:s|ed) | correct(?:s|ed) | mitigate[sd]
    | t(?:akes|ook)\ care | work(?:s|ed)\ around | (?:\S+\ ){{0,3}}(?:backported|cherry-picked)
    | is\ (?:the|a){_ANY}?\ fix | (?:in)?to\ (?:the\ )?(?:release\S*|\d+\.x)
    """
)
_GOOD_END = _ending(
    r"""
      (?:good|working|passing|works|ok|fast|green|successful)(?:\ (?:one|run|build|version|compiler|is
        |was|at))*
    | parent(?:\ is)? | compared\ (?:to|with) | relative\ to | than(?:\ (?:with|at))? | versus | predecessor
    | preceding | previous | (?:commit|one|revision)\ (?:just\ |right\ )?before(?:\ (?:it|that))?
    | bisect\ old | (?:day|night|week|build|commit|revision)\ (?:before|earlier)
    | (?:previous|last\ working|earlier|older)(?:\ \w+)?\ (?:is|was)
    """
)
_GONE_BACK = _ending(r"(?:going|roll\w*|switch\w+|revert\w*)\ back\ to | (?:downgrad|revert)\w*\ to")
# A remark in brackets, as tables have it.
_REMARK = re.compile(r"\( (?:the )?(?:(parent|base|baseline|before|old|previous)|after|new|current) \)")
_BAD_END = _ending(
    r"(?<!first\ )(?:bad|broken|failing|fails|slow|red)(?:\ (?:one|run|build|version|compiler|is|was|at))*"
    r"|bisect\ new"
)
_LABEL = re.compile(
    r"(?:^|[,;|(] )(?:(before|old|base|baseline|from)|after|new|to)(?: (?:sha|commit|hash|llvm"
    r"|revision))* [:=|(]$"
)
_CULPRIT = _ending(
    rf"""
      broken\ by
    | (?:caused|introduced|triggered|exposed|uncovered|brought|induced|regressed|broke|originat\w+
        |surfaced|(?:came|crept|snuck|went)\ in|arrived){_ANY}{{0,3}}?\ (?:by|in|with|from)
    | (?:broke|regressed)\ at | broken\ in | first\ (?:appear|show|seen|occur|happen|fail)\w*(?:\ up)?\ in
    | (?:associated|correlat\w+|coincid\w+)\ with
    | (?:bisect\w*|bissect\w*|narrow\w*|pinn(?:ed|ing)|trac(?:ed?|es|ing)|track(?:ed|s|ing)|pinpoint\w*
        |isolated|reduced\ (?:it|this)\ down|root-?\ ?caused){_ANY}{{0,10}}?
      (?:\ (?:to|at|on|gives|gave|found|finds|shows?|showed|says|yields|reveals|identifie[sd]|blames|is
        |as|result|up|following))
    | bisect(?:ed|ion|s|ing)? | blame[sd]? | points?\ (?:to|at)
    | (?:first[-\ ](?:bad|broken|failing|faulty|slow)|culprit|guilty|offending|faulty|breaking|regressing
        |problematic|responsible|suspect\w*|cause|blame)(?:{_ANY}{{0,6}}?\ (?:is|was|be|are))?(?:\ commit)?
    | due\ to | because\ of | (?:result|consequence|fallout|side[-\ ]effect)\ (?:of|from)
    | (?:regressions?|slowdowns?|degradations?|failures?|breakage|crash(?:es)?
        |miscompil\w+){_ANY}{{0,3}}?\ from
    | (?:comes?|came|stems?|coming)\ from | revert(?:s|ed|ing)?(?:\ of)? | back(?:ing|ed)?\ out | undoing
    | roll(?:ing|ed)?\ back
    | (?:behind|causing|contributing\ to|responsible\ for)\ the{_ANY}{{1,5}}?\ (?:is|be|are)
    """
)
_CULPRIT_AFTER = _opening(
    rf"""
      cause[sd]? | introduce[sd] | br(?:oke|eaks?) | le(?:d|ads?)\ to | expose[sd] | trigger(?:s|ed)
    | regresse[sd] | br(?:ought|ings) | result(?:s|ed)\ in | slow(?:s|ed) | degrade[sd] | miscompiles
    | increase[sd] | hurts | pessimi[sz]e[sd] | ma(?:kes|de) | costs? | forg[eo]ts? | missed
    | (?:should|must|needs\ to)\ be\ reverted
    | (?:is|was)\ (?:where|when)\ (?:\S+\ ){{1,3}}(?:start|beg|br[eo]|regress)\w*
    | (?:is|was|be|are|as)\ (?:the\ |a\ |to\ )?(?:likely\ |root\ )?(?:first[-\ ](?:bad|commit|failing
        |broken|slow|one|revision)|one$|problem|reason|suspect|suspicious|culprits?|cause|causing|blame
        |responsible|at\ fault|offending|guilty|trigger)
    | (?:is|was|are|were|got|been){_ANY}?\ reverted | reverted
    """
)
_ONSET = _ending(
    rf"""
      since | after | following | prior\ to | before | until | as\ a\ result\ of
    | (?:start|beg[aiu]n|appear|show)\w*(?:\ \w+ing|\ to\ \w+|\ up)?\ (?:with|at|from|in)
    | (?:with\ and\ )?without | once | (?:regress\w+|drop|slowdown|degradation){_ANY}?\ (?:in|with)
    | (?:application|landing|merge|introduction)\ of
    """
)
_ONSET_AFTER = _opening(r"(?:was\ |were\ |got\ )?(?:landed|merged|went\ in|committed|applied|in\ ,)")
_FIRST_BAD_BUILD = re.compile(
    r"(?:nightly|snapshot|build)\b.* first (?:bad|failing)|first \w+ (?:nightly|snapshot|build)"
)
_RANGE_START = re.compile(r"(?:(?:\.\.+|->|=>|→) (?:\S+ )?§)")
_RANGE_END = re.compile(
    r"§ (?:\.\.+|->|=>|→)$|(?:between(?: \S+){0,3} §(?: \S+){0,6} and|after § (?:and|but) (?:before"
    r"|no later than)|from(?: \S+){0,2} §(?: \S+){0,4} to)(?: \S+){0,2}$"
)
_BETWEEN = re.compile(r"\b(?:between|from|after(?=$))(?: \S+){0,3}$")
_AND_ANOTHER = re.compile(r"(?:\( [^()]* \) )?(?:and|to|but(?= before| no later))(?: \S+){0,3} §")
_IN_USE = re.compile(
    r"\b(?:top of|trunk|main|master|head|tip|tot|version|tested|testing|using|use|built|build|building|at"
    r"|on|with|updat\w+|upgrad\w+|integrat\w+|sync\w*|rebas\w+|latest|current"
    r"|recent|newest|compiler|llvm|llvm-project|clang|flang|commit|revision|hash|sha)(?: (?:commit|to|is|of"
    r"|(?<=built )from|[:(=]))*$"
)
_A_BUILD = re.compile(
    r"\b(?:trunk|main|master|head|version|buil[dt]|compiler|toolchain|snapshot|as of|still)(?: \S+){0,3}$"
)
_AGENT = re.compile(r"\b(?:came|comes|arrived|changed?|happened|appeared|showed up) with(?: commit)?$")
_ASIDE = re.compile(r"^(?:(?:\( [^()]*\)|[,)§]|and §|or §|and(?= (?:this|that|it) )|:) ?)+")
_BLAMING = re.compile(
    r"""\b(?:
      bisect\w* | culprit | first\ (?:\w+\ )?(?:commit|bad) | caus(?:e[sd]|ing) | introduc\w+
    | contribut\w+\ to | revert\w* | narrow\w+ | blame[sd]?(?!\ list) | guilty | start(?:s|ed) | beg[ai]ns?
    | came\ in | dates\ from | commit\ (?:on|that) | onwards?
    | (?:gave|gives|costs?|adds?|added|yields?)\ (?:\S+\ ){0,4}(?:regression|slowdown|performance)
    )\b""",
    re.VERBOSE,
)
_UNDONE_AFTER = re.compile(r"\brevert(?:ing|ed)? (?:it|that|this|them|which)\b")
_NEW_BEHAVIOUR = re.compile(r"\b(?:now|no longer|started|starts|anymore)\b")
_CITED = _ending(
    r"""
      (?:related|similar|relevant|linked|connected|identical)(?:\ to)? | see(?:\ also)? | cf | e\.g | like
    | context
    | (?:added|implemented|removed|changed|done|landed|discussed|mentioned|described|touched|modified
        |deprecated|renamed|moved|enabled|disabled|refactored|written|rewritten|documented|proposed
        |suggested|dropped|deleted|noted|explained)(?:\ \S+)?\ (?:in|by|with)
    | look\w*\ at | follow[-\ ]?up\ (?:to|of|on)
    | (?:message|description|author|comments?|tests?)\ (?:of|in|on|from)
    """
)
_CANDIDATES = re.compile(r"\b(?:blame ?list|candidates?|commits in (?:the|this|that) range)\b")
_UPDATE = re.compile(r"\b(?:updat|upgrad|integrat|sync|rebas|bump|roll)\w*(?: \S+){0,3} to$|\bintegrat\w+$")
_FIXING = re.compile(r"back-?port|cherry|\b(?:the|a) fix\b|\bfixed (?:by|in)|\bmerged :")
_CLAUSE_END = re.compile(r", (?:and|but|so) |; ")
_DESCRIBED = _opening(r"add(?:ed|s)|implement(?:ed|s)|chang(?:ed|es)|mov(?:ed|es)|remov(?:ed|es)|touche[sd]")
_CURES = re.compile(r"\b(?:go(?:es)? away|disappears?|vanish\w*|(?:pass|work|compile)(?: again)?$)")
_VERBS = ("is ", "was ", "has ", "gave ", "gives ", "cost", "add", "yield", "seems ", "looks ", "appears ")


def claim_of(context: Context, *, linked: bool = True) -> Claim:
    """`linked` is false for a bare hash, which is more often the reporter's own build."""
    begins_line = not _strip_filler(context.before).strip("0123456789 ")
    begins_line = begins_line and (REFERENCE not in context.lead or context.lead.endswith(":"))
    head = _strip_filler(f"{context.lead} {context.before}" if begins_line else context.before)
    ends_clause = context.after.startswith(", and §") and REFERENCE not in head
    tail = "" if ends_clause else _ASIDE.sub("", context.after)
    if _CLEARED.search(head) or _CLEARED_AFTER.match(tail):
        return Claim("mention", STATED)
    if claim := _range_claim(context):
        return claim
    if label := _LABEL.search(context.before) or _REMARK.match(context.after):
        return Claim("good" if label[1] else "bad", BOUNDED)
    if _GONE_BACK.search(head):
        return Claim("good", BOUNDED)
    # In "reverting it on top of X fixes the crash", the verb is not the commit's.
    is_base = head.endswith(("top of", " on", " at", " onto", " against")) and not _CULPRIT.search(head)
    if _CULPRIT_AFTER.match(tail) and not is_base:
        cures = _CURES.search(tail) and not _CULPRIT.search(head)
        return Claim("fix" if cures else "culprit", STATED)
    if _FIX.search(head):
        return Claim("fix", STATED)
    if _GOOD_END.search(head):
        return Claim("good", BOUNDED)
    if _FIRST_BAD_BUILD.search(context.before):
        return Claim("bad", BOUNDED)
    if _CULPRIT.search(head):
        return Claim("culprit", STATED)
    if _FIX_AFTER.match(tail) and not is_base:
        return Claim("fix", STATED)
    if _BAD_END.search(head):
        return Claim("bad", BOUNDED)
    return _weak_claim(context, head, tail, linked=linked)


def build_claim(context: Context, *, linked: bool) -> Claim:
    """The side of a commit that is no cause or cure: most often, the compiler that the reporter built."""
    if _CITED.search(_strip_filler(context.before)) or _DESCRIBED.match(_ASIDE.sub("", context.after)):
        return NO_CLAIM
    if side := side_of(context):
        return Claim(side, IMPLIED)
    if _CANDIDATES.search(f"{context.lead} {context.before}"):
        return NO_CLAIM
    if _IN_USE.search(context.before or context.lead) and not _AGENT.search(context.before):
        return Claim("bad", GUESSED)
    return Claim("mention" if linked else "bad", GUESSED, suspect=_is_talked_about(context))


def _is_talked_about(context: Context) -> bool:
    """A reporter's own build is given in a field or an aside. A commit that is talked about did something."""
    words = f"{context.before} {context.after}".split()
    in_field = context.before.endswith((":", "(", "=", "|"))
    return len(words) >= 3 and not (in_field or context.question or _A_BUILD.search(context.before))


def _weak_claim(context: Context, head: str, tail: str, *, linked: bool) -> Claim:
    if context.question:
        return NO_CLAIM
    if _UPDATE.search(head):
        return Claim("bad", WORDED)
    if _ONSET.search(head) or _ONSET_AFTER.match(tail) or _UNDONE_AFTER.search(context.after):
        return Claim("culprit", WORDED)
    if head == "as of" and (linked or _NEW_BEHAVIOUR.search(tail)):
        return Claim("culprit", WORDED)
    if _IN_USE.search(context.before.removesuffix("commit").removesuffix("with")) or _CITED.search(head):
        return NO_CLAIM
    # No known phrase fits, so the vocabulary of the sentence decides, or of the one that introduces it.
    sentence = f"{_CLAUSE_END.split(context.before)[-1]} {_CLAUSE_END.split(context.after)[0]}"
    if REFERENCE in f"{_strip_filler(context.before)} {tail}":
        return NO_CLAIM
    if len(context.before.split()) <= 3 and REFERENCE not in context.lead:
        sentence = f"{context.lead} {context.before} {context.after if tail.startswith(_VERBS) else ''}"
    if _BLAMING.search(sentence):
        return Claim("culprit", WORDED)
    return Claim("fix", WORDED) if _FIXING.search(sentence) else NO_CLAIM


def _range_claim(context: Context) -> Claim | None:
    if _RANGE_END.search(context.before):
        return Claim("bad", BOUNDED)
    if context.before.endswith("after") and not re.match(r"\w+ (?:before|no later) ", context.after):
        return None
    if _RANGE_START.match(context.after) or (
        _BETWEEN.search(context.before) and _AND_ANOTHER.match(context.after)
    ):
        return Claim("good", BOUNDED)
    return None


def _strip_filler(before: str) -> str:
    words = before.split()[-30:]
    while words and (
        words[-1] in _FILLER
        or words[-2:] == ["the", "following"]
        or (words[-1] in (",", "and", "or") and words[-2:-1] in ([REFERENCE], [","], [")"]))
    ):
        words.pop()
    return " ".join(words)
