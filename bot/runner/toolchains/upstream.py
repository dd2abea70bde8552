"""LLVM's history, from a copy of upstream's branches. A fork's commit is on none of them."""

from functools import cached_property
from pathlib import Path

from bot.runner.git import git
from bot.runner.locks import locked
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.process import Bounds, Finished
from bot.settings.runner import RunnerSettings

# llvm-project's other branches (users/…, revert-…) hold unreviewed work.
_BRANCHES = ("main", "release/*")


class Upstream:
    def __init__(self, settings: RunnerSettings) -> None:
        self._settings = settings
        self._bounds = Bounds(settings.toolchain_seconds)

    def resolve(self, name: str) -> str:
        """The full hash of `name`, which may be short or end in ^."""
        found = self._git(self._copy, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
        sha = found.stdout.strip()
        if not found.ok or not self._git(self._copy, "for-each-ref", "--contains", sha, "refs/heads").stdout:
            raise CannotRunError("not_upstream", name=name)
        return sha

    def between(self, good: str, bad: str) -> list[str]:
        """The commits after `good` and before `bad`, oldest first."""
        if not self._git(self._copy, "merge-base", "--is-ancestor", good, bad).ok:
            raise CannotRunError("not_an_ancestor", good=good[:12], bad=bad[:12])
        listed = self._git(self._copy, "rev-list", "--first-parent", "--reverse", f"{good}..{bad}")
        return listed.stdout.split()[:-1]

    @cached_property
    def _copy(self) -> Path:
        folder = self._settings.cache / "upstream.git"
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
