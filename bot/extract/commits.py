"""The commits that a report names, each with its role."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.extract.blocks import Block
from bot.extract.context import context_of, line_around
from bot.extract.found import Found, capped
from bot.extract.hashes import Hash, find_hashes, is_llvm
from bot.extract.links import widen_to_link
from bot.extract.other_projects import (
    checked_out_repository,
    continues_the_subject,
    is_about_another_project,
    names_another_project,
    versions_another_project,
)
from bot.extract.roles import (
    BOUNDED,
    CERTAIN,
    GUESSED,
    IMPLIED,
    NO_CLAIM,
    STATED,
    WORDED,
    Claim,
    build_claim,
    claim_of,
)
from bot.extract.sides import output_side, side_of
from bot.model.facts import Commit

_BACKPORT = re.compile(r"back-?port|cherry[- ]?pick|\bmerge\b.*\brelease")
_COMPILER_VERSION = re.compile(r"llvm|[cf]lang|\blld|\d\.0\.0git|\+\+20\d{12}\+")
_MAJOR = re.compile(r"(?:version |llvmorg-)(\d\d?)\b")
_RANGE_URL_START = re.compile(r"(?:/compare/|[?&]from=)$")
_RANGE_URL_END = re.compile(r"(?:\.\.|[?&]to=)$")


@dataclass(frozen=True)
class _Mention:
    sha: str
    claim: Claim
    repository: str | None = None
    in_banner: bool = False


def read_commits(blocks: Sequence[Block], *, lacks_a_cause: bool) -> list[Found[Commit]]:
    """In order of first mention, except that the most firmly blamed commits come first.

    `lacks_a_cause` says that the report is of a regression or a slowdown, and blames no pull request.
    """
    mentions: dict[str, list[Found[_Mention]]] = {}
    for found in capped(_mentions(blocks)):
        mentions.setdefault(found.value.sha[:7], []).append(found)
    if not mentions:
        return []
    usual = _usual_claim(blocks)
    claims = [found.value.claim for same in mentions.values() for found in same]
    may_suspect = lacks_a_cause and all(claim.role != "culprit" for claim in claims)
    commits = []
    for same in mentions.values():
        best = max(reversed(same), key=lambda found: _rank(found.value.claim))
        claim = best.value.claim
        if usual and claim.firmness < usual.firmness and not any(found.value.in_banner for found in same):
            claim = usual
        if claim.suspect and may_suspect and best.block.kind == "prose":
            claim = Claim("culprit", GUESSED)
        sha = max((found.value.sha for found in same), key=len)
        commit = Commit(sha=sha, role=claim.role, repository=best.value.repository)
        commits.append((claim.firmness if claim.role == "culprit" else 0, best.to(commit)))
    return [found for _, found in sorted(commits, key=lambda pair: -pair[0])]


def with_good_banners(commits: list[Found[Commit]], good_majors: Collection[str]) -> list[Found[Commit]]:
    """The hash in the version banner of a release that works is good."""
    return [
        found.to(Commit(sha=found.value.sha, role="good"))
        if found.value.role == "bad" and _banner_major(found.block, found.start) in good_majors
        else found
        for found in commits
    ]


def _rank(claim: Claim) -> tuple[int, bool, bool]:
    return claim.firmness, claim != NO_CLAIM, not claim.suspect


def _usual_claim(blocks: Sequence[Block]) -> Claim | None:
    """What the kind of report implies for a commit that its sentence gives no part."""
    if _BACKPORT.search(blocks[0].lower):
        return Claim("fix", WORDED)
    return Claim("external", STATED) if is_about_another_project(blocks) else None


def _mentions(blocks: Sequence[Block]) -> Iterator[Found[_Mention]]:
    for block in blocks:
        external_end = None
        for found in find_hashes(block):
            mention = _judge(block, found)
            unclaimed = mention.claim.firmness < STATED and not (found.repository or found.in_version)
            if unclaimed and external_end and continues_the_subject(block, external_end, found.start):
                mention = replace(mention, claim=Claim("external", STATED))
            is_external = mention.claim.role == "external" and not found.names_file
            external_end = found.outer_end if is_external else None
            yield Found(mention, block, found.start, found.end)


def _judge(block: Block, found: Hash) -> _Mention:
    mention = _Mention(found.sha, NO_CLAIM)
    if found.repository and not is_llvm(found.repository):
        return _Mention(found.sha, Claim("external", CERTAIN), found.repository)
    if found.names_file:
        return mention
    before, after = line_around(block.lower, found.start, found.end)
    if _RANGE_URL_START.search(before[-10:]):
        return replace(mention, claim=Claim("good", BOUNDED))
    if _RANGE_URL_END.search(before[-10:]):
        return replace(mention, claim=Claim("bad", BOUNDED))
    start, end = widen_to_link(block.text, found.outer_start, found.outer_end)
    context = context_of(block, start, end)
    if found.in_version:
        if not _COMPILER_VERSION.search(before + after) or versions_another_project(before):
            return replace(mention, claim=Claim("external", BOUNDED))
        if block.kind != "code" and (claim := claim_of(context)) != NO_CLAIM:
            return replace(mention, claim=claim)
        side = output_side(block, context) if block.kind == "code" else side_of(context)
        claim = Claim("good", IMPLIED) if side == "good" else Claim("bad", GUESSED)
        return replace(mention, claim=claim, in_banner=True)
    if not found.repository:
        if repository := checked_out_repository(block, found.start):
            return _Mention(found.sha, Claim("external", STATED), repository)
        if names_another_project(context):
            return replace(mention, claim=Claim("external", STATED))
    claim = claim_of(context, linked=end - start > len(found.sha))
    return replace(
        mention, claim=build_claim(context, linked=bool(found.repository)) if claim == NO_CLAIM else claim
    )


def _banner_major(block: Block, at: int) -> str | None:
    majors = _MAJOR.findall(line_around(block.lower, at, at, reach=100)[0])
    return majors[-1] if majors else None
