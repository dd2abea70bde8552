"""Asking GitHub whether a case is still approved, since a webhook that ended it may have been lost."""

from bot.github.client import Json, Repository
from bot.github.errors import GitHubError
from bot.github.issues import IssueGoneError, fetch_issue, has_role
from bot.jobs.issues.deleted_issues import forget
from bot.jobs.issues.snapshots import fetch_comments
from bot.jobs.reruns.cancel import is_cancel
from bot.jobs.services import Services, login_of
from bot.readers.commands.reproduce import is_command
from bot.readers.github_json import is_hidden
from bot.store.cases import StoredCase, end_rechecks


def may_run(services: Services, repository: Repository, case: StoredCase) -> bool:
    """One from a file needs no approval."""
    try:
        return not case.is_rechecked or bool(issue_if_still_approved(services, repository, case))
    except GitHubError as error:
        if not error.is_absent:
            raise
        return False  # the sweep sees to an issue that is out of sight


def issue_if_still_approved(services: Services, repository: Repository, case: StoredCase) -> Json | None:
    """Otherwise the rechecks are ended, or the issue is erased."""
    try:
        issue = fetch_issue(repository, case.number)
    except IssueGoneError as gone:
        forget(services, case.number, gone.state)
        return None
    comments = [one for one in fetch_comments(repository, case.number) if not is_hidden(one)]
    role = services.settings.config.reproduce.least_role
    stands = any(one["id"] == case.comment_id and is_command(one.get("body") or "") for one in comments)
    if stands and not any(
        one["id"] >= case.comment_id
        and is_cancel(one.get("body") or "")
        and services.is_person(one.get("user"))
        and has_role(repository, login_of(one["user"]), role)
        for one in comments
    ):
        return issue
    with services.engine.begin() as connection:
        end_rechecks(connection, case.number)
    return None
