"""Questions about issues, labels and people."""

from urllib.parse import quote

from bot.github.client import Json, Repository
from bot.github.errors import GitHubError

ROLES = ("none", "read", "triage", "write", "maintain", "admin")


class IssueGoneError(Exception):
    def __init__(self, transferred: bool) -> None:
        super().__init__("transferred" if transferred else "deleted")
        self.transferred = transferred


def fetch_issue(repository: Repository, number: int) -> Json:
    """A 404 stays an error: it may only mean that we have lost access."""
    try:
        issue: Json = repository.get(f"/issues/{number}")
    except GitHubError as error:
        if error.status == 410:
            raise IssueGoneError(transferred=False) from None
        raise
    # PyGithub follows the redirect of a transferred issue without a word.
    home = issue.get("repository_url", repository.name).casefold()
    if issue["number"] != number or not home.endswith(repository.name.casefold()):
        raise IssueGoneError(transferred=True)
    return issue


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
