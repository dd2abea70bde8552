"""What a commit's message says of other commits: that it reverts, relands or cherry-picks them."""

import re
from datetime import datetime
from typing import Literal

from bot.model.branch import BranchCommit

_MOST_CHARACTERS = 20_000
_MOST_REFERENCES = 50
_LONGEST_SUBJECT = 300

_REFERENCE = r"(?:\b[0-9a-f]{7,40}\b|(?<![\w/])#\d{1,9}\b)"
_NOUN = r"(?:(?:commits?|prs?|pull requests?)\b)"
# "A", "commits A, B and C", or a list with one on each line. It ends at the first other word.
_LISTED = rf"((?:(?:[\s,:&*`-]|\band\b|{_NOUN}){{0,20}}{_REFERENCE})+)"
_AGAIN = r"re-?(?:land|appl(?:y|ie)|commit|submit)(?:s|e?d)?"
_PART = r"partial(?:ly)?\s+reverts?(?:\s+of)?|reverts?\s+(?:a\s+)?(?:parts?|some|most|half)\s+of"

# "This reverts commit A" is Git's form, and "Reverts #1" is that of GitHub's button.
_REVERTS = re.compile(
    rf"(?:\bthis(?:\s+\w+)??(?<!partially)\s+reverts|^[ *-]*(?-i:Reverts?))\b{_LISTED}", re.I | re.M
)
_REVERTS_PART = re.compile(rf"\b(?:{_PART}){_LISTED}", re.I)
_RELANDS = re.compile(rf"\b{_AGAIN}(?:\s+of)?{_LISTED}", re.I)
_PICKS = re.compile(rf"\b(?:cherry[ -]pick|backport)(?:s|ed)?(?:\s+(?:from|of))?{_LISTED}", re.I)
_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b", re.I)
_PULL = re.compile(r"\s*\(#(\d{1,9})\)")
_WRAPPER = re.compile(
    rf"""(?:\[[^\]]*\]\s*)*?\[?(?:(?P<part>{_PART})|(?P<revert>(?:(?:temporarily|speculatively)\s+)?revert)
    |{_AGAIN})(?![\w-])[\]:\s"'“]*""",
    re.I | re.X,
)
_BRANCH_PREFIX = re.compile(r"^\[?release/\d+\.x[\]:]\s*", re.I)


def read_commit(
    sha: str, message: str, at: datetime, repository: str, *, on_release: bool = False
) -> BranchCommit:
    """`repository` is "owner/name": a reference to any other repository is passed over."""
    message = message[:_MOST_CHARACTERS].replace("\0", "")
    subject = message.partition("\n")[0].strip()
    line, _, body = _with_short_references(message, repository).partition("\n")
    line = _BRANCH_PREFIX.sub("", line.strip())[:_LONGEST_SUBJECT]
    act, is_partial, rest = _unwrapped(line)
    whole, parts = _references(_REVERTS, body), _references(_REVERTS_PART, body)
    mentions = _references(_RELANDS, body) if act == "reland" else ()
    if act != "change" and (named := re.match(_LISTED, rest, re.I)):
        mentions += tuple(re.findall(_REFERENCE, named[1].lower()))
    if act != "change" or on_release:
        mentions += tuple(f"#{number}" for number in _PULL.findall(line))
    suffix = re.search(rf"{_PULL.pattern}$", subject[-20:])
    return BranchCommit(
        sha=sha,
        subject=subject.removesuffix(suffix[0] if suffix else "")[:_LONGEST_SUBJECT],
        at=at,
        pull=int(suffix[1]) if suffix else None,
        act=act,
        is_partial=is_partial or bool(parts and not whole),
        title=" ".join(re.sub("[\"'“”]", "", _PULL.sub("", rest)).casefold().split()).rstrip("."),
        targets=whole or parts,
        picked_from=_references(_PICKS, f"{line}\n{body}") if on_release else (),
        mentions=mentions,
        closes=tuple(dict.fromkeys(map(int, _CLOSES.findall(f"{line}\n{body}"))))[:_MOST_REFERENCES],
    )


def _with_short_references(message: str, repository: str) -> str:
    name = re.escape(repository)
    message = re.sub(rf"(?i)https://[\w.]+/{name}/(?:pull|issues)/|(?<![\w/-]){name}#", "#", message)
    return re.sub(rf"(?i)https://[\w.]+/{name}/commit/|(?<![\w/-]){name}@", "", message)


def _unwrapped(subject: str) -> tuple[Literal["change", "revert", "reland"], bool, str]:
    """A revert of a revert is a reland, and a revert of a reland is a revert."""
    wrappers = []
    while wrapper := _WRAPPER.match(subject):
        wrappers.append(wrapper)
        subject = subject[wrapper.end() :]
    if not wrappers:
        return "change", False, subject
    reverts = sum(bool(wrapper["revert"] or wrapper["part"]) for wrapper in wrappers)
    return "revert" if reverts % 2 else "reland", any(wrapper["part"] for wrapper in wrappers), subject


def _references(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    found = (one for listed in pattern.findall(text) for one in re.findall(_REFERENCE, listed.lower()))
    return tuple(dict.fromkeys(found))[:_MOST_REFERENCES]
