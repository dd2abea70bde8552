"""The llvm-project pull requests that a report names, and the issues that a pull request closes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.extract.blocks import Block
from bot.extract.document import Document
from bot.extract.lines import line_around
from bot.extract.links import widen_to_link
from bot.extract.roles import judge
from bot.extract.roles.confidence import SILENT, Claim
from bot.extract.roles.mentions import mention_at
from bot.extract.roles.vocabulary import words_of
from bot.extract.spans import Found, capped, distinct
from bot.model.facts import Pull, PullRole

_REFERENCE = re.compile(
    r"""
      (?:https?://)?(?:redirect\.)?github\.com/llvm/llvm-project/pull/(?P<linked>\d{1,7})\b(?:[/\#][^\s()<>\[\]]*[\w/])?
    | \b(?:pr|pull\ request)\ ?(?:\#|(?=\d{5}))(?P<named>\d{1,7})\b
    | (?:\bllvm/llvm-project|(?<![\w/&]))\#(?P<bare>\d{5,6})\b
    """,
    re.VERBOSE,
)
_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +"
    r"(?:(?:llvm/llvm-project)?#|https://github\.com/llvm/llvm-project/issues/)(\d{1,7})\b"
)
_ISSUE_WORD = re.compile(r"\b(?:issues?|bugs?|dup\w* of|reported in|see|clos\w+|fix\w*|fix for|resolv\w+) $")
_REVIEW = re.compile(r"(?:https?://reviews\.llvm\.org/|(?<![\w/-]))(D\d{5,6})\b")
_FIRST_PULL = 60_000  # Lower numbers are issues: LLVM took no pull requests then.
_LINKS_ELSEWHERE = re.compile(r"[^\[\]]{0,80}\]\(https?://(?!github\.com/llvm/llvm-project/pull)")


def read_pulls(document: Document) -> list[Found[Pull]]:
    best: dict[int, Found[Pull]] = {}
    for found in capped(_pulls(document)):
        known = best.get(found.value.number)
        if not known or found.value.confidence >= known.value.confidence:
            best[found.value.number] = found
    return list(best.values())


def read_blamed_reviews(document: Document) -> list[Found[str]]:
    """LLVM reviewed changes on Phabricator until 2023, under names such as D120001."""
    reviews = (
        Found.at(match[1], block, match)
        for block in document.of_kind("prose")
        for match in _REVIEW.finditer(block.text)
    )
    judged = ((_claim_at(document, found.block, found.start, found.end), found) for found in capped(reviews))
    return distinct(found for said, found in judged if said.role == "culprit" and said.is_firm)


def read_closed_issues(blocks: Sequence[Block]) -> list[Found[int]]:
    """GitHub reads closing keywords in a pull request's description only."""
    return distinct(
        Found.at(int(match[1]), block, match)
        for block in blocks
        if block.source == "body" and block.kind != "code"
        for match in _CLOSING.finditer(block.lower)
    )


def _claim_at(document: Document, block: Block, start: int, end: int) -> Claim:
    mention = mention_at(document, block, *widen_to_link(block.text, start, end), "change")
    # Nobody builds "as of" a pull request, so those words date the problem.
    before = tuple(words_of("since")[0] if word.text == "as of" else word for word in mention.before)
    return judge(replace(mention, before=before))


def _pulls(document: Document) -> Iterator[Found[Pull]]:
    for block in document.abridged:
        if block.kind == "code" and "/pull/" not in block.text:
            continue
        for match in capped(_REFERENCE.finditer(block.lower)):
            number = int(match["linked"] or match["named"] or match["bare"])
            if not match["linked"] and (
                number < _FIRST_PULL or _LINKS_ELSEWHERE.match(block.lower, match.end())
            ):
                continue
            # A link to a comment cites the discussion, not the change.
            is_comment = "#issuecomment" in match[0] or "#discussion" in match[0]
            judged = SILENT if is_comment else _claim_at(document, block, *match.span())
            role: PullRole = judged.role if judged.role in ("culprit", "fix") else "mention"
            # "#123" may as well be an issue, unless it is blamed or ends a commit's subject.
            if match["bare"]:
                before, after = line_around(block.lower, *match.span())
                in_subject = (
                    before.endswith("(") and after.startswith(")") and re.search("[0-9a-f]{7}", before)
                )
                if _ISSUE_WORD.search(before) or not (in_subject or (role != "mention" and judged.is_firm)):
                    continue
            pull = Pull(
                number=number,
                role=role if judged.is_firm else "mention",
                guess=None if judged.is_firm or role == "mention" else role,
                confidence=judged.confidence if role == judged.role else 0,
            )
            yield Found.at(pull, block, match)
