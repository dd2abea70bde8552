"""A commit's lineage: every commit that reverts, relands or cherry-picks it, or one of those."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from bot.model.branch import BranchCommit

# What a commit does to the change that the lineage is about.
Effect = Literal["applies", "undoes", "unclear"]
# Gives at least the commits that have one of these keys.
Finder = Callable[[Collection[str]], Iterable[BranchCommit]]

_OPPOSITE: dict[Effect, Effect] = {"applies": "undoes", "undoes": "applies", "unclear": "unclear"}


@dataclass(frozen=True)
class Lineage:
    origin: BranchCommit
    effects: dict[BranchCommit, Effect]

    def on(self, branch: str) -> list[BranchCommit]:
        """The branch's own commits, oldest first."""
        return sorted((one for one in self.effects if one.branch == branch), key=lambda one: one.position)

    def since_origin(self) -> list[BranchCommit]:
        return [one for one in self.on(self.origin.branch) if one.position >= self.origin.position]

    def revert_and_reland(self) -> tuple[BranchCommit | None, BranchCommit | None]:
        """The latest revert on the origin's branch, and the reland after it. Neither, if that is unclear."""
        revert = reland = None
        for commit in self.since_origin():
            if self.effects[commit] == "unclear":
                revert = reland = None
            elif self.effects[commit] == "undoes":
                revert, reland = (revert if revert and not reland else commit), None
            elif revert:
                reland = reland or commit
        return revert, reland


def trace(origin: BranchCommit, find: Finder) -> Lineage:
    lineage, asked = Lineage(origin, {origin: "applies"}), set[str]()
    candidates: set[BranchCommit] = set()
    while keys := {key for commit in lineage.effects for key in commit.own_keys} - asked:
        asked |= keys
        candidates.update(commit for commit in find(keys) if commit.sha != origin.sha)
        # Afresh and in order, because what a commit means depends on those before it.
        lineage = Lineage(origin, {origin: "applies"})
        for commit in sorted(candidates, key=lambda one: (one.branch != origin.branch, one.position)):
            if effect := _effect(commit, lineage, candidates):
                lineage.effects[commit] = effect
    return lineage


def _effect(commit: BranchCommit, lineage: Lineage, candidates: Collection[BranchCommit]) -> Effect | None:
    origin = lineage.origin
    if commit.branch == origin.branch and commit.position < origin.position:
        # An earlier attempt at the same change may or may not have had the same fault.
        if commit.title != origin.title:
            return None
        return "undoes" if _by_wording(commit, origin) == "undoes" else "unclear"
    if picked := _named(commit.picked_from, lineage):
        return lineage.effects[picked]
    effect: Effect | None
    if target := _named(commit.targets, lineage):
        # A reland often keeps the "This reverts commit" line of the revert that it was made from.
        is_same = commit.act == "reland" and target.act != "revert"
        effect = lineage.effects[target] if is_same else _OPPOSITE[lineage.effects[target]]
    elif _is_about_another(commit, origin, candidates):
        effect = None
    else:
        effect = _by_subject(commit, lineage, candidates)
    if effect is None:
        # A reland names what made it possible, too, and cannot be of something that stands.
        may_matter = commit.act != "reland" or lineage.effects[lineage.since_origin()[-1]] == "undoes"
        return "unclear" if may_matter and _named(commit.touches, lineage) else None
    return "unclear" if commit.is_partial else effect


def _is_about_another(
    commit: BranchCommit, origin: BranchCommit, candidates: Collection[BranchCommit]
) -> bool:
    """Whether it reverts or backports another commit. It names none of the lineage."""
    if commit.targets and commit.act != "reland":
        return True
    # A backport may be picked from the author's own branch, whose hashes are not on record.
    is_of_a_namesake = any(one.is_called(name) for one in candidates for name in commit.picked_from)
    return bool(commit.picked_from) and (commit.title != origin.title or is_of_a_namesake)


def _by_subject(
    commit: BranchCommit, lineage: Lineage, candidates: Collection[BranchCommit]
) -> Effect | None:
    if named := _named(commit.mentions, lineage):
        effect = lineage.effects[named]
        if commit.act == "change" and named.pull and commit.pull == named.pull:
            return effect  # a backport that does not say so
        if named.title != lineage.origin.title and named.act == "change":
            return _OPPOSITE[effect] if commit.act == "revert" else effect
        return _by_wording(commit, lineage.origin)
    origin = lineage.origin
    if not commit.title or commit.title != origin.title:
        return None
    if commit.branch == origin.branch:
        if commit.act == "change" and lineage.since_origin()[-1].act != "revert":
            return None  # a namesake; only after a revert is the same subject a reland
        if any(
            other.title == origin.title
            and other.branch == origin.branch
            and origin.position < other.position < commit.position
            and other not in lineage.effects
            for other in candidates
        ):
            return "unclear"
    return _by_wording(commit, origin)


def _by_wording(commit: BranchCommit, origin: BranchCommit) -> Effect:
    return "applies" if (commit.act == "revert") == (origin.act == "revert") else "undoes"


def _named(references: Iterable[str], lineage: Lineage) -> BranchCommit | None:
    """The latest commit named. A pull request's number means the first commit that has it."""
    known = list(lineage.effects)
    named = (next((one for one in known if one.is_called(name)), None) for name in references)
    return max(filter(None, named), key=known.index, default=None)
