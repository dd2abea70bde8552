"""Reads commits and pull requests from GitHub."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import Any
from urllib.parse import quote

from bot.github.client import PAGE_SIZE, Json, Repository
from bot.github.errors import GitHubError
from bot.llvm.paths import areas_of
from bot.model.change import Change, Range, Suspect
from bot.model.clock import as_utc
from bot.model.references import Reference

_MOST_LATER_COMMITS = 10 * PAGE_SIZE
_PULL_SUFFIX = re.compile(r"\s*\(#(\d{1,9})\)$")


def timestamp(moment: datetime) -> str:
    return as_utc(moment).strftime("%Y-%m-%dT%H:%M:%SZ")


def fetch_change(repository: Repository, reference: Reference, branches: Iterable[str]) -> Change:
    """Upstream means that one of `branches` holds it."""
    sha, number = str(reference), None
    if reference.pull is not None:
        pull = _get_or_none(repository, f"/pulls/{reference.pull}")
        if pull is None:
            return Change(reference=reference, found=False)
        if not pull.get("merged_at"):
            return Change(reference=reference, subject=pull["title"], pull=pull["number"])
        sha, number = pull["merge_commit_sha"], pull["number"]
    commit = _get_or_none(repository, f"/commits/{quote(sha, safe='')}")
    # The route takes branch names too, and one could be spelled like a hash.
    if commit is None or not commit["sha"].startswith(sha.lower()):
        return Change(reference=reference, found=False)
    paths = tuple(file["filename"] for file in commit.get("files", ()))
    return Change(
        reference=reference,
        sha=commit["sha"],
        parent=next((parent["sha"] for parent in commit["parents"]), None),
        subject=_PULL_SUFFIX.sub("", _subject(commit)),
        pull=number or _pull_of(repository, commit),
        date=commit["commit"]["committer"]["date"],
        paths=paths,
        areas=areas_of(paths),
        upstream=any(holds(repository, branch, commit["sha"]) for branch in branches),
    )


def fetch_later_commits(
    repository: Repository, branch: str, change: Change, within: timedelta | None
) -> list[Json] | None:
    """Commits to one of the change's files after it, oldest first. None if there are too many."""
    if not (change.date and change.paths):
        return []
    window = {"since": timestamp(change.date)} | (
        {"until": timestamp(change.date + within)} if within else {}
    )
    path = next(
        (path for path in change.paths if change.areas and path.startswith(change.areas[0])), change.paths[0]
    )
    listed = repository.each("/commits", sha=branch, path=path, **window)
    later = list(islice(takewhile(lambda commit: commit["sha"] != change.sha, listed), _MOST_LATER_COMMITS))
    return later[::-1] if len(later) < _MOST_LATER_COMMITS else None


def fetch_ancestors(repository: Repository, start: str) -> list[Json]:
    """One page of commits, from a commit or branch backwards. Empty if `start` does not exist."""
    return list(_get_or_none(repository, "/commits", sha=start, per_page=PAGE_SIZE) or ())


def fetch_heads(repository: Repository, prefix: str) -> dict[str, str]:
    """The head of each branch whose name begins with `prefix`."""
    refs = repository.each(f"/git/matching-refs/heads/{quote(prefix)}")
    return {ref["ref"].removeprefix("refs/heads/"): ref["object"]["sha"] for ref in refs}


def compare(repository: Repository, base: str, head: str, most: int = PAGE_SIZE) -> Json | None:
    """Its `commits` are the oldest that `head` has and `base` lacks. None when GitHub lacks either."""
    comparison: Json | None = _get_or_none(
        repository, f"/compare/{quote(base, safe='')}...{quote(head, safe='')}", per_page=most
    )
    return comparison


def holds(repository: Repository, ref: str, sha: str) -> bool:
    """Whether a branch, tag or commit has that commit in its history.

    A fork's commits resolve through its parent, so being found proves nothing.
    """
    comparison = compare(repository, ref, sha, 1)
    return comparison is not None and comparison["status"] in ("behind", "identical")


def fetch_range(repository: Repository, good: Change, bad: Change, paths: Iterable[str]) -> Range | None:
    """None unless `bad` descends from `good`."""
    comparison = compare(repository, str(good.sha), str(bad.sha))
    if comparison is None or comparison["status"] != "ahead" or good.date is None:
        return None
    listed = {commit["sha"] for commit in comparison["commits"]}
    all_listed = len(listed) == comparison["total_commits"]
    # A comparison lists no files by commit. LLVM's history is linear, so dates can bound the range.
    touching = {
        commit["sha"]: commit
        for path in paths
        for commit in repository.get(
            "/commits", sha=bad.sha, path=path, since=timestamp(good.date), per_page=PAGE_SIZE
        )
        if (commit["sha"] in listed if all_listed else commit["sha"] != good.sha)
    }
    newest_first = sorted(
        touching.values(), key=lambda commit: commit["commit"]["committer"]["date"], reverse=True
    )
    suspects = tuple(Suspect(sha=commit["sha"], subject=_subject(commit)) for commit in newest_first)
    return Range(size=comparison["total_commits"], suspects=suspects)


def _pull_of(repository: Repository, commit: Json) -> int | None:
    if suffix := _PULL_SUFFIX.search(_subject(commit)):
        return int(suffix[1])
    pulls = _get_or_none(repository, f"/commits/{commit['sha']}/pulls") or ()
    return next((pull["number"] for pull in pulls if pull.get("merged_at")), None)


def _subject(commit: Json) -> str:
    return str(commit["commit"]["message"]).partition("\n")[0].strip()


def _get_or_none(repository: Repository, path: str, **parameters: object) -> Any:
    try:
        return repository.get(path, **parameters)
    except GitHubError as error:
        if error.is_absent or error.status in (409, 422):  # an empty repository, or an unknown hash
            return None
        raise
