"""Which replies of a long thread are read. Their number is bounded, so that one more reply costs the same."""

import re
from collections.abc import Sequence
from typing import Literal, get_args

from bot.model.report import Comment

# Stored with each reply, so a change to `kind_of` needs a higher READER_VERSION.
ReplyKind = Literal["correction", "code", "blame", "evidence", "talk"]
REPLY_KINDS: tuple[ReplyKind, ...] = get_args(ReplyKind)
# Of each kind, this many of the oldest and this many of the newest are read.
AT_EACH_END = 25

_CHANGE = re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{7,40}\b|(?:#|/pull/|\bpr ?|\bd)\d{3,}")
_BLAME = re.compile(r"bisect|culprit|blam|first bad|caus|introduc|regress|broke|revert|fix")
_CODE = re.compile(r"```|~~~|godbolt\.org/|/user-attachments/files/|gist\.github\.com/")
_EVIDENCE = re.compile(r"https://|\b(?:llvm|clang|flang)[ -]?\d|\d ?(?:%|x\b|×)")


def kind_of(reply: Comment) -> ReplyKind:
    text = reply.body.lower()
    if reply.maintainer and "/triage" in text:
        return "correction"
    if _CODE.search(text):
        return "code"
    if _CHANGE.search(text):
        return "blame" if _BLAME.search(text) else "evidence"
    return "evidence" if _EVIDENCE.search(text) else "talk"


def excerpt(replies: Sequence[Comment]) -> tuple[Comment, ...]:
    """The replies that facts are read from, in their order. Chatter cannot crowd out another kind."""
    kinds, chosen = [kind_of(reply) for reply in replies], set()
    for kind in REPLY_KINDS:
        positions = [position for position, its in enumerate(kinds) if its == kind]
        chosen |= {*positions[:AT_EACH_END], *positions[-AT_EACH_END:]}
    return tuple(replies[position] for position in sorted(chosen))
