"""The LLVM releases that a report says work and fail."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from bot.extract.document import Document
from bot.extract.lines import Line
from bot.extract.roles import judge
from bot.extract.roles.clauses import verdict
from bot.extract.roles.confidence import CERTAIN, GUESSED, IMPLIED, SILENT, STATED, WORDED, Claim
from bot.extract.roles.mentions import Mention, mention_at
from bot.extract.roles.vocabulary import has, says
from bot.extract.spans import Found, capped, values
from bot.extract.version_mentions import ReleaseList, find_release_lists
from bot.llvm.profiles.quantities import find_quantities
from bot.model.facts import Side

# The confidence that a release which is only named is bad. It is just enough to count.
_NAMED = IMPLIED - 0.05
_BRANCH_TAG = re.compile(r"release/\d+\.x(?::|\])")
_DESCRIBED = re.compile(r"-init-\d+-g`?\w+")
_TRUNK = re.compile(r"\b(?:trunk|(?:on|in|with) (?:main|head))\b")
_POINT_RELEASE = re.compile(r"\d+\.\d+\.\d+")
_DEED = re.compile(r"\w{3,}ed|was|were|had|did|gave|got|took|kept|found|made|ran|(?:get|give|take|emit)s")
_OF_ALL = ("both", "each", "every", "neither", "regardless", "either way", "all of", "all three")
_STEP_JOINTS = ("->", "-->", "=>", "→", "vs", "vs.", "versus", "against", "with")


@dataclass(frozen=True)
class Release:
    number: str  # as written
    side: Side
    confidence: float
    may_be_a_baseline: bool = False  # the text does not say whether it works
    is_one_more: bool = False  # "I also tried…", "all of these"
    is_described: bool = False  # the text says what it did, as in "LLVM 15 removed it"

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
    firm = [found for found in winners if found.value.is_firm]
    # In a complaint that trunk is slow, the one release with a timing is probably the baseline.
    if is_slow and list(map(_is_open, firm)) == [True] and _TRUNK.search(document.title.lower):
        return []
    # A title that names the newest release only is complaining about that one.
    is_singled_out = [found.block.source == "title" for found in firm] == [False, True]
    if (is_regression or is_slow or is_singled_out) and all(found.value.side == "bad" for found in firm):
        return _with_baselines(firm, trust_output=is_slow) or winners
    if is_slow:  # An older release that is merely named may be one more baseline.
        return [one for one in winners if not _is_open(one) or one is winners[-1]]
    # An older release that is described in unknown words may be the one that worked.
    is_set_against = len(firm) == 2 and _is_open(firm[0]) and firm[0].value.is_described
    return [one for one in winners if not (is_set_against and one is firm[0] and firm[1].value.side == "bad")]


def _is_open(found: Found[Release]) -> bool:
    return found.value.may_be_a_baseline and not found.value.is_one_more


def _with_baselines(failing: list[Found[Release]], *, trust_output: bool) -> list[Found[Release]]:
    """In a regression, marks as good the older releases that the same writer names without a verdict."""
    older = list(takewhile(lambda found: found.value.may_be_a_baseline, failing[:-1]))
    newer = failing[len(older) :]
    if not older or any(found.value.is_one_more for found in (*older, newer[0])):
        return []
    is_one_writer = newer[0].block.source in ("title", older[0].block.source)
    if not is_one_writer or (older[0].block.kind == "code" and not trust_output):
        return []
    # If no release has a verdict, those between the oldest and the newest are unknown.
    older = older[:1] if newer[0].value.may_be_a_baseline else older
    return [*(found.to(replace(found.value, side="good", confidence=IMPLIED)) for found in older), *newer]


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
        is_only_tried = has(mention.before, "use") and not (mention.after or mention.before[4:])
        is_added = (has(words, "likewise") and figures < 2) or says(mention.before, "tried") or is_only_tried
        is_of_all = says((*mention.after, *(() if figures else mention.sequel)), *_OF_ALL)
        is_one_more = is_of_all or (is_baseline and bool(is_added or listed.numbers[1:]))
        near = (*mention.before[-4:], *mention.after[:2])
        is_told = block.kind == "prose" and any(_DEED.fullmatch(w.text) and not w.means("use") for w in near)
        votes = [
            found.to(Release(found.value, side, confidence, is_baseline, is_one_more, is_told))
            for found in listed.numbers
        ]
        yield from _split_at_step(votes, _step(listed, mention), is_a_cure=has(mention.before[-4:], "cure"))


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
    if [word.text for word in mention.before[-2:]] == ["regression", "since"]:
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
    is_change = has(words, "upgrade", "worsened", "cause", "bisect") or says(words, "%", "slower")
    for index, joint in enumerate(listed.joints, start=1):
        is_between = joint == "and" and has(mention.before[-1:], "between")
        if joint in _STEP_JOINTS or is_between or (joint == "to" and is_change):
            return index
    return None


def _split_at_step(votes: list[Found[Release]], step: int | None, *, is_a_cure: bool) -> list[Found[Release]]:
    if step is None:
        return votes
    rising = (votes[0].value.parts <= votes[-1].value.parts) != is_a_cure
    return [
        found.to(Release(found.value.number, "good" if (index < step) == rising else "bad", STATED))
        for index, found in enumerate(votes)
    ]
