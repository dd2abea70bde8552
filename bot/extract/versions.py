"""The LLVM releases that a report says work and fail."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.extract.document import Document
from bot.extract.lines import Line
from bot.extract.roles import judge
from bot.extract.roles.clauses import is_padding, verdict
from bot.extract.roles.confidence import CERTAIN, GUESSED, IMPLIED, SILENT, STATED, WORDED, Claim
from bot.extract.roles.mentions import Mention, mention_at
from bot.extract.roles.vocabulary import has, says
from bot.extract.spans import Found, capped, values
from bot.extract.version_mentions import ReleaseList, find_release_lists
from bot.llvm.profiles.quantities import find_quantities
from bot.model.facts import Side

# The confidence of a release that has no verdict of its own. The other releases decide whether it counts.
_NAMED = IMPLIED - 0.05
_BRANCH_TAG = re.compile(r"release/\d+\.x(?::|\])")
_DESCRIBED = re.compile(r"-init-\d+-g`?\w+")
_TRUNK = re.compile(r"\b(?:trunk|(?:on|in|with|current|latest|'s) (?:main|head))\b|(?:^|\. )main [a-z]")
_POINT_RELEASE = re.compile(r"\d+\.\d+\.\d+")
_COLUMN_GAP = re.compile(r"[ \t|]+[a-z+]+[- ]?")
_OF_ALL = ("both", "each", "every", "neither", "regardless", "either way", "all of", "all three")
_STEP_JOINTS = ("->", "-->", "=>", "→", "vs", "vs.", "versus", "against", "with")


@dataclass(frozen=True)
class Release:
    number: str  # as written
    side: Side
    confidence: float
    listed_with: tuple[str, ...] = ()  # the numbers of "15, 16 and 17", which share a side
    is_open: bool = False  # the text does not say whether it works
    is_one_more: bool = False  # "I also tried…", "all of these"
    is_reported: bool = False  # "I am using…", or a banner
    is_described: bool = False  # the text says what it does, as in "LLVM 15 removes it"

    @property
    def parts(self) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", self.number)]

    @property
    def major(self) -> str:
        return str(self.parts[0])

    @property
    def point(self) -> str | None:
        return self.number if _POINT_RELEASE.fullmatch(self.number) and self.parts[1:] != [0, 0] else None

    @property
    def is_firm(self) -> bool:
        return self.confidence >= _NAMED


def read_versions(document: Document, *, is_regression: bool, is_slow: bool) -> list[Found[Release]]:
    """In ascending order. A major is on both sides only when two of its point releases differ."""
    votes: dict[int, list[Found[Release]]] = {}
    for found in capped(_votes(document)):
        votes.setdefault(found.value.parts[0], []).append(found)
    winners = [found for major in sorted(votes) for found in _winners(votes[major])]
    # A good release that is newer than a bad one is unusual, so an implied one is only a guess.
    oldest_bad = min(
        (one.parts for one in values(winners) if one.side == "bad" and one.is_firm), default=[99]
    )
    winners = [
        found.to(replace(found.value, confidence=GUESSED))
        if (found.value.side, found.value.confidence) == ("good", IMPLIED) and found.value.parts > oldest_bad
        else found
        for found in winners
    ]
    # A title that names the newest release only is complaining about that one.
    is_singled_out = [one.block.source == "title" for one in winners if one.value.is_firm] == [False, True]
    got_worse = is_regression or is_slow or is_singled_out
    post = (block.lower for block in document.of_kind("prose") if block.source in ("title", "body"))
    names_trunk = any(map(_TRUNK.search, post))
    settled = []
    for found in winners:
        # Output is the failing compiler's, except where two builds' figures are set side by side.
        if found.value.is_open and (found.block.kind != "code" or is_slow or _heads_a_column(found, winners)):
            side = _open_side(found, winners, got_worse=got_worse, names_trunk=names_trunk)
            guess: Side = "good" if names_trunk or found is not winners[-1] else "bad"
            release = replace(found.value, side=side or guess, confidence=_NAMED if side else GUESSED)
            settled.append(found.to(release))
        else:
            settled.append(found)
    return settled


def _heads_a_column(found: Found[Release], named: list[Found[Release]]) -> bool:
    """Whether another release follows it directly, as in "clang-18  clang-19"."""
    text = found.block.lower
    return any(
        one.block is found.block and _COLUMN_GAP.fullmatch(text, found.end, one.start) for one in named
    )


def _open_side(
    found: Found[Release], named: list[Found[Release]], *, got_worse: bool, names_trunk: bool
) -> Side | None:
    """The side of a release that has no verdict, if the other builds that the report names settle it."""
    own = found.value
    others = [
        one for one in named if one.value.number not in own.listed_with and one.value.major != own.major
    ]
    older = [one for one in values(others) if one.parts < own.parts and one.is_firm]
    newer = [one for one in others if one.value.parts > own.parts]
    failing = next((one for one in newer if one.value.is_firm and one.value.side == "bad"), None)
    if failing is None:
        # Beside a newer build it may be the baseline, and beside an older failure it may have the fix.
        is_contested = (
            names_trunk
            or any(not one.value.is_firm and one.block.source == found.block.source for one in newer)
            or any(one.side == "bad" and not one.is_open for one in older)
        )
        return "bad" if own.is_reported or (own.is_described and not is_contested) else None
    other = failing.value
    if (other.is_one_more and other.confidence < WORDED) or (
        own.is_reported and other.is_open and not (own.is_described or other.is_described)
    ):
        return "bad" if own.is_reported or own.is_described else None
    is_one_writer = failing.block.source in ("title", found.block.source)
    # Several releases in a row are more often a list of the affected ones.
    is_described = own.is_described and len(own.listed_with) == 1
    is_contrast = is_described and (got_worse or other.confidence >= WORDED)
    # If no release has a verdict, those between the oldest and the newest are unknown.
    is_oldest = not older or (all(one.is_open for one in older) and not other.is_open)
    return "good" if is_one_writer and is_contrast and is_oldest else None


def _winners(votes: list[Found[Release]]) -> list[Found[Release]]:
    votes = sorted(votes, key=lambda found: (-found.value.confidence, found.value.side))
    good, bad = (
        [found for found in votes if found.value.side == side and found.value.is_firm]
        for side in ("good", "bad")
    )
    points = [next((found for found in side if found.value.point), None) for side in (good, bad)]
    if (
        points[0]
        and points[1]
        and points[0].value.point != points[1].value.point
        and points[1].value.confidence > _NAMED
    ):
        return [points[0], points[1]]
    best = votes[0]
    exact = points[best.value.side == "bad"] or best
    return [best.to(replace(best.value, number=exact.value.number))]


def _votes(document: Document) -> Iterator[Found[Release]]:
    for listed in find_release_lists(document.abridged):
        block, end = listed.block, listed.numbers[-1].end
        if block.source == "title" and _BRANCH_TAG.match(block.lower, listed.start):
            continue
        # `git describe` names the release that a commit came after. A fix there does not clear that release.
        described = _DESCRIBED.match(block.lower, end)
        mention = mention_at(document, block, listed.start, described.end() if described else end, "release")
        judged = judge(mention)
        if (judged.role == "mention" and judged != SILENT) or (described and judged.role == "good"):
            continue
        sentence = document.sentences[document.sentence_at(block, listed.start)]
        figures = len(find_quantities(sentence.text))
        side, confidence = _weighed(listed, mention, judged, sentence, figures)
        words = (*mention.words, *(mention.lead if mention.is_introduced else ()))
        is_baseline = confidence == _NAMED or (has(mention.before[-2:], "than") and confidence == IMPLIED)
        is_alike = has(words, "likewise") and figures < 2 and not has(mention.clauses[0].tail, "not")
        is_added = is_alike or says(mention.before, "tried")
        is_of_all = says((*mention.after, *(() if figures else mention.sequel)), *_OF_ALL)
        is_one_more = is_of_all or (is_baseline and is_added)
        release = Release(
            "",
            side,
            confidence,
            listed_with=values(listed.numbers),
            is_open=is_baseline and not is_one_more,
            is_one_more=is_one_more,
            is_reported=_is_reported(mention),
            is_described=bool(figures) or _is_described(mention),
        )
        votes = [found.to(replace(release, number=found.value)) for found in listed.numbers]
        yield from _split_at_step(votes, _step(listed, mention), mention)


def _is_reported(mention: Mention) -> bool:
    """Whether it is given as the build in use: in a field, alone, after "using" or listed with trunk."""
    clause = mention.clauses[0]
    is_alone = all(is_padding(word) or word.means("build", "use") for word in clause.words)
    is_with_trunk = says(mention.after[:1], "and", "or", "/", ",") and has(mention.after[1:3], "build")
    return (
        is_alone or is_with_trunk or has(clause.governors[:3], "use") or says(clause.head[-1:], ":", "=", "|")
    )


def _is_described(mention: Mention) -> bool:
    """As in "LLVM 15 removes it" and "it is kept with LLVM 15", and not "we need it for LLVM 15"."""
    clause = mention.clauses[0]
    is_placed = clause.is_governed_by("place", "since", "than") and not has(clause.governors[:3], "use")
    goes_on = any(word.text != "|" for word in clause.tail)  # A table's last cell does not.
    return (is_placed or goes_on) and not says(clause.governors[:1], "for")


def _weighed(
    listed: ReleaseList, mention: Mention, judged: Claim, sentence: Line, figures: int
) -> tuple[Side, float]:
    """The side and confidence, allowing for place: a release in a title or a crash dump is bad."""
    block = listed.block
    if sentence.kind in ("frame", "diagnostic"):
        return "bad", WORDED if block.source == "body" else _NAMED
    if judged.role == "good" and (block.kind != "code" or judged.is_firm):
        return "good", judged.confidence
    if block.kind == "code":  # "I cannot reproduce it" may stand above a reply's banner.
        is_cleared = mention.is_in_reply and verdict(mention.lead[-12:], weakest=8) == "good"
        return "bad", GUESSED if is_cleared else _NAMED
    if block.text[listed.start : listed.numbers[0].start].rstrip().endswith(">"):
        return "good", WORDED
    if says(mention.before[-1:], "since") and says(mention.before[-2:], "regression", "regressed", "slower"):
        return "bad", _NAMED  # That release may be the last good one or the first bad one.
    if block.source == "title" and judged.confidence != GUESSED:
        return "bad", CERTAIN if judged.is_firm or not mention.before else WORDED
    if judged == SILENT:
        return "bad", _NAMED if block.source == "body" or has(mention.before, "use", "build") else GUESSED
    # With two timings in the sentence, "slower" may be about the other release.
    return "bad", min(judged.confidence, _NAMED if figures > 1 else CERTAIN)


def _step(listed: ReleaseList, mention: Mention) -> int | None:
    """The index at which "18/19 to 20" changes sides. "Crashes from 14 to 17" has none."""
    words = mention.words
    is_change = has(words, "upgrade", "back", "undo", "worsened", "cause", "bisect") or says(
        words, "%", "slower"
    )
    for index, joint in enumerate(listed.joints, start=1):
        is_between = joint == "and" and has(mention.before[-1:], "between")
        if joint in _STEP_JOINTS or is_between or (joint == "to" and is_change):
            return index
    return None


def _split_at_step(votes: list[Found[Release]], step: int | None, mention: Mention) -> list[Found[Release]]:
    if step is None:
        return votes
    outcome = (*mention.before[-4:], *mention.clauses[0].tail)
    is_in_vain = has(mention.after[:6], "deny") or says(mention.after[:5], "same")
    is_a_cure = has(outcome, "cure", "gone") and not has(mention.before, "back", "undo")
    rising = (votes[0].value.parts <= votes[-1].value.parts) != is_a_cure
    sides: list[Side] = ["good" if (index < step) == rising else "bad" for index in range(len(votes))]
    return [
        found.to(Release(found.value.number, side, GUESSED if is_in_vain else STATED))
        for found, side in zip(votes, sides, strict=True)
    ]
