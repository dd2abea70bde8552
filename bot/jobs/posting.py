"""Posting a comment exactly once, and keeping it up to date."""

import secrets
from dataclasses import replace
from datetime import timedelta

from bot.github.client import Repository
from bot.github.errors import GitHubError
from bot.model.clock import now
from bot.model.errors import NotYetError
from bot.store.actions import (
    ActionKind,
    confirm_comment,
    count_writes,
    drop_pending_comment,
    record_action,
)
from bot.store.base import Connection, Engine
from bot.store.own_comments import OwnComment, load_own_comment, save_own_comment

MOST_CHARACTERS = 60_000
# To one comment. Otherwise a reporter who keeps editing would spend every issue's budget.
MOST_WRITES_AN_HOUR = 20


def is_current(connection: Connection, number: int, purpose: str, body: str, live: bool) -> bool:
    """Whether `publish` would have nothing to do."""
    known = load_own_comment(connection, number, purpose)
    if known is None:
        return False
    if not live:
        return known.status != "dry_run" or known.body == body
    return known.status == "deleted" or (known.status == "posted" and known.body == body)


def publish(
    engine: Engine, repository: Repository | None, number: int, purpose: str, body: str, may_create: bool
) -> None:
    """Make our comment for `purpose` read `body`. With no repository, only record that."""
    if len(body) > MOST_CHARACTERS:
        raise ValueError(f"a comment of {len(body):,} characters is too long to post")
    with engine.connect() as connection:
        if is_current(connection, number, purpose, body, live=repository is not None):
            return
        known = load_own_comment(connection, number, purpose)
    if repository is None:
        if known:
            _check_edits(engine, known, live=False)
        with engine.begin() as connection:
            save_own_comment(connection, OwnComment(number, purpose, "dry_run", now(), "", body))
            record_action(connection, number, "edit" if known else "comment", "dry_run", purpose, body)
        return
    if known and known.status == "sending":
        known = _find_lost(engine, repository, known)
    if known and known.comment_id is not None:
        if known.body != body:
            _edit(engine, repository, replace(known, body=body))
    elif may_create:
        _create(engine, repository, OwnComment(number, purpose, "sending", now(), secrets.token_hex(8), body))


def _find_lost(engine: Engine, repository: Repository, sent: OwnComment) -> OwnComment | None:
    asked_at = now()
    # The earliest is ours: any other is a copy.
    for comment in repository.each(f"/issues/{sent.number}/comments"):
        if _stamp_line(sent) in (comment.get("body") or ""):
            return _posted(engine, sent, comment["id"])
    # GitHub may still be at work on a request that we gave up on.
    settled_at = sent.at + timedelta(seconds=2 * repository.timeout_seconds)
    if asked_at < settled_at:
        raise NotYetError("a comment may still be on its way", (settled_at - asked_at).total_seconds())
    with engine.begin() as connection:
        save_own_comment(connection, replace(sent, status="refused"))
        drop_pending_comment(connection, sent.number, sent.purpose)
    return None


def _create(engine: Engine, repository: Repository, comment: OwnComment) -> None:
    repository.limits.check(writing=True)
    _begin(engine, comment, "comment")
    try:
        answer = repository.write("POST", f"/issues/{comment.number}/comments", {"body": _stamped(comment)})
    except GitHubError as error:
        if not error.may_have_arrived:
            with engine.begin() as connection:
                save_own_comment(connection, replace(comment, status="refused"))
        raise
    _posted(engine, comment, answer["id"])


def _edit(engine: Engine, repository: Repository, comment: OwnComment) -> None:
    repository.limits.check(writing=True)
    _check_edits(engine, comment, live=True)
    _begin(engine, replace(comment, body=""), "edit", comment.body)  # until answered, its text is unknown
    try:
        repository.write("PATCH", f"/issues/comments/{comment.comment_id}", {"body": _stamped(comment)})
    except GitHubError as error:
        # Giving a comment up is for good, so it must be missing from a list that GitHub does show.
        listed = (other["id"] for other in repository.each(f"/issues/{comment.number}/comments"))
        if not error.is_absent or comment.comment_id in listed:
            raise
        with engine.begin() as connection:
            save_own_comment(connection, replace(comment, status="deleted"))
            drop_pending_comment(connection, comment.number, comment.purpose)
    else:
        _posted(engine, comment, comment.comment_id)


def _check_edits(engine: Engine, comment: OwnComment, live: bool) -> None:
    hour_ago = now() - timedelta(hours=1)
    with engine.connect() as connection:
        writes = count_writes(connection, hour_ago, live, number=comment.number, subject=comment.purpose)
    if writes >= MOST_WRITES_AN_HOUR:
        raise NotYetError("the comment has been edited too often this hour", 900)


def _begin(engine: Engine, comment: OwnComment, kind: ActionKind, body: str | None = None) -> None:
    with engine.begin() as connection:
        save_own_comment(connection, comment)
        drop_pending_comment(connection, comment.number, comment.purpose)
        record_action(connection, comment.number, kind, "pending", comment.purpose, body or comment.body)


def _posted(engine: Engine, comment: OwnComment, comment_id: int | None) -> OwnComment:
    posted = replace(comment, status="posted", comment_id=comment_id)
    with engine.begin() as connection:
        save_own_comment(connection, posted)
        confirm_comment(connection, comment.number, comment.purpose)
    return posted


def _stamp_line(comment: OwnComment) -> str:
    return f"<!-- {comment.stamp} -->"


def _stamped(comment: OwnComment) -> str:
    return f"{comment.body}\n{_stamp_line(comment)}"
