"""Posting a digest as a new issue, or as a comment on a tracking issue."""

from datetime import datetime, timedelta

from bot.github.client import Repository
from bot.github.commits import timestamp
from bot.readers.github_json import OWN_COMMENT_PREFIX

_CLOCK_SKEW = timedelta(minutes=10)


def post_digest(repository: Repository, issue: int | None, title: str, markdown: str, stamp: str) -> None:
    body = f"{_opening(stamp)}\n{markdown}"
    if issue:
        repository.write("POST", f"/issues/{issue}/comments", {"body": body})
    else:
        repository.write("POST", "/issues", {"title": title, "body": body})


def has_digest(repository: Repository, issue: int | None, stamp: str, sent_at: datetime) -> bool:
    since = timestamp(sent_at - _CLOCK_SKEW)
    posts = (
        repository.each(f"/issues/{issue}/comments", since=since)
        if issue
        else repository.each("/issues", state="all", since=since)
    )
    return any(stamp in (post.get("body") or "") for post in posts)


def _opening(stamp: str) -> str:
    return f"{OWN_COMMENT_PREFIX} digest {stamp} -->"
