"""Each build's own answer, as a result lists them beside the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.llvm.banners import read_banner
from bot.model.affected_builds import BuildAnswer
from bot.model.notes import Note, note
from bot.model.plan import nightly_day
from bot.model.result import Run
from bot.runner.checks.answer import Answer
from bot.runner.checks.case import Case
from bot.runner.searches.build_choice import ChosenBuilds
from bot.runner.searches.comparison import Comparison


@dataclass(frozen=True)
class Finding:
    """A verdict, the builds that it is about, and every build's own answer, oldest first."""

    found: Comparison
    builds: ChosenBuilds
    disclosures: Sequence[Note]
    rows: Sequence[BuildAnswer]
    is_table: bool = False
    was_stopped: bool = False


def of_the_pair(found: Comparison, builds: ChosenBuilds, disclosures: Sequence[Note]) -> Finding:
    """With the answers of only those builds that the verdict needed."""
    rows: dict[str, BuildAnswer] = {}
    is_shown = any(answer.state == "shows" for answer in found.answers)
    for answer in filter(lambda one: one.runs, found.answers):
        if len(answer.runs) > 1 and (baseline := answer.runs[0]).role != "reference":
            rows[baseline.toolchain] = row_of(found.case, baseline, of_the_baseline(answer))
        # Steps that are not known to show the problem clear a build only where they clear the report.
        is_cleared = is_shown or found.verdict == "not_reproduced"
        answer = answer if is_cleared else doubted(answer, found.reason)
        rows[answer.runs[-1].toolchain] = row_of(found.case, answer.runs[-1], answer)
    return Finding(found, builds, disclosures, sorted(rows.values(), key=_rank))


def row_of(case: Case, run: Run, answer: Answer) -> BuildAnswer:
    # A build without assertions may have the fault and pass, even where another such build crashes.
    if case.expect.needs_assertions and not run.assertions:
        answer = doubted(answer, note("has_no_assertions", outcome=answer.reason))
    banner = read_banner(run.compiler)
    return BuildAnswer(
        toolchain=run.toolchain,
        answer=answer.state,
        compiler=run.compiler,
        assertions=run.assertions,
        day=nightly_day(run.toolchain),
        commit=banner.commit if banner and not banner.tag else None,
        why=answer.reason,
    )


def with_rows(rows: Sequence[BuildAnswer], more: Sequence[BuildAnswer]) -> list[BuildAnswer]:
    """Both are oldest first. A new build goes before the next of `more` that is known, or by its version."""
    merged, at = list(rows), None
    for row in reversed(more):
        names = [one.toolchain for one in merged]
        if row.toolchain in names:
            at = names.index(row.toolchain)
            continue
        if not row.why:  # it only marks a place
            continue
        at = sum(_rank(one) <= _rank(row) for one in merged) if at is None else at
        merged.insert(at, row)
    return merged


def _rank(row: BuildAnswer) -> tuple[int, ...]:
    return banner.rank if (banner := read_banner(row.compiler)) else ()


def of_the_baseline(answer: Answer) -> Answer:
    """A baseline is without the problem only in the sense that another build is worse."""
    if answer.of_the_baseline:
        return answer.of_the_baseline
    return Answer("absent" if answer.state == "shows" else "unknown", note("is_the_baseline"))


def doubted(answer: Answer, why: Note) -> Answer:
    return replace(answer, state="unknown", reason=why) if answer.state == "absent" else answer
