"""Whether a sentence speaks of a compiler as one that works or one that fails."""

import re
from typing import Literal

from bot.extract.context import Context

Side = Literal["good", "bad"]

_GOOD = r"""
    work(?:s|ed|ing)?|fine|ok|okay|good|well|pass(?:es|ed|ing)|succe(?:eds?|eded|ss|ssful|ssfully)
  | compiles|compiled\ (?=:|$)|builds\ (?=with|on|in)|accept(?:s|ed)?|correct(?:ly)?|properly|cleanly|right|unaffected
  | as\ expected|you'd\ expect|fast(?:er)?|better|fixed|resolved|gone|goes\ away|went\ away|disappear(?:s|ed)?
  | used\ to|previously|formerly|baseline|old(?:er)?|vectori[sz]e[sd]|handle[sd]|(?:was|were)\ able|[✅✓✔]
"""
_BAD = r"""
    fail\w*|crash\w*|br(?:eaks?|oken?|eakage)|bugs?|buggy|errors?|regress\w*|slow\w*|worse|wrong\w*|bad|hang\w*
  | assert(?:s|ed|ion|ing)?|segfault\w*|segmentation|ices?|reject\w*|miscompil\w*|reproduc(?:es?|ed|ible|able|ing)|repros?
  | happen\w*|occur\w*|affect(?:s|ed)|problems?|issues?|incorrect\w*|invalid|abort\w*|degrad\w*|drop(?:s|ped)?
  | trigger\w*|appear(?:s|ed)?|observed?|seen?|present|persists?|exhibits?|complain\w*|warn(?:s|ings?)?|hits?
  | start(?:s|ed|ing)|beg[ai]ns?|stopped|longer|new(?:er)?|trouble|dies|[❌✗]
"""
_CUE = re.compile(rf"(?<!\S)(?:(?P<good>{_GOOD})|(?P<bad>{_BAD}))(?!\S)", re.VERBOSE)
_NEGATION = re.compile(
    r"(?<!\S)(?:not|no|never|neither|nor|without|cannot|unable|little|nothing|\w+n't|doesnt|dont|stopped|fails?\ to)(?!\S)"
)
_NO_CUE = re.compile(
    r"as well|no longer(?= \w)|(?:with|without|enabled?) assertions?|right now|assertions? (?:build|trunk)"
)
_CONTRAST = r"but|whereas|while|however|although|though|unlike|yet|except|;"
_CLAUSE_BREAK = re.compile(rf"(?<!\S)({_CONTRAST}|,|and|so|because|which|then|\(|\))(?!\S)")
_CONTRASTING = re.compile(_CONTRAST)
_MENTION = "¤"


def opposite(side: Side) -> Side:
    return "bad" if side == "good" else "good"


def side_of(context: Context) -> Side | None:
    """The verdict of the mention's own clause, or else the one that a neighbouring clause implies."""
    before, after = _CLAUSE_BREAK.split(context.before), _CLAUSE_BREAK.split(context.after)
    own = f"{before[-1].strip()} {_MENTION} {after[0].strip()}"
    if side := stated_side(own):
        return side
    denied = bool(_NEGATION.search(own))
    backwards, forwards = before[-2::-1], after[1:]
    for neighbours in (forwards, backwards) if after[1:2] == ["("] else (backwards, forwards):
        contrasted = False
        for joint, clause in zip(neighbours[::2], neighbours[1::2], strict=False):
            contrasted = contrasted or bool(_CONTRASTING.fullmatch(joint))
            if side := stated_side(clause):
                if denied:
                    return opposite(side)
                return opposite(side) if contrasted and _names_another(clause) else side
    if denied and "no longer" in own:
        return "bad"
    return introduced_side(context.lead) if len(context.before) < 40 else None


def introduced_side(lead: str) -> Side | None:
    """The verdict of a line such as "Works with:" on what follows it."""
    if lead.endswith(":") or len(lead) < 25:
        return stated_side(f"{_CLAUSE_BREAK.split(lead)[-1]} {_MENTION}")
    return None


def stated_side(clause: str) -> Side | None:
    clause = _NO_CUE.sub(lambda phrase: "not" if phrase[0] == "no longer" else "", clause)
    at = max(clause.find(_MENTION), 0)
    cue = min(_CUE.finditer(clause), key=lambda cue: _distance(cue, at), default=None)
    if cue is None:
        return None
    side: Side = "good" if cue["good"] else "bad"
    governing = " ".join(clause[: cue.start()].split()[-5:])
    return opposite(side) if _NEGATION.search(governing) else side


def _distance(cue: re.Match[str], at: int) -> int:
    """Words such as "old" and "see" give way to any plain verdict."""
    vague = cue[0].startswith(
        ("old", "new", "see", "appear", "previous", "present", "observ", "issue", "problem")
    )
    return min(abs(cue.start() - at), abs(cue.end() - at)) + 200 * vague


def _names_another(clause: str) -> bool:
    return bool(re.search(r"§|\d|trunk|main|master|head|gcc|now\b|later|latest", clause))
