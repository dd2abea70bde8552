"""LLVM's history, from a copy of upstream's branches. A fork's commit is on none of them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bot.runner.git import git
from bot.runner.locks import locked
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.process import Bounds, Finished
from bot.settings.runner import RunnerSettings

# llvm-project's other branches (users/…, revert-…) hold unreviewed work.
_BRANCHES = ("main", "release/*")
_TREES_IN_A_REQUEST = 10_000


@dataclass(frozen=True)
class LoggedCommit:
    sha: str
    parent: str
    subject: str
    paths: tuple[str, ...]


class Upstream:
    def __init__(self, settings: RunnerSettings, seconds: float | None = None) -> None:
        """`seconds` limits each Git command."""
        self._settings = settings
        self._folder = settings.cache / "upstream.git"
        self._bounds = Bounds(seconds or settings.toolchain_seconds)

    def resolve(self, name: str) -> str:
        """The full hash of `name`, which may be short or end in ^."""
        found = self._git(self._copy, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
        sha = found.stdout.strip()
        if not found.ok or not self._git(self._copy, "for-each-ref", "--contains", sha, "refs/heads").stdout:
            raise CannotRunError("not_upstream", name=name)
        return sha

    def between(self, good: str, bad: str) -> list[str]:
        """The commits after `good` and before `bad`, oldest first."""
        if not self.is_ancestor(good, bad):
            raise CannotRunError("not_an_ancestor", good=good[:12], bad=bad[:12])
        listed = self._git(self._copy, "rev-list", "--first-parent", "--reverse", f"{good}..{bad}")
        return listed.stdout.split()[:-1]

    def branch_point(self, release: str) -> str:
        """The last commit of main that the release has."""
        found = self._git(self._copy, "merge-base", "main", f"release/{release}.x")
        if not found.ok:
            raise CannotRunError("not_upstream", name=f"release/{release}.x")
        return found.stdout.strip()

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self._git(self._copy, "merge-base", "--is-ancestor", older, newer).ok

    def log(self, older: str, newer: str) -> list[LoggedCommit]:
        """The commits that `newer` has and `older` lacks, newest first."""
        span = ("--first-parent", f"{older}..{newer}", "--")
        # The copy has no trees, and Git would fetch them one commit at a time.
        trees = self._git(self._copy, "log", "--boundary", "--format=%T", *span).stdout.split()
        fetch = (
            "-c",
            "fetch.negotiationAlgorithm=noop",
            "fetch",
            "--no-tags",
            "--filter=blob:none",
            "origin",
        )
        with locked(self._settings.cache / "upstream.lock", self._bounds.seconds):
            for start in range(0, len(trees), _TREES_IN_A_REQUEST):
                self._git(self._copy, *fetch, *trees[start : start + _TREES_IN_A_REQUEST])
        listed = self._git(self._copy, "log", "--name-only", "--no-renames", "--format=%x00%H %P%n%s", *span)
        if not listed.ok:
            raise CannotRunError("cannot_fetch_upstream", error=listed.trouble)
        entries = (entry.split("\n") for entry in listed.stdout.split("\0")[1:])
        return [
            LoggedCommit(hashes[:40], hashes[41:81], subject, tuple(filter(None, paths)))
            for hashes, subject, *paths in entries
        ]

    @property
    def is_copied(self) -> bool:
        return any((self._folder / "objects").glob("pack/*.pack"))

    @cached_property
    def _copy(self) -> Path:
        folder = self._folder
        folder.mkdir(parents=True, exist_ok=True)
        refspecs = [f"+refs/heads/{branch}:refs/heads/{branch}" for branch in _BRANCHES]
        with locked(self._settings.cache / "upstream.lock", self._bounds.seconds):
            self._git(folder, "init", "--bare", "--quiet")
            self._git(folder, "config", "remote.origin.url", self._settings.upstream)
            fetched = self._git(
                folder, "fetch", "--prune", "--no-tags", "--filter=tree:0", "origin", *refspecs
            )
        if not fetched.ok:
            raise CannotRunError("cannot_fetch_upstream", error=fetched.trouble)
        return folder

    def _git(self, folder: Path, *arguments: str) -> Finished:
        return git(folder, self._bounds, *arguments, allow_local=True)
