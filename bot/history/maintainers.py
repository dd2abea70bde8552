"""Asks GitHub whether a reply's author may correct facts, before the reply is stored."""

from bot.github.client import Repository
from bot.github.issues import has_role
from bot.model.report import Comment
from bot.readers.commands.triage import parse_correction

CORRECTING_ROLE = "triage"


def with_checked_role(repository: Repository, comment: Comment) -> Comment:
    """For a `/triage`. GitHub's `author_association` states no permission, and hides private members."""
    if not _is_correction(comment.body):
        return comment
    return comment.model_copy(update={"maintainer": has_role(repository, comment.author, CORRECTING_ROLE)})


def _is_correction(body: str) -> bool:
    try:
        return parse_correction(body) is not None
    except ValueError:
        return True
