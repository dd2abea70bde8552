"""Where releases, nightlies and commits lie on LLVM's main branch."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.model.plan import NEWEST, is_commit
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.catalog import ReadyBuild, Toolchains, is_release


@dataclass(frozen=True)
class Span:
    names: Sequence[str]  # from the good toolchain to the bad one, with both
    finds_fix: bool  # the good one is the newer

    @property
    def oldest_first(self) -> Sequence[str]:
        return self.names[::-1] if self.finds_fix else self.names


class MainLine:
    def __init__(self, toolchains: Toolchains) -> None:
        self._toolchains, self._upstream = toolchains, toolchains.upstream
        self._ready = {build.name: build for build in toolchains.at_hand()}

    def ready_between(self, good: str, bad: str, *, assertions: bool) -> Span:
        """With one build of each release. `assertions`: those without are of no use."""
        good, bad = map(self._own_name, (good, bad))
        useful = [one for one in self._ready.values() if one.assertions or not assertions]
        releases = {_release(one.name): one for one in reversed(useful)}
        inner = [
            one.name
            for one in useful
            if self.is_on_main(one.name)
            or (_release(one.name) not in (None, _release(good), _release(bad)) and one in releases.values())
        ]
        if is_commit(good) or is_commit(bad):
            return self._by_commits(good, bad, inner)
        if good == bad or not {good, bad} <= self._ready.keys():
            raise CannotRunError("bisection_needs_a_range")
        names = [name for name in self._ready if name in (good, bad, *inner)]
        start, end = names.index(good), names.index(bad)
        return (
            Span(names[start : end + 1], False) if start < end else Span(names[end : start + 1][::-1], True)
        )

    def _by_commits(self, good: str, bad: str, inner: Sequence[str]) -> Span:
        ends = [self._commit_of(name) for name in (good, bad)]
        finds_fix = self._upstream.is_ancestor(ends[1], ends[0])
        between = self._span(ends[0], ends[1], finds_fix).names[1:-1]
        ready = {}
        for name in inner:
            with suppress(CannotRunError):
                commit = self._commit_of(name)
                ready[commit] = commit if is_commit(name) else name
        good, bad = (sha if is_commit(name) else name for name, sha in zip((good, bad), ends, strict=True))
        return Span([good, *(ready[sha] for sha in between if sha in ready), bad], finds_fix)

    def commits_between(self, good: str, bad: str, *, finds_fix: bool) -> Span | None:
        """None if LLVM's history does not tell. Releases alone do not start its download."""
        is_worth_it = self._upstream.is_copied or self._toolchains.makes_commits
        if is_worth_it or any(map(self.is_on_main, (good, bad))):
            with suppress(CannotRunError):
                ends = self._commit_of(good), self._commit_of(bad)
                return self._span(*ends, finds_fix) if ends[0] != ends[1] else None
        return None

    def is_on_main(self, name: str) -> bool:
        return is_commit(name) or bool((build := self._ready.get(name)) and build.day and build.commit)

    def upstream_name(self, name: str) -> str:
        """A nightly's commit, or the number of a release."""
        build: ReadyBuild | None = self._ready.get(name := self._own_name(name))
        return (build and build.day and build.commit) or _release(name) or name

    def _own_name(self, name: str) -> str:
        if name == NEWEST and name not in self._ready:
            return self._toolchains.newest
        return self._toolchains.kept_name(name)

    def _commit_of(self, name: str) -> str:
        """For a release, the one that it branched from."""
        if is_commit(name := self.upstream_name(name)):
            return self._upstream.resolve(name)
        if is_release(name):
            return self._upstream.branch_point(name)
        raise CannotRunError("bisection_needs_a_range")

    def _span(self, good: str, bad: str, finds_fix: bool) -> Span:
        between = self._upstream.between(bad, good)[::-1] if finds_fix else self._upstream.between(good, bad)
        return Span([good, *between, bad], finds_fix)


def _release(name: str) -> str | None:
    return number if is_release(number := name.removesuffix("-assertions")) else None
