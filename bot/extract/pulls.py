"""The llvm-project pull requests that a report names, and the issues that a pull request closes."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.context import context_of, line_around
from bot.extract.found import Found, capped, distinct
from bot.extract.links import widen_to_link
from bot.extract.roles import NO_CLAIM, Claim, claim_of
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
_ISSUE_WORD = re.compile(
    r"\b(?:issues?|bugs?|duplicate of|dup of|reported in|close[sd]?|fix(?:e[sd])?|resolve[sd]?)$"
)
_FIRST_PULL = 60_000  # Lower numbers are issues: LLVM took no pull requests then.
_LINKS_ELSEWHERE = re.compile(r"[^\[\]]{0,80}\]\(https?://(?!github\.com/llvm/llvm-project/pull)")


def read_pulls(blocks: Sequence[Block]) -> list[Found[Pull]]:
    best: dict[int, tuple[Claim, Found[int]]] = {}
    for claim, found in capped(_mentions(blocks)):
        if found.value not in best or claim.firmness >= best[found.value][0].firmness:
            best[found.value] = claim, found
    return [found.to(Pull(number=found.value, role=_role(claim))) for claim, found in best.values()]


def read_closed_issues(blocks: Sequence[Block]) -> list[Found[int]]:
    """GitHub reads closing keywords in a pull request's description only."""
    return distinct(
        Found.at(int(match[1]), block, match)
        for block in blocks
        if block.source == "body" and block.kind != "code"
        for match in _CLOSING.finditer(block.lower)
    )


def _role(claim: Claim) -> PullRole:
    return claim.role if claim.role in ("culprit", "fix") else "mention"


def _mentions(blocks: Sequence[Block]) -> Iterator[tuple[Claim, Found[int]]]:
    for block in blocks:
        if block.kind == "code" and "/pull/" not in block.text:
            continue
        for match in capped(_REFERENCE.finditer(block.lower)):
            number = int(match["linked"] or match["named"] or match["bare"])
            if not match["linked"] and (
                number < _FIRST_PULL or _LINKS_ELSEWHERE.match(block.lower, match.end())
            ):
                continue
            context = context_of(block, *widen_to_link(block.text, *match.span()))
            claim = claim_of(context)
            if "#issuecomment" in match[0] and "posted by" in context.before:
                claim = NO_CLAIM
            # "#123" may as well be an issue, unless it is blamed or ends a commit's subject.
            if match["bare"]:
                before, after = line_around(block.text, *match.span(), reach=1)
                in_subject = (before, after) == ("(", ")") and "§" in context.before
                if _ISSUE_WORD.search(context.before) or not (_role(claim) != "mention" or in_subject):
                    continue
            yield claim, Found.at(number, block, match)
