"""Corrects the facts in a text with what look-ups and reruns found. A maintainer's correction stays."""

from bot.extract.roles.confidence import GUESSED, ORDERED
from bot.model.change import Change, Changes
from bot.model.decision import Rerun
from bot.model.facts import Commit, Facts, Pull
from bot.model.plan import is_full_hash

# GitHub does not find a short hash that fits two commits either.
_UNAMBIGUOUS = 9


def apply_rerun(facts: Facts, rerun: Rerun | None) -> Facts:
    """What a rerun measured, explained or bisected fills in what the report left open."""
    if rerun is None or rerun.verdict != "reproduced":
        return facts
    found: dict[str, object] = {
        "stage": rerun.stage,
        "faulty_pass": rerun.pass_name,
        "rerun_crash": rerun.crash,
        "first_affected": rerun.first_affected,
    }
    if rerun.ratio and facts.slowdown is None:
        found["slowdown"] = round(rerun.ratio, 3)
    if rerun.first_bad and is_full_hash(rerun.first_bad) and not facts.culprits:
        others = (commit for commit in facts.commits if not rerun.first_bad.startswith(commit.sha))
        found["commits"] = (Commit(sha=rerun.first_bad, role="culprit"), *others)
    return facts.model_copy(update=found)


def apply_look_ups(facts: Facts, changes: Changes) -> Facts:
    commits = [
        commit if commit.role in facts.corrected else _commit(commit, changes.of(commit.reference))
        for commit in facts.commits
    ]
    pulls = [
        pull if pull.role in facts.corrected else _pull(pull, changes.of(pull.reference))
        for pull in facts.pulls
    ]
    return facts.model_copy(update={"commits": _oldest_good(commits, changes), "pulls": tuple(pulls)})


def _commit(commit: Commit, change: Change | None) -> Commit:
    if change is None:
        return commit
    if not change.found:
        may_be_ambiguous = len(commit.sha) < _UNAMBIGUOUS and commit.role != "external"
        if may_be_ambiguous:
            return Commit(sha=commit.sha, role="mention", guess="external", confidence=GUESSED)
        return Commit(sha=commit.sha, role="external", repository=commit.repository)
    if change.upstream:
        if commit.role == "external":
            return Commit(sha=commit.sha, role="mention")
        return commit.model_copy(update={"pull": change.pull or commit.pull})
    # A fork's commit, or one of a pull request that was not merged.
    is_claimed = commit.role not in ("mention", "external")
    return (
        Commit(sha=commit.sha, role="mention", guess=commit.role, confidence=GUESSED)
        if is_claimed
        else commit
    )


def _pull(pull: Pull, change: Change | None) -> Pull:
    """What was not merged has neither caused nor fixed anything. A number that is not found is an issue's."""
    if change is None or change.sha or pull.role == "mention":
        return pull
    return Pull(
        number=pull.number, role="mention", guess=pull.role if change.found else None, confidence=GUESSED
    )


def _oldest_good(commits: list[Commit], changes: Changes) -> tuple[Commit, ...]:
    """Make the older end of "between X and Y" the good one, as people write either order."""
    ends = {commit.role: commit for commit in commits if commit.confidence == ORDERED}
    good, bad = (changes.of(ends[side].sha) if side in ends else None for side in ("good", "bad"))
    if not (good and good.date and bad and bad.date and good.date > bad.date):
        return tuple(commits)
    swapped = {good.reference: "bad", bad.reference: "good"}
    return tuple(
        commit.model_copy(update={"role": swapped.get(commit.reference, commit.role)}) for commit in commits
    )
