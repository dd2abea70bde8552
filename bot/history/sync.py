"""Fills the history from GitHub. It only reads, and resumes where it stopped."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime

from pydantic import ValidationError

from bot.github.client import PAGE_SIZE, Json, Repository
from bot.github.commits import timestamp
from bot.github.errors import GitHubError, RateLimitError
from bot.github.issues import with_checked_role
from bot.history.history import History
from bot.model.clock import now
from bot.model.errors import first_problem
from bot.model.report import Comment, Report
from bot.readers.github_json import comment_from_json, is_own_text, report_from_json
from bot.store.base import Engine
from bot.store.erasure import unmark_transferred, unmark_unreadable
from bot.store.reports import load_reports
from bot.store.state import SYNC_CURSORS
from bot.store.writes import TRIAGE, StoredWrite, comment_key, replace_write

log = logging.getLogger(__name__)

MOST_FAILURES_IN_A_ROW = 5

# Told what is being read, how many more are done, and the date that it has reached.
SyncProgress = Callable[[str, int, str], object]


class Sync:
    """Reads every issue; and the comments, and merged pull requests, from `since` on."""

    def __init__(self, engine: Engine, repository: Repository, history: History, since: datetime) -> None:
        self._engine = engine
        self._repository = repository
        self._history = history
        self._since = since
        self._synced = Counter[str]()

    def run(self, progress: SyncProgress) -> Counter[str]:
        """Returns how many of each were read: "issue", "pull" and "comment"."""
        self._rewind_if_asked_for_more()
        self._read("issues", "/issues", {"state": "all"}, self._store_issues, progress)
        if self._load("threads") is None:
            try:
                self._read("comments", "/issues/comments", {}, self._store_comments, progress)
            except GitHubError as error:
                if not error.may_have_arrived:
                    raise
                log.warning("the listing of all comments keeps failing, so each issue's are read: %s", error)
                self._save("threads", self._load("comments") or timestamp(self._since))
        if self._load("threads"):
            self._read_each_thread(progress)
        return self._synced

    def _read(
        self,
        name: str,
        path: str,
        parameters: Json,
        store: Callable[[list[Json]], None],
        progress: SyncProgress,
    ) -> None:
        for page in self._pages(name, path, parameters):
            store(page)
            self._save(name, page[-1]["updated_at"])
            progress(name, len(page), page[-1]["updated_at"][:10])

    def _read_each_thread(self, progress: SyncProgress) -> None:
        """One request for each issue with comments. Its cursor is a date of issues, not of comments."""
        self._read("threads", "/issues", {"state": "all"}, self._store_threads, progress)
        with self._engine.begin() as connection:
            if reached := SYNC_CURSORS.of("threads").get(connection):
                SYNC_CURSORS.of("comments").set(connection, reached)
            SYNC_CURSORS.of("threads").clear(connection)

    def _store_threads(self, page: list[Json]) -> None:
        numbers = [item["number"] for item in page if item.get("comments") and not item.get("pull_request")]
        self._store_comments([comment for number in numbers for comment in self._thread(number)])

    def _thread(self, number: int) -> list[Json]:
        failures = 0
        while True:
            try:
                return list(self._repository.each(f"/issues/{number}/comments", since=timestamp(self._since)))
            except GitHubError as error:
                if error.is_absent:  # since it was listed
                    return []
                failures = _wait_after(error, failures, error.may_have_arrived)

    def _rewind_if_asked_for_more(self) -> None:
        since, covered, issues = timestamp(self._since), self._load("since"), self._load("issues")
        if covered is None or since < covered:
            if issues:
                self._save("issues", min(issues, since))
            self._save("comments", since)
            if self._load("threads"):
                self._save("threads", since)
            self._save("since", since)

    def _pages(self, name: str, path: str, parameters: Json) -> Iterator[list[Json]]:
        """Oldest change first, so the date of the last item stored is all that resuming needs."""
        failures = 0
        while True:
            cursor, page = self._load(name), []
            since = {"since": cursor} if cursor else {}
            try:
                for page in self._repository.pages(
                    path, sort="updated", direction="asc", **parameters, **since
                ):
                    failures = 0
                    if page:
                        yield page
            except GitHubError as error:
                is_too_deep = error.status == 422 and self._load(name) != cursor
                failures = _wait_after(error, failures, error.may_have_arrived or is_too_deep)
            else:
                # GitHub ends some long listings early, so a full last page is asked past.
                if len(page) < PAGE_SIZE or self._load(name) == cursor:
                    return

    def _store_issues(self, page: list[Json]) -> None:
        wanted = [report for report in _readable(page) if self._is_wanted(report)]
        with self._engine.begin() as connection:
            numbers = [report.number for report in wanted if report.number]
            unmark_unreadable(connection, numbers)
            returned = unmark_transferred(connection, numbers)
        self._history.add(wanted)
        for item in page:
            if item["number"] in returned and item.get("comments"):
                self._restore_thread(item["number"])
        self._synced.update(report.kind for report in wanted)

    def _restore_thread(self, number: int) -> None:
        thread = self._thread(number)
        self._store_comments(thread)
        # The record of our comment was erased with the issue, and a second one would mail everyone again.
        if any(is_own_text(comment.get("body") or "") for comment in thread):
            with self._engine.begin() as connection:
                replace_write(
                    connection, None, StoredWrite(comment_key(number, TRIAGE), number, "deleted", now(), "")
                )

    def _is_wanted(self, report: Report) -> bool:
        if report.kind == "pull":
            return report.merged_at is not None and report.merged_at >= self._since
        return not is_own_text(report.body)

    def _store_comments(self, page: list[Json]) -> None:
        replies: dict[int, list[Comment]] = defaultdict(list)
        for data in page:
            if comment := comment_from_json(data):
                number = int(data["issue_url"].rpartition("/")[2])
                replies[number].append(with_checked_role(self._repository, comment))
        with self._engine.connect() as connection:
            stored = load_reports(connection, list(replies))
        issues = {number: found.report for number, found in stored.items() if found.report.kind == "issue"}
        self._history.add(_with_comments(report, replies[number]) for number, report in issues.items())
        self._synced["comment"] += sum(len(replies[number]) for number in issues)

    def _load(self, name: str) -> str | None:
        with self._engine.connect() as connection:
            return SYNC_CURSORS.of(name).get(connection)

    def _save(self, name: str, moment: str) -> None:
        with self._engine.begin() as connection:
            SYNC_CURSORS.of(name).set(connection, moment)


def _wait_after(error: GitHubError, failures: int, may_pass: bool) -> int:
    """Raises the error if asking again is of no use. Returns how many failures there now are in a row."""
    if isinstance(error, RateLimitError):
        log.warning("%s", error)
        time.sleep(error.seconds)
        return failures
    if not may_pass or failures + 1 >= MOST_FAILURES_IN_A_ROW:
        raise error
    time.sleep(2**failures)
    return failures + 1


def _readable(page: list[Json]) -> Iterator[Report]:
    for item in page:
        try:
            yield report_from_json(item)
        except ValidationError as error:
            log.warning("issue %s left out: %s", item.get("number"), first_problem(error))


def _with_comments(report: Report, fetched: list[Comment]) -> Report:
    comments = {comment.id: comment for comment in (*report.comments, *fetched)}
    return report.model_copy(update={"comments": tuple(comments[key] for key in sorted(comments))})
