"""The commits between the good and the bad toolchain that changed the files which the evidence points to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from bot.llvm.pass_logs import squashed
from bot.llvm.source_files import Lead
from bot.model.cause import SuspectCommit
from bot.model.notes import Note, note
from bot.model.plan import is_commit
from bot.runner.toolchains.catalog import is_release
from bot.runner.toolchains.upstream import LoggedCommit, Upstream

_FEW = 5


@dataclass(frozen=True)
class Suspicion:
    summary: Note | None = None
    suspects: Sequence[SuspectCommit] = ()
    to_try: Sequence[str] = ()  # for a bisection: each suspect, and then its parent


def find_suspects(upstream: Upstream, good: str, bad: str, leads: Sequence[Lead]) -> Suspicion:
    """Without a source file to look for, suspect no commit: messages alone mostly mislead."""
    if not leads or good == f"{bad}^" or not (ends := _ends(upstream, good, bad)):
        return Suspicion()
    older, newer, is_fix = ends
    if len(commits := upstream.log(older, newer)) < 2:  # the report named the commit
        return Suspicion()

    @cache
    def leads_for(path: str) -> list[int]:
        return [rank for rank, lead in enumerate(leads) if lead.points_to(path)]

    def weight(commit: LoggedCommit) -> tuple[bool, float, int]:
        ranks = {rank for path in commit.paths for rank in leads_for(path)}
        score = sum(1 / (rank + 1) for rank in ranks)
        score += any(squashed(lead.name.rpartition("::")[2]) in squashed(commit.subject) for lead in leads)
        # A sweeping change touches every file, and one marked NFC is meant to change nothing.
        return "NFC" not in commit.subject, score, -len(commit.paths)

    touching = [commit for commit in commits if any(map(leads_for, commit.paths))]
    likeliest = sorted(touching, key=weight, reverse=True)[:_FEW]
    suspects = []
    for commit in likeliest:
        rank, path = min((rank, path) for path in commit.paths for rank in leads_for(path))
        reason = note(f"changes_the_{leads[rank].kind}", file=path, name=leads[rank].name)
        suspects.append(SuspectCommit(sha=commit.sha, subject=commit.subject, reason=reason))
    code = "no_suspect" if not touching else "may_be_the_fix" if is_fix else "suspects"
    summary = note(code, touching=len(touching), commits=len(commits), good=good[:12], bad=bad[:12])
    return Suspicion(summary, suspects, [sha for one in likeliest for sha in (one.sha, one.parent)])


def _ends(upstream: Upstream, good: str, bad: str) -> tuple[str, str, bool] | None:
    """The older and the newer end of the range, and whether the newer is the good one."""
    if is_commit(good) and is_commit(bad):
        good, bad = upstream.resolve(good), upstream.resolve(bad)
        return (bad, good, True) if upstream.is_ancestor(bad, good) else (good, bad, False)
    # Comparing two releases needs no history, and does not start a download of LLVM's.
    if is_release(good) and is_release(bad) and good != bad and upstream.is_copied:
        older, newer = sorted((good, bad), key=int)
        return f"release/{older}.x", f"release/{newer}.x", newer == good
    if is_commit(good) != is_commit(bad) and is_release(release := bad if is_commit(good) else good):
        commit, branch = upstream.resolve(good if is_commit(good) else bad), f"release/{release}.x"
        if upstream.is_ancestor(commit, branch):
            return commit, branch, release == good
        return branch, commit, release == bad
    return None
