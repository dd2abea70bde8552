"""Reads issues, labels and people's roles from GitHub."""

from datetime import datetime
from typing import Literal
from urllib.parse import quote

from bot.github.client import Json, Repository
from bot.github.errors import GitHubError
from bot.model.report import Comment
from bot.readers.commands.triage import parse_correction

ROLES = ("none", "read", "triage", "write", "maintain", "admin")
_LAST_EDIT = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}"""
CORRECTING_ROLE = "triage"


class IssueGoneError(Exception):
    def __init__(self, transferred: bool) -> None:
        self.state: Literal["deleted", "transferred"] = "transferred" if transferred else "deleted"
        super().__init__(self.state)


def fetch_issue(repository: Repository, number: int) -> Json:
    """A 404 stays an error: it may only mean that we have lost access."""
    try:
        issue: Json = repository.get(f"/issues/{number}")
    except GitHubError as error:
        # With its issues switched off, a repository answers 410 for every one.
        if error.status == 410 and repository.describe().get("has_issues", True):
            raise IssueGoneError(transferred=False) from None
        raise
    # PyGithub silently follows redirects, both of a transferred issue and of a renamed repository.
    if not _is_at_home(repository, issue):
        repository.describe()
        issue = repository.get(f"/issues/{number}")
    if issue["number"] != number or not _is_at_home(repository, issue):
        raise IssueGoneError(transferred=True)
    return issue


def _is_at_home(repository: Repository, issue: Json) -> bool:
    ours = f"/{repository.name}"
    return str(issue.get("repository_url", ours)).casefold().endswith(ours.casefold())


def was_edited_since(repository: Repository, number: int, moment: datetime) -> bool:
    """Whether the issue's title or body may have changed in that second or later."""
    events = repository.each(f"/issues/{number}/events")
    changes = [event["created_at"] for event in events if event["event"] == "renamed"]
    answer = repository.query(_LAST_EDIT, number=number)
    changes.append(answer["repository"]["issue"]["lastEditedAt"])
    return any(at and datetime.fromisoformat(at) >= moment for at in changes)


def fetch_label_names(repository: Repository) -> list[str]:
    return [label["name"] for label in repository.each("/labels")]


def has_role(repository: Repository, login: str, least: str) -> bool:
    try:
        answer = repository.get(f"/collaborators/{quote(login, safe='')}/permission")
    except GitHubError as error:
        if error.is_absent:
            return False
        raise
    # `permission` shows triage as read, so it serves only for a custom role.
    role = answer["role_name"] if answer.get("role_name") in ROLES else answer.get("permission")
    return role in ROLES and ROLES.index(role) >= ROLES.index(least)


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
