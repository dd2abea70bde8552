"""What a commit's message says of other commits: that it reverts, relands or cherry-picks them."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bot.model.branch import BranchCommit
from bot.model.references import Reference

# Raise this when a message would be read differently, so that the stored commits are read again.
MESSAGE_READER_VERSION = 2

_MOST_CHARACTERS = 20_000
_MOST_REFERENCES = 50
_LONGEST_SUBJECT = 300

_REFERENCE = r"(?:\b[0-9a-f]{7,40}\b|(?<![\w/])#\d{1,9}\b)"
_NOUN = r"(?:(?:commits?|prs?|pull requests?|patch(?:es)?|changes?)\b)"
# A quoted subject or a bracket after a hash. References inside it are ignored.
_ASIDE = r'(?:"[^"]{0,300}"|\((?:[^()]|\([^()]{0,100}\)){0,300}\))'
# "A", or "commits A, B and C". It ends at the first other word, or with its paragraph.
_LISTED = rf"((?:(?:[ \t,:&*`-]|\n(?![ \t]*\n)|\band\b|{_NOUN}|{_ASIDE}){{0,20}}{_REFERENCE})+)"
_AGAIN = r"re-?(?:land|appl(?:y|ie)|commit|submit)(?:s|e?d)?"
_PARTLY = r"(?:partial(?:ly)?|partly|mostly|in\s+part\b)"
_PART = rf"{_PARTLY}\s+reverts?(?:\s+of)?|reverts?\s+(?:a\s+)?(?:parts?|portions?|some|most|half)\s+of"

# "This reverts commit A" is Git's form, and "Reverts #1" is that of GitHub's button.
_REVERTING = rf"(?:\bthis(?:\s+{_NOUN})?(?:\s+\w+)??\s+reverts|^[ *-]*(?-i:Reverts?|Also reverts?))\b"
_REVERTS = re.compile(_REVERTING + _LISTED, re.I | re.M)
_REVERTS_EACH = re.compile(
    rf"{_REVERTING}(?:\s+(?:the|these|following|two|three|\d+|{_NOUN})){{0,5}}:[ \t]*\n\s*((?:.+\n?)+)",
    re.I | re.M,
)
_ITEM = re.compile(rf"^[ \t*`-]*(?:\d+[.)] )?{_NOUN}? ?({_REFERENCE})|\((#\d{{1,9}})\)\W*$", re.I)
_REVERTS_PART = re.compile(rf"\b(?:{_PART}){_LISTED}", re.I)
_REVERTS_BUT = re.compile(rf"{_REVERTING}{_LISTED}[ ,(]+(?:{_PARTLY}|except|but (?:keep|only))", re.I | re.M)
_RELANDS = re.compile(
    rf"(?:\bthis(?:\s+\w+){{0,2}}?\s+(?:re-?(?:lands|applies|commits|submits)|{_AGAIN}\s+of)"
    rf"|^[ *-]*(?-i:(?=R)){_AGAIN}(?:\s+of)?){_LISTED}",
    re.I | re.M,
)
_PICKS = re.compile(rf"\b(?:cherry[ -]pick|backport)(?:s|ed)?(?:\s+(?:from|of))?{_LISTED}", re.I)
_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b", re.I)
_PULL = re.compile(r"\s*\(#(\d{1,9})\)")
# spr lands a commit with this trailer, and no number in its subject.
_PULL_TRAILER = re.compile(r"^Pull[ -]Request: *#(\d{1,9})/? *$", re.I | re.M)
# GitHub cuts a pull request's long title, and begins its description with the rest.
_CUT_SUBJECT = re.compile(r"\A(.*)…( \(#\d+\))?\n\s*…(.*)")
_BRANCH_PREFIX = re.compile(r"^\[?(?:release/)?\d+\.x[\]:]\s*", re.I)
_WRAPPER = re.compile(
    rf"""(?P<tags>(?:\[[^\]]*\]\s*)*?)\[?
    (?:(?P<part>{_PART})|(?P<revert>(?:(?:temporarily|speculatively)\s+)?revert)|{_AGAIN})
    (?![\w-])(?:\s+of\b)?[\]:\s"']*""",
    re.I | re.X,
)
_UP_TO_THE_CLOSING_QUOTE = re.compile(r'(?:[^"]|(?<=\s)"[^"\s][^"]*")*+(?=")')
_ANOTHER_ATTEMPT = re.compile(
    rf"[\s,(\[-]+(?:{_AGAIN}(?: #\d+)?|(?:take|attempt|try) #?\d|(?:second|2nd) (?:attempt|try))[)\]]?$", re.I
)


@dataclass(frozen=True)
class _Subject:
    act: Literal["change", "revert", "reland"]
    is_partial: bool
    title: str
    named: tuple[Reference, ...] = ()  # as in "Revert #123"


def read_commit(
    sha: str, message: str, at: datetime, repository: str, *, on_release: bool = False
) -> BranchCommit:
    """`repository` is "owner/name": a reference to any other repository is passed over."""
    message = message[:_MOST_CHARACTERS].replace("\0", "").replace("\r", "")
    message = _CUT_SUBJECT.sub(r"\1\3\2", message)
    written = message.partition("\n")[0].strip()
    text = re.sub("[“”]", '"', _with_short_references(message, repository))
    line, _, body = text.partition("\n")
    line = _BRANCH_PREFIX.sub("", line.strip())[:_LONGEST_SUBJECT]
    subject = _read_subject(line)
    whole, parts = _reverted(body)
    mentions = _references(_RELANDS, body) + subject.named if subject.act != "revert" else subject.named
    if subject.act != "change" or on_release:
        mentions += tuple(Reference.of_pull(int(number)) for number in _PULL.findall(line))
    is_made_by_hand = on_release and "(cherry picked from commit" not in body
    is_vague = subject.act != "change" and not (whole or parts or subject.named or '"' in line)
    suffix = re.search(rf"{_PULL.pattern}$", written[-20:])
    pull = suffix[1] if suffix else next(reversed(_PULL_TRAILER.findall(body)), None)
    if pull and not suffix and on_release:
        mentions += (Reference.of_pull(int(pull)),)
    # A revert's subject quotes what the reverted commit claimed to fix.
    closes = _CLOSES.findall(body if subject.act == "revert" else text)
    return BranchCommit(
        sha=sha,
        subject=written.removesuffix(suffix[0] if suffix else "")[:_LONGEST_SUBJECT],
        at=at,
        pull=int(pull) if pull else None,
        act=subject.act,
        is_partial=subject.is_partial or bool(parts and not whole),
        title=subject.title,
        targets=whole or parts,
        picked_from=_references(_PICKS, text) if on_release else (),
        mentions=mentions,
        touches=_all_references(text) if is_made_by_hand or is_vague else parts,
        closes=tuple(dict.fromkeys(map(int, closes)))[:_MOST_REFERENCES],
    )


def _with_short_references(message: str, repository: str) -> str:
    name = re.escape(repository)
    message = re.sub(rf"(?i)https://[\w.]+/{name}/(?:pull|issues)/|(?<![\w/-]){name}#", "#", message)
    return re.sub(rf"(?i)https://[\w.]+/{name}/commit/|(?<![\w/-]){name}@", "", message)


def _read_subject(line: str) -> _Subject:
    """A revert of a revert is a reland, and a revert of a reland is a revert."""
    wrappers, rest, remark = [], line, ""
    while wrapper := _WRAPPER.match(rest):
        wrappers.append(wrapper)
        rest = rest[wrapper.end() :]
    if not wrappers:
        return _Subject("change", False, _title(line))
    named = re.match(_LISTED, rest, re.I) if re.match(rf"{_NOUN}? ?{_REFERENCE}", rest, re.I) else None
    rest = rest[named.end() :].lstrip(' :-"') if named else rest
    if any('"' in wrapper[0] for wrapper in wrappers) and (quoted := _UP_TO_THE_CLOSING_QUOTE.match(rest)):
        rest, remark = quoted[0], rest[quoted.end() :]
    # In "[AMDGPU] Reland: Fold more", the tag is the original's.
    tags = "" if rest.startswith("[") else wrappers[-1]["tags"].strip()
    is_revert = sum(bool(wrapper["revert"] or wrapper["part"]) for wrapper in wrappers) % 2
    return _Subject(
        act="revert" if is_revert else "reland",
        is_partial=any(wrapper["part"] for wrapper in wrappers) or bool(re.search(_PARTLY, remark, re.I)),
        title=_title(f"{tags} {rest}"),
        named=_all_references(re.sub(_ASIDE, "", named[1])) if named else (),
    )


def _title(subject: str) -> str:
    plain = " ".join(re.sub("[\"']", "", _PULL.sub("", subject)).casefold().split()).rstrip(".")
    return _ANOTHER_ATTEMPT.sub("", plain)


def _reverted(body: str) -> tuple[tuple[Reference, ...], tuple[Reference, ...]]:
    """What is reverted as a whole, and what in part."""
    parts = _references(_REVERTS_PART, body) + _references(_REVERTS_BUT, body)
    items = (_ITEM.search(line) for listed in _REVERTS_EACH.findall(body) for line in listed.splitlines())
    named = [
        *_references(_REVERTS, body),
        *(Reference((item[1] or item[2]).lower()) for item in items if item),
    ]
    return tuple(one for one in dict.fromkeys(named) if one not in parts)[:_MOST_REFERENCES], parts


def _references(pattern: re.Pattern[str], text: str) -> tuple[Reference, ...]:
    return _all_references(" ".join(re.sub(_ASIDE, " ", listed) for listed in pattern.findall(text)))


def _all_references(text: str) -> tuple[Reference, ...]:
    return tuple(dict.fromkeys(map(Reference, re.findall(_REFERENCE, text.lower()))))[:_MOST_REFERENCES]
