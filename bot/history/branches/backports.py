"""Backports that somebody has asked for, opened as a pull request or declined."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import takewhile

from bot.github.client import Repository
from bot.github.errors import GitHubError
from bot.history.branches.recorder import Allowance
from bot.model.branch import BranchCommit
from bot.model.clock import now
from bot.model.culprit_history import Backport, BranchState, CulpritHistory, Landing
from bot.model.report import Report
from bot.readers.commit_messages import read_commit
from bot.store.base import Engine
from bot.store.state import RELEASE_PULLS, ReleasePull

# LLVM's workflow puts this on an issue whose request came to nothing.
_FAILED = "release:cherry-pick-failed"
# It opens a pull request within minutes. On an issue without a milestone it fails, and leaves no label.
_REQUEST_LASTS = timedelta(days=1)
_REQUEST = re.compile(r"^[ \t]*/cherry-pick:?[ \t]+(.+)", re.M)
_REFUSAL = re.compile(
    r"\b(?:w(?:ill not|on['’]t)|should(?: not|n['’]t)|do(?:es)?(?: not|n['’]t) (?:need|plan|want) to"
    r"|(?:let['’]s|rather|we(?:['’]re| are)) not"
    r"|do(?: not|n['’]t) think (?:we|this|it) (?:should|needs?(?: to)?)"
    r"|not going to|no (?:need|plans?) to|decided (?:not to|against)|not worth"
    r"|not (?:a (?:good )?candidate|suitable) for|too (?:risky|late|invasive|large) (?:to|for))"
    r" (?:be |a |the )?(?:back-?port|cherry-?pick)",
    re.I,
)
# A question, a condition, a quote, a denied refusal, or a refusal of only one way to do it.
_CONDITION = re.compile(
    r"""\? | \b(?:if|unless|until|yet|before|whether)\b | ^\s*>
      | (?:\bnot|\bnever|n['’]t)\ (?:think\ (?:\S+\ ){1,3})?too\b
      | \b(?:myself|manually|by\ hand|alone|separately|without|as[ -]is)\b""",
    re.I | re.X,
)
_OVERLAP = timedelta(minutes=10)


class Backports:
    """Use one for a single round, in which it reads each branch's pull requests at most once."""

    def __init__(self, repository: Repository, engine: Engine, allowance: Allowance) -> None:
        self._repository, self._engine, self._allowance = repository, engine, allowance
        self._pulls: dict[str, list[ReleasePull]] = {}

    def noted_in(self, history: CulpritHistory, issue: Report) -> CulpritHistory:
        """A backport that somebody has in hand is no longer missing."""
        lacking = [one for one in history.branches if one.lacks]
        found = {one.branch: self._pull_for(one) for one in lacking}
        for branch in lacking:
            # A request names no branch, so it counts for the newest.
            found[branch.branch] = found[branch.branch] or _in_thread(
                branch, issue, is_newest=branch == lacking[0]
            )
        branches = (
            one.model_copy(update={"lacks": (), "backport": found[one.branch]})
            if found.get(one.branch)
            else one
            for one in history.branches
        )
        return history.model_copy(update={"branches": tuple(branches)})

    def _pull_for(self, branch: BranchState) -> Backport | None:
        pulls = sorted(self._pulls_into(branch.branch), key=lambda one: not one.is_open)
        taking = [next((one for one in pulls if _takes(one.change, commit)), None) for commit in branch.lacks]
        if None in taking:
            return None
        pull = min(filter(None, taking), key=lambda one: one.is_open)
        return Backport(state="open" if pull.is_open else "declined", commits=branch.lacks, pull=pull.number)

    def _pulls_into(self, branch: str) -> list[ReleasePull]:
        """Those that were not merged."""
        if branch not in self._pulls:
            slot = RELEASE_PULLS.of(branch)
            with self._engine.connect() as connection:
                known = {one.number: one for one in slot.get(connection) or ()}
            since = max((one.change.at - _OVERLAP for one in known.values()), default=None)
            changed = takewhile(lambda one: not since or one.change.at >= since, self._list(branch))
            known |= {one.number: one for one in changed}
            with self._engine.begin() as connection:
                slot.set(connection, list(known.values()))
            self._pulls[branch] = [one for one in known.values() if not one.is_merged]
        return self._pulls[branch]

    def _list(self, branch: str) -> Iterator[ReleasePull]:
        """Latest change first."""
        try:
            for page in self._repository.pages(
                "/pulls", base=branch, state="all", sort="updated", direction="desc"
            ):
                self._allowance.spend()
                for pull in page:
                    text, at = (
                        f"{pull['title']}\n\n{pull.get('body') or ''}",
                        datetime.fromisoformat(pull["updated_at"]),
                    )
                    change = read_commit("", text, at, self._repository.name, on_release=True)
                    is_open, is_merged = pull["state"] == "open", bool(pull.get("merged_at"))
                    yield ReleasePull(
                        number=pull["number"], is_open=is_open, is_merged=is_merged, change=change
                    )
        except GitHubError as error:
            if not error.is_absent:
                raise


def _takes(change: BranchCommit, commit: Landing) -> bool:
    is_picked = any(
        commit.sha.startswith(name) or name.pull == (commit.pull or 0) for name in change.picked_from
    )
    return is_picked or re.sub(r"^\S*\d+\.x\S*\s+", "", change.subject) == commit.subject


def _in_thread(branch: BranchState, issue: Report, is_newest: bool) -> Backport | None:
    """The last word counts."""
    found, asked = None, []
    release = branch.branch.removeprefix("release/").removesuffix(".x")
    for comment in issue.comments:
        if requests := _REQUEST.findall(comment.body):
            asked += re.findall(r"\b[0-9a-f]{7,40}\b", " ".join(requests))
            is_whole = all(any(map(commit.sha.startswith, asked)) for commit in branch.lacks)
            if is_whole and is_newest and _FAILED not in (issue.labels or ()):
                has_lapsed = comment.created_at and now() > comment.created_at + _REQUEST_LASTS
                found = None if has_lapsed else Backport(state="requested", commits=branch.lacks)
        elif comment.maintainer and _declines(re.split(r"(?<=[.!?])\s+|\n", comment.body), release):
            found = Backport(state="declined", commits=branch.lacks)
    return found


def _declines(sentences: Sequence[str], release: str) -> bool:
    return any(
        _REFUSAL.search(one)
        and not _CONDITION.search(one)
        and release in (re.findall(r"\b\d\d\b", one) or [release])
        for one in sentences
    )
