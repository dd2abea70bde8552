"""The bot's one comment on an issue."""

from bot.model.decision import Decision
from bot.model.facts import Facts, Timing
from bot.render.environment import render

MOST_SIMILAR = 3


def triage_comment(decision: Decision, repository_url: str) -> str:
    facts = decision.facts
    return render(
        "triage.md",
        decision=decision,
        facts=facts,
        repository_url=repository_url,
        headline=_headline(facts),
        culprits=_culprits(decision),
        similar=[match for match in decision.similar if match.linked][:MOST_SIMILAR],
    )


def _headline(facts: Facts) -> Timing | None:
    """The comparison behind the slowdown, or a compile time when there is nothing else."""
    if facts.slowdown is None:
        return next(
            (timing for timing in facts.timings if timing.phase == "compile" and timing.ratio > 1), None
        )
    behind = (timing for timing in facts.timings if abs(timing.ratio - facts.slowdown) < 1e-3)
    return next(behind, Timing(ratio=facts.slowdown))


def _culprits(decision: Decision) -> list[str]:
    """Hashes, then the pull requests that are not just one of those commits again."""
    shas = decision.facts.shas("culprit")
    known = {change.pull for sha in shas if (change := decision.changes.of(sha))}
    return shas + [f"#{number}" for number in decision.facts.pull_numbers("culprit") if number not in known]
