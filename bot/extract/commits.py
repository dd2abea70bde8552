"""The commits that a report names, each with its role."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from math import isclose

from bot.extract.blocks import Block
from bot.extract.document import Document
from bot.extract.hashes import Hash, find_hashes
from bot.extract.lines import line_around
from bot.extract.links import widen_to_link
from bot.extract.other_projects import (
    checked_out_repository,
    continues_the_subject,
    is_about_another_project,
    is_llvm,
    names_another_project,
    versions_another_project,
)
from bot.extract.roles import judge
from bot.extract.roles.confidence import CERTAIN, GUESSED, IMPLIED, ORDERED, SILENT, STATED, WORDED, Claim
from bot.extract.roles.mentions import mention_at
from bot.extract.roles.vocabulary import has, words_of
from bot.extract.spans import Found, capped
from bot.model.facts import Commit, Timing

_MAJOR = re.compile(r"(?:version |llvmorg-)(\d\d?)\.(?!0\.0)")
_RANGE_URL = re.compile(r"(?:(?P<good>/compare/|[?&]from=)|\.\.|[?&]to=)$")
_FIGURE = re.compile(r"(?<![\w.-])\d+(?:\.\d+)?(?= ?(?:[mnuµ]?s\b|sec|min|\w{1,9}/s)| *\|? *$)")
_SUBJECT = re.compile(
    r"""(?: [`*)>]{0,3}(?:\]\(\S+\))?[ :,—-]{0,4}(?:\([^()\n]{1,80}\)\ )?\(?["“`*]{0,2}(?=[\[A-Z])
          | [^\n]{0,60}\n (?:[> ]{0,8}(?:```\w*|(?:commit|Author|Date|Merge)\b.*)?\n){0,8}
            (?:[> ]{2,8}|(?=\[)) )
        (?:(?!\b[0-9a-f]{7,}\b)[^\n]){1,200}
        \ \(\[?\#(?P<pull>\d{5,7})(?:\]\(\S+?\))?\)["”`*).]{0,4}\ *(?:\n|$)""",
    re.VERBOSE,
)
_SUBJECT_REACH = 800
_PROMISE = re.compile(r"\b(?:after|since|by|from) (?:\S+ ){1,5}(?:change|commit|patch)\b")
_POINTER = re.compile(
    r"\b(?:(?:commit|patch|change|the one) (?:\w+ ){0,3}(?:above|below|top|first line)"
    r"|(?:this|that|above|aforementioned|said) (?:commit|patch)|above change)\b"
)


@dataclass(frozen=True)
class _Naming:
    sha: str
    claim: Claim
    repository: str | None = None
    release: str | None = None  # the major release, if the hash is in a `--version` line


def read_commits(
    document: Document, timings: Sequence[Timing], *, got_worse: bool, good_majors: Collection[str] = ()
) -> list[Found[Commit]]:
    """In order of first mention, except that the most firmly blamed commits come first."""
    namings: dict[str, list[Found[_Naming]]] = {}
    for found in capped(_namings(document)):
        namings.setdefault(found.value.sha[:7], []).append(found)
    usual, commits = _usual_claim(document) if namings else SILENT, []
    for same in namings.values():
        # The more confident claim wins. In a tie, the later one does.
        best = max(reversed(same), key=lambda found: _rank(found.value.claim))
        judged = best.value.claim
        if judged == ("bad", IMPLIED) and best.value.release in good_majors:
            judged = Claim("good", IMPLIED)
        elif judged.confidence < usual.confidence and not best.value.release:
            judged = usual
        elif not judged.is_firm and best.value.repository is None:
            judged = _pointed_at(document, best, len(namings)) or judged
        if judged.confidence <= IMPLIED and judged.role in ("bad", "mention") and len(namings) > 1:
            judged = _as_timed(document, best, timings) or judged
        if judged == SILENT and got_worse and best.block.kind == "prose":
            # A title such as "Slower after the LSR change" blames the only commit in the text.
            is_promised = len(namings) == 1 and _PROMISE.search(document.title.lower)
            judged = Claim("culprit", IMPLIED if is_promised else GUESSED)
        commit = Commit(
            sha=max((found.value.sha for found in same), key=len),
            role=judged.role if judged.is_firm else "mention",
            guess=None if judged.is_firm or judged.role == "mention" else judged.role,
            confidence=judged.confidence,
            repository=best.value.repository,
            pull=next(filter(None, (_quoted_pull(document, found) for found in same)), None),
        )
        commits.append(best.to(commit))
    return sorted(commits, key=lambda found: -found.value.confidence * (found.value.role == "culprit"))


def _quoted_pull(document: Document, found: Found[_Naming]) -> int | None:
    """The "(#123)" that ends the commit's subject, beside the hash or below it as Git prints it."""
    end = found.block.offset + found.end
    subject = _SUBJECT.match(document.texts[found.block.source][end : end + _SUBJECT_REACH])
    return int(subject["pull"]) if subject and found.value.claim.role != "external" else None


def _rank(said: Claim) -> float:
    """Prefers "culprit" to "bad" and "fix" to "good", because they are more specific."""
    return said.confidence + 0.1 * (said.role in ("culprit", "fix")) * (said.confidence < STATED)


def _usual_claim(document: Document) -> Claim:
    """The default role: "fix" in a backport request, and "external" in another project's report."""
    if has(words_of(document.title.text[:300]), "port"):
        return Claim("fix", WORDED + 0.05)
    return Claim("external", STATED) if is_about_another_project(document.abridged) else SILENT


def _as_timed(document: Document, found: Found[_Naming], timings: Sequence[Timing]) -> Claim | None:
    """A commit that stands beside the earlier or later figure of a slowdown is good or bad."""
    at = document.sentence_at(found.block, found.start)
    # In output, the commit may head the line with the figure.
    rows = document.sentences[at : at + 1 + (found.block.kind == "code")]
    figures = next(filter(None, (list(map(float, _FIGURE.findall(row.raw[:300]))) for row in rows)), [])
    slower = [one for one in timings if one.ratio > 1.03]
    is_before = any(isclose(one, pair.before or -1, rel_tol=0.01) for one in figures for pair in slower)
    is_after = any(isclose(one, pair.after or -1, rel_tol=0.01) for one in figures for pair in slower)
    return None if is_before == is_after else Claim("good" if is_before else "bad", WORDED)


def _pointed_at(document: Document, found: Found[_Naming], count: int) -> Claim | None:
    """Applies a sentence about "the commit above" to a hash that stands on its own line."""
    before = line_around(found.block.lower, found.start, found.end)[0]
    if count > 4 or not re.fullmatch(r"\W*(?:commit |\S+/commit/)?", before):
        return None
    for block in document.abridged:
        if block.source == found.block.source and block.kind == "prose":
            for pointer in capped(_POINTER.finditer(block.lower)):
                mention = mention_at(document, block, *pointer.span(), "change")
                judged = judge(mention)
                names_another = has(mention.words, "reference")
                if judged.role in ("culprit", "fix") and not names_another:
                    return judged._replace(confidence=min(judged.confidence, WORDED))
    return None


def _namings(document: Document) -> Iterator[Found[_Naming]]:
    for block in document.abridged:
        external_end = None
        for found in find_hashes(block):
            naming = _naming(document, block, found)
            is_placed = found.repository or found.in_version
            is_open = naming.claim.role not in ("culprit", "fix") and not is_placed
            if is_open and external_end and continues_the_subject(block, external_end, found.start):
                naming = replace(naming, claim=Claim("external", STATED))
            is_external = naming.claim.role == "external" and not found.names_file
            external_end = found.outer_end if is_external else None
            yield Found(naming, block, found.start, found.end)


def _naming(document: Document, block: Block, found: Hash) -> _Naming:
    if found.repository and not is_llvm(found.repository):
        return _Naming(found.sha, Claim("external", CERTAIN), found.repository)
    if found.names_file:
        return _Naming(found.sha, Claim("mention", 0.1))
    before, after = line_around(block.lower, found.start, found.end)
    if found.outer_start < found.start and (end := _RANGE_URL.search(before[-10:])):
        return _Naming(found.sha, Claim("good" if end["good"] else "bad", ORDERED))
    span = widen_to_link(block.text, found.outer_start, found.outer_end)
    mention = mention_at(document, block, *span, "change")
    judged = judge(mention)
    if found.in_version:
        if versions_another_project(before, after):
            return _Naming(found.sha, Claim("external", STATED))
        # Trunk keeps its version for months, so only a release's hash shares its major's side.
        major = next(reversed(_MAJOR.findall(before[-100:])), "trunk")
        is_output = block.kind == "code" and "llvmorg" not in before[-40:]
        if judged == SILENT or (is_output and judged.role != "good"):
            judged = Claim("bad", IMPLIED)  # By default, a banner is the failing compiler's.
        return _Naming(found.sha, judged, release=major)
    if not found.repository:
        if repository := checked_out_repository(block, found.start):
            return _Naming(found.sha, Claim("external", STATED), repository)
        if names_another_project(block, found.outer_start, is_blamed=judged.role in ("culprit", "fix")):
            return _Naming(found.sha, Claim("external", STATED))
    is_a_fork = found.repository and found.repository.lower() != "llvm/llvm-project"
    is_forks = is_a_fork and not has(mention.before, "use", "build")
    if (is_forks and judged == ("bad", IMPLIED)) or ("#diff-" in after[:130] and judged.role == "bad"):
        judged = Claim("bad", GUESSED)
    return _Naming(found.sha, judged)
