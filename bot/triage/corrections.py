"""Applies a maintainer's `/triage`, which overrides the text."""

from collections.abc import Sequence
from contextlib import suppress

from bot.model.facts import Commit, CommitRole, Facts, Place, Pull, Versions
from bot.model.report import Comment
from bot.readers.commands.triage import EXPECTED_VALUES, Correction, CorrectionError, parse_correction


def apply_corrections(facts: Facts, comments: Sequence[Comment]) -> Facts:
    """For each key, the latest well-formed correction by a maintainer."""
    latest: dict[str, tuple[Correction, Comment]] = {}
    for comment in comments:
        if comment.maintainer:
            with suppress(CorrectionError):
                latest |= {
                    correction.key: (correction, comment)
                    for correction in parse_correction(comment.body) or ()
                }
    for correction, comment in latest.values():
        facts = _with_place(_corrected(facts, correction), correction, f"comment:{comment.id}")
    return facts.model_copy(update={"corrected": tuple(key for key in EXPECTED_VALUES if key in latest)})


def _corrected(facts: Facts, correction: Correction) -> Facts:
    if correction.key == "slowdown":
        symptom = facts.symptom or ("slowdown" if correction.ratio else None)
        return facts.model_copy(update={"slowdown": correction.ratio, "symptom": symptom})
    role: CommitRole = (
        "culprit" if correction.key == "culprit" else "good" if correction.key == "good" else "bad"
    )
    update: dict[str, object] = {"commits": _recast(facts.commits, role, correction.sha)}
    if role == "culprit":
        others = (pull for pull in facts.pulls if pull.number != correction.pull)
        pulls = [Pull(number=pull.number, role="mention") if pull.role == role else pull for pull in others]
        update["pulls"] = (
            *([Pull(number=correction.pull, role="culprit")] if correction.pull else []),
            *pulls,
        )
    else:
        sides = {
            side: tuple(v for v in majors if v != correction.release) for side, majors in facts.llvm_versions
        }
        update["llvm_versions"] = Versions(
            **sides | {role: (correction.release,) if correction.release else ()}
        )
        update["point_releases"] = facts.point_releases.model_copy(update={role: ()})
    if role != "bad" and (correction.sha or correction.pull or correction.release):
        update["is_regression"] = True
    return facts.model_copy(update=update)


def _recast(commits: Sequence[Commit], role: CommitRole, sha: str | None) -> tuple[Commit, ...]:
    """Give the role to `sha` alone. Commits that had it become mentions."""
    same = [
        commit.sha for commit in commits if sha and (commit.sha.startswith(sha) or sha.startswith(commit.sha))
    ]
    others = [
        Commit(sha=commit.sha, role="mention") if commit.role == role else commit
        for commit in commits
        if commit.sha not in same
    ]
    return (Commit(sha=max([sha, *same], key=len), role=role), *others) if sha else tuple(others)


def _with_place(facts: Facts, correction: Correction, source: str) -> Facts:
    values = {
        "commit": correction.sha,
        "pull": correction.pull,
        "version": correction.release,
        "slowdown": correction.ratio,
    }
    places = [
        Place(fact=fact, value=str(value), source=source, start=correction.start, end=correction.end)
        for fact, value in values.items()
        if value is not None
    ]
    return facts.model_copy(update={"places": (*facts.places, *places)})
